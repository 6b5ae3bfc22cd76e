"""The table of estimates in the form that the report reads until it takes the table itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ensemble_lab.inference.across import across_datasets
from ensemble_lab.inference.candidates import ANY_STUDY
from ensemble_lab.inference.declarations import declaration_of
from ensemble_lab.inference.table import estimates
from ensemble_lab.runs import Run

_METHODS = {
    "rows": "the finite test set, counting each row once over seeds and folds",
    "groups": "the finite test set, counting each group once over seeds and folds",
    "dates": "the finite test period, by blocks of dates",
    "simulation": "the Monte Carlo error",
}


@dataclass(frozen=True, eq=False)
class Estimates:
    table: pd.DataFrame
    winners: pd.DataFrame
    method: str
    keys: list[str]
    higher_is_better: bool | None


@dataclass(frozen=True, eq=False)
class Ranks:
    table: pd.DataFrame
    p_value: float
    critical_difference: float


def estimate(
    run: Run, metric: str, partition: str, keys: Sequence[str], baseline: Mapping[str, Any] | None
) -> Estimates:
    """`estimates`, with the winners apart."""
    table = estimates(run, metric, partition, keys, baseline)
    sources, measured = set(table["basis"]), table["low"].notna().any()
    reflected = " or ".join(text for source, text in _METHODS.items() if source in sources)
    clauses = [f"95% intervals reflect {reflected}" if measured else "Means have no intervals"]
    if "too few" in sources:
        clauses.append("an interval needs three independent blocks of test data")
    compared = table["problem"].duplicated().any() and "simulation" not in sources
    if compared and measured and (run.cells["seed"].nunique() == 1 or "seed" in keys):
        clauses.append("with one seed they compare these fits, so add seeds to compare methods")
    higher = declaration_of(run).metric(metric).higher_is_better
    winners = table[table["best"]]
    table = table.drop(columns=["corrected", *declaration_of(run).deflated])
    if keys:
        table = run.cells[list(keys)].drop_duplicates().merge(table, how="left")
    return Estimates(table, winners, f"{'; '.join(clauses)}.", list(keys), higher)


def rank_across_datasets(found: Estimates) -> Ranks | None:
    """`across_datasets`, with its test apart."""
    table = found.table.assign(metric="auc" if found.higher_is_better else "rmse")
    ranks = across_datasets(table, found.keys, ANY_STUDY)
    if ranks.empty:
        return None
    return Ranks(ranks, ranks["test_p_value"][0], ranks["critical_difference"][0])
