"""Columns that would leak or mislead if they were used as features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.adjusted import best_price
from ensemble_lab.data.checks.formulas import summands
from ensemble_lab.data.checks.identifiers import is_identifier, is_whole_or_text
from ensemble_lab.data.checks.timing import asset_codes, example
from ensemble_lab.data.io.names import is_unnamed
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted

MAX_CATEGORIES = 10_000
_FEWEST_ROWS = 20  # With fewer, an honest feature can look like any of these by chance.
_SAMPLE = 5_000


def informative(
    table: pd.DataFrame, features: list[str], options: Options, notes: list[str]
) -> list[str]:
    """The features without empty columns and an unnamed first column of row numbers."""
    if options.features is not None:
        return features
    first = table.get("column_1")
    numbered = first is not None and first.is_unique and is_whole_or_text(first)
    row_numbers = ["column_1"] if numbered and "column_1" in {*features} - {*options.keep} else []
    empty = [name for name in features if table[name].isna().all()]
    if row_numbers:
        notes.append("Left out the unnamed first column, which numbers the rows.")
    if named := [name for name in empty if not is_unnamed(name)]:
        notes.append(f"Left out as empty: {listed(named)}.")
    left_out = {*row_numbers, *empty}
    return [name for name in features if name not in left_out]


def check_features(
    X: pd.DataFrame,
    target: pd.Series,
    codes: np.ndarray | None,
    table: pd.DataFrame,
    options: Options,
    notes: list[str],
) -> None:
    """Refuse identifiers and copies of the target, unless the user asked for them by name.

    `codes` are the rows' classes, or None for regression.
    """
    asked_for = {*options.keep, *(options.features or ())}
    given = {name for name in X if name in table and (name != options.target or options.forward)}
    previous = _previous(target, table, options)
    suspects = [([name], cause) for name, cause in _suspects(X, target, previous, codes, options)]
    rest = given - {name for (name,), _ in suspects}
    numbers = [name for name in X.select_dtypes(float) if name in rest]
    if target.dtype.kind == "f" and (
        names := summands(table.loc[X.index, numbers], target, previous)
    ):
        cause = f"Together, {listed(names)} are a copy of the target {quoted(target.name)}"
        suspects.append((names, f"{cause}, which is a weighted sum of them"))
    problems = []
    for names, cause in suspects:
        unasked = [name for name in names if name not in asked_for]
        it = "it" if len(names) == 1 else "them"
        if not unasked:
            notes.append(f"{cause}; kept because the options name {it}.")
        elif unasked[0] not in given:
            cause += ". It is built from dataset.price, and dataset.lags=[] builds nothing."
            problems.append(Problem(cause, {"lags": ()}))
        elif _is_undeclared_entity(names[0], table, options):
            cause += " that repeats. Declare it as dataset.entity, or confirm it with dataset.keep."
            problems.append(Problem(cause, {"entity": names[0]}))
        else:
            cause += f". Leave {it} out, or confirm {it} with dataset.keep."
            problems.append(Problem(cause, {"drop": unasked}))
    if (problems or not X.shape[1]) and _is_price_series(table, options):
        cause = (
            f"The target {quoted(target.name)} moves like a price, and "
            + ("other columns repeat it" if problems else "there are no features")
            + ". dataset.price predicts its next return from its past instead."
        )
        price = best_price(table, str(target.name), options)
        remedy = {"price": price} | ({} if price == target.name else {"target": None})
        raise Unsettled(Problem(cause, remedy))
    if not X.shape[1]:
        problems.append(Problem("No feature is left. Check dataset.features and dataset.drop."))
    for name, column in X.select_dtypes("category").items():
        if (count := len(column.cat.categories)) > MAX_CATEGORIES:
            cause = f"{quoted(name)} has {count:,} categories, and the limit is {MAX_CATEGORIES:,}."
            problems.append(Problem(cause, {"drop": [name]}))
    if problems:
        raise Unsettled(*problems)


def _is_undeclared_entity(name: str, table: pd.DataFrame, options: Options) -> bool:
    """Whether an identifier recurs in a dated table, but never on one date."""
    if not options.time or options.entity or not is_identifier(table[name]):
        return False
    column = table[name]
    return not (column.is_unique or column.hasnans or table.duplicated([options.time, name]).any())


def _is_price_series(table: pd.DataFrame, options: Options) -> bool:
    if options.price or not options.time or not table[options.time].is_unique:
        return False
    level = table.sort_values(options.time)[options.target].dropna()
    if level.dtype.kind != "f" or level.min() <= 0 or level.nunique() < _FEWEST_ROWS:
        return False
    return bool(level.diff().var() < 0.5 * level.var())


def _previous(target: pd.Series, table: pd.DataFrame, options: Options) -> pd.Series | None:
    """Where there is time, a ready-made numeric target's last value that was known by each row."""
    if not options.time or options.forward or target.dtype.kind != "f":
        return None
    asset = pd.Series(asset_codes(table, options), table.index)
    return target.groupby(asset).shift(options.horizon or 1)


