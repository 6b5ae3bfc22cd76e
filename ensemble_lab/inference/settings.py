"""Group a run's cells into settings and problems, and pair settings where cells are missing."""

from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd

from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.inference.averaging import Averager
from ensemble_lab.inference.gaps import Gap, between
from ensemble_lab.inference.means import Mean
from ensemble_lab.inference.scores import Scores


class ScoredSettings:
    """One setting for each distinct value of `keys`, numbered in first-seen order.

    Attributes
    ----------
    table
        For each setting: its keys, its `problem`, its first finished `cell`, the `status` of its
        first unfinished one, the numbers of fold values `counted` and `expected`, and whether
        its folds are `pooled`.
    listed
        Whether each has the metric, or might have had it if a cell of it had finished.
    folds, means
        The fold values that each is the mean of, and that mean.
    """

    def __init__(self, scores: Scores, declaration: Declaration, keys: list[str]) -> None:
        self.scores, cells = scores, scores.run.cells
        self._declaration, self._keys = declaration, keys
        self.scored_by = cache(self._scored_by)
        names, done = cells["cell"].tolist(), cells["status"] == "done"
        setting = number_distinct(cells[keys])
        apart = set_apart(cells[keys], declaration)
        problem = number_distinct(cells[list(filter(declaration.is_problem, keys))].assign(_=apart))
        firsts = np.unique(setting, return_index=True)[1]

        self._averager, self._problems = Averager(scores), problem[firsts].tolist()
        self.folds: list[dict[str, list[int]]] = []
        self.means: list[Mean] = []
        # A setting at a time, so that each cell's predictions are read once.
        for number, members in pd.Series(names).groupby(setting).indices.items():
            counted = {names[member]: scores.counted(names[member]) for member in members}
            self.folds.append({name: folds for name, folds in counted.items() if folds})
            self.means.append(self._averager.mean(self.folds[-1], self._problems[number]))
        self.table = cells[keys].take(firsts).reset_index(drop=True)
        self.table = self.table.assign(
            problem=self._problems,
            cell=cells["cell"].where(done).groupby(setting).first(),
            status=cells["status"].mask(done).groupby(setting).first().fillna(""),
            counted=[sum(map(len, folds.values())) for folds in self.folds],
            expected=np.bincount(setting, self._expected(cells, problem)).astype(np.int64),
            pooled=np.bincount(setting, [scores.of(name).pooled for name in names]) > 0,
        )
        scored = np.bincount(setting, [bool(scores.of(name).values) for name in names]) > 0
        self.listed = scored | self.table["cell"].isna().to_numpy()

        averaged = [pd.factorize(cells[k])[0].tolist() for k in scores.run.keys if k not in keys]
        self._repeats = {name: codes for name, *codes in zip(names, *averaged, strict=True)}
        self._subsets: dict[tuple, Mean] = {}

    def _scored_by(self, metric: str) -> "ScoredSettings":
        """The same settings under another metric."""
        record, scores = self._declaration.metric(metric), self.scores
        return ScoredSettings(
            Scores(scores.run, record, scores.partition), self._declaration, self._keys
        )

    def are_rivals(self, first: int, second: int) -> bool:
        """Whether two settings solve the same problem."""
        return self._problems[first] == self._problems[second]

    def difference(self, first: int, second: int) -> Gap:
        """The first minus the second, on the seeds and folds that both have, if there are any."""
        if first == second:
            return Gap(0.0)
        if not self.are_rivals(first, second):
            return between(self.means[first], self.means[second], paired=False)
        # A key that is blank for one side, such as a single tree's weighting, pairs with anything.
        codes = [self._repeats[cell] for cell in (*self.folds[first], *self.folds[second])]
        given = np.flatnonzero((np.array(codes) >= 0).all(axis=0))
        ours, theirs = self._units(first, given), self._units(second, given)
        shared = ours.keys() & theirs.keys()
        if not shared:
            return between(self.means[first], self.means[second])
        return between(self._mean_on(first, ours, shared), self._mean_on(second, theirs, shared))

    def _units(self, setting: int, given: np.ndarray) -> dict[tuple, list[str]]:
        """The setting's cells, by fold and by their values of the `given` averaged keys."""
        units = defaultdict(list)
        for cell, folds in self.folds[setting].items():
            repeat = [self._repeats[cell][position] for position in given]
            for fold in folds:
                units[fold, *repeat].append(cell)
        return units

    def _mean_on(self, setting: int, units: dict[tuple, list[str]], shared: set) -> Mean:
        if len(shared) == len(units):
            return self.means[setting]
        kept = tuple((cell, unit[0]) for unit in units if unit in shared for cell in units[unit])
        if kept not in self._subsets:
            folds = defaultdict(list)
            for cell, fold in kept:
                folds[cell].append(fold)
            self._subsets[kept] = self._averager.mean(folds, self._problems[setting])
        return self._subsets[kept]

    def _expected(self, cells: pd.DataFrame, problem: np.ndarray) -> np.ndarray:
        """Each cell's number of folds. One that failed would have had as many as its rivals."""
        folds = pd.Series([len(self.scores.of(name).values) for name in cells["cell"]])
        folds = folds.where(cells["status"].to_numpy() == "done")
        return folds.fillna(folds.groupby(problem).transform("max")).fillna(1).to_numpy()


def set_apart(parameters: pd.DataFrame, declaration: Declaration) -> np.ndarray:
    """For each row, 0 unless it has a value that makes a problem of its own, such as long-short."""
    apart = np.zeros(len(parameters), dtype=np.int64)
    for key, values in declaration.problem_values.items():
        if key in parameters:
            apart = apart * (len(values) + 1) + pd.Index(values).get_indexer(parameters[key]) + 1
    return apart


def number_distinct(frame: pd.DataFrame) -> np.ndarray:
    """Number the distinct rows of `frame` in first-seen order."""
    if frame.columns.empty:
        return np.zeros(len(frame), dtype=np.int64)
    return pd.factorize(frame.groupby(list(frame), dropna=False).ngroup())[0]
