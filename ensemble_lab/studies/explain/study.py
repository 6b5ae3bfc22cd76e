"""Fit the model that is explained, and gather the tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, require_choice, require_number, suggest
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.splits import independent_blocks
from ensemble_lab.models.forest import ForestFit, SingleTree, TreeFit
from ensemble_lab.models.model import Fit, fit_together
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Part
from ensemble_lab.studies.explain import effects
from ensemble_lab.studies.explain.permutation import shuffled_losses
from ensemble_lab.studies.explain.questions import Questions, node_table, path_table
from ensemble_lab.studies.explain.scan import MAX_SCANNED, scan_tables
from ensemble_lab.studies.explain.surrogates import surrogate_gains
from ensemble_lab.studies.folds import FittedFold, FoldStudy, joined
from ensemble_lab.studies.scoring import scores, split_notes

# What one part gives: its `results`; from the model that is shown, the `gains` by method; and from
# a fold, the `growth` of each test row's error by shuffled feature, with those `rows`.
ExplainPiece = dict[str, Any]
_ALL_ROWS = Part()


@dataclass(frozen=True)
class ExplainStudy(FoldStudy):
    """Explains the model fitted on all rows, or on the first fold's training rows.

    Test scores and permutation importance always come from fits on the split's training rows.
    """

    declaration = Declaration(
        deciding=["auc", "r2"], shown=["auc", "r2", "leaves"], presenter="explain"
    )

    fit_on: str
    row: int | Mapping[str, object]
    permutations: int
    forecast_rows: Sequence[int] = ()

    def __post_init__(self) -> None:
        require_choice("study.fit_on", self.fit_on, ["all", "train"])
        require_number("study.permutations", self.permutations, 0, 1000, whole=True)
        if not isinstance(self.forecast_rows, list | tuple):
            raise InputError("study.forecast_rows takes a list of positions, such as [0,17].")

    def shared(self, cell: Cell) -> set[str]:
        return set()

    def check(self, cell: Cell) -> None:
        super().check(cell)
        self._chosen_row(cell.data)
        for row in self.forecast_rows:
            require_number("study.forecast_rows", row, 0, len(cell.data) - 1, whole=True)

    def parts(self, cell: Cell) -> list[Part]:
        """The folds, and then the fit on all rows if that is the model shown."""
        return [*super().parts(cell), *([_ALL_ROWS] if self.fit_on == "all" else [])]

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> Iterator[ExplainPiece]:
        for cell in cells:
            if part.subject is None:
                seed = stream(cell.seed, "estimator", 0)
                fit = fit_together([cell.model], cell.data, seed, threads)
                yield {"results": [self._shown(cell, fit, cell.data)], "gains": _gains(fit)}
            else:
                yield self._fold(cell, FittedFold([cell], part, threads))

    def combine(self, cells: Sequence[Cell], pieces: Iterable[list[Any]]) -> Iterator[Result]:
        for cell, own in zip(cells, pieces, strict=True):
            result = joined([result for piece in own for result in piece["results"]])
            importance = _importance_tables(cell.data, own)
            tables = {"importance": pd.concat(importance, ignore_index=True)} if importance else {}
            yield replace(
                result, tables=result.tables | tables, notes=split_notes(cell) + result.notes
            )

    def _fold(self, cell: Cell, fitted: FittedFold) -> ExplainPiece:
        fit, train, number = fitted.fit, fitted.train, fitted.number
        in_sample = Result(scores(cell, train, next(fit.predict(train.X)), "train", number))
        piece: ExplainPiece = {"results": [in_sample, *fitted.results()]}
        if self.permutations:
            seed = stream(cell.seed, "permutation", number)
            piece["growth"] = shuffled_losses(fit, fitted.test, self.permutations, seed)
            piece["rows"] = fitted.fold.test
        if self.fit_on == "train" and number == 0:
            piece["results"].append(self._shown(cell, fit, train))
            piece["gains"] = _gains(fit)
        return piece

    def _shown(self, cell: Cell, fit: Fit, seen: Dataset) -> Result:
        """The size and the tables of the model that is explained, which was fitted on `seen`."""
        tables = self._tree_tables(fit, seen, self._chosen_row(cell.data), cell.seed)
        features, notes = list(seen.X), []
        if len(features) > MAX_SCANNED:
            scanned = set(tables["scan"]["feature"])
            features = [name for name in features if str(name) in scanned]
            notes.append(
                f"The scan and the conditional means cover the {MAX_SCANNED} features with the "
                "best first splits. Importance and the best splits cover all."
            )
        tables["conditional_mean"] = effects.conditional_means(seen, features)
        if self.forecast_rows:
            tables["forecasts"] = _forecasts(fit, cell.data, list(self.forecast_rows))
        sizes = [Score(name, float(size), "train") for name, size in fit.sizes()[0].items()]
        return Result(sizes, tables, notes=notes)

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
        return tables | scan_tables(fit.grower, questions, root)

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


def _gains(fit: Fit) -> dict[str, np.ndarray]:
    gains = {"gain": each[0]} if (each := fit.gains()) else {}
    if isinstance(fit, TreeFit):
        gains["gain with surrogates"] = surrogate_gains(fit.committee.members[0], fit.grower)
    return gains


def _importance_tables(data: Dataset, pieces: list[ExplainPiece]) -> list[pd.DataFrame]:
    gains = next(piece["gains"] for piece in pieces if "gains" in piece)
    measured = {method: pd.DataFrame({"value": gain}) for method, gain in gains.items()}
    if shuffled := [piece for piece in pieces if "growth" in piece]:
        rows, growth = (np.hstack([piece[k] for piece in shuffled]) for k in ("rows", "growth"))
        measured["permutation"] = _permutation(data, rows, growth)
    return [_importance(method, table, data.X.columns) for method, table in measured.items()]


def _permutation(data: Dataset, rows: np.ndarray, growth: np.ndarray) -> pd.DataFrame:
    weight = data.weight_or_ones[rows]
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
