"""A guess at a forest's time and memory. The constants were fitted to timings on one core."""

import math

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.models.model import Cost
from ensemble_lab.trees.nodes import value_width
from ensemble_lab.trees.settings import Settings
from ensemble_lab.trees.views import NO_LIMIT


def forest_cost(
    settings: Settings, data: Dataset, rows: int, n_trees: int, max_samples: float | None
) -> Cost:
    """What it takes to grow `n_trees` on `rows` rows of `data`, and to forecast those rows."""
    n_features = data.X.shape[1]
    rules = settings.rules(len(data), n_features, data.n_classes)
    drawn = max_samples if isinstance(max_samples, int) else rows * (max_samples or 1)
    most_leaves = max(1, drawn / max(rules.min_samples_leaf, rules.min_samples_split / 2))
    levels = min(rules.max_depth, math.log2(most_leaves) + 1)
    # A bootstrap holds 63% of the rows, and a node of one class is not split further.
    leaves = min(2**levels, most_leaves * (0.12 if data.classes else 0.63))
    is_exact = rules.max_bins == NO_LIMIT
    nanoseconds, value_bytes = (4, 12) if is_exact else (1, 1)
    tree_seconds = 5e-5 + 1e-9 * levels * (nanoseconds * drawn * rules.max_features + 20 * rows)
    tree_bytes = 2 * leaves * (41 + 8 * value_width(data.n_classes)) + rows / 8
    return Cost(
        seconds=0.003 + 3e-8 * rows * n_features + n_trees * tree_seconds,
        memory=rows * (value_bytes * n_features + 100) + n_trees * tree_bytes,
    )