def _is_lag(column: pd.Series, target: pd.Series, previous: pd.Series | None) -> bool:
    """Whether a column is closer to the target's past than to its present, as an honest one is."""
    if previous is None or column.dtype.kind != "f":
        return False
    both = pd.DataFrame({"x": column, "now": target, "before": previous}).dropna()
    linear, ranked = (both.corr(method).x.abs() for method in ("pearson", "spearman"))
    is_transform = ranked.now > max(ranked.before, 1 - 1e-12)
    return bool(linear.before > linear.now and not is_transform)


def _suspects(
    X: pd.DataFrame,
    target: pd.Series,
    previous: pd.Series | None,
    codes: np.ndarray | None,
    options: Options,
) -> Iterator[tuple[str, str]]:
    copy = f"is a copy of the target {quoted(target.name)}"
    if len(X) < _FEWEST_ROWS:
        same = [name for name in X if len(X) > 4 and X[name].tolist() == target.tolist()]
        yield from ((name, f"{quoted(name)} {copy}") for name in same)
        return
    values = target.to_numpy() if target.dtype.kind == "f" else None
    every = np.arange(len(X))
    some = np.random.default_rng(0).choice(len(X), min(len(X), _SAMPLE), replace=False)
    for name in X:
        column = X[name]
        if name != options.entity and is_identifier(column):
            yield name, f"{quoted(name)} looks like an identifier ({example(column)})"
            continue
        is_number = column.dtype.kind == "f"
        x = (column if is_number else column.cat.codes.replace(-1, np.nan)).to_numpy(float)
        # A sample clears most columns; one that it does not is judged on every row.
        is_copy = all(_gives_away(x, is_number, values, codes, rows) for rows in (some, every))
        if is_copy and not _is_lag(column, target, previous):
            yield name, f"{quoted(name)} {copy}, or gives it away"


def _gives_away(
    x: np.ndarray,
    is_number: bool,
    values: np.ndarray | None,
    codes: np.ndarray | None,
    rows: np.ndarray,
) -> bool:
    """Whether `x`, in those of `rows` where it is known, all but fixes the target.

    The target is given as its numeric `values`, its class `codes`, or both.
    """
    known = rows[~np.isnan(x[rows])]
    x = x[known]
    if len(x) < max(_FEWEST_ROWS, len(rows) / 4) or np.ptp(x) == 0:
        return False
    levels, level = np.unique(x, return_inverse=True)
    if is_number and values is not None and np.ptp(values[known]) > 0:
        rank = np.unique(values[known], return_inverse=True)[1]
        if abs(np.corrcoef(level, rank)[0, 1]) > 0.999:
            return True
    if codes is None:
        return False
    y = codes[known]
    minority = len(y) - np.bincount(y).max()
    if minority < 5:
        return False
    if len(levels) <= len(x) / 10:
        pairs, count = np.unique(level * (y.max() + 1) + y, return_counts=True)
        majority = np.zeros(len(levels), int)
        np.maximum.at(majority, pairs // (y.max() + 1), count)
        return bool(len(y) - majority.sum() <= 0.02 * minority)
    # A number whose ranges are the classes, such as the return whose sign is the label.
    changes = np.diff(y[np.argsort(level)]) != 0
    return bool(is_number and minority >= 25 and changes.sum() == len(np.unique(y)) - 1)
