"""What became of a job's cells, and how a failure is narrowed to the cells that cause it."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

_PATIENCE_SECONDS = 600


class Failure(NamedTuple):
    """Cells that failed together, as positions in the plan."""

    cells: list[int]
    cause: str
    detail: str = ""


class Outcome(NamedTuple):
    """How one job went for its `cells`. The results themselves are in the store."""

    cells: list[int]
    seconds: float
    failures: list[Failure]
    warnings: dict[str, int]
    ended_at: float = 0.0

    @classmethod
    def lost(cls, cells: list[int], cause: str, detail: str = "") -> "Outcome":
        """The outcome of a job that never finished."""
        return cls(cells, float("nan"), [Failure(cells, cause, detail)], {})

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Outcome":
        """The outcome that JSON has turned into lists."""
        cells, seconds, failures, warnings, *rest = fields
        return cls(cells, seconds, [Failure(*failure) for failure in failures], warnings, *rest)


def narrowed(
    failure: Failure,
    attempt: Callable[[list[int]], Failure | None],
    parameters: Mapping[int, Mapping[str, Any]],
) -> list[Failure]:
    """What is left of `failure` once its cells have been attempted again in smaller groups.

    The cells are divided by one key at a time, so that a scheme that fails for one of its values
    does not take the others with it. A key whose every value fails is not to blame, and the search
    ends when no key is, or after ten minutes without a success.
    """
    failures, began = [failure], time.monotonic()
    for groups in _divisions(failure.cells, parameters):
        failures = [found for cells in groups if (found := attempt(cells))]
        if len(failures) < len(groups):
            return [left for each in failures for left in narrowed(each, attempt, parameters)]
        if time.monotonic() - began > _PATIENCE_SECONDS:
            break
    return failures


def _divisions(
    cells: list[int], parameters: Mapping[int, Mapping[str, Any]]
) -> list[list[list[int]]]:
    """Each way in which a key divides the cells, those with the fewest groups first."""
    divisions = []
    for key in dict.fromkeys(key for cell in cells for key in parameters[cell]):
        groups = defaultdict(list)
        for cell in cells:
            groups[repr(parameters[cell].get(key))].append(cell)
        if len(groups) > 1 and list(groups.values()) not in divisions:
            divisions.append(list(groups.values()))
    return sorted(divisions, key=len)
