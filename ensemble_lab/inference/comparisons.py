"""Compare the settings of one problem with its best, and with their baselines."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.inference import intervals
from ensemble_lab.inference.backtests import cost_of_search
from ensemble_lab.inference.forecasts import DieboldMariano
from ensemble_lab.inference.gaps import NO_ERROR, TOO_FEW_BLOCKS, Gap
from ensemble_lab.inference.selection import selection_bias
from ensemble_lab.inference.settings import ScoredSettings

# The columns that comparisons fill, each with what it holds where there was no comparison.
BLANK: dict[str, Any] = {
    **dict.fromkeys(["best", "tied", "clear", "is_baseline"], False),
    **dict.fromkeys(["gap_verdict", "verdict", "caveat", "baseline_cell"], ""),
    **dict.fromkeys(["margin", "gap", "gap_low", "gap_high", "corrected", "overfitting"], math.nan),
    **dict.fromkeys(["difference", "difference_low", "difference_high"], math.nan),
    **dict.fromkeys(["p_value", "p_value_raw"], math.nan),
    **dict.fromkeys(["dm_statistic", "dm_p_value", "dm_p_value_raw"], math.nan),
}
Filled = Iterator[tuple[int, dict[str, Any]]]
"""Settings, each with values for some of those columns."""


class Comparer:
    """Compares `settings`. `margin` is the least difference that matters; None for the default."""

    def __init__(
        self, settings: ScoredSettings, declaration: Declaration, margin: float | None
    ) -> None:
        self._settings, self._declaration, self._given_margin = settings, declaration, margin
        self._metric, self._means = settings.scores.metric, settings.means
        self._sign = -1 if self._metric.higher_is_better is False else 1
        self._complete = (settings.table["counted"] / settings.table["expected"]).tolist()
        self._cells = settings.table["cell"].fillna("").tolist()
        self._forecasts = DieboldMariano(settings)

    def compare(self, rivals: list[int], baselines: Mapping[int, int]) -> Filled:
        """All the comparisons of one problem's settings.

        Those with the best and those with a baseline are corrected for the same number of
        comparisons, so that they cannot disagree about one pair. Identical settings count once.
        """
        means = self._means
        scored = [each for each in rivals if math.isfinite(means[each].value)]
        measured = [each for each in scored if math.isfinite(means[each].error)]
        count = max(1, len({(means[each].value, means[each].error) for each in measured}) - 1)
        if measured and self._metric.higher_is_better is not None:
            yield from self._against_the_best(scored, count)
        elif len(scored) > 1 and self._metric.name in self._declaration.deciding:
            too_few = any(means[each].basis == "too few" for each in scored)
            if too_few or self._settings.scores.partition == "test":
                yield scored[0], {"caveat": TOO_FEW_BLOCKS if too_few else NO_ERROR}
        pairs = {each: baselines[each] for each in rivals if each in baselines}
        if not all(self._settings.are_rivals(*pair) for pair in pairs.items()):
            # The baseline is another problem, such as another split, so the whole table counts.
            count = sum(each != baseline for each, baseline in baselines.items())
        yield from self._against_baselines(pairs, count)

    def _against_the_best(self, rivals: list[int], count: int) -> Filled:
        winner, gaps = self._pick_winner(rivals)
        widths, p_values = intervals.simultaneous(gaps, count)
        clear = len(rivals) > 1
        for rival, gap, width, p_value in zip(rivals, gaps, widths, p_values, strict=True):
            values = self._judged("gap", "gap_verdict", gap, width, winner)
            if rival == winner:
                values["gap_verdict"] = ""
            else:
                values["tied"] = not (p_value < intervals.ALPHA and self._sign * gap.value < 0)
                clear = clear and values["gap_verdict"] == "worse"
            yield rival, values
        corrected = self._means[winner].value - selection_bias(gaps, self._sign)
        if any(gap.caveat for gap in gaps):
            corrected = math.nan
        yield winner, {"best": True, "clear": clear, "corrected": corrected}
        yield winner, cost_of_search(self._settings, self._declaration, winner, rivals)

    def _pick_winner(self, rivals: list[int]) -> tuple[int, list[Gap]]:
        """The winner, and each rival's difference from it."""
        sign, difference = self._sign, self._settings.difference
        winner = max(
            rivals, key=lambda each: (self._complete[each], sign * self._means[each].value)
        )
        gaps = [difference(each, winner) for each in rivals]
        # A setting that lacks some folds wins only by leading on those that it shares.
        ahead = int(np.argmax([sign * gap.value for gap in gaps]))
        if sign * gaps[ahead].value > 0:
            winner = rivals[ahead]
            gaps = [difference(each, winner) for each in rivals]
        return winner, gaps

    def _against_baselines(self, pairs: Mapping[int, int], count: int) -> Filled:
        compared = [each for each, baseline in pairs.items() if each != baseline]
        for each in pairs.keys() - compared:
            difference = 0.0 if self._settings.folds[each] else math.nan
            yield each, {"is_baseline": True, "difference": difference}
        gaps = [self._settings.difference(each, pairs[each]) for each in compared]
        widths, p_values = intervals.simultaneous(gaps, count)
        _, raw = intervals.simultaneous(gaps, count=1)
        for index, (each, gap) in enumerate(zip(compared, gaps, strict=True)):
            values = self._judged("difference", "verdict", gap, widths[index], pairs[each])
            values |= {"p_value": p_values[index], "p_value_raw": raw[index]}
            values["baseline_cell"] = self._cells[pairs[each]]
            yield each, values | self._forecasts.test(each, pairs[each], count)

    def _judged(
        self, name: str, verdict: str, gap: Gap, width: float, reference: int
    ) -> dict[str, Any]:
        """The columns of a difference from the setting `reference`."""
        margin = self._given_margin
        if margin is None:
            margin = self._metric.margin_at(self._means[reference].value)
        values: dict[str, Any] = {"margin": margin, name: gap.value}
        values |= {f"{name}_low": gap.value - width, f"{name}_high": gap.value + width}
        if self._metric.higher_is_better is not None:
            values[verdict] = intervals.verdict(self._sign * gap.value, width, margin)
        return values | ({"caveat": gap.caveat} if gap.caveat else {})
