"""How a sweep sees inside a long fit, to show its progress and to resume it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Supervisor:
    """Counts fits and keeps slow steps. This base class, used outside a sweep, does neither."""

    def count_fit(self) -> None:
        """Is told of every fit in this process, those inside a tuned model included."""

    def step(self, compute: Callable[[], T], inputs: Callable[[], Any]) -> T:
        """`compute()`, or what it gave for equal `inputs()` before the sweep was interrupted.

        It must give what a study's piece may be made of.
        """
        return compute()


_SUPERVISORS = [Supervisor()]


def supervisor() -> Supervisor:
    """The current supervisor."""
    return _SUPERVISORS[-1]


@contextmanager
def supervised_by(chosen: Supervisor) -> Iterator[None]:
    """Make `chosen` the supervisor of all the threads of this process."""
    _SUPERVISORS.append(chosen)
    try:
        yield
    finally:
        _SUPERVISORS.remove(chosen)
