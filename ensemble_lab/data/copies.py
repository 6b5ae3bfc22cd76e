"""Rows that were written more than once, as opposed to rows that repeat by chance."""

from functools import reduce

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import neighbours, sample

_ODDS_RATIO = 3  # By how much repeats must outnumber those that chance explains.
_LEAST_CHANCE = 0.002  # Any real table holds a few coincidences that no model of chance foresees.
_COMMON = 10  # A row that chance alone would repeat so often tells nothing about its twins.
_CONFLICTS = 0.6  # Copies disagree on the label less than this share as often as any two rows.
_MOST_DIVISIONS = 30


def copy_codes(X: pd.DataFrame, y: np.ndarray) -> np.ndarray | None:
    """A code for each row that its copies share; None if chance explains the rows that repeat.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X, y = pd.DataFrame(rng.random((50, 3))), rng.integers(2, size=50)
    >>> twice = np.arange(100) // 2
    >>> copy_codes(X.iloc[twice], y[twice])[:6].tolist()
    [0, 0, 1, 1, 2, 2]
    >>> copy_codes(X > 0.5, y) is None
    True
    """
    if X.empty:
        return None
    columns, allowance = [column for _, column in X.items()], max(_LEAST_CHANCE, 1 / len(y))
    for count in (3, len(columns)):  # In most tables, a few columns tell all the rows apart.
        code = pd.factorize(reduce(np.add, map(_hashes, columns, range(count))))[0]
        seen = (_others_like(code) > 0).mean()
        if seen <= _ODDS_RATIO * allowance:
            return None
    first, second = neighbours(code)
    conflicts = (y[first] != y[second])[code[first] == code[second]]
    if conflicts.mean() > _CONFLICTS * (1 - _others_like(y).mean() / len(y)):
        return None
    expected = _expected_twins(columns, code)
    chance = -np.expm1(-expected).mean() + allowance
    if seen * (1 - chance) <= _ODDS_RATIO * chance * (1 - seen) or (1 - chance) * len(y) < 10:
        return None
    # Equal features with another label stay together too. Otherwise the only match that a test
    # row had in the training set would be one with the wrong label.
    return pd.factorize(np.where(expected >= _COMMON, -1 - np.arange(len(y)), code))[0]


def _expected_twins(columns: list[pd.Series], code: np.ndarray) -> np.ndarray:
    """For each row, how many others should have the same features by chance.

    Chance also makes near twins, which match in only some columns, and copying does not. So the
    near twins on each side of a division of the columns give an estimate; the highest one counts.
    """
    twins = _others_like(code)
    if len(columns) == 1 and columns[0].nunique() < len(code) / _COMMON:
        return twins  # A single coarse feature can only repeat.
    hashes = _distinguishing(columns, code.max() + 1)
    whole, strangers = np.sum(hashes, axis=0), np.maximum(len(code) - 1 - twins, 1)
    shares = [(_others_like(column) - twins) / strangers for column in hashes]
    expected = strangers * np.prod(shares, axis=0)
    first_columns = np.cumsum(hashes, axis=0)
    for at in sample(len(hashes), _MOST_DIVISIONS):
        for side in (hashes[at], first_columns[at]):
            share = (_others_like(side) - twins) / strangers
            near_twins = _others_like(whole - side) - twins
            expected = np.maximum(expected, near_twins * share / np.maximum(1 - share, 0.1))
    return expected


def _distinguishing(columns: list[pd.Series], n_patterns: int) -> list[np.ndarray]:
    """The hashes of the columns, coarsest first, without those that earlier ones determine."""
    kept, total, count = [], np.zeros(len(columns[0]), np.uint64), 0
    for at, column in enumerate(sorted(columns, key=pd.Series.nunique)):
        hashes = _hashes(column, at)
        if (finer := len(pd.unique(total + hashes))) > count:
            kept.append(hashes)
            total, count = total + hashes, finer
        if count == n_patterns:
            break
    return kept


def _hashes(column: pd.Series, position: int) -> np.ndarray:
    """Hashes that can be summed over columns, so that one column is easily taken out again."""
    hashes = pd.util.hash_pandas_object(column, index=False).to_numpy()
    return pd.util.hash_array(hashes + np.uint64(position))


def _others_like(hashes: np.ndarray) -> np.ndarray:
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes] - 1
