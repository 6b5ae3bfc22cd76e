"""Columns of dates that were not declared as the time."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import likeness, neighbours
from ensemble_lab.data.history import likely_entity, show
from ensemble_lab.data.io.columns import type_columns
from ensemble_lab.data.io.dates import dates_in_text, holds_dates
from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, override, quoted
from ensemble_lab.data.target import label
from ensemble_lab.errors import InputError

_END = re.compile(r"\b(end|exit|until|t1|resolved|resolution|closed|maturity)\b")
_AGE = re.compile(r"\b(birth\w*|born|dob|built|founded|remod\w*|renovat\w*)\b")
_DEPENDENT = 0.1


def check_time(table: pd.DataFrame, features: list[str], options: Options) -> None:
    """Refuse dates among the features, and options that need a time that was not named."""
    accepted = {*options.keep, *options.categorical}
    candidates = [name for name in features if name not in accepted]
    dated = [
        name for name in candidates if table[name].dtype != "category" and holds_dates(table[name])
    ]
    if options.time is None and dated:
        raise Unsettled(_undeclared_time(table, dated, options))
    if options.time is None:
        needing = ("label_end", "price", "returns", "horizon", "period", "normalize")
        for key in (key for key in needing if getattr(options, key)):
            raise Unsettled(Problem(f"dataset.{key} needs dataset.time, the column of dates."))
    # Once the split is by date, a year among the features (a vintage, say) leaks nothing.
    if others := [
        name for name in dated if table[name].dtype.kind == "M" or table[name].min() > 9_999
    ]:
        raise Unsettled(*(_further_date(table, name, options) for name in others))


def ignored_dates(
    frame: pd.DataFrame, table: pd.DataFrame, features: list[str], options: Options
) -> list[str]:
    """Refuse dates that the split would ignore, if rows that are close in time are alike.

    Otherwise returns the caveat that a report must show. `frame` is `table` as written.
    """
    used = {*features, *options.roles.values()}
    dated = [name for name in table if name not in used and holds_dates(table[name])]
    # Kept numbers are declared to be no dates, but dates that are spelt out remain dates.
    accepted = (*options.keep, *options.categorical)
    dated += [name for name in accepted if dates_in_text(frame[name].dropna().astype("str"))]
    if not dated:
        return []
    for name in sorted(dated, key=lambda name: _rank_as_time(table[name])):
        # A date of birth says how old something is, not when it was observed.
        if name not in options.keep and not _AGE.search(" ".join(words(name))):
            _refuse_dependence(frame[name], table, options)
    time = min(dated, key=lambda name: _rank_as_time(table[name]))
    return [
        f"The rows have dates ({quoted(time)}), but the split ignores them, so the scores say "
        f"how well the model fits these dates, not later ones. To split by date, set "
        f"{override('time', time)}."
    ]


def ignored_ends(
    frame: pd.DataFrame, table: pd.DataFrame, features: list[str], options: Options
) -> None:
    """Refuse a left-out column of later dates where neighbouring labels seem to overlap."""
    if options.horizon or options.label_end or options.forward:
        return
    used, time = {*features, *options.keep, *options.roles.values()}, table[options.time]
    for name in (name for name in table if name not in used and holds_dates(table[name])):
        end = _time_order(frame[name], options)
        if end.dtype.kind != time.dtype.kind or (end < time).any() or not (end > time).any():
            continue
        known = table[time.notna() & table[options.target].notna()]
        asset = asset_codes(known, options)
        alike = _likeness_in_time(known[options.target], known[options.time].to_numpy(), asset)
        if alike >= _DEPENDENT:
            cause = (
                f"{quoted(name)} holds later dates, and neighbouring rows have similar targets (a "
                f"correlation of {alike:.2f}), as overlapping labels do. If each label is known "
                "on that date, make it dataset.label_end; otherwise set dataset.horizon."
            )
            raise Unsettled(Problem(cause, {"label_end": name}))


def asset_codes(table: pd.DataFrame, options: Options) -> np.ndarray:
    """A code for each row's asset, whether or not it was declared; all 0 if there is none."""
    entity = options.entity or likely_entity(table, str(options.time), options)
    return pd.factorize(table[entity])[0] if entity else np.zeros(len(table), np.int64)


