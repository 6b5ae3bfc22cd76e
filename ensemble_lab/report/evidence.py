"""Read what a run folder knows of one metric's values and of their sampling errors."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.evaluation import influence, metrics
from ensemble_lab.evaluation.blocks import JACKKNIFE_GROUPS, Blocks
from ensemble_lab.evaluation.inference import Evidence
from ensemble_lab.runs import Predictions, Run

Folds = Mapping[str, Sequence[int]]
"""The folds to count, by cell."""

_COLUMNS = 1024
_FEWEST_BLOCKS = 2.5
_STANDARD = {*metrics.CLASSIFICATION, *metrics.REGRESSION}


class Scores:
    """One metric's values by cell and fold, and the evidence on any mean of them.

    Attributes
    ----------
    sources
        Where the errors came from so far: "rows", "dates", "periods" or "simulation". It holds
        "too few" if some test set was too short for an interval.
    """

    def __init__(self, run: Run, metric: str, partition: str) -> None:
        self.run, self.metric, self.partition = run, metric, partition
        self.values = self._by_cell(metric)
        self.sources: set[str] = set()
        self._errors = self._by_cell(f"{metric}_se")
        self._seeds = dict(zip(run.cells["cell"], run.cells["seed"].fillna(-1), strict=True))
        # The blocks of each problem's datasets, with the column at which each one's begin.
        self._layouts: dict[int, dict[str, tuple[Blocks, int]]] = defaultdict(dict)

    def counted(self, cell: str) -> list[int]:
        """The folds of `cell` in which the metric is defined."""
        return [fold for fold, value in self.values.get(cell, {}).items() if not math.isnan(value)]

    def evidence(self, folds: Folds, problem: int) -> Evidence:
        """The mean over `folds`. Means for one `problem` share blocks, and so can be paired."""
        by_seed = defaultdict(list)
        for cell, chosen in folds.items():
            by_seed[self._seeds[cell]] += [self.values[cell][fold] for fold in chosen]
        values = [value for part in by_seed.values() for value in part]
        if not values:
            return Evidence(math.nan, private=math.nan)
        mean = Evidence(
            sum(values) / len(values),
            private=math.nan,
            by_seed={seed: sum(part) / len(part) for seed, part in by_seed.items()},
        )
        if not math.isfinite(mean.value):
            return mean
        if all(cell in self._errors for cell in folds):
            return replace(mean, private=self._simulation_variance(folds) / len(values) ** 2)
        if self.partition != "test":
            return mean
        return self._with_blocks(mean, folds, self._layouts[problem], len(values))

    def returns(self, cell: str, column: str = "return") -> pd.Series | None:
        """A backtest's returns by the position of their date; None for a cell of another study."""
        if cell not in self._return_rows:
            return None
        rows = self._return_rows[cell]
        return pd.Series(self.run.tables["returns"][column].to_numpy()[rows], self._dates[rows])

    @cached_property
    def _return_rows(self) -> dict[Any, np.ndarray]:
        if "returns" not in self.run.manifest["tables"]:
            return {}
        table = self.run.tables["returns"]
        return table.groupby("cell").indices if {"date", "return"} <= set(table) else {}

    @cached_property
    def _dates(self) -> np.ndarray:
        """Positions among the dates of the cell's own dataset."""
        table = self.run.tables["returns"]
        datasets = [key for key in self.run.keys if key.partition(".")[0] == "dataset"]
        owner = self.run.cells.groupby(datasets, dropna=False).ngroup()
        owner.index = self.run.cells["cell"]
        ranks = table["date"].groupby(table["cell"].map(owner)).rank(method="dense")
        return ranks.to_numpy(dtype=np.int64)

    def _by_cell(self, metric: str) -> dict[str, dict[int, float]]:
        if metric == "seconds":
            done = self.run.cells.dropna(subset="seconds")
            rows = done.assign(fold=0, value=done["seconds"])
        else:
            rows = self.run.results
            rows = rows[(rows["metric"] == metric) & (rows["partition"] == self.partition)]
        values: dict[str, dict[int, float]] = {}
        for cell, fold, value in zip(
            *(rows[n].tolist() for n in ("cell", "fold", "value")), strict=True
        ):
            values.setdefault(cell, {})[fold] = value
        return values

    def _simulation_variance(self, folds: Folds) -> float:
        """Of the sum: seeds are independent, while errors under one seed may all move together."""
        self.sources.add("simulation")
        errors: dict[Any, float] = defaultdict(float)
        for cell, chosen in folds.items():
            errors[self._seeds[cell]] += sum(self._errors[cell].get(f, math.nan) for f in chosen)
        return sum(error**2 for error in errors.values())

    def _with_blocks(
        self, mean: Evidence, folds: Folds, layout: dict[str, tuple[Blocks, int]], count: int
    ) -> Evidence:
        """Sum influences per block over all seeds and folds, so a repeated row counts once."""
        sums = np.zeros(_COLUMNS)
        freedom, trials = {}, 1.0
        for cell, chosen in folds.items():
            parts = self._influences(cell, chosen)
            if not parts:
                return mean
            data = parts[0].data
            if data not in layout:
                start = sum(blocks.count for blocks, _ in layout.values())
                layout[data] = self._cut(parts), start
            blocks, start = layout[data]
            if blocks.effective < _FEWEST_BLOCKS:
                self.sources.add("too few")
                return mean
            freedom[data] = blocks.effective - 1
            scale = math.sqrt(blocks.effective / freedom[data]) / count
            for part in parts:
                block = blocks.locate(part.row if part.date is None else part.date)
                column = (start + block) % _COLUMNS
                sums += scale * np.bincount(column, part.influence[self.metric], _COLUMNS)
            trials = max(trials, blocks.effective if blocks.dates else self._trials(parts[0]))
        total = min(sum(freedom.values()), _COLUMNS - 1)
        return replace(mean, blocks=sums, private=0.0, freedom=total, trials=trials)

    def _cut(self, parts: list[Predictions]) -> Blocks:
        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        if parts[0].date is None:
            self.sources.add("rows")
            count = _COLUMNS if self.metric in _STANDARD else JACKKNIFE_GROUPS
            return Blocks.of_rows(joined("row"), count)
        self.sources.add("dates")
        date = joined("date")
        return Blocks.of_dates(date, 1 if parts[0].date_end is None else joined("date_end") - date)

    def _trials(self, part: Predictions) -> int:
        """An AUC rests on its rarest class."""
        if self.metric != "auc":
            return len(part.y)
        counts = np.bincount(part.y)
        return int(counts[counts > 0].min())

    def _influences(self, cell: str, chosen: Sequence[int]) -> list[Predictions]:
        """The chosen folds with the metric's influences, or none if these cannot be had."""
        name = self.metric.removeprefix("benchmark_")
        base = next((known for known in influence.OF_RETURNS if known in name), None)
        if base is not None and cell in self._return_rows:
            return [self._of_backtest(cell, base, self.values[cell][chosen[0]])]
        if self.metric not in _STANDARD and self.metric not in self.run.manifest["metrics"]:
            return []
        values = self.values[cell]
        centre = sum(values[fold] for fold in chosen) / len(chosen)
        parts = []
        for part in self.run.fold_predictions(cell):
            if part.fold not in chosen:
                continue
            if self.metric in part.influence:
                own = part.influence[self.metric]
            elif self.metric in _STANDARD:
                own = influence.of_rows(self.metric, part.y, part.forecast, part.weight)
            else:
                return []
            # Centred within its fold, a row would hide how much the folds differ.
            share = 1 / len(own) if part.weight is None else part.weight / part.weight.sum()
            own = own + share * (values[part.fold] - centre)
            parts.append(replace(part, influence={self.metric: own}))
        return parts if len(parts) == len(chosen) else []

    def _of_backtest(self, cell: str, base: str, value: float) -> Predictions:
        column = "benchmark" if self.metric.startswith("benchmark_") else "return"
        series = self.returns(cell, column)
        date, returns = series.index.to_numpy(), series.to_numpy()
        own = influence.of_periods(base, returns)
        return Predictions("", 0, date, returns, returns, date=date, influence={self.metric: own})
