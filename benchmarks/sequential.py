"""Time the sequential bootstrap against a compiled version of the book's algorithm.

Run ``python benchmarks/sequential.py``. It exits with 1 if a target is missed.
"""

import resource
import sys
from time import perf_counter
from timeit import repeat

import numba
import numpy as np

from ensemble_lab.spans import compile_kernels, sequential_bootstrap

SPAN = 20


@numba.njit(error_model="numpy")
def recompute_at_each_draw(start: np.ndarray, end: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """Work out every label's uniqueness before each draw, visiting only the bars it covers."""
    count, uniqueness = np.zeros(end.max()), np.empty(len(start))
    rows = np.empty(len(uniform), np.int64)
    for draw in range(len(uniform)):
        for label in range(len(start)):
            total = 0.0
            for covering in count[start[label] : end[label]]:
                total += 1 / (1 + covering)
            uniqueness[label] = total / (end[label] - start[label])
        reached = np.cumsum(uniqueness)
        rows[draw] = row = np.searchsorted(reached, uniform[draw] * reached[-1])
        count[start[row] : end[row]] += 1
    return rows


def small() -> bool:
    start = np.arange(5000)
    end, uniform = start + SPAN, np.random.default_rng(0).random(len(start))
    # The best of several runs leaves out compilation on both sides.
    ours = min(repeat(lambda: sequential_bootstrap(start, end), number=1, repeat=50))
    theirs = min(repeat(lambda: recompute_at_each_draw(start, end, uniform), number=1, repeat=4))
    print(
        f"5,000 labels of {SPAN} bars: {ours * 1000:.2f} ms against {theirs * 1000:.0f} ms, "
        f"{theirs / ours:.0f} times faster (target: 100)"
    )
    return theirs / ours >= 100


def large() -> bool:
    start, met = np.arange(1_000_000), True
    for span in (SPAN, 100_000):
        began = perf_counter()
        sequential_bootstrap(start, start + span)
        seconds = perf_counter() - began
        unit = 1 if sys.platform == "darwin" else 1024
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
        print(
            f"1,000,000 labels of {span:,} bars: {seconds:.1f} s, with the whole process "
            f"peaking at {megabytes:.0f} MB (targets: 5 s, 500 MB)"
        )
        met &= seconds < 5 and megabytes < 500
    return met


if __name__ == "__main__":
    compile_kernels()
    # The large case goes first, so that its peak memory leaves out compiling the baseline.
    sys.exit(0 if all([large(), small()]) else 1)
