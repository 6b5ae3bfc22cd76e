"""Which candidate is better, by how much, and is it real? From a run folder, with no refit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.errors import InputError, require_choice, suggest
from ensemble_lab.evaluation import metrics
from ensemble_lab.inference import intervals, ranks
from ensemble_lab.inference.candidates import DATA_KEYS, Candidate, Field, problem_keys
from ensemble_lab.runs import Run

_METHODS = {
    "rows": "the finite test set, counting each row once over seeds and folds",
    "dates": "the finite test period, by blocks of dates",
    "simulation": "the Monte Carlo error",
}


@dataclass(frozen=True, eq=False)
class Estimates:
    """One metric's mean for each candidate, with intervals and comparisons.

    Attributes
    ----------
    table
        One row per candidate: the `keys`, `value`, `low`, `high`, `counted` and `expected` fold
        values, `best`, and `tied` for the others that cannot be told from the best. With a
        baseline also `difference`, `difference_low`, `difference_high` and `p_value`.
    winners
        One row per problem that has a best: its `keys`, `naive`, `corrected`, `clear`, the number
        of `candidates`, and for backtests `deflated_sharpe` and `deflated_excess_sharpe`.
    method
        One sentence on what the intervals are.
    """

    table: pd.DataFrame
    winners: pd.DataFrame
    method: str
    keys: list[str]
    higher_is_better: bool | None


@dataclass(frozen=True, eq=False)
class Ranks:
    """Candidates' `mean_rank` over `datasets`, best first; Friedman's test and Nemenyi's gap."""

    table: pd.DataFrame
    p_value: float
    critical_difference: float
    datasets: int


def estimate(
    run: Run,
    metric: str,
    partition: str,
    keys: Sequence[str],
    baseline: Mapping[str, Any] | None = None,
) -> Estimates:
    """Estimate `metric` for each distinct value of `keys`, averaging over all other parameters.

    Candidates compete only within a problem: one study, dataset and split, with their options.

    Parameters
    ----------
    baseline
        Values of some of the keys. Each candidate is compared with the one that has these values
        and is otherwise like it.
    """
    keys = list(keys)
    field = Field(run, metric, partition, keys)
    higher = run.manifest["metrics"].get(metric, metrics.higher_is_better(metric))
    ends = [intervals.interval(metric, each.evidence) for each in field.candidates]
    table = field.parameters.assign(
        value=[each.evidence.value for each in field.candidates],
        low=[low for low, _ in ends],
        high=[high for _, high in ends],
        counted=[each.counted for each in field.candidates],
        expected=[each.expected for each in field.candidates],
    )
    best, tied = np.zeros((2, len(table)), dtype=bool)
    verdicts = {}
    for rivals in field.problems if higher is not None else ():
        rivals = [each for each in rivals if math.isfinite(each.evidence.value)]
        if any(math.isfinite(each.evidence.error) for each in rivals):
            winner, equals, verdict = _contest(field, rivals, 1 if higher else -1)
            best[winner.index] = True
            tied[[each.index for each in equals]] = True
            verdicts[winner.index] = verdict
    table = table.assign(best=best, tied=tied)
    if baseline:
        table = table.join(_against_baseline(field, baseline))
    found = pd.DataFrame(list(verdicts.values()) or None, index=list(verdicts))
    columns = dict.fromkeys(["naive", "corrected", "clear", "candidates", *found])
    winners = field.parameters.loc[list(verdicts)].join(found.reindex(columns=list(columns)))
    return Estimates(table, winners.reset_index(drop=True), _method(field), keys, higher)


def _contest(
    field: Field, rivals: list[Candidate], sign: int
) -> tuple[Candidate, list[Candidate], dict[str, Any]]:
    """The winner, those that cannot be told from it, and its row of `Estimates.winners`."""
    winner = max(
        rivals, key=lambda each: (each.counted / each.expected, sign * each.evidence.value)
    )
    gaps = [field.difference(each, winner) for each in rivals]
    # A candidate with gaps wins only by leading on the folds that it shares with a complete one.
    ahead = int(np.argmax([sign * gap.value for gap in gaps]))
    if sign * gaps[ahead].value > 0:
        winner = rivals[ahead]
        gaps = [field.difference(each, winner) for each in rivals]
    _, p_values = intervals.simultaneous(gaps)
    equals = [
        each
        for each, gap, p_value in zip(rivals, gaps, p_values, strict=True)
        if each is not winner and not (p_value < intervals.ALPHA and sign * gap.value < 0)
    ]
    verdict = {
        "naive": winner.evidence.value,
        "corrected": winner.evidence.value - intervals.selection_bias(gaps, sign),
        "clear": len(rivals) > 1 and not equals,
        "candidates": len(rivals),
    }
    backtests = field.scores.backtests
    if all(cell in backtests for cell in winner.folds):
        trials = [cell for each in rivals for cell in each.folds if cell in backtests]
        verdict |= backtests.deflated(winner.folds, trials)
    return winner, equals, verdict