def _refuse_dependence(written: pd.Series, table: pd.DataFrame, options: Options) -> None:
    name = str(written.name)
    table = table.assign(**{name: _time_order(written, options)})
    table = table[table[name].notna() & table[options.target].notna()]
    time, target = table[name].to_numpy(), table[options.target]
    entity = options.entity or likely_entity(table, name, options)
    asset = pd.factorize(table[entity])[0] if entity else np.arange(len(table))
    first, second = neighbours(time)
    across = asset[first] != asset[second]
    alike = likeness(target, first[across], second[across])
    if entity and not options.entity:  # A declared entity's rows stay together anyway.
        alike = max(alike, _likeness_in_time(target, time, asset))
    if alike < _DEPENDENT:
        return
    cause = (
        f"{quoted(name)} holds dates, and rows that are close in time have similar targets (a "
        f"correlation of {alike:.2f}), so a random split would leak even without that column. "
        "Declare it as dataset.time; if it is not the rows' date, add it to dataset.keep as well."
    )
    remedy = {"time": name} | ({"entity": entity} if entity and not options.entity else {})
    raise Unsettled(Problem(cause, remedy))


def _likeness_in_time(target: pd.Series, time: np.ndarray, asset: np.ndarray) -> float:
    """How alike the targets of each asset's successive rows are."""
    first, second = neighbours(time, asset)
    within = asset[first] == asset[second]
    return likeness(target, first[within], second[within])


def _time_order(written: pd.Series, options: Options) -> pd.Series:
    """Dates as they would be read as the time. Where that needs an option, its likeliest value."""
    name = str(written.name)
    reading = Options(time=name, dayfirst=options.dayfirst, date_format=options.date_format)
    for attempt in (reading, replace(reading, dayfirst=False), replace(reading, dayfirst=True)):
        with suppress(InputError):
            return type_columns(written.to_frame(), [], attempt, "point", [])[name]
    # Dates that cannot be read are still equal or not, and files are usually in their order.
    return pd.Series(pd.factorize(written)[0], written.index)


def example(column: pd.Series) -> str:
    """A column's first value, with its row."""
    row = column.first_valid_index()
    value = column[row]
    return f"row {row}: {show(value.to_datetime64()) if column.dtype.kind == 'M' else label(value)}"


def _rank_as_time(column: pd.Series) -> tuple[bool, ...]:
    """Lowest for the likeliest time: a full date, with no gaps, that is not named as an end."""
    is_end = bool(_END.search(" ".join(words(str(column.name)))))
    return column.dtype.kind == "f", is_end, column.hasnans


def _undeclared_time(table: pd.DataFrame, dated: list[str], options: Options) -> Problem:
    time = min(dated, key=lambda name: _rank_as_time(table[name]))
    remedy = {"time": time}
    cause = (
        f"{quoted(time)} holds dates ({example(table[time])}), so a random split would train on "
        "the future. Declare it as dataset.time, or put it in dataset.drop"
    )
    cause += " (dataset.keep, if it is no date)." if table[time].dtype.kind == "f" else "."
    if options.entity is None and (entity := likely_entity(table, time, options)):
        cause += f" {quoted(entity)} seems to name the entities."
        remedy["entity"] = entity
    return Problem(cause, remedy)


def _further_date(table: pd.DataFrame, name: str, options: Options) -> Problem:
    column, time = table[name], table[options.time]
    cause = (
        f"{quoted(name)} holds dates too ({example(column)}). If each label is known on that "
        "date, make it dataset.label_end; otherwise put it in dataset.drop."
    )
    open_ended = not (options.label_end or options.horizon or options.forward)
    later = time.dtype.kind == column.dtype.kind == "M" and (column >= time).all()
    return Problem(cause, {"label_end": name} if open_ended and later else {"drop": [name]})
