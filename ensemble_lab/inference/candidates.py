"""The keys that make a problem, for the report until it reads them from the declaration."""

from collections.abc import Sequence

from ensemble_lab.evaluation.declaration import DATA_KEYS, Declaration

__all__ = ["DATA_KEYS", "problem_keys"]
_OPTIONS = ("start", "warmup", "end", "cost", "missing_return", "periods_per_year")
ANY_STUDY = Declaration(problem_keys=[f"study.{option}" for option in _OPTIONS])


def problem_keys(keys: Sequence[str]) -> list[str]:
    """The keys that set the problem, rather than a way of solving it."""
    return [key for key in keys if ANY_STUDY.is_problem(key)]
