"""The memory and disk of a sweep with many forecasts, and the time lost when a backtest is killed.

python benchmarks/long_jobs.py [memory] [resuming]
"""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

from measure import COMMAND, command, duration, heading, row

from ensemble_lab.models.warmup import compile_kernels

BACKTEST = [
    *COMMAND,
    *["study=backtest", "dataset=factor_panel", "dataset.n_assets=100", "dataset.n_dates=200"],
    *["estimator.max_depth=5", "report=tables", "store=null"],
]


def megabytes_on_disk(folder: Path) -> float:
    """A file with two names counts once."""
    files = [path.stat() for path in folder.rglob("*")]
    return sum({status.st_ino: status.st_size for status in files}.values()) / 2**20


def memory() -> None:
    heading("Memory and disk", "Cells", "Test rows", "Whole command", "MB held", "MB on disk")
    for sizes in (3, 30):
        grid = [f"estimator.n_estimators=range(1,{sizes + 1})", "estimator.max_depth=range(1,13)"]
        grid += ["weighting=uniform,accuracy,variance", "dataset.n_rows=400000"]
        timing = command([*COMMAND, "-m", *grid, "report=tables"], megabytes_on_disk)
        held = f"{timing.megabytes:,.0f}"
        row(f"{36 * sizes:,}", "100,000", duration(timing.seconds), held, f"{timing.answer:,.0f}")


def resuming() -> None:
    heading("Resuming", "Whole", "Killed after", "Fits kept", "The rest", "Same bytes")
    with TemporaryDirectory() as folder:

        def start(name: str) -> subprocess.Popen:
            arguments = [*BACKTEST, f"hydra.run.dir={folder}/{name}"]
            options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            return subprocess.Popen(arguments, start_new_session=True, **options)

        def timed(name: str) -> tuple[float, str]:
            began = perf_counter()
            said = start(name).communicate()[1]
            return perf_counter() - began, said

        whole, _ = timed("whole")
        killed = start("killed")
        sleep(0.75 * whole)
        os.killpg(killed.pid, signal.SIGKILL)
        killed.communicate()
        rest, said = timed("killed")
        total, left = map(int, re.search(r"in (\d+) fits; 0 stored, (\d+) fit", said).groups())
        files = ["results.csv", "predictions.npz", "tables/returns.csv", "tables/holdings.csv"]
        same = all(
            Path(folder, "whole", file).read_bytes() == Path(folder, "killed", file).read_bytes()
            for file in files
        )
        kept = f"{total - left} of {total}"
        row(
            duration(whole),
            duration(0.75 * whole),
            kept,
            duration(rest),
            "yes" if same else "**no**",
        )


if __name__ == "__main__":
    compile_kernels()
    for benchmark in (memory, resuming):
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            benchmark()
