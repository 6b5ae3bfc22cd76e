"""A table with time, turned into ordered, labelled rows without a look at the future."""

from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pandas as pd

from ensemble_lab.data import features
from ensemble_lab.data.checks import ready_made
from ensemble_lab.data.checks.prices import checked_returns
from ensemble_lab.data.dataset import Dataset, Market
from ensemble_lab.data.options import PERIODS, Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted
from ensemble_lab.data.returns import Returns
from ensemble_lab.data.schema import Schema
from ensemble_lab.errors import InputError, counted
from ensemble_lab.spans.times import time_text

_SHORTEST = {"year": 300, "quarter": 80, "month": 25, "week": 6, "day": 0.9}  # In days.


@dataclass(frozen=True)
class Observations:
    """Every usable row, labelled or not. The index holds the rows' numbers in the source."""

    X: pd.DataFrame
    target: pd.Series
    time: np.ndarray | None = None
    label_end: np.ndarray | None = None
    entity: np.ndarray | None = None
    market: Market | None = None
    no_market: str = Dataset.no_market
    schema: Schema | None = None
    follows_price: bool = False


def arrange(
    table: pd.DataFrame, columns: list[str], options: Options, notes: list[str], caveats: list[str]
) -> Observations:
    """Sort a typed table by time and entity, and build its labels, features and market."""
    table, panel = in_order(table, options, notes)
    time = panel.time
    if len(panel.dates) == 1:
        raise InputError(
            f"Every row has the same {quoted(options.time)}, so nothing can be split by date. "
            "Leave dataset.time out, and put the column in dataset.drop."
        )
    entity = names_of(table[options.entity]) if options.entity else None
    assets = f" and {table[options.entity].nunique():,} entities" if options.entity else ""
    notes.append(f"{len(panel.dates):,} dates from {show(time[0])} to {show(time[-1])}{assets}.")

    horizon, untradable, follows_price = _check_timing(table, panel, options, notes, caveats)
    options = replace(options, horizon=horizon)
    past = checked_returns(table, panel, options, notes, caveats) if options.traded else None
    columns, lags = features.choose(table, columns, panel, options, notes)
    X = features.derive(table[columns], panel, past, lags, options.normalize)
    if lags:
        built = listed(list(X)[len(columns) :])
        notes.append(f"Built {built} from past prices (see dataset.lags).")
    if options.normalize:
        notes.append("Numeric features are ranked within each date.")
    if past and options.forward:
        target = _forward_return(table, past, options, notes)
        label_end = panel.return_end(options.horizon or 1)
    else:
        target, label_end = table[options.target], _label_end(table, panel, options, notes)

    rows = Observations(X, target, time, label_end, entity, follows_price=follows_price)
    dated = {"lags": list(lags), "step": panel.usual_step, "newest": time_text(time[-1])}
    rows = replace(rows, schema=Schema.of(table[columns], options, **dated))
    names = (
        np.full(len(time), options.traded or options.target, object) if entity is None else entity
    )
    if past:
        return replace(
            rows, market=_with_source(panel.market(X, names, past.to_next_row), table, options)
        )
    if reason := ready_made.why_untradable(target, label_end, panel) or untradable:
        return replace(rows, no_market=reason)
    assumption = (
        f"A backtest takes {quoted(target.name)} as the simple return from each row's date to the "
        "next. If it is an earlier or a longer return, the backtest is wrong; use dataset.price."
    )
    notes.append(assumption)
    market = panel.market_of_target(X, names, target.to_numpy(), assumption)
    return replace(rows, market=_with_source(market, table, options))


def in_order(table: pd.DataFrame, options: Options, notes: list[str]) -> tuple[pd.DataFrame, Panel]:
    """The rows that have a time, an entity and a price, sorted by time and entity."""
    table = _usable(table, options, notes)
    table = table.sort_values([name for name in (options.time, options.entity) if name])
    time = table[options.time].to_numpy()
    asset = table[options.entity].cat.codes.to_numpy() if options.entity else np.zeros(len(time))
    panel = Panel(time, asset)
    if (options.entity or options.traded) and not panel.has_one_row_each:
        _refuse_repeats(table, options)  # Without either, as for loans, rows may share a date.
    _check_alignment(table, panel, options)
    return table, panel


