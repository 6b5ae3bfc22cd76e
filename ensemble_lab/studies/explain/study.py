"""Fit the model that is explained, and gather the tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_choice, require_number, suggest
from ensemble_lab.evaluation.splits import independent_blocks
from ensemble_lab.models.forest import ForestFit, SingleTree, TreeFit
from ensemble_lab.models.model import Fit, fit_together
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Study
from ensemble_lab.studies.explain import effects
from ensemble_lab.studies.explain.questions import Questions, node_table, path_table
from ensemble_lab.studies.explain.scan import scan_table
from ensemble_lab.studies.explain.surrogates import surrogate_gains
from ensemble_lab.studies.scoring import folds_of, predictions, scores, split_notes


@dataclass(frozen=True)
class ExplainStudy(Study):
    """Explains the model fitted on all rows, or on the first fold's training rows.

    Test scores and permutation importance always come from fits on the split's training rows.
    """

    fit_on: str
    row: int | Mapping[str, object]
    permutations: int
    forecast_rows: Sequence[int] = ()

    def __post_init__(self) -> None:
        require_choice("study.fit_on", self.fit_on, ["all", "train"])
        require_number("study.permutations", self.permutations, 0, 1000, whole=True)
        if not isinstance(self.forecast_rows, list | tuple):
            raise InputError("study.forecast_rows takes a list of positions, such as [0,17].")

    def check(self, cell: Cell) -> None:
        cell.split.check(cell.data)
        self._chosen_row(cell.data)
        for row in self.forecast_rows:
            require_number("study.forecast_rows", row, 0, len(cell.data) - 1, whole=True)

    def run(self, cells: Sequence[Cell], threads: int) -> list[Result]:
        return [self._explain(cell, threads) for cell in cells]

    def _explain(self, cell: Cell, threads: int) -> Result:
        result, data = Result([], notes=split_notes(cell)), cell.data
        folds, growth = folds_of(cell), []
        for number, fold in enumerate(folds):
            train, test = data.take(fold.train), data.take(fold.test)
            held = fit_together(
                [cell.model], train, stream(cell.seed, "estimator", number), threads
            )
            forecast = next(held.predict(test.X))
            result.scores.extend(scores(cell, train, next(held.predict(train.X)), "train", number))
            result.scores.extend(scores(cell, test, forecast, "test", number))
            result.predictions.append(predictions(cell, fold, number, test, forecast))
            if self.permutations:
                seed = stream(cell.seed, "permutation", number)
                growth.append(effects.shuffled_losses(held, test, self.permutations, seed))
            if number == 0:
                fit, seen = held, train
        if self.fit_on == "all":
            seen = data
            fit = fit_together([cell.model], data, stream(cell.seed, "estimator", 0), threads)
        result.scores.extend(Score(k, float(size), "train") for k, size in fit.sizes()[0].items())
        result.tables.update(self._tree_tables(fit, seen, self._chosen_row(data), cell.seed))
        result.tables["conditional_mean"] = effects.conditional_means(seen)
        if self.forecast_rows:
            result.tables["forecasts"] = _forecasts(fit, data, list(self.forecast_rows))
        measures = _gains(fit)
        if growth:
            tested = np.concatenate([fold.test for fold in folds])
            measures["permutation"] = _permutation(data, tested, np.hstack(growth))
        if measures:
            result.tables["importance"] = pd.concat(
                [_importance(name, rows, data.X.columns) for name, rows in measures.items()],
                ignore_index=True,
            )
        return result

    def _tree_tables(
        self, fit: Fit, data: Dataset, row: pd.DataFrame, seed: int
    ) -> dict[str, pd.DataFrame]:
        questions, tables, root = Questions(data.X), {}, None
        if isinstance(fit, TreeFit):
            tree = fit.committee.members[0]
            nodes = node_table(tree, data, questions)
            tables["nodes"] = nodes.reset_index(drop=True)
            tables["path"] = path_table(tree, nodes, row, fit.matrix(row))
            root = int(tree.feature[0])
        if not isinstance(fit, ForestFit):  # The scan is of the data, so a stump can supply it.
            stump = SingleTree(max_depth=1)
            fit = stump.fit_together([stump], data, seed, threads=1)
        scan = scan_table(fit.grower, questions, root)
        best = scan[scan["best"]].sort_values("drop", ascending=False, kind="stable")
        shown = best.drop(columns=["best", "categorical", "missing_left"]).reset_index(drop=True)
        return tables | {"splits": shown, "scan": scan}

    def _chosen_row(self, data: Dataset) -> pd.DataFrame:
        """The row whose path is traced: one of the dataset's, or one given by its values."""
        if not isinstance(self.row, Mapping):
            require_number("study.row", self.row, 0, len(data) - 1, whole=True)
            return data.X.iloc[[self.row]]
        for name, value in self.row.items():
            if name not in data.X:
                raise InputError(f"study.row has no feature {name!r}. {suggest(name, data.X)}")
            if data.X[name].dtype == "category":
                require_choice(f"study.row.{name}", value, data.X[name].cat.categories)
            else:
                require_number(f"study.row.{name}", value)
        return pd.DataFrame([dict(self.row)], columns=data.X.columns).astype(data.X.dtypes)


def _forecasts(fit: Fit, data: Dataset, rows: list[int]) -> pd.DataFrame:
    columns = [f"share: {label}" for label in data.classes or ()] or ["value"]
    forecasts = next(fit.predict(data.X.iloc[rows]))
    return pd.DataFrame(forecasts, pd.Index(rows, name="row"), columns).reset_index()


def _gains(fit: Fit) -> dict[str, pd.DataFrame]:
    gains = {"gain": each[0]} if (each := fit.gains()) else {}
    if isinstance(fit, TreeFit):
        gains["gain with surrogates"] = surrogate_gains(fit.committee.members[0], fit.grower)
    return {method: pd.DataFrame({"value": gain}) for method, gain in gains.items()}


def _permutation(data: Dataset, rows: np.ndarray, growth: np.ndarray) -> pd.DataFrame:
    weight = np.ones(len(rows)) if data.weight is None else data.weight[rows]
    block = independent_blocks(data, rows)
    return pd.DataFrame([effects.mean_with_interval(each, weight, block) for each in growth])


def _importance(method: str, measured: pd.DataFrame, features: pd.Index) -> pd.DataFrame:
    table = measured.assign(method=method, feature=features)
    table = table.reindex(columns=["method", "feature", "value", "low", "high"])
    gained, noise = table["value"].clip(lower=0), (table["high"] - table["low"]).fillna(0).max()
    # Where all is within the noise, shares of the sum would crown a feature by luck.
    table["whole"] = max(gained.sum(), noise) or 1.0
    table["share"] = gained / table["whole"]
    return table.sort_values("value", ascending=False, kind="stable")
