"""Rows to forecast, prepared as a dataset's were. They need no target."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data import features
from ensemble_lab.data.checks.prices import checked_returns
from ensemble_lab.data.history import in_order, show
from ensemble_lab.data.io import formats
from ensemble_lab.data.io.columns import among_categories, scope_marks, type_columns
from ensemble_lab.data.io.files import read_table
from ensemble_lab.data.io.names import find_column
from ensemble_lab.data.io.shapes import long_table
from ensemble_lab.data.options import FileOptions
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted, settle
from ensemble_lab.data.returns import volatility_window
from ensemble_lab.data.schema import LAYOUT, SPELLING, Schema
from ensemble_lab.errors import InputError, counted, suggest

_CHANGEABLE = (*SPELLING, *LAYOUT, "time", "entity", "price", "percent", "jumps")


@dataclass(frozen=True)
class NewRows:
    """The features `X`, and each row's `row`, `date` and `entity`, in the source's order."""

    X: pd.DataFrame
    keys: pd.DataFrame
    notes: list[str]


def new_rows(source: pd.DataFrame | str | Path, schema: Schema, **given: Any) -> NewRows:
    """Prepare a table or a file. `given` are `dataset.*` options that say how it is written."""
    for key in given.keys() - _CHANGEABLE:
        raise InputError(
            f"dataset.{key} cannot change once a model is fitted. {suggest(key, _CHANGEABLE)}"
        )
    attempt = partial(settle, partial(_read, source, schema))
    try:
        return attempt(FileOptions.parse(**schema.options | given))
    except InputError as error:
        # The rows may be written in another way than the training file was.
        plain = {k: v for k, v in schema.options.items() if k not in (*SPELLING[1:], *LAYOUT)}
        if plain == schema.options:
            raise
        try:
            return attempt(FileOptions.parse(**plain | given))
        except InputError:
            raise error from None


def _read(source: pd.DataFrame | str | Path, schema: Schema, options: FileOptions) -> NewRows:
    if isinstance(source, pd.DataFrame):
        return _prepare(source, schema, options, "point", [])
    # With no target, any column that must be there shows which row is the header.
    header = None if options.wide else next(iter(schema.columns), options.traded)
    frame, decimal, notes = read_table(formats.existing(source), replace(options, target=header))
    return _prepare(frame, schema, options, decimal, notes)


def _prepare(
    frame: pd.DataFrame, schema: Schema, options: FileOptions, decimal: str | None, notes: list[str]
) -> NewRows:
    # Assets that were dropped from a wide table stay out, if they are still there.
    drop = tuple(name for name in options.drop if find_column(name, frame.columns))
    frame, labels, options = long_table(frame, replace(options, drop=drop))
    frame, options = _matched(frame, schema, options)
    options = scope_marks(frame, options)
    table = _typed(frame, schema, options, decimal, notes)
    keys = {"row": pd.Series(labels, frame.index)}
    keys |= {key: table[n] for key, n in (("date", options.time), ("entity", options.entity)) if n}
    if options.time and (schema.lags or options.normalize or options.traded or options.period):
        table, panel = in_order(table, options, notes)
        keys["date"] = table[options.time]
        X = _features(frame, table, schema, options, notes)
        X = _dated(table, X, panel, schema, options, notes)
    else:
        X = _features(frame, table, schema, options, notes)
    # A wide table has no order of its own, so it keeps that by date and asset.
    rows = X.index if len(frame) > len(set(labels)) else frame.index[frame.index.isin(X.index)]
    found = pd.DataFrame({key: values.loc[rows].to_numpy() for key, values in keys.items()})
    return NewRows(X.loc[rows].reset_index(drop=True), found, notes)


def _matched(
    frame: pd.DataFrame, schema: Schema, options: FileOptions
) -> tuple[pd.DataFrame, FileOptions]:
    """The columns in use under the schema's names, and the roles that they can fill."""
    needed = list(schema.columns)
    if schema.lags:
        needed += filter(None, [options.time, options.entity, options.traded])
    elif options.normalize:
        needed.append(str(options.time))
    wanted = dict.fromkeys([*needed, *options.roles.values()])
    found = {name: column for name in wanted if (column := find_column(name, frame.columns))}
    if absent := [name for name in dict.fromkeys(needed) if name not in found]:
        raise InputError(
            f"The model needs the {'column' if len(absent) == 1 else 'columns'} {listed(absent)}, "
            f"which the table lacks. Its columns are {listed(list(frame), 20)}."
        )
    roles: dict = {role: None for role, name in options.roles.items() if name not in found}
    if "entity" in roles:  # Without their assets' names, rows that share a date are no series.
        roles |= {"price": None, "returns": None}
    return frame[list(found.values())].set_axis(list(found), axis=1), replace(options, **roles)


