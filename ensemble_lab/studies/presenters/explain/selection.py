"""Which of a run's explained cells to show, and under what names."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.runs import Run

MAX_SHOWN = 6


class Excerpt(NamedTuple):
    """Some cells' rows of a table. `suffix` and `label` tell it from the other excerpts."""

    suffix: str
    label: str
    rows: pd.DataFrame


def excerpts(run: Run, table: str, *, by_data: bool = False) -> Iterator[Excerpt]:
    """The first few settings' or datasets' rows, with the `estimator` and a `candidate` in words.

    Seeds stay together; `first_cell` picks one.
    """
    if table not in run.tables:
        return
    rows = run.tables[table]
    cells = words.with_short_paths(run.cells)
    cells = cells[cells["cell"].isin(rows["cell"])]
    keys = words.varying_keys(cells, [key for key in run.keys if key != "seed"])
    keys = words.naming_keys(cells, keys)
    outer = [key for key in keys if key.startswith("dataset") or not by_data]
    inner = ["estimator", *(key for key in keys if key not in [*outer, "estimator"])]
    label, candidate = (
        pd.Series(map(words.setting_words, words.settings(cells, own)), cells["cell"])
        for own in (outer, inner)
    )
    estimator = cells.set_index("cell")["estimator"]
    labels = label.unique()
    for number, name in enumerate(labels[:MAX_SHOWN], 1):
        own = rows[rows["cell"].map(label) == name]
        suffix = f"_{number}" if len(labels) > 1 else ""
        yield Excerpt(
            suffix,
            name,
            own.assign(candidate=own["cell"].map(candidate), estimator=own["cell"].map(estimator)),
        )


def first_cell(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the first cell among them, without the columns that only other cells fill."""
    own = rows[rows["cell"] == rows["cell"].iloc[0]].drop(columns=["candidate", "estimator"])
    unfilled = [name for name in own if name.startswith("share: ") and own[name].isna().all()]
    return own.drop(columns=unfilled).reset_index(drop=True)


def mean_shares(rows: pd.DataFrame) -> pd.DataFrame:
    """Importance and its interval as shares, by method, candidate and feature.

    Seeds are averaged, which does not narrow the intervals.
    """
    scaled = rows[["value", "low", "high"]].div(rows["whole"], axis=0)
    return scaled.groupby([rows["method"], rows["candidate"], rows["feature"]], sort=False).mean()


def captioned(label: str, sentence: str) -> str:
    """`sentence`, opened by the excerpt's label if it has one."""
    return f"{words.capital(label)}. {sentence}" if label else sentence
