"""The critical-difference diagram of mean ranks across datasets."""

from __future__ import annotations

from matplotlib.ticker import MaxNLocator

from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.figures import style
from ensemble_lab.report.figures.style import Chart
from ensemble_lab.report.tables.verdicts import rank_test

_MOST_RANKED = 20


def cliques(ranks: list[float], gap: float) -> list[tuple[int, int]]:
    """The first and last of each longest run of sorted `ranks` that span less than `gap`.

    Examples
    --------
    >>> cliques([1.0, 1.5, 2.2, 4.0], 1.0)
    [(0, 1), (1, 2)]
    """
    runs: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = max(i for i, other in enumerate(ranks) if other - rank < gap)
        if last > max(first, runs[-1][1] if runs else 0):
            runs.append((first, last))
    return runs


def critical_difference(comparison: Comparison) -> Chart:
    """Demšar's diagram: mean ranks on a line, with bars joining those that cannot be told apart."""
    data = comparison.across[["candidate", "mean_rank", "critical_difference", "test_p_value"]]
    gap, p_value = data["critical_difference"].iloc[0], data["test_p_value"].iloc[0]
    shown = list(zip(data["candidate"], data["mean_rank"], strict=True))[:_MOST_RANKED]
    ranks = [rank for _, rank in shown]
    # Two candidates are judged by the sign test alone, which a critical difference may contradict.
    has_gap = len(data) > 2
    bars = cliques(ranks, gap) if has_gap else []
    if not p_value < ALPHA:
        bars = [(0, len(ranks) - 1)]
    names = [style.wrap(words.capital(name), 70, 1) for name, _ in shown]
    depth = len(shown) + 0.4 * len(bars) + 1.2
    width = style.PAGE if max(map(len, names)) > 26 else style.COLUMN
    figure = style.new_figure(width, 0.18 * depth + 0.55)
    ax = figure.add_subplot()
    last = max(len(ranks), ranks[-1], 1 + gap if has_gap else 1)
    for row, rank in enumerate(ranks):
        ax.plot(
            [rank, rank, 1 - last / 20],
            [-0.4 * len(bars) - 1.6, row, row],
            color=style.GREY,
            linewidth=0.6,
        )
    for row, (first, end) in enumerate(bars):
        y = -0.4 * (len(bars) - row) - 0.4
        ax.plot(
            [ranks[first], ranks[end]],
            [y, y],
            color=style.BLUE,
            linewidth=3,
            solid_capstyle="round",
        )
    top = -0.4 * len(bars) - 1.6
    ax.set(xlim=(1 - last / 20, last * 1.02), ylim=(len(shown) + 0.6, top))
    ticks = {float(row): f"{name} ({ranks[row]:.2f})" for row, name in enumerate(names)}
    if has_gap:
        ax.plot([1, 1 + gap], [len(shown) + 0.2] * 2, color=style.INK, marker="|", clip_on=False)
        ticks[len(shown) + 0.2] = f"Critical difference ({gap:.2f})"
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.tick_params(axis="y", length=0)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.set_xlabel("Mean rank (1 is best)")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, last))
    ax.grid(visible=False)

    then = "; then Nemenyi's critical difference at 5%" if has_gap else ""
    caption = (
        f"Mean ranks across datasets by {comparison.criterion}; 1 is best. Ranks ignore the size "
        f"of a gap. Bars join candidates that cannot be told apart ({rank_test(comparison)}{then})."
    )
    if not p_value < ALPHA:
        caption += " As the test finds no difference, one bar joins them all."
    if len(shown) < len(data):
        caption += f" Only the best {len(shown)} of {len(data):,} are drawn."
    data = data.rename(columns={"test_p_value": "friedman_p_value" if has_gap else "sign_p_value"})
    return Chart("critical_difference", figure, data, caption)
