"""Group a run's cells into candidates and problems, and pair candidates where cells are missing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ensemble_lab.inference import intervals
from ensemble_lab.inference.evidence import Folds, Scores
from ensemble_lab.inference.intervals import Evidence
from ensemble_lab.runs import Run

DATA_KEYS = ("dataset", "dataset.path", "dataset.target")  # Other keys only vary one dataset.
# A backtest's period and costs are its circumstances, not ways of doing better.
_SETTING = (
    "study",
    "study.start",
    "study.warmup",
    "study.end",
    "study.cost",
    "study.missing_return",
    "study.periods_per_year",
)
# These change what a model sees, and not what it is tested on.
_FEATURES = ("dataset.features", "dataset.drop", "dataset.lags", "dataset.normalize")


def problem_keys(keys: Sequence[str]) -> list[str]:
    """The keys that set the problem, rather than a way of solving it."""
    return [
        key
        for key in keys
        if key in _SETTING
        or (key.partition(".")[0] in ("dataset", "split") and key not in _FEATURES)
    ]


@dataclass(frozen=True, eq=False)
class Candidate:
    """The cells that are averaged into row `index` of a table."""

    index: int
    problem: int
    folds: Folds
    expected: int
    evidence: Evidence

    @property
    def counted(self) -> int:
        """The number of fold values in the mean."""
        return sum(map(len, self.folds.values()))


class Field:
    """A run's candidates: one for each distinct value of `keys`, in first-seen order.

    Attributes
    ----------
    parameters
        The keys of each candidate.
    problems
        The candidates that compete with one another.
    """

    def __init__(self, run: Run, metric: str, partition: str, keys: list[str]) -> None:
        self.scores = Scores(run, metric, partition)
        cells = run.cells
        names = cells["cell"].tolist()
        labels, problems = _number(cells, keys), _number(cells, problem_keys(keys))
        firsts = np.unique(labels, return_index=True)[1]
        self.parameters = cells[keys].take(firsts).reset_index(drop=True)

        averaged = [pd.factorize(cells[key])[0].tolist() for key in run.keys if key not in keys]
        self._repeats = {name: codes for name, *codes in zip(names, *averaged, strict=True)}
        self._subsets: dict[tuple, Evidence] = {}

        folds: list[dict[str, list[int]]] = [{} for _ in firsts]
        for name, label in zip(names, labels, strict=True):
            if counted := self.scores.counted(name):
                folds[label][name] = counted
        expected = np.bincount(labels, self._expected(cells, problems))
        self.candidates: list[Candidate] = []
        rivals = defaultdict(list)
        for index, problem in enumerate(problems[firsts].tolist()):
            evidence = self.scores.evidence(folds[index], problem)
            candidate = Candidate(index, problem, folds[index], int(expected[index]), evidence)
            self.candidates.append(candidate)
            rivals[problem].append(candidate)
        self.problems = list(rivals.values())

    def difference(self, first: Candidate, second: Candidate) -> Evidence:
        """The first minus the second, on the seeds and folds that both have, if there are any."""
        if first is second:
            return Evidence(0.0)
        if first.problem != second.problem:
            return intervals.difference(first.evidence, second.evidence, paired=False)
        # A key that is blank for one side, such as a single tree's weighting, pairs with anything.
        codes = np.array([self._repeats[cell] for cell in (*first.folds, *second.folds)])
        given = np.flatnonzero((codes >= 0).all(axis=0))
        ours, theirs = self._units(first, given), self._units(second, given)
        shared = ours.keys() & theirs.keys()
        if not shared:
            return intervals.difference(first.evidence, second.evidence)
        return intervals.difference(self._on(first, ours, shared), self._on(second, theirs, shared))

    def _units(self, candidate: Candidate, given: np.ndarray) -> dict[tuple, list[str]]:
        """The candidate's cells, by fold and by their values of the `given` averaged keys."""
        units = defaultdict(list)
        for cell, folds in candidate.folds.items():
            repeat = [self._repeats[cell][position] for position in given]
            for fold in folds:
                units[fold, *repeat].append(cell)
        return units

    def _on(self, candidate: Candidate, units: dict[tuple, list[str]], shared: set) -> Evidence:
        if len(shared) == len(units):
            return candidate.evidence
        kept = tuple((cell, unit[0]) for unit in units if unit in shared for cell in units[unit])
        if kept not in self._subsets:
            folds = defaultdict(list)
            for cell, fold in kept:
                folds[cell].append(fold)
            self._subsets[kept] = self.scores.evidence(folds, candidate.problem)
        return self._subsets[kept]

    def _expected(self, cells: pd.DataFrame, problems: np.ndarray) -> np.ndarray:
        """Each cell's number of folds. One that failed would have had as many as its rivals."""
        folds = pd.Series([len(self.scores.values.get(name, ())) for name in cells["cell"]])
        folds = folds.where(cells["status"].to_numpy() == "done")
        return folds.fillna(folds.groupby(problems).transform("max")).fillna(1).to_numpy()


def _number(cells: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """Number the distinct values of `keys` in first-seen order."""
    if not keys:
        return np.zeros(len(cells), dtype=np.int64)
    return pd.factorize(cells.groupby(keys, dropna=False).ngroup())[0]
