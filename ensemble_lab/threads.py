"""Run work that releases the GIL on several threads, keeping its order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_threads(function: Callable[[T], R], items: Iterable[T], threads: int) -> list[R]:
    """``[function(item) for item in items]``, on up to `threads` threads."""
    items = list(items)
    if min(threads, len(items)) <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def stream_threads(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map_threads` for items that are too large to hold together: it takes only a few ahead.

    Examples
    --------
    >>> from itertools import count, islice
    >>> list(islice(stream_threads(abs, count(-2), threads=2), 4))
    [2, 1, 0, 1]
    """
    if threads <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def map_sharing_threads(
    function: Callable[[T, int], R], items: Iterable[T], threads: int
) -> list[R]:
    """``[function(item, share) for item in items]``, where `share` is the item's own threads.

    Items that fill whole rounds get one thread each, and the rest share them all.

    Examples
    --------
    >>> map_sharing_threads(lambda item, share: share, "abcdef", threads=4)
    [1, 1, 1, 1, 2, 2]
    """
    items = list(items)
    whole = len(items) - len(items) % threads
    done = map_threads(lambda item: function(item, 1), items[:whole], threads)
    rest = items[whole:]
    return done + map_threads(lambda item: function(item, threads // len(rest)), rest, threads)
