"""The one path from a DataFrame to a Dataset."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.checks import suspects, undeclared
from ensemble_lab.data.checks.leaks.guard import check_leaks
from ensemble_lab.data.checks.levels import refuse_levels
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.data.groups import find_groups
from ensemble_lab.data.history import Observations, arrange, names_of
from ensemble_lab.data.io.columns import scope_marks, type_columns, type_unused
from ensemble_lab.data.io.names import resolve
from ensemble_lab.data.io.shapes import long_table
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import listed, quoted, settle
from ensemble_lab.data.schema import Schema
from ensemble_lab.data.target import encode, within_dates
from ensemble_lab.data.weights import asks_for_uniqueness, column_weights, weight_caveats
from ensemble_lab.errors import InputError, counted
from ensemble_lab.spans import Spans


def prepare(frame: pd.DataFrame, target: str | None = None, **options: Any) -> Dataset:
    """Check a table and turn it into a dataset. The frame is left as it is.

    Parameters
    ----------
    frame
        One row per observation. Columns of text are read as numbers, dates or categories.
    target
        The column to predict. Leave it out to predict the forward return of `price`.
    **options
        The `dataset.*` keys of docs/data.md and docs/files.md, such as `features`, `drop`,
        `time`, `entity`, `label_end`, `price`, `returns`, `wide`, `horizon`,
        `weight` and `classes`.

    Raises
    ------
    InputError
        With every problem found, and the options that settle them.

    Examples
    --------
    >>> frame = pd.DataFrame({"debt": [9, 2, 7, 8], "loan": ["bad", "good", "good", "bad"]})
    >>> data = prepare(frame, target="loan")
    >>> data.classes, data.y.tolist()
    (('good', 'bad'), [1, 0, 0, 1])
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A dataset must be a pandas DataFrame, not {type(frame).__name__}.")
    return settle(partial(build, frame), Options.parse(target=target, **options))


def build(frame: pd.DataFrame, options: Options, usual_decimal: str | None = "point") -> Dataset:
    """One attempt at `prepare`, which stops at the first step that finds a problem.

    `usual_decimal` decides numbers such as 1.234 where no other value does; None refuses them.
    """
    dropped_assets = {"drop": options.drop} if options.wide else {}
    frame, labels, options = long_table(frame, options)
    by_uniqueness = asks_for_uniqueness(frame, options)
    options = replace(options, weight=None) if by_uniqueness else options
    options = scope_marks(frame, resolve(options, frame.columns))
    notes: list[str] = []
    caveats: list[str] = []
    table, rows = _observations(frame, options, usual_decimal, notes, caveats)
    labelled = _labelled(rows, notes)
    X, target = (one[rows.target.notna()] for one in (rows.X, rows.target))
    y, classes = (target.to_numpy(), None) if options.relative else encode(target, options)
    group = None if options.time else find_groups(X, target, y, table, options, notes)
    suspects.check_features(X, target, y if classes else None, table, options, caveats)
    if rows.time is not None and rows.label_end is not None:
        spans = Spans(rows.time[labelled], rows.label_end[labelled])
        caveats += check_leaks(X, target, classes, spans, rows.follows_price, table, options)
    if options.relative:
        rows, y, classes = _relative(rows, labelled, options, notes)
    weight = column_weights(table.loc[X.index, options.weight]) if options.weight else None
    caveats += weight_caveats(options.weight, by_uniqueness, rows.market is not None)
    schema = rows.schema or Schema.of(X, options)
    per_row = {name: getattr(rows, name) for name in ("time", "label_end", "entity")}
    data = Dataset(
        X,
        y,
        target=str(target.name),
        classes=classes,
        weight=weight,
        market=rows.market,
        no_market=rows.no_market,
        source_row=labels[frame.index.get_indexer(X.index)],
        notes=(*_summary(X, y, str(target.name), classes), *notes, *caveats),
        caveats=tuple(caveats),
        group=group,
        schema=replace(schema, options=schema.options | dropped_assets),
        **{name: values[labelled] for name, values in per_row.items() if values is not None},
    )
    if options.time and not options.entity:
        data = data.take(_order_within_dates(data))
    if by_uniqueness:
        data = data.weighted_by_uniqueness()
    data.X.index = pd.RangeIndex(len(data))
    if labels.dtype.kind == "i" and np.all(data.source_row == np.arange(len(data))):
        return replace(data, source_row=None)
    return data


