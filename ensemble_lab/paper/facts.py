"""What a run found, under the plain names by which printed.yaml asks for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from ensemble_lab.inference.table import declaration_of
from ensemble_lab.report import words
from ensemble_lab.runs import Run

Fact = float | str
_Named = Iterator[tuple[str, Fact]]


def facts(run: Run, by: Sequence[str] = ()) -> dict[str, list[Fact]]:
    """Each fact's values, one for every seed that has it.

    The values of the parameters `by` open the names, as in ``5: test auc``.
    """
    if run.cells.duplicated([*by, "seed"]).any():
        raise ValueError("Cells that differ in more than `by` and the seed would pass as noise.")
    found: dict[str, list[Fact]] = defaultdict(list)
    settings = dict(zip(run.cells["cell"], words.settings(run.cells, by), strict=True))
    errors = {m.error: f"{m.name} error" for m in declaration_of(run).metrics if m.error}
    results = run.results.replace({"metric": errors})
    for name, table in {"results": results, **run.tables}.items():
        if name not in _READERS:
            continue
        for cell, rows in table.groupby("cell", sort=False):
            opening = ", ".join(map(words.value_text, settings[cell].values()))
            for fact, value in _READERS[name](rows):
                if not pd.isna(value):
                    found[f"{opening}: {fact}" if by else fact].append(value)
    return dict(found)


def _scores(rows: pd.DataFrame) -> _Named:
    """``test auc``, and a standard error as ``test mse error``."""
    for (partition, metric), value in rows.groupby(["partition", "metric"])["value"].mean().items():
        yield f"{partition} {metric}", value


def _nodes(rows: pd.DataFrame) -> _Named:
    """A node is named by the answers that lead to it: ``root.yes.no value``."""
    names: dict[int, str] = {}
    for node in rows.to_dict("records"):
        name = f"{names[node['parent']]}.{node['answer']}" if node["parent"] else "root"
        names[node["node"]] = name
        for column in ("feature", "rows", "share_of_rows", "impurity", "value"):
            yield f"{name} {column}", node[column]
        yield f"{name} sum", node["rows"] * node["value"]
        yield f"{name} cut on {node['feature']}", node["threshold"]


def _path(rows: pd.DataFrame) -> _Named:
    """``leaf``: the value where the chosen row ends."""
    yield "leaf", rows["value"].iloc[-1]


def _splits(rows: pd.DataFrame) -> _Named:
    """Each feature's best first split: ``carat drop``."""
    yield "best feature", rows["feature"].iloc[0]
    for split in rows.to_dict("records"):
        for column in ("threshold", "weighted_impurity", "drop"):
            yield f"{split['feature']} {column}", split[column]


def _importance(rows: pd.DataFrame) -> _Named:
    """``gain of carat``, ``gain share of carat`` and ``gain leaders``, which are the first two."""
    for method, own in rows.groupby("method"):
        yield f"{method} leaders", ", ".join(own.nlargest(2, "value")["feature"])
        for feature, value, share in own[["feature", "value", "share"]].to_numpy():
            yield f"{method} of {feature}", value
            yield f"{method} share of {feature}", share


def _forecasts(rows: pd.DataFrame) -> _Named:
    """``row 1 value`` or ``row 1 up``. Rows count from 1 here, as they do in R."""
    for forecast in rows.drop(columns="cell").to_dict("records"):
        row = forecast.pop("row") + 1
        for column, value in forecast.items():
            yield f"row {row} {column.removeprefix('share: ')}", value


def _returns(rows: pd.DataFrame) -> _Named:
    """The plain t-test of the excess return, whose interval the study does not report."""
    from scipy.stats import ttest_1samp

    test = ttest_1samp(rows["excess"], 0)
    yield "degrees of freedom", test.df
    yield from zip(("excess low", "excess high"), test.confidence_interval(), strict=True)


def _holdings(rows: pd.DataFrame) -> _Named:
    """``dates holding 10``"""
    for size, dates in rows.groupby("date").size().value_counts().items():
        yield f"dates holding {size}", dates


_READERS = {
    "results": _scores,
    "nodes": _nodes,
    "path": _path,
    "splits": _splits,
    "importance": _importance,
    "forecasts": _forecasts,
    "returns": _returns,
    "holdings": _holdings,
}
