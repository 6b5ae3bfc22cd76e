"""`dataset=file`: a table as someone saved it."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.data.io import formats, layout
from ensemble_lab.data.io.columns import type_columns
from ensemble_lab.data.io.delimited import read_delimited
from ensemble_lab.data.io.names import name_columns
from ensemble_lab.data.options import FileOptions
from ensemble_lab.data.preparation import build
from ensemble_lab.data.problems import Unsettled, quoted, settle
from ensemble_lab.data.target import label
from ensemble_lab.errors import InputError

_FRENCH_MISSING = (-99.99, -999)
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def load(path: str | Path | None = None, target: str | None = None, **options: Any) -> Dataset:
    """Read a file, in the format that its ending names, and prepare its table.

    Parameters
    ----------
    path, target
        The file, and the column to predict.
    **options
        Those of `prepare`, and for finding the table: `columns` (names, where there is no
        header), `table` (which of several, from 1, or "all"), `sheet`, `pad_rows`, `delimiter`
        and `encoding`.
    """
    if path is None:
        raise InputError("dataset=file needs dataset.path=FILE and dataset.target=COLUMN.")
    parsed = FileOptions.parse(target=target, **options)
    file = formats.existing(path)
    read = cache(partial(read_table, file))

    def attempt(options: FileOptions) -> Dataset:
        # Most remedies leave these alone, so trying them out does not read the file again.
        keys = (
            "columns",
            "table",
            "sheet",
            "pad_rows",
            "delimiter",
            "encoding",
            "entity",
            "wide",
            "decimal",
        )
        finding = {key: getattr(options, key) for key in keys}
        frame, decimal, notes = read(FileOptions(options.header_name, **finding))
        data = build(frame, options, decimal)
        return replace(data, notes=(*data.notes, *notes))

    return settle(attempt, parsed)


def read_dated(path: str | Path) -> pd.DataFrame:
    """The columns of numbers in a file of time series, such as Kenneth French's, indexed by date.

    The dates are in the first column. A month stands for its first day.
    """
    frame, decimal, _ = read_table(formats.existing(path), FileOptions(table=1))
    frame = name_columns(frame.reset_index() if frame.index.dtype.kind == "M" else frame)
    time, *names = frame.columns
    options = FileOptions(time=time, missing=_FRENCH_MISSING)
    try:
        typed = type_columns(frame, names, options, decimal or "point", [])
    except Unsettled as error:
        raise InputError(f"{quoted(Path(path).name)}: {error.problems[0].cause}") from error
    return typed.dropna(subset=time).set_index(time).sort_index().select_dtypes(float)


def read_table(file: Path, options: FileOptions) -> tuple[pd.DataFrame, str | None, list[str]]:
    """The table, the decimal mark that its format implies, and what was skipped."""
    ending, notes = file.suffix.lower(), list[str]()
    if ending == ".zip":
        with formats.unzipped(file, options.sheet) as member:
            if member.suffix.lower() == ".zip":
                raise InputError(f"{quoted(file.name)} holds another zip archive; unpack it.")
            return read_table(member, replace(options, sheet=None))
    if ending in (".parquet", ".pq"):
        return formats.read_parquet(file), "point", notes
    if ending in (".rds", ".rdata", ".rda"):
        return formats.read_r(file, options.sheet), "point", notes
    if ending == ".dta":
        return formats.read_stata(file), "point", notes
    if ending in (".sas7bdat", ".xpt"):
        return formats.read_sas(file, options.encoding), "point", notes
    if ending == ".arff":
        return formats.read_arff(file), "point", notes
    if ending in _WORKBOOKS:
        return _read_workbook(file, options, notes), "point", notes
    return *read_delimited(file, options, notes), notes


def _read_workbook(file: Path, options: FileOptions, notes: list[str]) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    with formats.reading(file, "a workbook"), CalamineWorkbook.from_path(file) as book:
        names = book.sheet_names
        if options.sheet is not None:
            names = [formats.choose_sheet(names, options.sheet, "sheets")]
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names
        }
    heads = {
        name: [[label(cell) for cell in row] for row in rows[: layout.HEAD_ROWS]]
        for name, rows in sheets.items()
        if rows
    }
    if not heads:
        raise InputError(f"{quoted(file.name)} has no cells in {quoted(names[0])}.")
    with_target = [
        n for n, head in heads.items() if any(layout.holds_target(r, options) for r in head)
    ]
    name = formats.choose_sheet(with_target or list(heads), None, "sheets that could be meant")
    if len(heads) > 1:
        notes.append(f"Read the sheet {quoted(name)}.")

    cells = pd.DataFrame(sheets[name], pd.RangeIndex(1, len(sheets[name]) + 1), dtype=object)
    grid = cells.map(label).astype("str")
    table = layout.extract(grid, layout.find_header(heads[name], options), options, notes)
    # Cells stored as numbers are numbers, whatever decimal mark the text cells use.
    stored = cells.loc[table.index].mask(lambda rows: rows == "").infer_objects()
    for position in range(table.shape[1]):
        if stored[position].dtype.kind in "fi":
            table.isetitem(position, stored[position])
    return table
