"""The finding, the text and the figures of `study=explain`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import pandas as pd

from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.findings import value_range
from ensemble_lab.report.options import FigureSpec
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.studies.presenters.explain.text import describe

if TYPE_CHECKING:
    from ensemble_lab.report.figures.style import Chart


class ExplainPresenter(Presenter):
    """Trees, split scans, conditional means and importance."""

    name = "explain"

    def findings(self, comparison: Comparison, usual: list[str]) -> list[str]:
        run, sentences = comparison.run, list(usual)
        if len(run.cells) == 1 and "nodes" in run.tables:
            nodes = run.tables["nodes"]
            top = nodes[(nodes["depth"] <= 1) & (nodes["question"] != "")]
            asked = [
                f"“{n.question}?”" + f" if {n.answer}" * bool(n.answer) for n in top.itertuples()
            ]
            then = f", then {words.listing(asked[1:])}" if asked[1:] else ""
            sentences += [f"the tree first asks {first}{then}" for first in asked[:1]]
        if comparison.keys and not comparison.winners:
            sentences += [value_range(comparison.scored(metric)) for metric in ("auc", "r2")]
        return [*sentences, *_most_missed(run.tables.get("importance"))]

    def text(self, comparison: Comparison) -> str:
        return describe(comparison.run)

    def figures(self, comparison: Comparison, usual: list[FigureSpec]) -> list[FigureSpec]:
        return []

    def charts(self, comparison: Comparison) -> Iterator[Chart]:
        from ensemble_lab.studies.presenters.explain import features, tree

        for chart in [*tree.charts(comparison.run), *features.charts(comparison.run)]:
            # A cell's id depends on where its data file lies, and a figure's numbers must not.
            yield replace(chart, data=chart.data.drop(columns="cell", errors="ignore"))


def _most_missed(importance: pd.DataFrame | None) -> list[str]:
    if importance is None or not (importance["method"] == "permutation").any():
        return []
    table = importance[importance["method"] == "permutation"].sort_values("value", kind="stable")
    leaders = table.groupby("cell").tail(1)
    # The largest of many features must clear a wider interval than one chosen in advance.
    quantile = NormalDist().inv_cdf
    features = leaders["cell"].map(table["cell"].value_counts())
    wider = features.map(lambda count: quantile(ALPHA / 2 / count) / quantile(ALPHA / 2))
    clear = leaders["value"] > wider * (leaders["value"] - leaders["low"])
    counts = leaders[clear]["feature"].value_counts()
    if counts.empty:
        return ["no feature's shuffling clearly raises the error on held-out rows"]
    text = f"shuffling {counts.index[0]} raises the error on held-out rows the most"
    if len(leaders) > 1:
        others = [f"{feature} in {count:,}" for feature, count in counts.iloc[1:3].items()]
        text += " " + words.listing([f"in {counts.iloc[0]:,} of {len(leaders):,} models", *others])
    if unclear := len(leaders) - counts.sum():
        text += f"; in {unclear:,}, no feature's clearly raises it"
    return [text]