def _typed(
    frame: pd.DataFrame, schema: Schema, options: FileOptions, decimal: str | None, notes: list[str]
) -> pd.DataFrame:
    numbers = [name for name, categories in schema.columns.items() if categories is None]
    try:
        table = type_columns(frame, numbers, options, decimal, notes)
    except Unsettled as error:  # A fitted model cannot drop a column, or take it as labels.
        problems = (
            Problem(one.cause, one.remedy if one.remedy.keys() <= {*_CHANGEABLE} else {})
            for one in error.problems
        )
        raise Unsettled(*problems) from None
    for name in numbers:
        if table[name].dtype.kind != "f" and table[name].notna().any():
            row = table[name].first_valid_index()
            raise InputError(
                f"{quoted(name)} held numbers when the model was fitted, but row {row} has "
                f"{quoted(frame[name][row])}. Correct the column."
            )
    return table


def _features(
    frame: pd.DataFrame, table: pd.DataFrame, schema: Schema, options: FileOptions, notes: list[str]
) -> pd.DataFrame:
    """The schema's columns for the rows of `table`, with the types that they had."""
    columns = {}
    for name, categories in schema.columns.items():
        if categories is None:
            columns[name] = table[name].astype(np.float64)
            continue
        columns[name], unseen = among_categories(
            frame[name].loc[table.index], schema.dtype(name), options
        )
        if len(unseen):
            _require_labels(unseen, columns[name])
            notes.append(
                f"{quoted(name)} has {counted(len(unseen), 'row')} with an unseen category "
                f"({listed(unseen.unique().tolist(), 5)}), which the model takes as missing."
            )
    return pd.DataFrame(columns, table.index)


def _require_labels(unseen: pd.Series, column: pd.Series) -> None:
    """Refuse numbers in place of words, as when labels were recoded."""
    known = column.cat.categories
    were_words = pd.to_numeric(known, errors="coerce").isna().sum() > len(known) / 2
    if were_words and not column.count() and pd.to_numeric(unseen, errors="coerce").notna().all():
        raise InputError(
            f"{quoted(column.name)} held labels ({listed(list(known), 3)}) when the model was "
            f"fitted, but now holds numbers (row {unseen.index[0]}: {unseen.iloc[0]}). Correct the "
            "column."
        )


def _dated(
    table: pd.DataFrame,
    X: pd.DataFrame,
    panel: Panel,
    schema: Schema,
    options: FileOptions,
    notes: list[str],
) -> pd.DataFrame:
    """`X` with its lags and ranks."""
    lags = tuple(schema.lags)
    if not lags:
        return features.derive(X, panel, None, lags, options.normalize)
    _require_history(panel, schema)
    past = checked_returns(table, panel, options, notes, notes)
    age = panel.date - pd.Series(panel.date).groupby(panel.asset).transform("min").to_numpy()
    is_young = age < max(lags)
    if (newest := is_young[panel.date == panel.date[-1]]).all():
        raise InputError(
            f"No asset on {show(panel.dates[-1])} has a history of {counted(max(lags), 'date')} "
            "before it, which the model's lags need. Add the earlier dates."
        )
    notes.append(
        f"Each asset's first {counted(max(lags), 'date')} lack the longest lag, which the model "
        f"takes as missing: {counted(is_young.sum(), 'row')}, {newest.sum():,} on the newest date."
    )
    return features.derive(X, panel, past, lags, options.normalize)


def _require_history(panel: Panel, schema: Schema) -> None:
    needed = volatility_window(tuple(schema.lags)) + 1
    if len(panel.dates) < needed:
        raise InputError(
            f"The model's lags {schema.lags} need a history of {needed} dates, and the table has "
            f"{len(panel.dates)}. Add the earlier dates."
        )
    step, fitted = panel.usual_step, schema.step or panel.usual_step
    # In a few daily rows, the usual step can be a weekend.
    if not (0.5 < step / fitted < 2 or (fitted == 1 and 1 < step < 5)):
        unit = "days" if panel.dates.dtype.kind == "M" else "periods"
        raise InputError(
            f"The model's lags count steps of {fitted:.4g} {unit}, but the table's dates are "
            f"{step:.4g} {unit} apart. Give it rows of the same frequency."
        )
