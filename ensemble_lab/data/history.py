"""A table with time, turned into ordered, labelled rows without a look at the future."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ensemble_lab.data.checks import returns
from ensemble_lab.data.checks.adjusted import check_price
from ensemble_lab.data.dataset import Dataset, Market
from ensemble_lab.data.io.names import name_key
from ensemble_lab.data.options import PERIODS, Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted
from ensemble_lab.errors import InputError, counted

_QUOTES = re.compile(
    r"(adj(usted|\.)? ?|px )?(open|high|low|close|last|bid|ask|mid|vwap|settle|price|adjusted)"
    r"( price)?"
)
_BESIDE_QUOTES = ("volume", "vol.", "dividends", "stock splits", "capital gains")
_FIRST_DATES = 10
_SHORTEST = {"year": 300, "quarter": 80, "month": 25, "week": 6, "day": 0.9}  # In days.


@dataclass(frozen=True)
class Rows:
    """Every usable row, labelled or not. The index holds the rows' numbers in the source."""

    X: pd.DataFrame
    target: pd.Series
    time: np.ndarray | None = None
    label_end: np.ndarray | None = None
    entity: np.ndarray | None = None
    market: Market | None = None
    no_market: str = Dataset.no_market


def arrange(
    table: pd.DataFrame, features: list[str], options: Options, notes: list[str], caveats: list[str]
) -> Rows:
    """Sort a typed table by time and entity, and build its labels, features and market."""
    table = _usable(table, options, notes)
    table = table.sort_values([name for name in (options.time, options.entity) if name])
    _check_pairs(table, options)
    time = table[options.time].to_numpy()
    if time[0] == time[-1]:
        raise InputError(
            f"Every row has the same {quoted(options.time)}, so nothing can be split by date. "
            "Leave dataset.time out, and put the column in dataset.drop."
        )
    entity = table[options.entity].to_numpy(object) if options.entity else None
    asset = table[options.entity].cat.codes.to_numpy() if options.entity else np.zeros(len(time))
    panel = Panel(time, asset)
    _check_alignment(table, panel, options)
    assets = f" and {table[options.entity].nunique():,} entities" if options.entity else ""
    notes.append(f"{len(panel.dates):,} dates from {show(time[0])} to {show(time[-1])}{assets}.")

    horizon, untradable = _check_timing(table, panel, options, notes, caveats)
    options = replace(options, horizon=horizon)
    if options.price:
        check_price(table, panel, options, notes)
    X = _features(table, features, panel, options, notes)
    if options.forward:
        target = _forward_return(table, panel, options, notes)
        label_end = panel.return_end(options.horizon or 1)
    else:
        target, label_end = table[options.target], _label_end(table, panel, options, notes)

    rows = Rows(X, target, time, label_end, entity)
    names = (
        np.full(len(time), options.price or options.target, object) if entity is None else entity
    )
    if options.price:
        next_return = panel.next_return(table[options.price].to_numpy())
        return replace(rows, market=panel.market(X, names, next_return))
    if reason := returns.why_untradable(target, label_end, panel) or untradable:
        return replace(rows, no_market=reason)
    assumption = (
        f"A backtest takes {quoted(target.name)} as the simple return from each row's date to the "
        "next. If it is an earlier or a longer return, the backtest is wrong; use dataset.price."
    )
    notes.append(assumption)
    return replace(rows, market=panel.market_of_target(X, names, target.to_numpy(), assumption))


def show(time: np.generic) -> str:
    """A time as people write it."""
    return str(pd.Timestamp(time) if time.dtype.kind == "M" else time).removesuffix(" 00:00:00")


