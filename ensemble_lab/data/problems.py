"""Problems that an option settles, gathered into one message with the overrides to paste."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ensemble_lab.data.options import Options
from ensemble_lab.errors import InputError
from ensemble_lab.quoting import literal

AnyOptions = TypeVar("AnyOptions", bound=Options)
Built = TypeVar("Built")
_MOST_SHOWN = 12
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class Problem:
    """A cause in one sentence, and the likeliest remedy.

    Attributes
    ----------
    remedy
        Options to set. A list extends the option's value; anything else replaces it.
    """

    cause: str
    remedy: dict[str, Any] = field(default_factory=dict)


class Unsettled(InputError):
    """Raised by a step that cannot go on until the user decides."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems


def settle(build: Callable[[AnyOptions], Built], options: AnyOptions) -> Built:
    """Build the dataset, or raise one error that names everything in the way.

    Remedies are tried out until the build goes through, so that the overrides in the message
    also cover the problems that the first ones were hiding.
    """
    causes: list[str] = []
    remedies: dict[str, Any] = {}
    for _ in range(_MOST_ROUNDS):
        try:
            data = build(options)
        except Unsettled as error:
            problems = error.problems
        except InputError as error:
            problems = (Problem(str(error)),)
        else:
            if not causes:
                return data
            break
        before = options
        for problem in problems:
            causes.append(problem.cause)
            for key, value in problem.remedy.items():
                if isinstance(value, list):
                    value = tuple(dict.fromkeys([*(getattr(options, key) or ()), *value]))
                remedies[key] = value
                options = replace(options, **{key: value})
        if options == before or not all(problem.remedy for problem in problems):
            break
    raise InputError(_message(list(dict.fromkeys(causes)), remedies))


def override(key: str, value: object) -> str:
    """The option as it must be typed in a shell.

    Examples
    --------
    >>> print(override("drop", ("id", "ISIN Code")))
    'dataset.drop=[id,"ISIN Code"]'
    """
    return shlex.quote(f"dataset.{key}={literal(value)}")


def quoted(value: object) -> str:
    """A user's text, cut short and made safe to show in a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: list[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(quoted(name)[1:-1] for name in names[:most]) + more


def _message(causes: list[str], remedies: dict[str, Any]) -> str:
    paste = " ".join(override(key, value) for key, value in remedies.items())
    ending = [f"Add to the command: {paste}"] if remedies else []
    if len(causes) == 1:
        return " ".join(causes + ending)
    lines = [f"- {cause}" for cause in causes[:_MOST_SHOWN]]
    if len(causes) > _MOST_SHOWN:
        lines.append(f"- And {len(causes) - _MOST_SHOWN:,} more.")
    return "\n".join([f"The data needs {len(causes):,} things settled.", *lines, *ending])
