"""What a sweep says while it runs. It goes to stderr, so that stdout holds the results alone."""

import codecs
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any

_STAND_INS = dict(zip("†±²×–—−─│└├≤…‘’“”", "+~2x----|`|<.''\"\"", strict=True))
_REDRAW_SECONDS = 0.1


def say(text: str) -> None:
    """Tell the user. Control characters in their data are not passed on to the terminal."""
    shown = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    print(shown, file=sys.stderr, flush=True)


def print_anywhere() -> None:
    """Let a terminal that lacks a character show a stand-in of the same width."""

    def stand_in(error: Any) -> tuple[str, int]:
        lacking = error.object[error.start : error.end]
        return "".join(_STAND_INS.get(character, "?") for character in lacking), error.end

    codecs.register_error("stand_in", stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper) and not stream.encoding.lower().startswith("utf"):
            stream.reconfigure(errors="stand_in")


def short(path: Path) -> str:
    """`path` from the working folder if it lies within."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


@contextmanager
def progress_bar(fits: int) -> Iterator[Callable[[float], None]]:
    """Show one bar, and give the function that advances it by some fits."""
    from rich import progress
    from rich.console import Console

    # Without a refreshing thread, which could hold a lock at the moment that a worker forks.
    with progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "fits",
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, force_jupyter=False),
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=fits)
        drawn = 0.0

        def advance(count: float) -> None:
            nonlocal drawn
            bar.advance(task, count)
            if time.monotonic() - drawn > _REDRAW_SECONDS:
                drawn = time.monotonic()
                bar.refresh()

        yield advance
