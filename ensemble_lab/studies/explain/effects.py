"""The target's mean along each feature."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.evaluation.blocks import mean_error
from ensemble_lab.evaluation.splits import independent_blocks
from ensemble_lab.inference.intervals import ALPHA

MAX_BINS = 15


def mean_with_interval(values: np.ndarray, weight: np.ndarray, block: np.ndarray) -> dict:
    """A weighted mean and its 95% interval, which takes only the blocks as independent."""
    mean = np.average(values, weights=weight)
    error, freedom = mean_error(values, weight, block)
    margin = stdtrit(freedom, 1 - ALPHA / 2) * error
    return {"value": mean, "low": mean - margin, "high": mean + margin}


def conditional_means(data: Dataset, features: Iterable[str]) -> pd.DataFrame:
    """The target's mean, or each class's share, in equal-sized bins of each feature."""
    weight = data.weight_or_ones
    block = independent_blocks(data, np.arange(len(data)))
    outcomes = {f"mean {data.target}": data.y}
    if data.classes:
        shown = list(enumerate(data.classes))[1 if data.n_classes == 2 else 0 :]
        outcomes = {f"share with {data.target} = {name}": data.y == code for code, name in shown}
    records = []
    for feature in features:
        for position, label, rows in _bins(data.X[feature], weight > 0):
            where = {"feature": feature, "position": position, "category": label, "rows": len(rows)}
            records += [
                where | {"outcome": name} | mean_with_interval(y[rows], weight[rows], block[rows])
                for name, y in outcomes.items()
            ]
    return pd.DataFrame(records)


def _bins(column: pd.Series, counted: np.ndarray) -> list[tuple[float, str, np.ndarray]]:
    """Each bin's place on the axis, category and rows. Of many categories, the commonest."""
    known = column.notna().to_numpy() & counted
    if column.dtype == "category":
        codes = column.cat.codes.to_numpy()
        common = np.sort(pd.Series(codes[known]).value_counts().index[:MAX_BINS])
        return [
            (place, str(column.cat.categories[code]), np.flatnonzero(known & (codes == code)))
            for place, code in enumerate(common)
        ]
    x = column.to_numpy()
    edges = np.unique(x[known])
    if len(edges) > MAX_BINS:
        edges = np.unique(np.quantile(x[known], np.arange(1, MAX_BINS + 1) / MAX_BINS))
    which = np.searchsorted(edges, x)
    bins = [np.flatnonzero(known & (which == index)) for index in range(len(edges))]
    return [(float(np.median(x[rows])), "", rows) for rows in bins if len(rows)]
