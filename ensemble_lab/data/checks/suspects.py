"""Columns that are no features: identifiers, copies of the target, and empty ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.adjusted import best_price
from ensemble_lab.data.checks.identifiers import is_identifier, is_whole_or_text
from ensemble_lab.data.checks.target_copies import copies_of, summands
from ensemble_lab.data.checks.undeclared import asset_codes, example
from ensemble_lab.data.io.names import is_unnamed
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted

MAX_CATEGORIES = 10_000
_FEWEST_PRICES = 20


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
    caveats: list[str],
) -> None:
    """Refuse identifiers and copies of the target, unless the user asked for them by name.

    `codes` are the rows' classes, or None for regression.
    """
    asked_for = {*options.keep, *(options.features or ())}
    given = {name for name in X if name in table and (name != options.target or options.forward)}
    problems = []
    for names, cause in _suspects(X, target, codes, given, table, options):
        unasked = [name for name in names if name not in asked_for]
        it = "it" if len(names) == 1 else "them"
        if not unasked:
            caveats.append(f"{cause}; kept because the options name {it}.")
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


def _suspects(
    X: pd.DataFrame,
    target: pd.Series,
    codes: np.ndarray | None,
    given: set[str],
    table: pd.DataFrame,
    options: Options,
) -> Iterator[tuple[list[str], str]]:
    """Each suspect column, or set of them, with the cause. `given` leaves out built features."""
    identifiers = [name for name in X if name != options.entity and is_identifier(X[name])]
    for name in identifiers:
        yield [name], f"{quoted(name)} looks like an identifier ({example(X[name])})"
    copy, previous = (
        f"a copy of the target {quoted(target.name)}",
        _previous(target, table, options),
    )
    copies = copies_of(X.drop(columns=identifiers), target, codes, previous)
    for name in copies:
        yield [name], f"{quoted(name)} is {copy}, or gives it away"
    if target.dtype.kind == "f":
        rest = given - {*identifiers, *copies}
        numbers = table[[name for name in X.select_dtypes(float) if name in rest]].reindex(X.index)
        if names := summands(numbers, target, previous):
            yield names, f"Together, {listed(names)} are {copy}, which is a weighted sum of them"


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
    if level.dtype.kind != "f" or level.min() <= 0 or level.nunique() < _FEWEST_PRICES:
        return False
    return bool(level.diff().var() < 0.5 * level.var())


def _previous(target: pd.Series, table: pd.DataFrame, options: Options) -> pd.Series | None:
    """Where there is time, a ready-made numeric target's last value that was known by each row."""
    if not options.time or options.forward or target.dtype.kind != "f":
        return None
    asset = pd.Series(asset_codes(table, options), table.index)
    return target.groupby(asset).shift(options.horizon or 1)