def _observations(
    frame: pd.DataFrame,
    options: Options,
    usual_decimal: str | None,
    notes: list[str],
    caveats: list[str],
) -> tuple[pd.DataFrame, Observations]:
    """Every column with its type, and the rows' features and targets."""
    features = _features(frame, options)
    table = type_columns(frame, features, options, usual_decimal, notes)
    undeclared.check_time(table, features, options)
    # A column that is left out still shows that the rows have dates, or what the target is.
    table = pd.concat([table, type_unused(frame.drop(columns=table.columns), options)], axis=1)
    features = suspects.informative(table, features, options, notes)
    refuse_levels(table, features, options)
    if options.time:
        undeclared.ignored_ends(frame, table, features, options)
        rows = arrange(table, features, options, notes, caveats)
    else:
        caveats += undeclared.ignored_dates(frame, table, features, options)
        entity = names_of(table[options.entity]) if options.entity else None
        rows = Observations(table[features], table[options.target], entity=entity)
    return table, rows


def _labelled(rows: Observations, notes: list[str]) -> np.ndarray:
    """The positions of the rows that have a target."""
    labelled = np.flatnonzero(rows.target.notna())
    if len(labelled) < 2:
        raise InputError(
            f"The target {quoted(rows.target.name)} has a value in "
            f"{counted(len(labelled), 'row')}: too few rows to train and test."
        )
    if len(labelled) < len(rows.target):
        lacking = counted(len(rows.target) - len(labelled), "row")
        notes.append(f"Dropped {lacking} for lack of a target.")
    return labelled


def _relative(
    rows: Observations, labelled: np.ndarray, options: Options, notes: list[str]
) -> tuple[Observations, np.ndarray, tuple[str, ...] | None]:
    """Set each target against its date's others. The checks and the market keep the true one."""
    if rows.time is None or rows.label_end is None:
        raise InputError("dataset.relative compares the rows of a date; name dataset.time.")
    time, label_end = rows.time[labelled], rows.label_end.copy()
    target = within_dates(rows.target.iloc[labelled], time, options)
    # A relative label is known only once all the labels of its date are.
    label_end[labelled] = pd.Series(label_end[labelled]).groupby(time).transform("max")
    how = "less its date's mean" if options.relative == "demean" else "ranked within its date"
    notes.append(f"The target is {quoted(target.name)} {how}; a backtest earns the true returns.")
    task = None if options.classes else options.task or "regression"
    return replace(rows, label_end=label_end), *encode(target, replace(options, task=task))


def _features(frame: pd.DataFrame, options: Options) -> list[str]:
    roles = {name: role for role, name in options.roles.items()}
    # A forward return's target may be named, and is then the price's own column.
    shared = 1 if options.forward and options.target is not None else 0
    if len(roles) + shared < len(options.roles):
        taken = ", ".join(f"dataset.{role}={name}" for role, name in options.roles.items())
        raise InputError(f"One column cannot have two roles: {taken}.")
    # These are known on the day; the other roles give away labels.
    known = ("price", "returns", "entity", "weight")
    allowed = {name for name, role in roles.items() if role in known}
    if options.features is None:
        names = [n for n in frame.columns if n not in roles or n in allowed & set(options.keep)]
    else:
        names = list(options.features)
    for name in roles.keys() - allowed & set(names):
        raise InputError(
            f"{quoted(name)} is dataset.{roles[name]}; take it out of dataset.features."
        )
    dropped = set(options.drop)
    return [name for name in names if name not in dropped]


def _order_within_dates(data: Dataset) -> np.ndarray:
    """Rows that share a date and have no entity are ordered by content, not by the file."""
    assert data.time is not None
    if (data.time[1:] > data.time[:-1]).all():
        return np.arange(len(data))
    columns = [c.cat.codes if c.dtype == "category" else c for _, c in data.X.items()]
    columns += [values for values in (data.y, data.label_end, data.weight) if values is not None]
    content = pd.DataFrame({i: np.asarray(column) for i, column in enumerate(columns)})
    return np.lexsort((pd.util.hash_pandas_object(content, index=False), data.time))


def _summary(
    X: pd.DataFrame, y: np.ndarray, target: str, classes: tuple[str, ...] | None
) -> list[str]:
    if classes is None:
        task = f"regression on {quoted(target)}"
    elif len(classes) == 2:
        task = (
            f"classification of {quoted(target)}; the positive class is {quoted(classes[1])} "
            f"({y.mean():.1%}), the other {quoted(classes[0])}"
        )
    else:
        task = f"classification of {quoted(target)} into {listed(list(classes))}"
    kinds = {"numeric": X.select_dtypes(float), "categorical": X.select_dtypes("category")}
    features = [
        f"{k.shape[1]:,} {kind} ({listed(list(k))})" for kind, k in kinds.items() if k.shape[1]
    ]
    gaps = X.isna().sum().loc[lambda count: count > 0]
    missing = f"{counted(gaps.sum(), 'missing value')}, in {listed(list(gaps.index))}"
    return [
        f"{len(y):,} rows: {task}.",
        f"Features: {' and '.join(features)}; {missing if len(gaps) else 'no missing values'}.",
    ]
