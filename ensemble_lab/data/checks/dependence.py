"""Whether certain pairs of rows have more alike targets than any two rows have."""

import numpy as np
import pandas as pd

_MOST_PAIRS = 20_000
_STANDARD_ERRORS = 4


def sample(count: int, most: int) -> np.ndarray:
    """At most `most` positions below `count`, in order, and the same ones every time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def neighbours(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row and the next, in the order of `keys` (the last one first). Ties fall at random."""
    shuffled = np.random.default_rng(0).permutation(len(keys[0]))
    order = shuffled[np.lexsort([key[shuffled] for key in keys])]
    return order[:-1], order[1:]


def likeness(target: pd.Series, first: np.ndarray, second: np.ndarray) -> float:
    """How alike the target is within these pairs of rows; 0 where chance explains it.

    This is the rank correlation for numbers, and Cohen's kappa for labels.

    Examples
    --------
    >>> runs = pd.Series(["a"] * 50 + ["b"] * 50, dtype="category")
    >>> round(likeness(runs, np.arange(99), np.arange(1, 100)), 2)
    0.98
    """
    pairs = sample(len(first), _MOST_PAIRS)
    both = target.iloc[np.concatenate([first[pairs], second[pairs]])]
    if both.nunique() < 2:
        return 0.0
    if both.dtype.kind == "f":
        ranks = both.rank().to_numpy()
        one, other = ((ranks - ranks.mean()) / ranks.std()).reshape(2, -1)
        products = one * other
    else:
        codes = pd.factorize(both)[0]
        share = np.bincount(codes) / len(codes)
        (one, other), chance = codes.reshape(2, -1), np.square(share).sum()
        products = ((one == other) - share[one] - share[other] + chance) / (1 - chance)
    # A rare class makes the products heavy-tailed, so their own spread sets the error.
    error = products.std() / np.sqrt(len(products))
    is_clear = len(products) >= 15 and abs(products.mean()) > _STANDARD_ERRORS * error
    return float(products.mean()) if is_clear else 0.0
