"""Rows that were written more than once, as opposed to rows that repeat by chance."""

from functools import reduce

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import neighbours, sample

_ODDS_RATIO = 3  # By how much repeats must outnumber those that chance explains.
_LEAST_CHANCE = 0.002  # Any real table holds a few coincidences that no model of chance foresees.
_COMMON = 10  # A row that chance alone would repeat so often tells nothing about its twins.
_CONFLICTS = 0.6
_MOST_COLUMNS = 30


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
    columns = [*(column for _, column in X.items()), pd.Series(y)]
    for count in (3, len(columns)):  # In most tables, a few columns tell all the rows apart.
        whole = reduce(np.add, map(_hashes, columns, range(count)))
        twins = _others_like(whole)
        if (twins > 0).mean() <= _ODDS_RATIO * _LEAST_CHANCE:
            return None
    features = pd.factorize(whole - _hashes(columns[-1], len(columns) - 1))[0]
    first, second = neighbours(features)
    conflicts = (y[first] != y[second])[features[first] == features[second]]
    if conflicts.mean() > _CONFLICTS * (1 - _others_like(y).mean() / len(y)):
        return None  # Rows with equal features disagree nearly as often as any others.
    expected = _expected_twins(columns, whole, twins)
    chance, seen = max(-np.expm1(-expected).mean(), _LEAST_CHANCE), (twins > 0).mean()
    would_be_single = (1 - chance) * len(y)
    if seen * (1 - chance) <= _ODDS_RATIO * chance * (1 - seen) or would_be_single < 10:
        return None
    # Equal features with another label stay together too. Otherwise the only match that a test
    # row had in the training set would be one with the wrong label.
    is_common = (np.bincount(features, expected) / np.bincount(features) >= _COMMON)[features]
    return pd.factorize(np.where(is_common, -1 - np.arange(len(y)), features))[0]


def _expected_twins(columns: list[pd.Series], whole: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """For each row, how many others should equal it by chance.

    Chance makes near twins too, which differ in one column, and copying does not. So each column
    gives an estimate, as does the assumption that all are independent. The highest one counts.
    """
    others = len(whole) - 1
    independent, estimates = np.full(len(whole), float(others)), []
    tried = set(sample(len(columns), _MOST_COLUMNS))
    for at, column in enumerate(columns):
        hashes = _hashes(column, at)
        # A row's own twins are no evidence that its value is common.
        share = (_others_like(hashes) - twins + 1) / (others - twins + 1)
        independent *= share
        if at in tried:
            near_twins = _others_like(whole - hashes) - twins
            estimates.append(near_twins * share / np.maximum(1 - share, 0.1))
    return max([independent, *estimates], key=lambda expected: -np.expm1(-expected).sum())


def _hashes(column: pd.Series, position: int) -> np.ndarray:
    """Hashes that can be summed over columns, so that one column is easily taken out again."""
    hashes = pd.util.hash_pandas_object(column, index=False).to_numpy()
    return pd.util.hash_array(hashes + np.uint64(position))


def _others_like(hashes: np.ndarray) -> np.ndarray:
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes] - 1
