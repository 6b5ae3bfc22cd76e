"""The environment variables and the module path that a run sets for a while."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

# An executor hands out the cores itself, so numerical libraries must not start pools of their own.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


@contextmanager
def variables(values: Mapping[str, str | None]) -> Iterator[None]:
    """Set environment variables within the block. None removes one."""

    def assign(new: Mapping[str, str | None]) -> None:
        for name, value in new.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in values}
    assign(values)
    try:
        yield
    finally:
        assign(before)


@contextmanager
def importable(folders: Iterable[str]) -> Iterator[None]:
    """Let the block import from `folders`, and undo whatever it does to `sys.path`."""
    before = list(sys.path)
    # Last on the path, so that a user's random.py cannot break a library.
    sys.path[:] = dict.fromkeys([*before, *folders])
    try:
        yield
    finally:
        sys.path[:] = before
