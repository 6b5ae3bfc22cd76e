"""Columns that would leak or mislead if they were used as features."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.adjusted import best_price
from ensemble_lab.data.checks.formulas import summands
from ensemble_lab.data.history import likely_entity, show
from ensemble_lab.data.io.dates import dates_in_text, holds_dates
from ensemble_lab.data.io.names import is_unnamed, words
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, listed, override, quoted
from ensemble_lab.data.target import label

MAX_CATEGORIES = 10_000
_ID_WORDS = {"id", "uuid", "key", "index", "row", "no", "nr", "ref", "permno", "gvkey", "cusip"}
_END = re.compile(r"\b(end|exit|until|t1|resolved|resolution|closed|maturity)\b")
_FEWEST_ROWS = 20  # With fewer, an honest feature can look like any of these by chance.
_SAMPLE = 5_000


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
        needing = ("entity", "label_end", "price", "horizon", "period", "normalize")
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
    """The caveat for rows that have dates but no declared time. `frame` is `table` as written."""
    used = {*features, *options.roles.values()}
    dated = [name for name in table if name not in used and holds_dates(table[name])]
    # Kept numbers are declared to be no dates, but dates that are spelt out remain dates.
    accepted = (*options.keep, *options.categorical)
    dated += [name for name in accepted if dates_in_text(frame[name].dropna().astype("str"))]
    if not dated:
        return []
    time = _likeliest_time(table, dated)
    return [
        f"The rows have dates ({quoted(time)}), but the split ignores them: it can train on the "
        "future and on overlapping labels, and such a leak makes the scores too good. To split "
        f"by date, set {override('time', time)}."
    ]


def informative(
    table: pd.DataFrame, features: list[str], options: Options, notes: list[str]
) -> list[str]:
    """The features without empty columns and an unnamed first column of row numbers."""
    if options.features is not None:
        return features
    first = table.get("column_1")
    numbered = first is not None and first.is_unique and _is_whole_or_text(first)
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
    suspects = [([name], cause) for name, cause in _suspects(X, target, codes, options)]
    rest = given - {name for (name,), _ in suspects}
    numbers = [name for name in X.select_dtypes(float) if name in rest]
    if target.dtype.kind == "f" and (names := summands(table.loc[X.index, numbers], target)):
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


def _example(column: pd.Series) -> str:
    row = column.first_valid_index()
    value = column[row]
    return f"row {row}: {show(value.to_datetime64()) if column.dtype.kind == 'M' else label(value)}"


def _likeliest_time(table: pd.DataFrame, dated: list[str]) -> str:
    """Of several, a full date, with no gaps, that comes before the others."""

    def doubt(name: str) -> tuple:
        column = table[name]
        return column.dtype.kind == "f", bool(_END.search(" ".join(words(name)))), column.hasnans

    return min(dated, key=doubt)


def _undeclared_time(table: pd.DataFrame, dated: list[str], options: Options) -> Problem:
    time = _likeliest_time(table, dated)
    remedy = {"time": time}
    cause = (
        f"{quoted(time)} holds dates ({_example(table[time])}), so a random split would train on "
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
        f"{quoted(name)} holds dates too ({_example(column)}). If each label is known on that "
        "date, make it dataset.label_end; otherwise put it in dataset.drop."
    )
    open_ended = not (options.label_end or options.horizon or options.forward)
    later = time.dtype.kind == column.dtype.kind == "M" and (column >= time).all()
    return Problem(cause, {"label_end": name} if open_ended and later else {"drop": [name]})


def _is_price_series(table: pd.DataFrame, options: Options) -> bool:
    if options.price or not options.time or not table[options.time].is_unique:
        return False
    level = table.sort_values(options.time)[options.target].dropna()
    if level.dtype.kind != "f" or level.min() <= 0 or level.nunique() < _FEWEST_ROWS:
        return False
    return bool(level.diff().var() < 0.5 * level.var())


def _suspects(
    X: pd.DataFrame, target: pd.Series, codes: np.ndarray | None, options: Options
) -> Iterator[tuple[str, str]]:
    copy = f"is a copy of the target {quoted(target.name)}"
    if len(X) < _FEWEST_ROWS:
        same = [name for name in X if len(X) > 4 and X[name].tolist() == target.tolist()]
        yield from ((name, f"{quoted(name)} {copy}") for name in same)
        return
    values = target.to_numpy() if target.dtype.kind == "f" else None
    every = np.arange(len(X))
    some = np.random.default_rng(0).permutation(every)[:_SAMPLE]
    for name in X:
        column = X[name]
        if name != options.entity and _is_identifier(column):
            yield name, f"{quoted(name)} looks like an identifier ({_example(column)})"
            continue
        is_number = column.dtype.kind == "f"
        x = (column if is_number else column.cat.codes.replace(-1, np.nan)).to_numpy(float)
        # A sample clears most columns; one that it does not is judged on every row.
        if all(_gives_away(x, is_number, values, codes, rows) for rows in (some, every)):
            yield name, f"{quoted(name)} {copy}, or gives it away"


def _is_whole_or_text(column: pd.Series) -> bool:
    values = column.to_numpy() if column.dtype.kind == "f" else np.zeros(0)
    return not (np.floor(values) < values).any()


def _is_identifier(column: pd.Series) -> bool:
    if not _is_whole_or_text(column):
        return False
    values = column.dropna()
    distinct = values.nunique()
    if distinct < _FEWEST_ROWS:
        return False
    name = words(str(column.name))
    named = bool(name) and name[-1] in _ID_WORDS
    if column.dtype == "category":
        return distinct > (0.5 if named else 0.9) * len(values)
    if named and name[-1] not in ("index", "no"):  # A price index and a count may repeat.
        return distinct > 0.1 * len(values)
    # Quantities repeat or spread out; serial numbers are all different and packed or in order.
    packed = values.max() - values.min() < 1.5 * len(values)
    ordered = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return distinct == len(values) and (named or packed or ordered)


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
