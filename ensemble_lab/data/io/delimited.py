"""Delimited text: its encoding, its delimiter and its cells."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from ensemble_lab.data.io.formats import check_size, reading
from ensemble_lab.data.io.layout import HEAD_ROWS, extract, find_header, holds_target, is_header
from ensemble_lab.data.io.names import check_width
from ensemble_lab.data.io.regular import read_regular
from ensemble_lab.data.options import FileOptions
from ensemble_lab.data.problems import Problem, Unsettled, quoted
from ensemble_lab.errors import InputError

# A comma may be a decimal mark and a space part of a name, so they lose ties.
_DELIMITERS = ("\t", ";", "|", ",", " ")
_NAMED_DELIMITERS = {
    "tab": "\t",
    "\\t": "\t",
    "semicolon": ";",
    "pipe": "|",
    "comma": ",",
    "space": " ",
}
_HEAD_CHARACTERS = 1_000_000
_SPARE_COLUMNS = 50
_LARGE = 2_000_000
# Western words have an accent here and there. Other scripts, read as Windows-1252, have runs.
_ACCENT = r"[^\x00-\x7f\xa0]"
_GARBLED = re.compile(rf"{_ACCENT}{{3}}|(?<![A-Za-z]){_ACCENT}{{2}}(?![A-Za-z])|[ƒ‚ˆ˜‡]")
_OTHER_CODE_PAGES = ["gb18030", "cp932", "cp1251"]


def read_delimited(
    file: Path, options: FileOptions, notes: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """The file's table, and the decimal mark that it implies, if any."""
    with reading(file, "delimited text"):
        raw = _content(file)
        if len(raw) > _LARGE and (regular := _regular(raw, options)):
            return regular
        text = _decode(file, raw, options.encoding)
        start = text[:_HEAD_CHARACTERS]
        delimiter = _delimiter(start, options)
        head = list(islice(_rows(start, delimiter), HEAD_ROWS))
        header = find_header(head, options)
        width = _usual_width(head[header:])
        check_width(max(width, len(head[header])))
        if delimiter == " " or f'{delimiter} "' in start:  # Arrow cannot skip padding.
            grid = _padded(dict(enumerate(_rows(text, delimiter), start=1)), width)
        else:
            grid = _parse(text, delimiter, width)
    _check_quotes(grid, text, delimiter, width)
    return extract(grid, header, options, notes), "point" if delimiter == "," else None


def _content(file: Path) -> bytes:
    if file.suffix.lower() != ".gz":
        return file.read_bytes()
    chunks: list[bytes] = []
    with gzip.open(file) as source:
        while chunk := source.read(1 << 24):
            chunks.append(chunk)
            check_size(file, sum(map(len, chunks)))
    return b"".join(chunks)


def _regular(raw: bytes, options: FileOptions) -> tuple[pd.DataFrame, str] | None:
    """The table, if the file is UTF-8 with its header in the first row and nothing unusual."""
    start = raw[: raw.rfind(b"\n", 0, _HEAD_CHARACTERS) + 1].decode("utf-8-sig", "replace")
    if options.encoding or options.columns or options.table or "\ufffd" in start or "\0" in start:
        return None
    delimiter = _delimiter(start, options)
    head = list(islice(_rows(start, delimiter), HEAD_ROWS))
    if (
        len(head) < 2
        or delimiter == " "
        or f'{delimiter} "' in start
        or not is_header(head, options)
    ):
        return None
    check_width(len(head[0]))
    return read_regular(raw, head, delimiter, options)


def _decode(file: Path, raw: bytes, encoding: str | None) -> str:
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"]
    matches = from_bytes(raw, cp_isolation=encodings, threshold=1e9, preemptive_behaviour=False)
    # The library would rank them by how natural the text looks, which says little of a table.
    match = min(matches, key=lambda one: one.encoding == "cp1252", default=None)
    text = None if match is None else str(match)
    garbled = match is None or (match.encoding == "cp1252" and _GARBLED.search(str(match)))
    if garbled and encoding is None and b"\0" not in raw[:1_000]:
        raise Unsettled(_other_code_page(file, raw))
    if text is None or text.count("\0", 0, 1_000) > 20:
        raise InputError(
            f"{quoted(file.name)} is not text in {' or '.join(encodings)}. Set dataset.encoding, "
            "or give it the ending of its format (such as .xlsx, .parquet, .dta or .zip)."
        )
    return text


