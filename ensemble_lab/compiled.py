"""Compile kernels with numba, once, into the user's cache directory."""

import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import caching, compiler, event, serialize

_numba: Any = numba  # Its type stubs list neither the settings nor all of njit's options.


@cache
def cache_folder(package_folder: Path) -> Path:
    """Where the kernels of one source folder are cached, for this kind of processor.

    A kernel has other kernels, constants and tuple layouts compiled into it. So the name covers
    every file of the folder, and a kernel must use only those of its own folder.
    """
    config = _numba.config
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    chosen = config.CPU_NAME, config.CPU_FEATURES, config.ENABLE_AVX, config.BOUNDSCHECK
    build = numba.__version__, sys.version, binding.get_process_triple(), package_folder
    digest = blake2b(repr((processor, chosen, build)).encode(), digest_size=8)
    for path in [Path(__file__), *sorted(package_folder.glob("*.py"))]:
        digest.update(path.read_bytes())
    return _user_cache() / "ensemble_lab" / digest.hexdigest()


def _user_cache() -> Path:
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    except RuntimeError:  # A container's user may have no home, and then has no cache.
        return Path(os.devnull)


class _KernelCache(caching.NullCache):
    """A file for each set of argument types. One that cannot be read or written is done without.

    numba's own cache numbers its files through an index, so two processes that compile at once
    can each be handed the other's code. It also fails on a damaged file or a read-only folder.
    """

    def __init__(self, function: Callable, allocates: bool) -> None:
        self.allocates = allocates
        self.folder = cache_folder(Path(function.__code__.co_filename).parent)
        self.name = f"{function.__module__}.{function.__qualname__}"

    def _path(self, signature: Any) -> Path:
        types = blake2b(str(signature).encode(), digest_size=8).hexdigest()
        return self.folder / f"{self.name}-{types}.nbc"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            parts = pickle.loads(self._path(sig).read_bytes())
        except Exception:  # Unpickling a damaged file can raise anything.
            return None
        if self.allocates:  # It starts numba's memory manager, and takes a third of a second.
            target_context.refresh()
        return compiler.CompileResult._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        unfinished = self.folder / f"{uuid.uuid4().hex}.tmp"
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(serialize.dumps(cres._reduce()))
            unfinished.replace(self._path(sig))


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
        compiled = _numba.njit(
            function,
            nogil=True,
            error_model="numpy",
            forceinline=inline,
            no_cpython_wrapper=inner_only,
            no_cfunc_wrapper=True,
            _nrt=allocates,
        )
        if not inner_only:
            compiled._cache = _KernelCache(function, allocates)
        return compiled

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
        if self.said or not module.startswith("ensemble_lab."):
            return
        self.said, folder = True, _user_cache() / "ensemble_lab"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            print("Compiling ensemble_lab's kernels; this happens once.", file=sys.stderr)
        else:
            print(
                f"Compiling ensemble_lab's kernels, as on every run while {folder} cannot be "
                "written; set XDG_CACHE_HOME to a folder that can.",
                file=sys.stderr,
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
