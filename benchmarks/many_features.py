"""How the CPU time and the folder of `study=explain` grow from 500 features to 5,000."""

import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import COMMAND, command, duration, heading, row

ROWS = 2000


def write_table(path: Path, features: int) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, features))).add_prefix("x")
    up = frame["x0"] + frame["x1"] * frame["x2"] + rng.normal(size=ROWS) > 0
    pd.concat([frame, up.rename("up")], axis="columns").to_parquet(path)


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


def explain(path: Path, estimator: str) -> tuple[float, float]:
    """The CPU time of the whole command, and the size of all that it wrote, the store included."""
    data = ["dataset=file", f"dataset.path={path}", "dataset.target=up"]
    start = cpu_seconds()
    size = command([*COMMAND, "study=explain", f"estimator={estimator}", *data], megabytes).answer
    return cpu_seconds() - start, size


if __name__ == "__main__":
    heading(f"study=explain on {ROWS:,} rows", "Estimator", "500 features", "5,000", "Ratio", "MB")
    with tempfile.TemporaryDirectory() as folder:
        paths = {features: Path(folder) / f"{features}.parquet" for features in (500, 5000)}
        for features, path in paths.items():
            write_table(path, features)
        for estimator in ("tree", "random_forest"):
            (few, _), (many, size) = (explain(path, estimator) for path in paths.values())
            row(estimator, duration(few), duration(many), f"{many / few:.1f}×", f"{size:.0f}")