def _other_code_page(file: Path, raw: bytes) -> Problem:
    """Ask for the encoding, and show the likeliest one at work so that the user can judge it."""
    cells = re.split(rb"[,;\t\r\n]", raw[:_HEAD_CHARACTERS])
    sample = b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))
    guess = from_bytes(sample, cp_isolation=_OTHER_CODE_PAGES, threshold=1e9).best()
    cause = (
        f"{quoted(file.name)} is neither UTF-8 nor Western European text. Name its code page with "
        "dataset.encoding, such as gb18030 (GBK), cp932 (Shift-JIS), cp1251 or cp1252."
    )
    if guess is None or not sample:
        return Problem(cause)
    return Problem(
        f"{cause} In {guess.encoding} it has {quoted(guess)}.", {"encoding": guess.encoding}
    )


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = (line.strip(" \r\n") + "\n" for line in io.StringIO(text, newline=""))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if row)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _delimiter(start: str, options: FileOptions) -> str:
    if options.delimiter is not None:
        delimiter = _NAMED_DELIMITERS.get(options.delimiter, options.delimiter)
        if len(delimiter) != 1:
            raise InputError("dataset.delimiter must be one character, or tab, comma or space.")
        return delimiter

    def merit(delimiter: str) -> tuple:
        rows: list[list[str]] = []
        try:
            rows += islice(_rows(start, delimiter), HEAD_ROWS)
        except csv.Error:  # A quote that never closes, under this delimiter.
            return ()
        width = max(_usual_width([row for row in rows if len(row) > 1]), 1)
        even = sum(len(row) == width for row in rows) if width > 1 else 0
        named = even > 0 and any(
            len(row) >= max(width - 1, 2) and holds_target(row, options) for row in rows
        )
        return named, even > 1 and delimiter != " ", even

    return max((d for d in _DELIMITERS if d in start), key=merit, default=",")


def _parse(text: str, delimiter: str, width: int) -> pd.DataFrame:
    odd: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = next(csv.reader([row.text], delimiter=delimiter), [])
        return "skip"

    names = [str(position) for position in range(width)]
    table = arrow_csv.read_csv(
        pa.py_buffer(text.encode()),
        # Arrow numbers the rows only when it reads on one thread.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
        ),
    )
    rows = pd.RangeIndex(1, len(table) + len(odd) + 1)
    grid = (
        table.to_pandas()
        .set_axis(range(width), axis=1)
        .set_axis(rows.delete(np.array(list(odd), int) - 1))
    )
    return pd.concat([grid, _padded(odd, width)]).astype("str").sort_index() if odd else grid


def _padded(rows: dict[int, list[str]], width: int) -> pd.DataFrame:
    """Rows of any length as a grid, where one very long line cannot widen all the others."""
    cells = [row[: width + _SPARE_COLUMNS] or [""] for row in rows.values()]
    return pd.DataFrame(dict(enumerate(zip_longest(*cells))), index=list(rows), dtype="str")


def _check_quotes(grid: pd.DataFrame, text: str, delimiter: str, width: int) -> None:
    """Refuse a stray quote, which would swallow whole rows into one cell."""
    if '"' not in text or len(grid) >= max(text.count("\n"), text.count("\r")) + (
        text[-1] not in "\r\n"
    ):
        return
    for _, column in grid.items():
        cells = column[column.str.contains("[\r\n]")]
        swallowed = cells.str.count(f"\\x{ord(delimiter):02x}") >= max(width - 1, 1)
        if swallowed.any():
            raise InputError(
                f"A quote opened in row {swallowed.idxmax()} is not closed there, and takes in "
                "the rows below. Close or remove it."
            )
