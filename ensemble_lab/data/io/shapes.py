"""Wide tables and two levels of names, turned into a table with one row for each observation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ensemble_lab.data.io.dates import holds_dates
from ensemble_lab.data.io.missing import MISSING
from ensemble_lab.data.io.names import find_column, name_columns, name_key, tidy
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import AnyOptions, quoted
from ensemble_lab.errors import InputError, suggest

_FIELDS = {"open", "high", "low", "close", "adj close", "volume", "price"}


def long_table(
    frame: pd.DataFrame, options: AnyOptions
) -> tuple[pd.DataFrame, np.ndarray, AnyOptions]:
    """The table with one row for each observation and a tidy name for each column.

    Also returns each row's label in `frame`, and the options with any roles that the shape fixes.
    """
    if not len(frame):
        raise InputError("The table has a header but no rows.")
    labels = row_labels(frame.index)
    frame, tickers = _flatten(frame, options)
    frame = _with_index(frame, options)
    if tickers is not None:
        frame, rows, options = _stack_tickers(frame, tickers, options)
    elif options.wide:
        frame, rows, options = _stack_wide(name_columns(frame), options)
    else:
        return name_columns(frame), labels, options
    return frame, labels[rows], options


def row_labels(index: pd.Index) -> np.ndarray:
    """The index, if it tells rows apart by numbers, plain dates or text; otherwise positions."""
    if index.nlevels == 1 and index.is_unique and not index.hasnans:
        labels = index.to_numpy()
        if labels.dtype.kind in "iu":
            return labels.astype(np.int64)
        if labels.dtype.kind in "fM" or pd.api.types.infer_dtype(labels) == "string":
            return labels
    return np.arange(len(index))


def _with_index(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Move an index that holds dates, or has a role, among the columns."""
    index = frame.index
    if isinstance(index, pd.RangeIndex) and index.name is None:
        return frame
    levels = [
        pd.Series(index.get_level_values(at), name=name or "")
        for at, name in enumerate(index.names)
        if name not in frame.columns
    ]
    named = {name_key(name) for name in options.roles.values()}
    if not any(name_key(level.name) in named or holds_dates(level) for level in levels):
        return frame
    return pd.concat([*levels, frame.reset_index(drop=True)], axis=1)


def _flatten(frame: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, list[str] | None]:
    """Reduce two levels of column names, as yfinance and qlib make them, to one.

    Returns the table under its fields' names, and each column's ticker if the other level holds
    tickers. A column that belongs to no ticker, such as the date, has an empty one.
    """
    if frame.columns.nlevels != 2:
        return frame, None
    upper, lower = ([tidy(name) for name in frame.columns.get_level_values(at)] for at in (0, 1))
    pairs = [(one, other) for one, other in zip(upper, lower, strict=True) if one and other]
    if not pairs:
        return frame.set_axis(list(map(max, upper, lower)), axis=1), None
    above, below = map(set, zip(*pairs, strict=True))
    known = _FIELDS | set(map(name_key, options.roles.values()))

    def merit(names: set[str]) -> tuple[int, int]:
        return len(known & set(map(name_key, names))), len(names)

    fields, tickers = (lower, upper) if merit(below) > merit(above) else (upper, lower)
    names = [field or ticker for field, ticker in zip(fields, tickers, strict=True)]
    tickers = [ticker if field else "" for field, ticker in zip(fields, tickers, strict=True)]
    # qlib's upper level sorts the columns into features and labels, and repeats no field.
    is_panel = len(set(names)) < len(names)
    is_named = len(set(tickers) - {""}) == 1 and name_key(options.entity) == "ticker"
    return frame.set_axis(names, axis=1), tickers if is_panel or is_named else None


def _stack_tickers(
    frame: pd.DataFrame, tickers: list[str], options: AnyOptions
) -> tuple[pd.DataFrame, np.ndarray, AnyOptions]:
    """A panel from what `_flatten` gave. `frame` may have gained index columns at its start."""
    owners = np.array([""] * (frame.shape[1] - len(tickers)) + tickers)
    blocks = {
        str(ticker): name_columns(frame.loc[:, owners == ticker])
        for ticker in dict.fromkeys(owners[owners != ""])
    }
    options = replace(options, entity=options.entity or "Ticker")
    return *_stack(name_columns(frame.loc[:, owners == ""]), "Ticker", blocks), options


def _stack_wide(
    frame: pd.DataFrame, options: AnyOptions
) -> tuple[pd.DataFrame, np.ndarray, AnyOptions]:
    """A panel from a table in which every column but the time holds one asset's prices.

    The panel's columns are the time, `asset` and `price`, or `returns` if dataset.returns is set.
    """
    time = _time_column(frame, options)
    if options.features:
        raise InputError(
            "A wide table's features are its dataset.lags; leave dataset.features out."
        )
    dropped = [_column(frame, "drop", name) for name in options.drop]
    assets = [name for name in frame if name != time and name not in dropped]
    if not assets:
        raise InputError(f"dataset.wide needs columns of prices beside {quoted(time)}.")
    role = "returns" if options.returns else "price"
    blocks = {name: frame[name].to_frame(role) for name in assets}
    roles: dict = {"time": time, "entity": "asset", "target": None, "price": None, role: role}
    return *_stack(frame[[time]], "asset", blocks), replace(options, drop=(), **roles)


def _time_column(frame: pd.DataFrame, options: Options) -> str:
    if options.time:
        return _column(frame, "time", options.time)
    return next((name for name in frame if holds_dates(frame[name])), frame.columns[0])


def _column(frame: pd.DataFrame, key: str, name: str) -> str:
    if found := find_column(name, frame.columns):
        return found
    raise InputError(f"dataset.{key}: there is no column {quoted(name)}. {suggest(name, frame)}")


def _stack(
    shared: pd.DataFrame, entity: str, blocks: dict[str, pd.DataFrame]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each asset's columns below one another, and each row's position in the wide table.

    Rows are labelled as in '12 (AAPL)', so that a message leads to the cell in the user's file.
    """
    values = pd.concat(blocks.values(), ignore_index=True)
    is_listed = ~(values.isna() | values.isin(MISSING)).all(axis=1).to_numpy()
    asset, positions = np.divmod(np.flatnonzero(is_listed), len(shared))
    names = pd.Index(list(blocks), dtype="str").take(asset)
    labels = shared.index.astype("str").take(positions) + " (" + names + ")"
    parts = [shared.take(positions).assign(**{entity: names}), values[is_listed]]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1).set_axis(
        labels
    ), positions
