"""Compile kernels with numba, once, into the user's cache directory."""

import os
import sys
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event

_numba: Any = numba  # Its type stubs list neither the cache setting nor all of njit's options.


@cache
def cache_folder(package_folder: Path) -> Path:
    """Where the kernels of one source folder are cached.

    numba notices a change only in a kernel's own file, yet it compiles in the kernels, constants
    and tuple layouts of others. So the name covers every file of the folder, and a kernel must
    use only those of its own folder.
    """
    digest = blake2b(f"{numba.__version__} {sys.version} {package_folder}".encode(), digest_size=8)
    for path in [Path(__file__), *sorted(package_folder.glob("*.py"))]:
        digest.update(path.read_bytes())
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return root / "ensemble_lab" / digest.hexdigest()


def kernel(*, allocates: bool = False, inner: bool = False, inline: bool = False) -> Callable:
    """Decorate a compiled function that releases the GIL.

    Parameters
    ----------
    allocates
        Whether it creates arrays. The others skip reference counting, which would cost more
        than the work on a small node.
    inner
        Only other kernels call it, so no Python wrapper needs compiling.
    inline
        An inner kernel that is small enough to paste into its callers.
    """

    def decorate(function: Callable) -> Any:
        inner_only = inner or inline
        users_folder = _numba.config.CACHE_DIR
        _numba.config.CACHE_DIR = str(cache_folder(Path(function.__code__.co_filename).parent))
        try:
            return _numba.njit(
                function,
                cache=not inner_only,
                nogil=True,
                error_model="numpy",
                forceinline=inline,
                no_cpython_wrapper=inner_only,
                no_cfunc_wrapper=True,
                _nrt=allocates,
            )
        finally:
            _numba.config.CACHE_DIR = users_folder

    return decorate


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. numba would compile a kernel again for each mix of writable arguments."""
    view = array.view()
    view.flags.writeable = False
    return view


class _Announcer(event.Listener):
    """Explains the wait, the first time that one of our kernels is compiled."""

    said = False

    def on_start(self, event: Any) -> None:
        module = event.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("ensemble_lab."):
            self.said = True
            print("Compiling ensemble_lab's kernels; this happens once.", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
