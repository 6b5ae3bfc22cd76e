"""How a sweep sees inside a long fit, to show its progress and to resume it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Supervisor:
    """Outside a sweep, this one is in charge and does nothing."""

    def count_fit(self) -> None:
        """Is told of every fit in this process, those inside a tuned model included."""

    def step(self, compute: Callable[[], T], inputs: Callable[[], Any]) -> T:
        """`compute()`, or what it gave for equal `inputs()` before the sweep was interrupted.

        It must give what a study's piece may be made of.
        """
        return compute()


_IN_CHARGE = [Supervisor()]


def supervisor() -> Supervisor:
    """The one in charge."""
    return _IN_CHARGE[-1]


@contextmanager
def supervised_by(chosen: Supervisor) -> Iterator[None]:
    """Put `chosen` in charge of all the threads of this process."""
    _IN_CHARGE.append(chosen)
    try:
        yield
    finally:
        _IN_CHARGE.remove(chosen)
