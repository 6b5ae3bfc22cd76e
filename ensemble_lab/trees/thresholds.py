"""Where between two training values a cut lies: halfway, or for extra trees at random."""

import numpy as np

from ensemble_lab.compiled import kernel
from ensemble_lab.trees.encoding import Encoding
from ensemble_lab.trees.histogram import drop_empty
from ensemble_lab.trees.scratch import Scratch
from ensemble_lab.trees.sorting import merge_items


@kernel(inline=True)
def _midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if middle < high else low


@kernel(inline=True)
def threshold_of(
    data: Encoding, feature: int, row_below: int, row_above: int, drawn: float
) -> float:
    """The threshold between two rows: halfway, unless one was `drawn` (that is, not NaN)."""
    rank, rank_above = data.ranks[feature, row_below], data.ranks[feature, row_above]
    if rank_above == data.missing[feature]:  # Only missing values go right.
        return np.inf
    if len(data.values):
        low, high = data.values[row_below, feature], data.values[row_above, feature]
        return _midpoint(low, high) if np.isnan(drawn) else drawn
    lower, upper, last_left = data.lower[feature], data.upper[feature], np.int64(rank)
    threshold = _midpoint(upper[rank], lower[rank_above]) if np.isnan(drawn) else drawn
    # It must divide no bin, or a training row's value and its bin would take different paths.
    while upper[last_left + 1] <= threshold:
        last_left += 1
    if lower[last_left + 1] <= threshold:
        return _midpoint(upper[last_left], lower[last_left + 1])
    return threshold


@kernel(inner=True)
def divide_at_random(
    data: Encoding,
    feature: int,
    new_ranks: np.ndarray,
    rows: np.ndarray,
    n_labels: int,
    share: float,
    scratch: Scratch,
) -> tuple[int, float]:
    """Like `order_rows`, but with one cut, `share` of the way from the least to the greatest value.

    The rows are merged into those below it, those above it and those that are missing. The first
    take their highest rank and the second their lowest. Also returns the threshold.
    """
    values, ranks, places = scratch.reordered.pairs, scratch.rows.ranks, scratch.sorting.places
    low, high, n = np.inf, -np.inf, len(rows)
    for i in range(n):
        row = np.uint32(rows[i] >> 32)
        rank = np.uint32(data.ranks[feature, row])
        if len(new_ranks):
            rank = new_ranks[rank]
            value = float(rank)
        else:
            value = data.values[row, feature] if len(data.values) else data.upper[feature, rank]
        ranks[i], values[i] = rank, value
        low, high = value if value < low else low, value if value > high else high
    threshold = low * (1 - share) + high * share
    threshold = threshold if low <= threshold < high else low
    below, above = np.uint32(0), np.uint32(data.missing[feature])
    for i in range(n):
        is_below, is_above = values[i] <= threshold, values[i] > threshold
        below = max(below, ranks[i] if is_below else np.uint32(0))
        above = min(above, ranks[i] if is_above else above)
        places[i] = 2 - 2 * is_below - is_above
    for i in range(n if n_labels > 1 else 0):
        places[i] = places[i] * n_labels + int(scratch.rows.pairs[2 * i + 1])
    merge_items(scratch.rows, n, places, n_labels, scratch.ordered, 3 * n_labels)
    for label in range(n_labels):
        scratch.ordered.ranks[label], scratch.ordered.ranks[n_labels + label] = below, above
    return drop_empty(scratch.ordered, 3 * n_labels), threshold
