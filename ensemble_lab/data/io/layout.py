"""Finding the table among a sheet's titles, empty rows, footnotes and further tables."""

import re

import numpy as np
import pandas as pd

from ensemble_lab.data.io.dates import mixes_spellings
from ensemble_lab.data.io.missing import MISSING
from ensemble_lab.data.io.names import name_key, tidy
from ensemble_lab.data.options import FileOptions
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted
from ensemble_lab.errors import InputError, counted, require_number

HEAD_ROWS = 200  # The header must be among these.
_NUMBER = re.compile(r"[-+−($€£ ]*[.,]?\d[\d.,:/' -]*(e[-+]?\d+)?[ %)€]*", re.IGNORECASE)
_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|average|mean|总计|合计|合計|итого|всего):?", re.IGNORECASE
)


def holds_target(row: list[str], options: FileOptions) -> bool:
    """Whether a row has the name of the target, or of the price, in a cell."""
    name = options.header_name
    return name is not None and name_key(name) in map(name_key, row)


def find_header(head: list[list[str]], options: FileOptions) -> int:
    """The position of the row that names the target; failing that, of the first full row."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        raise InputError(f"The first {HEAD_ROWS} rows of the file are empty.")
    named = [at for at, row in enumerate(head) if holds_target(row, options)]
    if named and not options.columns:
        # A title may hold the name too, but the header below it is fuller and has no numbers.
        near = [at for at in named if at < named[0] + 20]
        return max(near, key=lambda at: filled[at] - _count_numbers(head[at]) * (at > named[0]))
    usual = np.median([count for count in filled if count])
    return next(at for at, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2)))


def is_header(head: list[list[str]], options: FileOptions) -> bool:
    """Whether the first row holds the names, with no title or comment mark before them."""
    is_named = holds_target(head[0], options) or (options.wide and not _count_numbers(head[0]))
    return bool(is_named) and not head[0][0].startswith("#")


def is_total(cell: str) -> bool:
    """Whether a row that starts with this cell sums up the others."""
    return _TOTAL.fullmatch(tidy(cell)) is not None


def extract(
    grid: pd.DataFrame, header: int, options: FileOptions, notes: list[str]
) -> pd.DataFrame:
    """The table in a grid of text, with its columns named.

    Parameters
    ----------
    grid
        Indexed by row number from 1. A cell is NaN where its line has ended before it.
    header
        The position that `find_header` gave.
    """
    levels = None if options.columns else _header_levels(grid, header)
    if levels is not None:
        header, last, two_levels = levels
        grid = grid.drop(index=grid.index[header + 1 : last + 1])
    if titles := len(grid.iloc[:header]) - len(_blank_rows(grid.iloc[:header])):
        notes.append(f"Skipped {counted(titles, 'title row')} above the table.")
    grid = _choose_table(grid.iloc[header:], options)
    names, body = _split_header(grid, options, notes)
    if len(blank := _blank_rows(body)):
        body = body.drop(index=blank)
    if len(remarks := _remarks(body, names, options)):
        first = quoted(" ".join(_cells(body, remarks[0])).strip())
        notes.append(
            f"Skipped {counted(len(remarks), 'row')} without data (row {remarks[0]}: {first})."
        )
        body = body.drop(index=remarks)
    _check_lengths(body, len(names), options)
    table = body.iloc[:, : len(names)]
    return table.set_axis(names if levels is None else two_levels, axis=1)


def _header_levels(grid: pd.DataFrame, header: int) -> tuple[int, int, pd.MultiIndex] | None:
    """The first and last position of a header with two levels of names, and those names.

    pandas saves such a table in two ways, with its index as an index or as a column::

        Price,Close,Close        Date,Close,Close
        Ticker,AAPL,MSFT         ,AAPL,MSFT
        Date,,
    """
    near = range(max(header - 2, 0), min(header + 6, len(grid)))
    rows = {at: [cell.strip() for cell in _cells(grid, grid.index[at])] for at in near}
    filled = [at for at in near if any(rows[at])]
    for top, middle, bottom in zip(filled, filled[1:], filled[2:], strict=False):
        upper, lower, third = rows[top], rows[middle], rows[bottom]
        if top > header or not len(upper) == len(lower) == len(third) or _count_numbers(upper[1:]):
            continue
        keys = sum(map(bool, third))
        is_index = 0 < keys < len(third) and all(third[:keys]) and not _count_numbers(third)
        is_paired = list(map(bool, upper[keys:])) == list(map(bool, lower[keys:]))
        if is_index and is_paired and any(lower[keys:]):
            columns = [third[:keys] + upper[keys:], [""] * keys + lower[keys:]]
            return top, bottom, pd.MultiIndex.from_arrays(columns)
        repeats = any(len(set(row[1:])) < len(row[1:]) for row in (upper, lower))
        is_names = not _count_numbers(lower) and not set(lower[1:]) & set(MISSING)
        over_numbers = _count_numbers(third[1:]) > 0
        if all(upper) and not lower[0] and repeats and is_names and over_numbers:
            return top, middle, pd.MultiIndex.from_arrays([upper, lower])
    return None


def _cells(grid: pd.DataFrame, row: int) -> list[str]:
    return grid.loc[row].dropna().tolist()


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells)


def _blank_rows(grid: pd.DataFrame) -> pd.Index:
    rows = np.arange(len(grid))
    for _, column in grid.items():
        if not len(rows):
            break
        cells = column if len(rows) == len(grid) else column.iloc[rows]
        rows = rows[(cells.isna() | (cells.str.strip() == "")).to_numpy()]
    return grid.index[rows]


def _choose_table(grid: pd.DataFrame, options: FileOptions) -> pd.DataFrame:
    starts = [grid.index[0], *_further_headers(grid)]
    if options.table == "all":
        if obstacle := _why_apart(grid, starts):
            cause = f"dataset.table=all cannot join these tables: {obstacle}. Choose one of them."
            raise Unsettled(Problem(cause, {"table": 1}))
        return grid.drop(index=starts[1:])
    if options.table is None and len(starts) > 1:
        cause = (
            f"A second table starts in row {starts[1]}, below the one in row {starts[0]}. Choose "
            f"with dataset.table (1 to {len(starts)})"
            + ("." if _why_apart(grid, starts) else ", or join them with dataset.table=all.")
        )
        raise Unsettled(Problem(cause, {"table": 1}))
    number = 1 if options.table is None else options.table
    require_number("dataset.table", number, 1, len(starts), whole=True)
    ends = [*starts[1:], grid.index[-1] + 1]
    return grid.loc[starts[int(number) - 1] : ends[int(number) - 1] - 1]


def _why_apart(grid: pd.DataFrame, starts: list[int]) -> str | None:
    """Why the tables whose headers are in these rows cannot be joined, if so."""
    if len({tuple(map(name_key, _cells(grid, row))) for row in starts}) > 1:
        return "their headers differ"
    first = grid.iloc[:, 0].reindex(np.add(starts, 1)).dropna().str.strip()
    if mixes_spellings(first):
        return f"their first column mixes spellings of dates ({listed(first.tolist(), 3)})"
    return None


def _further_headers(grid: pd.DataFrame) -> list[int]:
    """Rows that repeat the header, or that follow a break and hold names above numbers."""
    repeats = grid.iloc[1:]
    for position, name in enumerate(_cells(grid, grid.index[0])):
        if name.strip() and len(repeats):
            same = repeats.iloc[:, position].str.strip().str.lower() == name.strip().lower()
            repeats = repeats[same]
    # Equal rows of data are no header, and a file without one starts with data.
    found = set() if _count_numbers(_cells(grid, grid.index[0])) else set(repeats.index)

    breaks = _blank_rows(grid.iloc[:, 1:]) if grid.shape[1] > 1 else grid.index[:0]
    after = (breaks + 1).difference(breaks)
    after = after[after < grid.index[-1]]
    digits = grid.loc[after].apply(lambda column: column.str.contains(r"^[\W\d]*\d[\W\d]*$"))
    for row in after[~digits.any(axis=1).to_numpy(bool)][:1_000]:
        names, below = _cells(grid, row), _cells(grid, row + 1)
        over_numbers = [
            name for name, cell in zip(names, below, strict=False) if _count_numbers([cell])
        ]
        if any(
            re.search(r"[^\W\d]", name) and name.strip() not in MISSING for name in over_numbers
        ):
            found.add(row)
    return sorted(found)


def _split_header(
    grid: pd.DataFrame, options: FileOptions, notes: list[str]
) -> tuple[list[str], pd.DataFrame]:
    first, *below = (_cells(grid, row) for row in grid.index[:6])
    below = [row for row in below if any(row)]
    numbers = _count_numbers(first)
    is_data = bool(below) and numbers >= max(min(map(_count_numbers, below)), 1)
    if options.columns:
        width = max(
            at + 1 for row in (first, *below) for at, cell in enumerate(row) if cell.strip()
        )
        if not width <= len(options.columns) <= grid.shape[1]:
            raise InputError(
                f"dataset.columns has {len(options.columns)} names, but the table from row "
                f"{grid.index[0]} has {width} columns."
            )
        has_names = holds_target(first, options) and set(map(name_key, first)) <= set(
            map(name_key, options.columns)
        )
        if has_names or (not numbers and below and all(map(_count_numbers, below))):
            notes.append(f"dataset.columns replaces the header in row {grid.index[0]}.")
            return list(options.columns), grid.iloc[1:]
        return list(options.columns), grid
    if is_data and not holds_target(first, options):
        raise InputError(
            f"No row holds the target's name, and row {grid.index[0]} looks like data "
            f"({quoted(' '.join(first))}). If there is no header, name the {len(first)} columns "
            "in order, as in dataset.columns=[a,b,c]."
        )
    # R's write.table leaves the row names out of the header.
    shifted = all(len(row) == len(first) + 1 and row[-1].strip() for row in below)
    if below and shifted and len({row[0] for row in below}) == len(below):
        notes.append("The header is one cell short, so the first column is taken as row names.")
        first = ["", *first]
    first[0] = first[0].removeprefix("# ")  # As NumPy's savetxt writes it.
    return first, grid.iloc[1:]


def _remarks(body: pd.DataFrame, names: list[str], options: FileOptions) -> pd.Index:
    """Lines of prose among or below the rows, and a closing row of totals."""
    if len(names) < 2 or body.empty:
        return body.index[:0]
    first = body.iloc[:, 0]
    lone = body.index.isin(_blank_rows(body.iloc[:, 1:]))
    short = body.iloc[:, len(names) - 1].isna().to_numpy()
    text = first[lone | short]
    remark = text.str.contains(r"^\s*#(?:\s|$)|\pL:(?:\s|$)|^\s*[-=_*]{3}|\pL\S*\s+\S+\s+\pL")
    if not holds_target(names[:1], options):
        remark |= text.str.contains(r"\pL") & lone[lone | short]
    rows = text.index[remark]
    last = body.index.difference(rows)[-1:]
    if len(last) and is_total(label := first[last[0]]) and (first == label).sum() == 1:
        rows = rows.union(last)
    return rows


def _check_lengths(body: pd.DataFrame, width: int, options: FileOptions) -> None:
    beyond = body.iloc[:, width:]
    if beyond.shape[1] and len(long := body.index.difference(_blank_rows(beyond))):
        raise InputError(
            f"Row {long[0]} has {len(_cells(body, long[0]))} cells, but the header has {width} "
            f"({counted(len(long), 'such row')}). Put quotes around values that hold the "
            "delimiter, or set dataset.delimiter."
        )
    if not options.pad_rows and (short := body.iloc[:, width - 1].isna()).any():
        cause = (
            f"Row {short.idxmax()} has {counted(len(_cells(body, short.idxmax())), 'cell')}, but "
            f"the header has {width} ({counted(short.sum(), 'such row')}). Correct it; if it only "
            "lacks empty cells at the end, set dataset.pad_rows=true."
        )
        raise Unsettled(Problem(cause, {"pad_rows": True}))
