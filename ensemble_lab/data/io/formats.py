"""File formats that carry their own column types: Parquet and R's."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import check_width, name_key
from ensemble_lab.data.problems import Problem, Unsettled, listed, override, quoted
from ensemble_lab.errors import InputError, suggest

MAX_BYTES = 2_000_000_000
MAX_CELLS = 500_000_000


def existing(path: object) -> Path:
    """The path of a file that is there and within the size limit."""
    file = Path(str(path)).expanduser()
    with reading(file, "a file"):
        if file.is_dir():
            raise InputError(f"dataset.path {quoted(file)} is a folder; name a file in it.")
        if not file.is_file():
            nearby = sorted(p.name for p in file.parent.glob("*") if p.is_file())
            raise InputError(
                f"dataset.path: there is no file {str(file.absolute())!r}. "
                + (f"{suggest(file.name, nearby)} " if nearby else "")
                + "Quote a path with spaces, accents, commas, = or brackets like this: "
                + override("path", "my data (v=2).csv")
            )
        check_size(file, file.stat().st_size)
    return file


def check_size(file: Path, size: int) -> None:
    """Refuse an empty or oversized file."""
    if size == 0:
        raise InputError(f"{quoted(file.name)} is empty.")
    if size > MAX_BYTES:
        raise InputError(
            f"{quoted(file.name)} holds more than the limit of {MAX_BYTES / 1e9:g} GB. Keep fewer "
            "rows or columns, or save it as Parquet."
        )


@contextmanager
def reading(file: Path, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into one line."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise InputError(
            f"{quoted(file.name)} cannot be read as {kind} ({reason}). Check that it is complete, "
            "and that its name ends as its format requires."
        ) from error


def read_parquet(file: Path) -> pd.DataFrame:
    """The table in a Parquet file."""
    import pyarrow.parquet as pq

    with reading(file, "Parquet"), pq.ParquetFile(file) as source:
        rows, columns = source.metadata.num_rows, source.metadata.num_columns
        check_width(columns)
        if rows * columns > MAX_CELLS:
            raise InputError(f"The table has {rows * columns:,} cells; keep at most {MAX_CELLS:,}.")
        return _numbered(source.read().to_pandas(date_as_object=False))


def read_r(file: Path, sheet: str | None) -> pd.DataFrame:
    """The data frame in an .rds file, or the one called `sheet` in an .RData file."""
    import rdata

    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _r_date, "POSIXct": _r_time}
    with reading(file, "R data"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About classes such as tibbles, read as their base class.
        read = rdata.read_rds if file.suffix.lower() == ".rds" else rdata.read_rda
        content = read(file, constructor_dict=constructors)
    objects = content if isinstance(content, Mapping) else {file.stem: content}
    frames = {str(name): one for name, one in objects.items() if isinstance(one, pd.DataFrame)}
    if not frames:
        raise InputError(f"{quoted(file.name)} holds no data frame; save one with as.data.frame().")
    return _numbered(frames[choose_sheet(list(frames), sheet, "data frames")])


def choose_sheet(names: list[str], wanted: str | None, kind: str) -> str:
    """The one of a file's sheets or data frames that is meant."""
    if wanted is None and len(names) > 1:
        cause = f"The file has {len(names)} {kind} ({listed(names)}); choose with dataset.sheet."
        raise Unsettled(Problem(cause, {"sheet": names[0]}))
    for name in names:
        if wanted is None or name_key(name) == name_key(wanted):
            return name
    raise InputError(f"dataset.sheet: there is no {quoted(wanted)}. {suggest(wanted, names)}")


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows are cited from 1, unless the index is data."""
    if frame.index.names == [None] and not isinstance(
        frame.index, pd.DatetimeIndex | pd.PeriodIndex
    ):
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return frame


def _r_date(days: Any, attributes: Mapping[str, Any]) -> Any:
    return _r_time(np.ma.filled(days * 86_400.0, np.nan), {})


def _r_time(seconds: Any, attributes: Mapping[str, Any]) -> Any:
    times = pd.to_datetime(np.ma.filled(seconds * 1.0, np.nan), unit="s", utc=True)
    return times.tz_convert(str(attributes.get("tzone", [""])[0]) or "UTC").array