def _against_baseline(field: Field, baseline: Mapping[str, Any]) -> pd.DataFrame:
    pairs = _baselines(field.parameters, baseline)
    compared = {row: other for row, other in pairs.items() if row != other}
    gaps = [field.difference(*(field.candidates[i] for i in pair)) for pair in compared.items()]
    margin, p_value = intervals.simultaneous(gaps)
    gap = np.array([each.value for each in gaps])
    columns = {
        "difference": gap,
        "difference_low": gap - margin,
        "difference_high": gap + margin,
        "p_value": p_value,
    }
    table = pd.DataFrame(columns, index=list(compared)).reindex(field.parameters.index)
    own = [row for row in pairs.keys() - compared.keys() if field.candidates[row].counted]
    table.loc[own, "difference"] = 0.0
    return table


def _baselines(parameters: pd.DataFrame, baseline: Mapping[str, Any]) -> dict[int, int]:
    """Each row's baseline row: the one that is otherwise like it, or else its problem's only one.

    A key that is blank on either side need not match.
    """
    chosen = np.ones(len(parameters), dtype=bool)
    for key, value in baseline.items():
        require_choice("report.baseline", key, parameters.columns)
        chosen &= _equal(parameters[key], value)
    if not chosen.any():
        named = ", ".join(f"{key}={value}" for key, value in baseline.items())
        raise InputError(f"No cell has the baseline's {named}; choose values that ran together.")
    others = parameters.drop(columns=list(baseline))
    codes = np.array([pd.factorize(others[key])[0] for key in others]).reshape(-1, len(others)).T
    exact: dict[bytes, int] = {codes[row].tobytes(): int(row) for row in np.flatnonzero(chosen)}
    pairs = {}
    for row, code in enumerate(codes):
        if code.tobytes() in exact:
            pairs[row] = exact[code.tobytes()]
            continue
        matches = (codes[chosen] == code) | (codes[chosen] < 0) | (code < 0)
        alike = matches.all(axis=1)
        if not alike.any():
            alike = matches[:, others.columns.isin(problem_keys(list(others)))].all(axis=1)
        if alike.sum() == 1:
            pairs[row] = int(np.flatnonzero(chosen)[alike.argmax()])
    return pairs


def _equal(column: pd.Series, value: Any) -> np.ndarray:
    """Where a parameter column holds `value` as typed, in which null stands for no limit."""
    spellings = {"inf", "none"} if value is None else {str(value), str(value).lower()}
    equal = column.isin([value]) & column.notna() | column.astype(str).isin(spellings)
    if not equal.any():
        hint = suggest(value, column.dropna().unique())
        raise InputError(f"No cell has the baseline's {column.name}={value}. {hint}")
    return equal.to_numpy(dtype=bool)


def _method(field: Field) -> str:
    sources = field.scores.sources
    measured = [each for each in field.candidates if math.isfinite(each.evidence.error)]
    reflected = " or ".join(text for source, text in _METHODS.items() if source in sources)
    clauses = [f"95% intervals reflect {reflected}" if measured else "Means have no intervals"]
    if "too few" in sources:
        clauses.append("an interval needs three independent blocks of test data")
    compared = any(len(rivals) > 1 for rivals in field.problems) and "simulation" not in sources
    if compared and measured and all(len(each.evidence.by_seed) == 1 for each in measured):
        clauses.append("with one seed they compare these fits, so add seeds to compare methods")
    return f"{'; '.join(clauses)}."


def rank_across_datasets(estimates: Estimates) -> Ranks | None:
    """Rank the candidates that ran on every dataset; None without two such, or two datasets.

    A dataset counts once, however many splits or variants of it were swept.
    """
    table = estimates.table.dropna(subset="value")
    problem = problem_keys(estimates.keys)
    dataset = [key for key in problem if key in DATA_KEYS]
    keys = [key for key in estimates.keys if key not in problem]
    if estimates.higher_is_better is None or not dataset or not keys:
        return None
    labels = {
        name: table.groupby(columns, dropna=False, sort=False).ngroup()
        for name, columns in (("dataset", dataset), ("problem", problem), ("candidate", keys))
    }
    values = pd.DataFrame(labels).assign(value=table["value"])
    values = values.pivot(index=["dataset", "problem"], columns="candidate", values="value")
    values = values.dropna(axis="columns")
    within = values.rank(axis="columns", ascending=not estimates.higher_is_better)
    ranked = within.groupby("dataset").mean().rank(axis="columns")
    datasets, methods = ranked.shape
    if datasets < 2 or methods < 2:
        return None
    names = table[keys].set_index(labels["candidate"])
    names = names[~names.index.duplicated()].loc[ranked.columns].assign(mean_rank=ranked.mean())
    return Ranks(
        names.sort_values("mean_rank", kind="stable").reset_index(drop=True),
        ranks.friedman_test(ranked.to_numpy()),
        ranks.critical_difference(methods, datasets),
        datasets,
    )
