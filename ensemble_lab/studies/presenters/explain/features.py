"""Figures with a panel or a bar per feature: split scans, conditional means and importance."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ensemble_lab.report import words
from ensemble_lab.report.figures import style
from ensemble_lab.runs import Run
from ensemble_lab.studies.presenters.explain.selection import (
    Excerpt,
    captioned,
    excerpts,
    first_cell,
    mean_shares,
)

MAX_FEATURES = 12


def charts(run: Run) -> Iterator[style.Chart]:
    """Each kind of figure, once per dataset."""
    for table, chart in [
        ("importance", _importance),
        ("scan", _scan),
        ("conditional_mean", _means),
    ]:
        yield from map(chart, excerpts(run, table, by_data=True))


def _panels(features: Sequence[str], label: str, height: float) -> tuple[Figure, dict[str, Axes]]:
    columns = len(features) if len(features) <= 4 else 3 if len(features) <= 9 else 4
    rows = math.ceil(len(features) / columns)
    figure = style.new_figure(min(style.PAGE, 1 + 2.4 * columns), 0.4 + height * rows)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for spare in grid[len(features) :]:
        spare.set_visible(False)
    for feature, axes in zip(features, grid, strict=False):
        axes.set_xlabel(style.wrap(feature, 90 // max(columns, 3), 2))
        axes.xaxis.set_major_locator(MaxNLocator(3 if columns > 3 else 4, steps=[1, 2, 5, 10]))
    figure.align_xlabels()
    figure.supylabel(style.wrap(label, 26 * rows, 3))
    return figure, dict(zip(features, grid, strict=False))


def _left_out(shown: int, table: pd.DataFrame, how: str) -> str:
    total = table["feature"].nunique()
    return f" The {shown} of {total} features {how} are shown." if shown < total else ""


def _scan(excerpt: Excerpt) -> style.Chart:
    scan = first_cell(excerpt.rows)
    order = scan.groupby("feature", sort=False)["drop"].max().nlargest(MAX_FEATURES).index
    figure, panels = _panels(list(order), "Impurity after the cut", 1.75)
    for feature, axes in panels.items():
        cuts = scan[scan["feature"] == feature]
        # Setting the missing values apart has no threshold: it is drawn after the last one.
        finite = cuts["threshold"][np.isfinite(cuts["threshold"])]
        cuts = cuts.assign(x=cuts["threshold"].clip(upper=finite.max() if len(finite) else 0))
        if cuts["categorical"].iloc[0]:
            cuts["x"] = np.ceil(cuts["x"])
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            axes.set_xlabel(f"{axes.get_xlabel()}\n(categories on the left)")
        elif len(cuts) == 1:
            axes.set_xticks(cuts["x"])
        axes.margins(0.06, 0.1)
        axes.axhline(cuts["impurity"].iloc[0], color=style.GREY, linestyle=":", linewidth=0.8)
        for missing_left, line in cuts.groupby("missing_left"):
            look = ("." if len(line) < 20 else "") + ("--" if missing_left else "-")
            axes.plot(line["x"], line["weighted_impurity"], look, color=style.BLUE)
        for best in cuts[cuts["best"]].itertuples():
            look, size, colour = ("D", 6, style.RED) if best.winner else ("o", 4, style.INK)
            axes.plot(best.x, best.weighted_impurity, look, markersize=size, color=colour)
            axes.set_title(style.wrap(best.question, 24, 2), color=colour, size=7)
    caption = (
        "The scan behind the first split: the weighted impurity of the two sides at each cut. A "
        "dot marks a feature's best cut and the diamond the winner; the dotted line is no cut."
    )
    caption += " Dashed: missing values go left." if scan["missing_left"].any() else ""
    caption += _left_out(len(order), scan, "with the best cuts")
    return style.Chart(f"scan{excerpt.suffix}", figure, scan, captioned(excerpt.label, caption))


def _means(excerpt: Excerpt) -> style.Chart:
    binned = first_cell(excerpt.rows)
    # A bin of one or two rows has no interval, and would set the scale of every panel.
    means = binned[binned["low"].notna() | binned["low"].isna().all()]
    spread = means.groupby(["feature", "outcome"], sort=False).apply(
        lambda bins: np.cov(bins["value"], aweights=bins["rows"], ddof=0).item()
    )
    order = spread.groupby("feature", sort=False).sum().nlargest(MAX_FEATURES).index
    colours = style.colours(sorted(means["outcome"].unique())[: len(style.PALETTE)])
    label = words.capital(next(iter(colours))) if len(colours) == 1 else "Share of rows"
    has_categories = (means["category"][means["feature"].isin(order)] != "").any()
    figure, panels = _panels(list(order), label, 1.9 if has_categories else 1.5)
    for feature, axes in panels.items():
        own = means[means["feature"] == feature]
        named = (own["category"] != "").any()
        for outcome, colour in colours.items():
            bins = own[own["outcome"] == outcome]
            margins = [bins["value"] - bins["low"], bins["high"] - bins["value"]]
            look: dict = {"fmt": "o" if named or len(bins) < 3 else ".-", "elinewidth": 0.6}
            axes.errorbar(
                bins["position"], bins["value"], margins, color=colour, label=outcome, **look
            )
        if named:
            labels = [
                style.wrap(text, 14, 1) if " " in text else text[:14] for text in bins["category"]
            ]
            axes.set_xticks(bins["position"], labels, rotation=90, size=6)
        elif len(bins) < 3:
            axes.set_xticks(bins["position"])
            axes.margins(x=0.3)
    # A bin of three rows has an interval that would flatten every other.
    typical = (means["high"] - means["low"]).median()
    solid = means[means["feature"].isin(order) & ~(means["high"] - means["low"] > 6 * typical)]
    low, high = solid[["low", "value"]].min(axis=None), solid[["high", "value"]].max(axis=None)
    if high > low:
        axes.set_ylim(low - (high - low) / 20, high + (high - low) / 20)
    if len(colours) > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    caption = "The target in equal-sized bins of each feature, with 95% intervals."
    if len(means) < len(binned):
        caption += " Bins too small for an interval are left out."
    caption += _left_out(len(order), binned, "along which it varies most")
    return style.Chart(
        f"conditional_mean{excerpt.suffix}", figure, binned, captioned(excerpt.label, caption)
    )


def _importance(excerpt: Excerpt) -> style.Chart:
    rows = excerpt.rows
    table = mean_shares(rows)
    order = table["value"].groupby("feature", sort=False).mean().nlargest(MAX_FEATURES).index
    methods, names = rows["method"].unique(), rows["candidate"].unique()[: len(style.PALETTE)]
    estimators = rows.groupby("candidate")["estimator"].first()
    colours = style.setting_colours({name: {"estimator": estimators[name]} for name in names})

    height = 0.9 + len(order) * max(0.3, 0.1 * len(names) + 0.08)
    figure = style.new_figure(min(style.PAGE, 1.5 + 2 * len(methods)), height)
    grid = figure.subplots(1, len(methods), sharey=True, squeeze=False)[0]
    bars = {}
    for method, axes in zip(methods, grid, strict=True):
        for index, (name, colour) in enumerate(colours.items()):
            if (method, name) in table.index.droplevel("feature"):
                own, step = table.xs(method).xs(name).reindex(order), 0.8 / len(names)
                y = np.arange(len(order)) - 0.4 + (index + 0.5) * step
                bars[words.capital(name)] = axes.barh(y, own["value"], step, color=colour)
                axes.hlines(y, own["low"], own["high"], color=style.INK, linewidth=0.6)
        axes.set_title(words.capital(method))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y", visible=False)
    grid[0].set_yticks(range(len(order)), [style.wrap(name, 26, 2) for name in order])
    grid[0].set_ylim(len(order) - 0.5, -0.5)
    figure.supxlabel("Share of the model's importance")
    if len(bars) > 1:
        columns = min(4, 60 // max(map(len, bars)) or 1)
        figure.legend(bars.values(), bars, loc="outside upper center", ncols=columns)
    caption = (
        "Importance. Gain is the training loss that a feature's splits remove. Permutation is the "
        "growth in held-out squared error when it is shuffled, with 95% intervals."
    )
    caption += _left_out(len(order), rows, "that matter most")
    data = table.rename(columns={"value": "share"}).reset_index()
    return style.Chart(
        f"importance{excerpt.suffix}", figure, data, captioned(excerpt.label, caption)
    )
