"""The error that a user can put right, the checks that raise it, and words for messages."""

import math
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from importlib import import_module
from numbers import Integral, Real
from typing import Any

_LARGEST_COUNT = 2**31 - 1


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown without a traceback."""


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    Examples
    --------
    >>> counted(1, "fit"), counted(1200, "cell")
    ('1 fit', '1,200 cells')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggest(name: object, valid: Iterable[object]) -> str:
    """A sentence with the valid names nearest to `name`, or a list of them if none is near.

    Examples
    --------
    >>> suggest("hadr", ["soft", "hard"])
    "Did you mean 'hard'?"
    """
    if name == "None":
        return "For no value, write null."
    names = {str(option).casefold(): str(option) for option in valid}
    near = get_close_matches(str(name).casefold(), names, n=3)
    if near:
        return f"Did you mean {' or '.join(repr(names[key]) for key in near)}?"
    shown = ", ".join(list(names.values())[:20])
    return f"Choose from {shown}{', ...' if len(names) > 20 else '.'}"


def require_choice(key: str, value: object, valid: Iterable[object]) -> None:
    """Refuse a `value` of option `key` that is not among `valid`."""
    valid = list(valid)
    if value not in valid:
        raise InputError(f"{key}={value} is not known. {suggest(value, valid)}")


def require_number(
    key: str, value: object, low: float = -math.inf, high: float = math.inf, *, whole: bool = False
) -> None:
    """Refuse a `value` of option `key` that is not a finite (or whole) number in [low, high]."""
    number: Any = value
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if is_number and low <= number <= high and -math.inf < number < math.inf:
        return
    kind = "a whole number" if whole else "a number"
    if high < math.inf:
        kind += f" from {low:,} to {high:,}"
    elif low > -math.inf:
        kind += f" of at least {low:,}"
    raise InputError(f"{key}={value} is not valid; give {kind}.")


def count_of(
    key: str, value: object, total: int, least: int = 1, rounding: Callable = math.ceil
) -> int:
    """Option `key` as a count: a whole number as it is, or a float as that share of `total`.

    Examples
    --------
    >>> count_of("max_samples", 0.2, 1000), count_of("max_samples", 50, 1000)
    (200, 50)
    """
    if isinstance(value, Integral):
        if least <= int(value) <= _LARGEST_COUNT and not isinstance(value, bool):
            return int(value)
    elif isinstance(value, Real) and (0 < float(value) <= 1 or value == least == 0):
        return max(least, rounding(round(float(value) * total, 9)))
    raise InputError(
        f"{key}={value} is not valid; give a count of at least {least}, "
        "or a share above 0 and up to 1.0."
    )


def import_extra(library: str, needed_by: str) -> Any:
    """An optional library, or a refusal with the command that installs it."""
    try:
        return import_module(library)
    except ImportError:
        raise InputError(f"{needed_by} needs {library}; run `pip install {library}`.") from None
