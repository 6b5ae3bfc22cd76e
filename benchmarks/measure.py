"""Time a contestant in a process of its own, and print what a benchmark found."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, sleep
from typing import Any, NamedTuple

import psutil
from joblib.externals.loky import get_reusable_executor

CORES = os.process_cpu_count() if hasattr(os, "process_cpu_count") else os.cpu_count()
PEERS = Path(__file__).parent / "peers"
COMMAND = [sys.executable, "-m", "ensemble_lab"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    answer: Any


def fastest(work: Callable[[], Any], budget: float = 3) -> tuple[float, Any]:
    """The best time of as many runs (up to 7) as fit in `budget` seconds, and the last result."""
    times = []
    while not times or (sum(times) < budget and len(times) < 7):
        result = None  # Or two results would count towards the peak memory.
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
    return min(times), result


def _with_peak(function: Callable, arguments: tuple) -> Timing:
    seconds, answer = function(*arguments)
    get_reusable_executor().shutdown(kill_workers=True)  # Or joblib's idle workers delay the exit.
    # Unlike getrusage, this mark is not inherited from the parent.
    status = Path("/proc/self/status").read_text()
    return Timing(seconds, int(status.split("VmHWM:")[1].split()[0]) / 1024, answer)


def isolated(function: Callable, *arguments: Any) -> Timing:
    """Call a function that returns (seconds, answer) in a fresh process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def command(arguments: list, read: Callable[[Path], Any] = Path, succeeds: bool = True) -> Timing:
    """Run a whole command in an empty folder; `read` takes its answer from there.

    Memory is the peak of the sum over its processes, with shared pages counted once.
    """
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        start, peak, ticks = perf_counter(), 0, 0
        process = subprocess.Popen(list(map(str, arguments)), cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            sleep(0.01)
            if (ticks := ticks + 1) % 30 == 0:
                with suppress(psutil.Error):
                    family = [root := psutil.Process(process.pid), *root.children(recursive=True)]
                    peak = max(peak, sum(each.memory_full_info().pss for each in family))
        seconds = perf_counter() - start
        if (process.returncode == 0) != succeeds:
            log.seek(0)
            raise RuntimeError(
                f"{arguments} ended with {process.returncode}:\n{log.read()[-3000:]}"
            )
        return Timing(seconds, peak / 2**20, read(Path(folder)))


def row(*cells: Any) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    columns = columns or ("Work", "Peer", "Ours", "Peer's", "Ratio", "Target", "MB", "Answers")
    row(*columns)
    row(*["---"] * len(columns))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def compare(
    work: str, peer: str, ours: Timing, theirs: Timing, target: float, tolerance: float
) -> None:
    """Print one line. The answers are numbers, which must agree within `tolerance`."""
    ratio = theirs.seconds / ours.seconds
    agree = abs(ours.answer - theirs.answer) <= tolerance
    row(
        work,
        peer,
        duration(ours.seconds),
        duration(theirs.seconds),
        f"{ratio:.3g}×",
        f"{target:g}×" + ("" if ratio >= target else " **missed**"),
        f"{ours.megabytes:,.0f} / {theirs.megabytes:,.0f}",
        f"{ours.answer:.4g} / {theirs.answer:.4g}" + ("" if agree else " **differ**"),
    )
