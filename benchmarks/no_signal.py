"""Check by simulation that nothing is found in noise, and that a planted signal is.

Run ``python benchmarks/no_signal.py``; it takes a few minutes. Every seed draws fresh data.
All settings are the defaults, but for a forest of 20 trees and a smaller panel.
"""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ensemble_lab import Dataset, Study
from ensemble_lab.data.builtin.synthetic import factor_panel, overlapping
from ensemble_lab.evaluation.splits import Holdout, KFold, Split
from ensemble_lab.models.forest import Forest
from ensemble_lab.studies.backtest.study import Backtest
from ensemble_lab.studies.base import Cell
from ensemble_lab.studies.score import ScoreStudy


def by_seed(study: Study, draw: Callable[..., Dataset], split: Split, seeds: int) -> pd.DataFrame:
    """The test metrics, averaged over folds, with one row per seed."""
    rows = []
    for seed in range(seeds):
        cell = Cell(study, draw(seed=seed), Forest(n_estimators=20), split, seed)
        scores = pd.DataFrame(study.run([cell], threads=1)[0].scores)
        rows.append(scores[scores["partition"] == "test"].groupby("metric")["value"].mean())
    return pd.DataFrame(rows)


def main() -> None:
    for signal, split in [(0, Holdout()), (0, KFold()), (0.2, Holdout())]:
        auc = by_seed(ScoreStudy(), partial(overlapping, signal=signal), split, 100)["auc"]
        print(f"overlapping, {signal=}, {split}: mean AUC {auc.mean():.3f} ± {auc.sem():.3f}")
    for signal, seeds in [(0, 200), (0.2, 10)]:
        draw = partial(factor_panel, n_assets=30, n_dates=84, signal=signal)
        found = by_seed(Backtest(), draw, Holdout(), seeds)
        plain, robust = (found[["p_value", "p_value_newey_west"]] < 0.05).mean()
        print(
            f"backtest, {signal=}: mean t {found['t_stat'].mean():.2f}; of {seeds} "
            f"seeds, {plain:.1%} reject at 5%, and {robust:.1%} by Newey-West"
        )


if __name__ == "__main__":
    main()
