"""Which setting is better, by how much, and is it real? From a run folder, with no refit."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.performance import deflated_sharpe
from ensemble_lab.inference import intervals
from ensemble_lab.inference.baselines import find_baselines
from ensemble_lab.inference.declarations import declaration_of
from ensemble_lab.inference.means import Mean
from ensemble_lab.inference.scores import Scores
from ensemble_lab.inference.selection import selection_bias
from ensemble_lab.inference.settings import Settings
from ensemble_lab.runs import Run

# The columns that comparisons fill, each with what it holds where there was no comparison.
_BLANK: dict[str, Any] = {
    **dict.fromkeys(["best", "tied", "clear", "is_baseline"], False),
    **dict.fromkeys(["gap", "gap_low", "gap_high", "corrected"], math.nan),
    **dict.fromkeys(["difference", "difference_low", "difference_high", "p_value"], math.nan),
}
Filled = dict[int, dict[str, Any]]
"""Values of those columns, by setting."""


def estimates(
    run: Run,
    metric: str,
    partition: str = "test",
    keys: Sequence[str] = (),
    baseline: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Estimate `metric` for each distinct value of `keys`, averaging over all other parameters.

    `docs/inference.md` lists the columns. A setting that finished without the metric has no row.

    Parameters
    ----------
    run
        The cells of one study.
    baseline
        Values of some of the keys. Each setting is compared with the one that has these values
        and is otherwise like it.
    """
    keys, declaration = list(keys), declaration_of(run)
    record = declaration.metric(metric)
    settings = Settings(Scores(run, record, partition), declaration, keys)
    rows = []
    for mean in settings.means:
        low, high = intervals.interval(record.scale, mean)
        row = {"value": mean.value, "low": low, "high": high, "basis": mean.basis}
        rows.append(row | _BLANK | dict.fromkeys(declaration.deflated, math.nan))

    filled = []
    if record.higher_is_better is not None:
        for rivals in settings.table.groupby("problem").indices.values():
            filled.append(_against_the_best(settings, declaration, rivals.tolist()))
    if baseline:
        pairs = find_baselines(settings.table[keys], baseline, declaration)
        filled.append(_against_baselines(settings, pairs))
    for part in filled:
        for setting, values in part.items():
            rows[setting] |= values
    table = settings.table.assign(partition=partition, metric=metric).join(pd.DataFrame(rows))
    return table[settings.listed].reset_index(drop=True)


def _against_the_best(settings: Settings, declaration: Declaration, rivals: list[int]) -> Filled:
    """Pick one problem's winner, and compare each rival with it."""
    means, sign = settings.means, 1 if settings.scores.metric.higher_is_better else -1
    rivals = [each for each in rivals if math.isfinite(means[each].value)]
    if not any(math.isfinite(means[each].error) for each in rivals):
        return {}
    winner, gaps = _pick_winner(settings, rivals, sign)
    widths, p_values = intervals.simultaneous(gaps)
    filled = {}
    for rival, gap, width, p_value in zip(rivals, gaps, widths, p_values, strict=True):
        behind = p_value < intervals.ALPHA and sign * gap.value < 0
        filled[rival] = _with_ends("gap", gap, width) | {"tied": rival != winner and not behind}
    filled[winner] |= {
        "best": True,
        "clear": len(rivals) > 1 and not any(row["tied"] for row in filled.values()),
        "corrected": means[winner].value - selection_bias(gaps, sign),
        **_deflated(settings, declaration, winner, rivals),
    }
    return filled


def _pick_winner(settings: Settings, rivals: list[int], sign: int) -> tuple[int, list[Mean]]:
    """The winner, and each rival's difference from it."""
    share = (settings.table["counted"] / settings.table["expected"]).to_numpy()
    winner = max(rivals, key=lambda each: (share[each], sign * settings.means[each].value))
    gaps = [settings.difference(each, winner) for each in rivals]
    # A setting that lacks some folds wins only by leading on those that it shares with the best.
    ahead = int(np.argmax([sign * gap.value for gap in gaps]))
    if sign * gaps[ahead].value > 0:
        winner = rivals[ahead]
        gaps = [settings.difference(each, winner) for each in rivals]
    return winner, gaps


def _deflated(
    settings: Settings, declaration: Declaration, winner: int, rivals: list[int]
) -> dict[str, float]:
    """The winner's deflated Sharpe ratios, with every cell of the problem as a trial."""
    tables, ratios = settings.scores.tables, {}
    for name, periods in declaration.deflated.items():
        if all(tables.has(cell, periods) for cell in settings.folds[winner]):
            trials = [c for each in rivals for c in settings.folds[each] if tables.has(c, periods)]
            chosen = [trials.index(cell) for cell in settings.folds[winner]]
            ratios[name] = deflated_sharpe(tables.matrix(trials, periods), chosen)
    return ratios


def _against_baselines(settings: Settings, pairs: dict[int, int]) -> Filled:
    """Compare each setting with its baseline, correcting for all the comparisons together."""
    filled: Filled = {
        each: {"is_baseline": True, "difference": 0.0 if settings.folds[each] else math.nan}
        for each, baseline in pairs.items()
        if each == baseline
    }
    compared = [each for each in pairs if each not in filled]
    gaps = [settings.difference(each, pairs[each]) for each in compared]
    widths, p_values = intervals.simultaneous(gaps)
    for each, gap, width, p_value in zip(compared, gaps, widths, p_values, strict=True):
        filled[each] = _with_ends("difference", gap, width) | {"p_value": p_value}
    return filled


def _with_ends(name: str, gap: Mean, width: float) -> dict[str, Any]:
    return {name: gap.value, f"{name}_low": gap.value - width, f"{name}_high": gap.value + width}
