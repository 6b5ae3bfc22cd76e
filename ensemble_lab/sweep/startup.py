"""Compose the configs on one core while the numerical libraries load on another."""

import os
import pickle
import select
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TypeVar

from ensemble_lab.errors import InputError

T = TypeVar("T")


def while_importing(modules: Iterable[str], work: Callable[[], T]) -> T:
    """The result of `work`, done in a forked process while this one imports `modules`.

    `work` must change nothing but its result. If it crashes it is repeated here, for a traceback.
    """
    if len(os.sched_getaffinity(0)) < 2 or os.environ.get("HYDRA_FULL_ERROR"):
        return work()
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.close(reader)
        _answer(work, writer)
    os.close(writer)
    with open(reader, "rb") as pipe:  # noqa: PTH123
        for module in modules:
            if select.select([pipe], [], [], 0)[0]:
                break
            import_module(module)
        answer = pipe.read()
    if os.waitpid(child, 0)[1] != 0:
        return work()
    result = pickle.loads(answer)
    if isinstance(result, InputError):
        raise result
    return result


def _answer(work: Callable[[], object], writer: int) -> None:
    """In the forked process: write the result of `work` to the pipe, and exit."""
    try:
        try:
            result = work()
        except InputError as error:
            result = error
        with open(writer, "wb") as pipe:
            pickle.dump(result, pipe)
        os._exit(0)
    finally:
        os._exit(1)
