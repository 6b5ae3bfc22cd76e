"""What a sweep says while it runs. It goes to stderr, so that stdout holds the results alone."""

import codecs
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Any

_STAND_INS = dict(zip("◆†±²×–—−─│└├≤…‘’“”", "^+~2x----|`|<.''\"\"", strict=True))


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
