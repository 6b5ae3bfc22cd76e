"""Columns that name a row, or the entity that several rows belong to."""

import re

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import likeness, neighbours
from ensemble_lab.data.io.dates import holds_dates
from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, quoted

_ID_WORDS = {"id", "uuid", "key", "index", "row", "no", "nr", "ref", "permno", "gvkey", "cusip"}
_ENTITY = re.compile(
    r"(\w+ )*(id|uuid|key|ref|nr|permno|permco|gvkey|cusip|isin|cik)|id( \w+)+"
    r"|(cust(omer)?|client|borrower|obligor|account|acct|user|member|person|patient|subject"
    r"|household|firm|company|issuer|ticker|symbol)( ?(id|no|num|number|code|name))?"
)
_SERIAL = re.compile(r"^\D{1,12}([0-9]{3,})$")  # Such as C0042.
_FEWEST_VALUES = 20  # With fewer, an honest feature can look like an identifier by chance.
_FEWEST_NAMED = 10
_LARGEST_GROUP = 25  # Values with more rows each are categories, unless their name says otherwise.
_SLIGHT, _STRONG = 0.05, 0.7


def is_whole_or_text(column: pd.Series) -> bool:
    """Whether a column has no fractions."""
    values = column.to_numpy() if column.dtype.kind == "f" else np.zeros(0)
    return not (np.floor(values) < values).any()


def is_identifier(column: pd.Series) -> bool:
    """Whether a column has so many different names or serial numbers that it is no feature."""
    if not is_whole_or_text(column):
        return False
    values = column.dropna()
    distinct = values.nunique()
    if distinct < _FEWEST_VALUES:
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


def check_entities(
    table: pd.DataFrame,
    features: list[str],
    target: pd.Series,
    originals: np.ndarray,
    options: Options,
) -> None:
    """Refuse a table without time in which a column names entities that have several rows.

    Leaving the column out is no remedy, since other features tell the entities apart too.
    `originals` holds the positions of the rows that are not copies of an earlier one.
    """
    found = []
    for name, column in table.items():
        if name in (*options.keep, *options.roles.values()) or not is_whole_or_text(column):
            continue
        distinct, count = column.nunique(), column.count()
        if not _FEWEST_NAMED <= distinct < count or holds_dates(column):
            continue
        is_named = _is_named(column)
        if is_named:
            is_fine_grained = name in features and distinct > max(0.1 * count, _FEWEST_VALUES)
            is_entity = is_fine_grained or _likeness_by_value(column, target)[0] >= _SLIGHT
        elif _has_small_groups(column):
            within, between = _likeness_by_value(column.iloc[originals], target.iloc[originals])
            is_entity = within >= _STRONG and between < within / 3
        else:
            is_entity = False
        if is_entity:
            found.append((not is_named, column.dtype.kind == "f", -distinct, str(name)))
    if found:
        name = min(found)[-1]
        cause = (
            f"{quoted(name)} looks like an identifier that repeats ({table[name].nunique():,} "
            f"values in {table[name].count():,} rows), so a random split would test on entities "
            "that it has trained on. dataset.entity keeps each one's rows together; if the rows "
            "are independent, confirm the column with dataset.keep."
        )
        raise Unsettled(Problem(cause, {"entity": name}))


def _is_named(column: pd.Series) -> bool:
    """Whether a column's name, or the spelling of its values, is that of an identifier."""
    if _ENTITY.fullmatch(" ".join(words(str(column.name)))):
        return True
    if column.dtype.kind == "f" or not _SERIAL.fullmatch(str(column.dropna().iloc[0])):
        return False
    # Serial numbers leave few gaps, unlike postcodes.
    numbers = (
        pd.Series(column.dropna().unique()).astype("str").str.extract(_SERIAL)[0].astype(float)
    )
    return bool(numbers.notna().all() and np.ptp(numbers) < 2 * len(numbers))


def _has_small_groups(column: pd.Series) -> bool:
    """Whether most rows share their value with a few others, and no value is like a default."""
    sizes = column.value_counts().loc[lambda size: size > 0]
    return bool(
        len(sizes) >= _FEWEST_VALUES
        and 2 <= sizes.mean() <= _LARGEST_GROUP
        and sizes.max() <= 10 * sizes.mean()
    )


def _likeness_by_value(column: pd.Series, target: pd.Series) -> tuple[float, float]:
    """How alike the target is for rows of one value, and for rows of neighbouring values.

    Under a quantity both are high. Under an identifier only the first is.
    """
    known = column.notna().to_numpy()
    code, target = pd.factorize(column[known], sort=True)[0], target[known]
    first, second = neighbours(code)
    same = code[first] == code[second]
    within = likeness(target, first[same], second[same])
    ranks = pd.Series(pd.factorize(target, sort=True)[0]).rank().to_numpy()
    with np.errstate(all="ignore"):
        between = np.corrcoef(ranks[first[~same]], ranks[second[~same]])[0, 1]
    return within, between
