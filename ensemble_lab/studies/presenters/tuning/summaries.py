"""The tables `tuning` and `members`, summed up for each setting over its seeds, folds and dates."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison

_OCCASIONS = ("date", "fold")
_NOT_OPTIONS = {"cell", "candidate", "estimator", "validation", "metric", "score", "chosen"}
_NOT_OPTIONS |= {"weight", "training_set", *_OCCASIONS}


class Option(NamedTuple):
    """One tuned option, with a row for each training set.

    Attributes
    ----------
    shortfall
        For each value, how far its best candidate is from the best of all, as a share of that.
    """

    name: str
    chosen: pd.Series
    shortfall: pd.DataFrame

    @property
    def effect(self) -> float:
        """The mean shortfall of the worst value."""
        return float(self.shortfall.max(axis="columns").mean())


class Tuning(NamedTuple):
    """One tuned method. Its `options` come in the order of their effect.

    Attributes
    ----------
    occasions
        The date or the fold of each training set.
    untuned
        How many more training sets were too short to validate.
    """

    label: str
    options: list[Option]
    occasions: pd.Series
    validations: list[str]
    untuned: int


def tunings(comparison: Comparison) -> list[Tuning]:
    """Each setting that was tuned. A blend chooses no candidate, so it has none."""
    found = []
    for label, table in _by_setting(comparison, "tuning"):
        if "estimator" in table:
            continue
        table = table.assign(training_set=(table["candidate"] == 0).cumsum())
        untuned = int((table["validation"] == "none").sum())
        table = table.dropna(subset="score") if "score" in table else table[:0].assign(score=0.0)
        chosen = table[table["chosen"]].set_index("training_set")
        best = table["training_set"].map(chosen["score"])
        shortfall = (table["score"] - best).abs() / best.abs().where(best != 0, 1)
        options = [
            _option(name, table, shortfall)
            for name in table.columns.difference(list(_NOT_OPTIONS), sort=False)
            if table[name].nunique() > 1
        ]
        occasion = next((name for name in _OCCASIONS if name in table), "candidate")
        options.sort(key=lambda option: -option.effect)
        validations = table["validation"].unique().tolist()
        found.append(Tuning(label, options, chosen[occasion], validations, untuned))
    return found


def blends(comparison: Comparison) -> dict[str, pd.DataFrame]:
    """For each setting that blends: each estimator's share of the vote in each training set."""
    return {
        label: table.pivot_table(
            "weight", (table["member"] == 0).cumsum(), "estimator", "sum", sort=False
        )
        for label, table in _by_setting(comparison, "members")
        if "estimator" in table
    }


def _by_setting(comparison: Comparison, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """A table's rows for each setting in words, without the columns of other settings."""
    run = comparison.run
    if name not in run.manifest["tables"]:
        return
    table = run.tables[name]
    if name == "members":  # Those of forests are many, and have no estimator.
        table = table.dropna(subset="estimator") if "estimator" in table else table[:0]
    keys = comparison.naming_keys or ["estimator"]
    labels = map(words.setting_words, words.settings(run.cells, keys))
    label = table["cell"].map(dict(zip(run.cells["cell"], labels, strict=True)))
    for text, rows in table.groupby(label, sort=False):
        yield str(text), rows.dropna(axis="columns", how="all")


def _option(name: str, table: pd.DataFrame, shortfall: pd.Series) -> Option:
    values = sorted(map(_number, table[name].unique()), key=lambda v: (not isinstance(v, str), v))
    text = table[name].map(lambda value: words.value_text(_number(value)))
    least = shortfall.groupby([table["training_set"], text]).min().unstack()
    chosen = text[table["chosen"]].set_axis(table["training_set"][table["chosen"]])
    return Option(name, chosen, least[list(dict.fromkeys(map(words.value_text, values)))])


def _number(value: Any) -> Any:
    """A column holds text where any of its values is no number, as max_features=sqrt is."""
    with suppress(ValueError):
        return value if isinstance(value, bool) else float(value)
    return value
