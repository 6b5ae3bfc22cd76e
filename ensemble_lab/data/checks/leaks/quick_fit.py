"""A shallow model that takes milliseconds: a sum of a few step functions.

Each step function reads one feature, or the product, ratio or difference of two. Trees would need
great depth to find a return in the ratio of two prices, and loading them would slow every start.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

_MOST_STEPS = 8
_MOST_BINS = 32
_ROWS_PER_BIN = 12
_MOST_PAIRS = 25  # Of each kind: those that act by their difference, and by their product.
_MOST_PAIRED = 1_000
_PRIOR_ROWS = 1  # Shrinks a bin's mean towards 0, and gives an empty bin a value.


@dataclass(frozen=True, eq=False)
class Term:
    """The features that one step function reads, and each row's bin."""

    features: tuple[str, ...]
    bins: np.ndarray


def single_terms(X: pd.DataFrame) -> list[Term]:
    """A term for each feature."""
    return [
        Term((str(name),), _bins(x.to_numpy()) if x.dtype.kind == "f" else pd.factorize(x)[0] + 1)
        for name, x in X.items()
    ]


def pair_terms(X: pd.DataFrame, y: np.ndarray, train: np.ndarray) -> list[Term]:
    """Terms for the pairs of numeric features that look most promising on the training rows."""
    # Two labels, such as long and short, act as a sign.
    labels = X.select_dtypes("category").items()
    signs = {name: 2.0 * x.cat.codes - 1 for name, x in labels if len(x.cat.categories) == 2}
    numbers = X.select_dtypes(float).assign(**signs).iloc[:, :_MOST_PAIRED]
    if numbers.shape[1] < 2:
        return []
    ranks = numbers.iloc[train].rank(pct=True)
    z, centred = (ranks - ranks.mean()).fillna(0).to_numpy(), y[train] - y[train].mean()
    i, j = np.triu_indices(z.shape[1], 1)
    gram, alone = z.T @ z, centred @ z
    by_difference = (alone[i] - alone[j]) ** 2 / (gram[i, i] + gram[j, j] - 2 * gram[i, j] + 1e-9)
    by_product = ((z.T * centred) @ z)[i, j] ** 2
    best = [np.argsort(-gain, kind="stable")[:_MOST_PAIRS] for gain in (by_difference, by_product)]
    values, terms = numbers.to_numpy(), []
    for pair in np.union1d(*best):
        a, b = values[:, i[pair]], values[:, j[pair]]
        names = str(numbers.columns[i[pair]]), str(numbers.columns[j[pair]])
        with np.errstate(all="ignore"):
            terms += [Term(names, _bins(combined)) for combined in (a * b, a / b, a - b)]
    return terms


def boost(terms: list[Term], y: np.ndarray, train: np.ndarray) -> Iterator[tuple[Term, np.ndarray]]:
    """Add the best step function while one helps. Yields it, and the forecasts for all rows."""
    forecast = np.full(len(y), y[train].mean())
    for _ in range(_MOST_STEPS if terms else 0):
        residual = (y - forecast)[train]
        variance = residual.var()
        fits = [_step_function(term.bins, train, residual, variance) for term in terms]
        best = int(np.argmax([gain for gain, _ in fits]))
        gain, values = fits[best]
        if gain <= 0:
            return
        forecast = forecast + values[terms[best].bins]
        yield terms[best], forecast


def _step_function(
    bins: np.ndarray, train: np.ndarray, residual: np.ndarray, variance: float
) -> tuple[float, np.ndarray]:
    """The squared error that it saves, less Mallows's penalty; and its value in each bin."""
    seen, size = bins[train], bins.max() + 1
    count, total = np.bincount(seen, minlength=size), np.bincount(seen, residual, size)
    values = total / (count + _PRIOR_ROWS)
    return (values * total).sum() - 2 * variance * np.count_nonzero(count), values


def _bins(x: np.ndarray) -> np.ndarray:
    """Quantile bins. Missing values have one of their own, and so has each very common value."""
    known = np.sort(x[~np.isnan(x)])
    if not len(known):
        return np.zeros(len(x), np.int64)
    count = min(max(len(known) // _ROWS_PER_BIN, 4), _MOST_BINS)
    edges = known[np.arange(1, count) * len(known) // count]
    common = edges[1:][edges[1:] == edges[:-1]]
    edges = np.sort(np.append(edges, np.nextafter(common, np.inf)))
    return np.where(np.isnan(x), 0, np.searchsorted(edges, x, "right") + 1)