def _with_source(market: Market, table: pd.DataFrame, options: Options) -> Market:
    ends = table[options.label_end].to_numpy() if options.label_end else None
    columns = table.reset_index(drop=True)
    return replace(market, columns=columns, label_end=ends, horizon=options.horizon or 1)


def names_of(entity: pd.Series) -> np.ndarray:
    """Each row's name. The rows of one entity share a string, which is many times faster."""
    return np.append(entity.cat.categories.to_numpy(object), np.nan)[entity.cat.codes]


def show(time: np.generic) -> str:
    """A time as people write it."""
    return str(pd.Timestamp(time) if time.dtype.kind == "M" else time).removesuffix(" 00:00:00")


def _usable(table: pd.DataFrame, options: Options, notes: list[str]) -> pd.DataFrame:
    # A row without a price is absent, unless its return is given.
    for role in ("time", "entity") if options.returns else ("time", "entity", "price"):
        name = getattr(options, role)
        if name and (absent := table[name].isna()).any():
            if absent.all():
                raise InputError(f"No row has a value for dataset.{role}, {quoted(name)}.")
            notes.append(
                f"Dropped {counted(absent.sum(), 'row')} without {quoted(name)} (first: row "
                f"{absent.idxmax()})."
            )
            table = table[~absent]
    time = table[options.time]
    if time.dtype.kind != "M":
        if options.period:
            raise InputError(f"dataset.period needs dates, but {quoted(time.name)} is a count.")
        time = time.astype(np.int64)
    elif options.period:
        ends = time.dt.to_period(PERIODS[options.period]).dt.end_time
        time = ends.dt.normalize().dt.as_unit("ns")
    return table.assign(**{str(options.time): time})


def _refuse_repeats(table: pd.DataFrame, options: Options) -> NoReturn:
    keys = table[[name for name in (options.time, options.entity) if name]]
    repeated = keys.duplicated().to_numpy()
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
) -> ready_made.Timing:
    if options.forward:
        return ready_made.Timing(options.horizon, follows_price=True)
    if not panel.has_one_row_each:  # Labels overlap whether or not the assets were declared.
        entity = likely_entity(table, str(options.time), options)
        if entity is None:
            return ready_made.Timing(options.horizon)
        asset = pd.factorize(table[entity], sort=True)[0]
        order = np.lexsort((asset, panel.date))
        table, panel = table.iloc[order], Panel(panel.time[order], asset[order])
    return ready_made.check_timing(table, panel, options, notes, caveats)


def _forward_return(
    table: pd.DataFrame, returns: Returns, options: Options, notes: list[str]
) -> pd.Series:
    if options.label_end:
        raise InputError(
            "A forward return ends after dataset.horizon; leave out dataset.label_end."
        )
    horizon, panel = options.horizon or 1, returns.panel
    if horizon >= len(panel.dates):
        raise InputError(f"dataset.horizon={horizon} passes the last of {len(panel.dates)} dates.")
    span = counted(horizon, "date") if horizon > 1 else "date"
    notes.append(f"The target is the return of {quoted(options.traded)} over the next {span}.")
    if len(panel.lacking):
        notes.append(
            f"The calendar has {counted(len(panel.lacking), 'gap')} (first: after "
            f"{show(panel.lacking[0])}); a return that would end in one gives no label."
        )
    return pd.Series(returns.forward(horizon), table.index, name="forward_return")


def _check_alignment(table: pd.DataFrame, panel: Panel, options: Options) -> None:
    """Refuse assets whose rows fall on different days of a period, which would shorten labels."""
    if not options.entity or options.period or options.label_end or panel.dates.dtype.kind != "M":
        return
    if len(table) > len(panel.dates) * (panel.asset.max() + 1) * 0.9:
        return  # Nearly every entity has a row on every date.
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
