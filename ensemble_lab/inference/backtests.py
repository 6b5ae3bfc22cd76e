"""What the search for the best of many backtests costs: the chance that it found only luck."""

import math

import numpy as np
import pandas as pd

from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import Periods
from ensemble_lab.evaluation.performance import deflated_sharpe
from ensemble_lab.inference.settings import ScoredSettings

_RUNS = 16
_TRIALS_AT_ONCE = 64


def cost_of_search(
    settings: ScoredSettings, declaration: Declaration, winner: int, rivals: list[int]
) -> dict[str, float]:
    """The winner's deflated Sharpe ratios and `overfitting`, if the rivals have their returns."""
    tables, metric = settings.scores.tables, settings.scores.metric
    cells = [cell for each in rivals for cell in settings.folds[each]]
    owner = np.array([each for each in rivals for _ in settings.folds[each]])

    def by_cell(periods: Periods | None) -> pd.DataFrame | None:
        if periods is None or not all(tables.has(cell, periods) for cell in cells):
            return None
        return pd.concat([tables.series(cell, periods) for cell in cells], axis=1, sort=True)

    found, chosen = {}, np.flatnonzero(owner == winner).tolist()
    for name, periods in declaration.deflated.items():
        if (returns := by_cell(periods)) is not None:
            found[name] = deflated_sharpe(returns.to_numpy(), chosen)
    if found and metric.periods and (judged := by_cell(metric.periods)) is not None:
        # A setting's seeds are averaged, since nobody chooses among them.
        by_setting = judged.T.groupby(owner).mean().T.to_numpy()
        sign = 1 if metric.higher_is_better else -1
        found["overfitting"] = overfitting_probability(sign * by_setting, metric.periods.statistic)
    return found


def overfitting_probability(returns: np.ndarray, statistic: str) -> float:
    """How often the best trial on half of the dates is below the median on the other half.

    This is the probability of backtest overfitting of Bailey, Borwein, López de Prado and Zhu.
    The dates are cut into 16 runs, and every choice of 8 of them makes a half. It is about 0.5
    when the choice is no better than chance, and NaN without two trials and 32 common dates.

    Parameters
    ----------
    returns
        Shape (dates, trials). Identical trials count once.
    statistic
        What trials are judged by: "mean" or "sharpe".
    """
    returns = returns[~np.isnan(returns).any(axis=1)]
    if len(returns) < 2 * _RUNS or (returns := np.unique(returns, axis=1)).shape[1] < 2:
        return math.nan
    runs = np.array_split(returns, _RUNS)
    counts = _over_halves(np.array([[len(run)] for run in runs], dtype=np.float64))
    scores = np.empty((len(counts), returns.shape[1]), dtype=np.float32)
    for start in range(0, returns.shape[1], _TRIALS_AT_ONCE):
        trials = slice(start, start + _TRIALS_AT_ONCE)
        mean, square = (
            _over_halves(np.array([(run[:, trials] ** power).sum(axis=0) for run in runs])) / counts
            for power in (1, 2)
        )
        spread = np.sqrt(np.maximum(square - mean**2, 0)) if statistic == "sharpe" else 1.0
        scores[:, trials] = mean / np.where(spread > 0, spread, np.inf)
    other_half = scores[::-1]  # In this order of the halves, the reverse holds their complements.
    chosen = other_half[np.arange(len(scores)), scores.argmax(axis=1), None]
    lead = (other_half < chosen).sum(axis=1) - (other_half > chosen).sum(axis=1)
    return float(np.mean((lead < 0) + (lead == 0) / 2))


def _over_halves(by_run: np.ndarray) -> np.ndarray:
    """From (runs, trials), the sums over each choice of half of the runs. It avoids BLAS."""
    sums, sizes = np.zeros((1, by_run.shape[1])), np.zeros(1, dtype=np.int64)
    for left, run in zip(range(_RUNS - 1, -1, -1), by_run, strict=True):
        without, within = sizes + left >= _RUNS // 2, sizes < _RUNS // 2
        sums = np.concatenate([sums[without], sums[within] + run])
        sizes = np.concatenate([sizes[without], sizes[within] + 1])
    return sums