def _usable(table: pd.DataFrame, options: Options, notes: list[str]) -> pd.DataFrame:
    for role in ("time", "entity", "price"):
        name = getattr(options, role)
        if name and (absent := table[name].isna()).any():
            if absent.all():
                raise InputError(f"No row has a value for dataset.{role}, {quoted(name)}.")
            notes.append(
                f"Dropped {counted(absent.sum(), 'row')} without {quoted(name)} (first: row "
                f"{absent.idxmax()})."
            )
            table = table[~absent]
    if options.price and (wrong := table[options.price] <= 0).any():
        raise InputError(
            f"The price {quoted(options.price)} is {table[options.price][wrong].iloc[0]:g} in row "
            f"{wrong.idxmax()}, and returns need prices above 0. Correct or empty the cell; if "
            "the column is a return already, make it dataset.target."
        )
    time = table[options.time]
    if time.dtype.kind != "M":
        if options.period:
            raise InputError(f"dataset.period needs dates, but {quoted(time.name)} is a count.")
        time = time.astype(np.int64)
    elif options.period:
        ends = time.dt.to_period(PERIODS[options.period]).dt.end_time
        time = ends.dt.normalize().dt.as_unit("ns")
    return table.assign(**{str(options.time): time})


def _check_pairs(table: pd.DataFrame, options: Options) -> None:
    if not (options.entity or options.price):
        return  # Loans and trades may share a date.
    keys = table[[name for name in (options.time, options.entity) if name]]
    repeated = keys.duplicated().to_numpy()
    if not repeated.any():
        return
    row = repeated.argmax()
    first, second = sorted(table.index[row - 1 : row + 1])
    cause = f"Rows {first} and {second} both have the date {show(keys.iloc[:, 0].to_numpy()[row])}"
    if options.entity:
        raise InputError(
            f"{cause} for {quoted(keys.iloc[row, 1])} ({counted(repeated.sum(), 'repeat')} in "
            "all). Keep one row for each date and entity."
        )
    entity = likely_entity(table, str(options.time), options)
    cause += ". Name the column of assets with dataset.entity, or keep one row for each date."
    raise Unsettled(Problem(cause, {"entity": entity} if entity else {}))


def likely_entity(table: pd.DataFrame, time: str, options: Options) -> str | None:
    """A column whose values recur over time but never on one date."""
    if table[time].is_unique:
        return None
    for name, column in table.items():
        if name == time or name in options.roles.values() or column.dtype.kind == "M":
            continue
        fractional = column.dtype.kind == "f" and (column % 1 > 0).any()
        if fractional or column.hasnans or column.nunique() > len(table) / 2:
            continue
        if not table.duplicated([time, name]).any():
            return str(name)
    return None


def _check_timing(
    table: pd.DataFrame, panel: Panel, options: Options, notes: list[str], caveats: list[str]
) -> returns.Timing:
    if options.forward:
        return returns.Timing(options.horizon)
    if not panel.has_one_row_each:  # Labels overlap whether or not the assets were declared.
        entity = likely_entity(table, str(options.time), options)
        if entity is None:
            return returns.Timing(options.horizon)
        asset = pd.factorize(table[entity], sort=True)[0]
        order = np.lexsort((asset, panel.date))
        table, panel = table.iloc[order], Panel(panel.time[order], asset[order])
    return returns.check_timing(table, panel, options, notes, caveats)


def _features(
    table: pd.DataFrame, features: list[str], panel: Panel, options: Options, notes: list[str]
) -> pd.DataFrame:
    X = table[features]
    if options.price:
        lags = options.lags
        if options.features is None:
            levels = [name for name in features if _restates_price(table, name, panel, options)]
            X = X.drop(columns=levels)
            if left_out := [name for name in (options.price, *levels) if name not in X]:
                notes.append(
                    f"Left out {listed(left_out)}: a price level tells the model the date, not "
                    "the return (dataset.keep brings a column back)."
                )
            if lags is None and all(name_key(name) in _BESIDE_QUOTES for name in X):
                slow = panel.dates.dtype.kind == "M" and not panel.is_daily
                lags = (1, 3, 12) if slow else (1, 5, 20)
        if lags:
            lagged = panel.lagged(table[options.price].to_numpy(), lags)
            lagged = {f"{name}_" if name in X else name: values for name, values in lagged.items()}
            X = X.assign(**lagged)
            notes.append(f"Built {listed(list(lagged))} from past prices (see dataset.lags).")
    if options.normalize:
        if len(panel.dates) == len(X):
            raise InputError("dataset.normalize ranks rows within a date, but each has one row.")
        X = panel.ranked(X)
        notes.append("Numeric features are ranked within each date.")
    return X


