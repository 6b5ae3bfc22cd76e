"""A forest whose depth is tuned at each yearly refit of a backtest, whole process.

The default is two refits. `--months 240` runs fifteen.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import COMMAND, PEERS, command, compare, heading
from peers.tuned_backtest import DEPTHS, FEATURE_SHARE, TREES, WARMUP


def stocks(n_assets: int, n_months: int, n_features: int) -> pd.DataFrame:
    """Monthly prices whose next return has a correlation of 0.1 with four of the features."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((n_months + 1, n_assets, n_features), np.float32)
    signal = (x[..., 0] + np.sign(x[..., 1]) + x[..., 2] * x[..., 3]) / np.sqrt(3)
    market = rng.normal(0.007, 0.04, (n_months + 1, 1))
    gain = market + 0.008 * signal + rng.normal(0, 0.08, signal.shape)
    price = 100 * np.vstack([np.ones(n_assets), np.cumprod(1 + gain[:-1], axis=0)])
    return (
        pd.DataFrame(x.reshape(-1, n_features))
        .add_prefix("x")
        .assign(
            date=pd.date_range("2000", periods=n_months + 1, freq="ME").repeat(n_assets),
            asset=np.tile([f"S{asset}" for asset in range(n_assets)], n_months + 1),
            price=price.ravel(),
        )
    )


def our_command(path: Path) -> list[str]:
    return [
        *COMMAND,
        *("dataset=file", f"dataset.path={path}"),
        *("dataset.time=date", "dataset.entity=asset", "dataset.price=price"),
        *("study=backtest", "study.refit=12", f"study.warmup={WARMUP}"),
        *(f"estimator.n_estimators={TREES}", f"estimator.max_features={FEATURE_SHARE}"),
        "estimator.max_bins=255",
        *("tune=grid", f"tune.space={{max_depth:{DEPTHS}}}", "tune.validation=holdout"),
        *("report=tables", "hydra.run.dir=run"),
    ]


def our_rank_ic(folder: Path) -> float:
    results = pd.read_parquet(folder / "run/results.parquet")
    return results.set_index("metric")["value"]["rank_ic"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in {"assets": 3_000, "months": 84, "features": 50}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    size = parser.parse_args()
    heading("A tuned backtest (the answers are the mean rank IC)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stocks.parquet")
        stocks(100, WARMUP + 2, 5).to_parquet(path)
        command(our_command(path))  # Compiles every kernel that the timed run needs.
        stocks(size.assets, size.months, size.features).to_parquet(path)
        ours = command(our_command(path), our_rank_ic)
        theirs = command(
            [sys.executable, PEERS / "tuned_backtest.py", path],
            lambda folder: float((folder / "rank_ic.txt").read_text()),
        )
    work = f"{size.assets:,} assets × {size.months} months × {size.features} features"
    compare(work, "joblib script on LightGBM's forest", ours, theirs, 5, 0.01)
