"""The headline grid, whole process: 13 depths × 3 sizes × 3 schemes × 3 seeds = 351 cells."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import COMMAND, PEERS, Timing, command, compare, duration, heading

from ensemble_lab.data.builtin.synthetic import settlement
from ensemble_lab.models.warmup import compile_kernels
from ensemble_lab.seeds import stream

AXES = [f"max_depth={','.join(map(str, range(1, 13)))},null", "n_estimators=10,50,100"]
REST = ["weighting=uniform,accuracy,variance", "seed=0,1,2"]


def ours(rows: int, report: str = "tables") -> Timing:
    def read(folder: Path) -> float:
        manifest = json.loads((folder / "run/manifest.json").read_text())
        assert (manifest["fits"], manifest["cells"]["computed"]) == (3, 351)
        results = pd.read_parquet(folder / "run/results.parquet")
        return results.query("metric == 'auc' and partition == 'test'")["value"].mean()

    grid = [*(f"estimator.{axis}" for axis in AXES), *REST, f"dataset.n_rows={rows}"]
    arguments = [*COMMAND, "-m", *grid, f"report={report}", "hydra.sweep.dir=run"]
    return sorted(command(arguments, read) for _ in range(3))[1]


def mean_area(folder: Path) -> float:
    return float(np.mean([float(path.read_text()) for path in folder.rglob("auc.txt")]))


def race(rows: int, hydra_target: int | None, script_target: int) -> Timing:
    found, work = ours(rows), f"351 cells, {rows:,} rows"
    with tempfile.TemporaryDirectory() as data:
        for seed in range(3):
            trades = settlement(rows, seed=stream(seed, "dataset"))
            trades.X.assign(y=trades.y).to_parquet(f"{data}/{seed}.parquet")
        # The peers split the same trades by their own seeds, hence the tolerance.
        if hydra_target:
            app = [sys.executable, PEERS / "stock_hydra.py", "-m", "hydra/launcher=joblib"]
            theirs = command([*app, f"data={data}", *AXES, *REST], mean_area)
            compare(work, "stock Hydra, joblib, scikit-learn", found, theirs, hydra_target, 0.025)
        theirs = command([sys.executable, PEERS / "shared_forest.py", data], mean_area)
        compare(work, "joblib script that shares forests", found, theirs, script_target, 0.025)
    return found


if __name__ == "__main__":
    compile_kernels()
    heading("The headline grid")
    tables = race(20_000, 60, 12)
    race(100_000, None, 20)
    added = ours(20_000, "full").seconds - tables.seconds
    print(f"\nThe full report adds {duration(added)} to the first line (target: at most 5 s).")