def _restates_price(table: pd.DataFrame, name: str, panel: Panel, options: Options) -> bool:
    if name in options.keep or table[name].dtype.kind != "f":
        return False
    # Judged on the first dates alone, so that later data cannot change the set of features.
    first = slice(np.searchsorted(panel.date, _FIRST_DATES))
    ratio = table[name].iloc[first] / table[options.price].iloc[first]
    return bool(_QUOTES.fullmatch(name_key(name))) or (ratio - 1).abs().lt(0.1).mean() > 0.8


def _forward_return(
    table: pd.DataFrame, panel: Panel, options: Options, notes: list[str]
) -> pd.Series:
    if options.label_end:
        raise InputError(
            "A forward return ends after dataset.horizon; leave out dataset.label_end."
        )
    horizon, price = options.horizon or 1, table[options.price].to_numpy()
    if horizon >= len(panel.dates):
        raise InputError(f"dataset.horizon={horizon} passes the last of {len(panel.dates)} dates.")
    span = counted(horizon, "date") if horizon > 1 else "date"
    notes.append(f"The target is the return of {quoted(options.price)} over the next {span}.")
    if len(panel.lacking):
        notes.append(
            f"The calendar has {counted(len(panel.lacking), 'gap')} (first: after "
            f"{show(panel.lacking[0])}); a return that would end in one gives no label."
        )
    values = panel.shifted(price, horizon) / price - 1
    return pd.Series(values, table.index, name="forward_return")


def _check_alignment(table: pd.DataFrame, panel: Panel, options: Options) -> None:
    """Refuse assets whose rows fall on different days of a period, which would shorten labels."""
    if not options.entity or options.period or options.label_end or panel.dates.dtype.kind != "M":
        return
    own_steps = table.groupby(options.entity)[options.time].diff() / pd.Timedelta(days=1)
    own_step = own_steps.median()
    period = next((name for name, days in _SHORTEST.items() if own_step >= days), None)
    if period is None:
        return
    periods = pd.DatetimeIndex(panel.dates).to_period(PERIODS[period])
    shared = periods.duplicated()
    # A customer's loans, or rows every 28 days, follow no calendar that could be aligned.
    regular = (own_steps / own_step).between(0.8, 1.25).sum() > 0.6 * own_steps.count()
    pairs = pd.DataFrame({"period": periods[panel.date], "asset": panel.asset})
    if regular and shared.any() and not pairs.duplicated().any():
        at = shared.argmax()
        cause = (
            f"Entities have a row each {period}, at different times ({show(panel.dates[at - 1])}"
            f" and, in row {table.index[np.searchsorted(panel.date, at)]}, "
            f"{show(panel.dates[at])}). dataset.period moves them to the period's end."
        )
        raise Unsettled(Problem(cause, {"period": period}))


def _label_end(table: pd.DataFrame, panel: Panel, options: Options, notes: list[str]) -> np.ndarray:
    if options.label_end is None:
        if options.horizon is None:
            notes.append(
                "Each label is taken to run to the next date. If it is known only later, set "
                "dataset.horizon or dataset.label_end."
            )
        return panel.label_end(options.horizon or 1)
    end, name = table[options.label_end], quoted(options.label_end)
    if (end.dtype.kind == "M") != (panel.time.dtype.kind == "M"):
        raise InputError(f"{quoted(options.time)} and {name} must both be dates, or both counts.")
    if (early := end < panel.time).any():
        at = early.to_numpy().argmax()
        raise InputError(
            f"The label of row {end.index[at]} ends before it starts on {show(panel.time[at])} "
            f"({counted(early.sum(), 'row')} in all). Correct {name}, or check that dataset.time "
            "and dataset.label_end are not swapped."
        )
    if (unknown := end.isna() & table[options.target].notna()).any():
        raise InputError(
            f"Row {unknown.idxmax()} has a label but no {name}, so it cannot be purged. Fill in "
            "the cell, or empty the target there."
        )
    # An empty span would overlap nothing and escape the purge, so it runs to the next date.
    return np.where(end > panel.time, end, panel.label_end(1)).astype(panel.time.dtype)
