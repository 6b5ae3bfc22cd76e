"""File formats that carry their own column types, zip archives, and the limits on a file."""

import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import check_width, name_key
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted
from ensemble_lab.errors import InputError, suggest

MAX_BYTES = 2_000_000_000
MAX_CELLS = 500_000_000


def existing(path: object) -> Path:
    """The path of a file that is there and within the size limit."""
    file = Path(str(path)).expanduser()
    with reading(file, "a file"):
        if file.is_dir():
            raise InputError(f"{quoted(file)} is a folder; name a file in it.")
        if not file.is_file():
            nearby = sorted(p.name for p in file.parent.glob("*") if p.is_file())
            raise InputError(
                f"There is no file {str(file.absolute())!r}. "
                + (f"{suggest(file.name, nearby)} " if nearby else "")
                + "A path with spaces or brackets needs the shell's quotes."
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
    import pyarrow
    import pyarrow.parquet as pq

    with reading(file, "Parquet"), pq.ParquetFile(file, pre_buffer=False) as source:
        rows, columns = source.metadata.num_rows, source.metadata.num_columns
        check_width(columns)
        if rows * columns > MAX_CELLS:
            raise InputError(f"The table has {rows * columns:,} cells; keep at most {MAX_CELLS:,}.")
        # Arrow's own pool would keep the room of the table, and later of the frame, to itself.
        frame = source.read().to_pandas(pyarrow.system_memory_pool(), date_as_object=False)
    pyarrow.default_memory_pool().release_unused()
    return _numbered(frame)


def read_r(file: Path, sheet: str | None) -> pd.DataFrame:
    """The data frame in an .rds file, or the one called `sheet` in an .RData file."""
    import rdata

    ours: dict = {"Date": _r_date, "POSIXct": _r_time, "integer64": _r_integer64}
    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, **ours}
    with reading(file, "R data"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About classes such as tibbles, read as their base class.
        read = rdata.read_rds if file.suffix.lower() == ".rds" else rdata.read_rda
        content = read(file, constructor_dict=constructors)
    objects = content if isinstance(content, Mapping) else {file.stem: content}
    frames = {str(name): one for name, one in objects.items() if isinstance(one, pd.DataFrame)}
    if not frames:
        raise InputError(f"{quoted(file.name)} holds no data frame; save one with as.data.frame().")
    frame = frames[choose_sheet(list(frames), sheet, "data frames")]
    for position in np.flatnonzero(frame.dtypes == np.float64):
        # R's NA is a signalling NaN, on which NumPy would warn at every step.
        frame.isetitem(position, frame.iloc[:, position].fillna(np.nan))
    return _numbered(frame)


def read_stata(file: Path) -> pd.DataFrame:
    """The table in a Stata file, with value labels as categories that have no order."""
    with reading(file, "Stata data"):
        return _numbered(pd.read_stata(file, order_categoricals=False))


def read_sas(file: Path, encoding: str | None) -> pd.DataFrame:
    """The table in a SAS data set or transport file."""
    is_transport = file.suffix.lower() == ".xpt"  # These do not state their encoding.
    encoding = encoding or ("cp1252" if is_transport else "infer")
    with reading(file, "SAS data"):
        return _numbered(pd.read_sas(file, encoding=encoding))


def read_arff(file: Path) -> pd.DataFrame:
    """The table in a Weka ARFF file."""
    from scipy.io.arff import loadarff

    with reading(file, "ARFF"):
        frame = pd.DataFrame(loadarff(file)[0])
        labels = {name: frame[name].str.decode("utf-8") for name in frame.select_dtypes(object)}
    return _numbered(frame.assign(**labels))


@contextmanager
def unzipped(file: Path, sheet: str | None) -> Iterator[Path]:
    """A temporary copy of the one file in a zip archive, or of the one called `sheet`."""
    with TemporaryDirectory() as folder:
        with reading(file, "a zip archive"), zipfile.ZipFile(file) as archive:
            # macOS adds a hidden twin of each file.
            names = [
                member.filename
                for member in archive.infolist()
                if not member.is_dir() and not Path(member.filename).name.startswith(".")
            ]
            if not names:
                raise InputError(f"{quoted(file.name)} holds no file.")
            name = choose_sheet(names, sheet, "files")
            check_size(Path(name), archive.getinfo(name).file_size)
            copy = Path(archive.extract(name, folder))
        yield copy


def choose_sheet(names: list[str], wanted: str | None, kind: str) -> str:
    """The one of a file's sheets, data frames or zipped files that is meant."""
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


def _r_integer64(doubles: Any, attributes: Mapping[str, Any]) -> Any:
    """R's bit64 stores each integer in the bits of a double, and NA as the smallest integer."""
    integers = np.ascontiguousarray(np.ma.getdata(doubles), np.float64).view(np.int64)
    return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)


def _r_date(days: Any, attributes: Mapping[str, Any]) -> Any:
    return _r_time(np.ma.filled(days * 86_400.0, np.nan), {})


def _r_time(seconds: Any, attributes: Mapping[str, Any]) -> Any:
    times = pd.to_datetime(np.ma.filled(seconds * 1.0, np.nan), unit="s", utc=True)
    return times.tz_convert(str(attributes.get("tzone", [""])[0]) or "UTC").array
