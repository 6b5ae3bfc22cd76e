"""Compare methods across datasets by their ranks, as in Demšar (2006)."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr, chdtrc

from ensemble_lab.evaluation.declaration import DATA_KEYS, Declaration
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.inference.settings import number_distinct


def across_datasets(
    table: pd.DataFrame, keys: Sequence[str], declaration: Declaration
) -> pd.DataFrame:
    """One row for each method that ran on every dataset, the best first.

    It is empty without two such methods and two datasets. A dataset counts once, however many
    splits or variants of it were swept.

    Parameters
    ----------
    table
        The estimates of the deciding metrics, which may be AUC on one dataset and R² on another.
    """
    table = table.dropna(subset="value")
    signs = {name: declaration.metric(name).higher_is_better for name in table["metric"].unique()}
    sign = table["metric"].map(signs).map({True: 1.0, False: -1.0})
    problem = [key for key in keys if declaration.is_problem(key)]
    method = [key for key in keys if key not in problem]
    dataset = [key for key in problem if key in DATA_KEYS]
    scores = pd.DataFrame(
        {
            "dataset": number_distinct(table[dataset]),
            "problem": number_distinct(table[problem]),
            "method": number_distinct(table[method]),
            "value": sign * table["value"],
        }
    )
    values = scores.groupby(["dataset", "problem", "method"])["value"].first().unstack()
    within = values.dropna(axis="columns").rank(axis="columns", ascending=False)
    ranks = within.groupby("dataset").mean().rank(axis="columns")
    datasets, methods = ranks.shape
    if datasets < 2 or methods < 2:
        return pd.DataFrame()
    names = table[method].drop_duplicates().reset_index(drop=True).loc[ranks.columns]
    return names.assign(
        mean_rank=ranks.mean(),
        datasets=datasets,
        test="sign" if methods == 2 else "Friedman",
        test_p_value=rank_test(ranks.to_numpy()),
        critical_difference=critical_difference(methods, datasets),
    ).sort_values("mean_rank", kind="stable", ignore_index=True)


def rank_test(ranks: np.ndarray) -> float:
    """Friedman's p-value of "all methods are equal", from ranks of shape (datasets, methods).

    Tied methods hold their mean rank. For two methods it is the exact sign test, since the
    chi-squared approximation would call four wins out of four significant.

    Examples
    --------
    >>> round(rank_test(np.array([[1, 2]] * 4)), 6)
    0.125
    """
    methods = ranks.shape[1]
    centred = ranks - (methods + 1) / 2
    if not centred.any():
        return 1.0
    if methods == 2:
        wins = np.count_nonzero(centred < 0, axis=0)
        return min(1.0, 2 * float(bdtr(wins.min(), wins.sum(), 0.5)))
    statistic = (methods - 1) * np.square(centred.sum(axis=0)).sum() / np.square(centred).sum()
    return float(chdtrc(methods - 1, statistic))


def critical_difference(methods: int, datasets: int) -> float:
    """The gap in mean rank beyond which Nemenyi's test tells two methods apart at 5%.

    Examples
    --------
    >>> round(critical_difference(2, datasets=1), 2)
    1.96
    """
    from scipy.stats import studentized_range  # Slow to import, and few reports need it.

    width = float(studentized_range.ppf(1 - ALPHA, methods, math.inf))
    return width * math.sqrt(methods * (methods + 1) / (12 * datasets))
