"""Time `dataset=file`, with all its checks, beside a `pandas.read_csv` that is told the format.

Usage: python benchmarks/reading.py
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ensemble_lab.data.io.files import load

ASSETS = 500
FORMS = {"plain": {"sep": ",", "decimal": "."}, "decimal commas": {"sep": ";", "decimal": ","}}


def panel(n_rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 10)).round(5)).add_prefix("x")
    return frame.assign(
        date=pd.date_range("2000-01-01", periods=n_rows // ASSETS).repeat(ASSETS),
        asset=[f"S{row % ASSETS}" for row in range(n_rows)],
        up=rng.choice(["yes", "no"], n_rows),
    )


def seconds(read: Callable[[], object]) -> float:
    """The least CPU time of three calls."""
    times = []
    for _ in range(3):
        start = time.process_time()
        read()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    print(
        f"{'form':<16}{'rows':>10}{'dataset=file':>14}{'read_csv':>10}{'ratio':>7}  (CPU seconds)"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "panel.csv"
        for form, options in FORMS.items():
            for n_rows in (100_000, 1_000_000):
                panel(n_rows).to_csv(path, index=False, **options)
                ours = seconds(partial(load, path, "up", time="date", entity="asset"))
                theirs = seconds(partial(pd.read_csv, path, parse_dates=["date"], **options))
                print(f"{form:<16}{n_rows:>10,}{ours:>14.2f}{theirs:>10.2f}{ours / theirs:>7.1f}")
