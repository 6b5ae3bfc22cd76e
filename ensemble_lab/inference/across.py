"""Compare methods across datasets: by rank, by wins and losses, and by their relative loss."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ensemble_lab.evaluation.declaration import DATA_KEYS, Declaration
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.inference import ranks
from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.inference.settings import number_distinct, set_apart

_LEAST_SHORTFALL = 0.001  # A perfect AUC or R² would make every ratio 0 or infinite.


def across_datasets(
    table: pd.DataFrame, keys: Sequence[str], declaration: Declaration
) -> pd.DataFrame:
    """One row for each method that ran on every dataset, the best first.

    It is empty without two such methods and two datasets. A dataset counts once, however many
    splits or variants of it were swept. `docs/inference.md` lists the columns.

    Parameters
    ----------
    table
        The estimates of the deciding metrics, which may be AUC on one dataset and R² on another.
    """
    metrics = {name: declaration.metric(name) for name in table["metric"].unique()}
    sign = table["metric"].map({n: metric.higher_is_better for n, metric in metrics.items()})
    table = table.assign(sign=sign.map({True: 1.0, False: -1.0})).dropna(subset=["value", "sign"])
    apart = set_apart(table, declaration)
    table = table[apart == apart.min(initial=apart.max(initial=0))]
    problem = [key for key in keys if declaration.is_problem(key)]
    method = [key for key in keys if key not in problem]
    rows = table.drop(columns=list(keys)).assign(
        dataset=number_distinct(table[[key for key in problem if key in DATA_KEYS]]),
        problem=number_distinct(table[problem]),
        method=number_distinct(table[method]),
        signed=table["sign"] * table["value"],
    )
    rows = rows.drop_duplicates(["problem", "method"])
    values = rows.pivot(index=["dataset", "problem"], columns="method", values="signed")
    within = values.dropna(axis="columns").rank(axis="columns", ascending=False)
    ranked = within.groupby("dataset").mean().rank(axis="columns")
    datasets, methods = ranked.shape
    if datasets < 2 or methods < 2:
        return pd.DataFrame()
    names = table[method].drop_duplicates().reset_index(drop=True).loc[ranked.columns]
    found = names.assign(
        mean_rank=ranked.mean(),
        datasets=datasets,
        test="sign" if methods == 2 else "Friedman",
        test_p_value=ranks.rank_test(ranked.to_numpy()),
        critical_difference=ranks.critical_difference(ranked.to_numpy()),
    ).sort_values("mean_rank", kind="stable")
    rows = rows[rows["method"].isin(found.index)]
    return found.join(_against_reference(rows, found.index[0], metrics)).reset_index(drop=True)


def _against_reference(rows: pd.DataFrame, first: int, metrics: dict[str, Metric]) -> pd.DataFrame:
    """Each method against its baseline, or without one against the method that ranks `first`."""
    is_baseline = rows.groupby("method")["is_baseline"].any()
    has_baseline = is_baseline.any() and not is_baseline.all()
    if has_baseline:
        reference = rows["value"] - rows["difference"]
    else:
        reference = rows["problem"].map(rows[rows["method"] == first].set_index("problem")["value"])
    gains = pd.DataFrame(
        [
            _gain(metrics[name], value, other)
            for name, value, other in zip(rows["metric"], rows["value"], reference, strict=True)
        ],
        rows.index,
        ["gain", "log_ratio", "plain"],
    )
    gains["beyond_margin"] = gains.pop("plain") / rows["margin"].fillna(0).clip(lower=1e-300)
    by_dataset = gains.groupby([rows["method"], rows["dataset"]]).mean().dropna(subset="gain")
    found = pd.DataFrame(
        {method: _summary(own) for method, own in by_dataset.groupby("method")}
    ).T.reindex(is_baseline.index)
    found["is_reference"] = is_baseline if has_baseline else found.index == first
    # The first in rank was chosen by these same scores, so a test against it would be unfair.
    tested = found.index[~found["is_reference"] & found["wins"].notna() & has_baseline]
    raw = np.array([ranks.signed_rank_test(by_dataset["gain"][m].to_numpy()) for m in tested])
    p_values = {"wilcoxon_p_value_raw": raw, "wilcoxon_p_value": ranks.holm(raw)}
    counts = dict.fromkeys(["wins", "ties", "losses"], 0)
    return (
        found.join(pd.DataFrame(p_values, tested)).fillna(counts).astype(dict.fromkeys(counts, int))
    )


def _gain(metric: Metric, value: float, reference: float) -> tuple[float, float, float]:
    """The gain in a form that compares across datasets, the log loss ratio, and the plain gain.

    The loss of a score that cannot pass 1, such as AUC or R², is its shortfall from 1.
    """
    plain = (value - reference) * (1 if metric.higher_is_better else -1)
    if not metric.higher_is_better and min(value, reference) > 0 and metric.unit != "return":
        return math.log(reference / value), math.log(value / reference), plain
    if metric.higher_is_better and metric.scale in ("proportion", "log_complement"):
        ours, theirs = (max(1 - each, _LEAST_SHORTFALL) for each in (value, reference))
        return plain, math.log(ours / theirs), plain
    return plain, math.nan, plain


def _summary(by_dataset: pd.DataFrame) -> dict[str, float]:
    """Wins, ties and losses, and the geometric mean of the loss ratios with Student's interval."""
    size, logs = by_dataset["beyond_margin"], by_dataset["log_ratio"]
    mean, width = logs.mean(skipna=False), stdtrit(len(logs) - 1, 1 - ALPHA / 2) * logs.sem()
    return {
        "wins": (size > 1).sum(),
        "ties": (size.abs() <= 1).sum(),
        "losses": (size < -1).sum(),
        "relative": np.exp(mean),
        "relative_low": np.exp(mean - width),
        "relative_high": np.exp(mean + width),
    }
