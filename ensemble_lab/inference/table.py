"""Which setting is better, by how much, and is it real? From a run folder, with no refit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.inference import intervals, migration
from ensemble_lab.inference.baselines import find_baselines
from ensemble_lab.inference.comparisons import BLANK, Comparer
from ensemble_lab.inference.means import Mean
from ensemble_lab.inference.scores import Scores
from ensemble_lab.inference.settings import ScoredSettings
from ensemble_lab.runs import Run


def estimates(
    run: Run,
    metric: str,
    partition: str = "test",
    keys: Sequence[str] = (),
    baseline: Mapping[str, Any] | None = None,
    margin: float | None = None,
) -> pd.DataFrame:
    """Estimate `metric` for each distinct value of `keys`, averaging over all other parameters.

    `docs/inference.md` lists the columns. A setting that finished without the metric has no row.

    Parameters
    ----------
    run
        The cells of one study.
    baseline
        Values of some of the keys. Each setting is compared with the one that has these values
        and is otherwise like it.
    margin
        The smallest difference that matters, in the metric's units; by default the metric's own.
    """
    keys, declaration = list(keys), declaration_of(run)
    record = declaration.metric(metric)
    settings = ScoredSettings(Scores(run, record, partition), declaration, keys)
    blank = BLANK | dict.fromkeys(declaration.deflated, math.nan)
    rows = [_described(record, mean) | blank for mean in settings.means]
    pairs = find_baselines(settings.table[keys], baseline, declaration) if baseline else {}
    comparer = Comparer(settings, declaration, margin)
    for rivals in settings.table.groupby("problem").indices.values():
        for setting, values in comparer.compare(rivals.tolist(), pairs):
            rows[setting] |= values
    table = settings.table.assign(partition=partition, metric=metric).join(pd.DataFrame(rows))
    return table[settings.listed].reset_index(drop=True)


def declaration_of(run: Run, study: str | None = None) -> Declaration:
    """What `study` declared, with the user's own metrics. By default the first cell's study."""
    study = run.cells["study"].iloc[0] if study is None else study
    stored = run.manifest["studies"].get(study)
    try:
        declared = Declaration.from_data(stored) if stored else migration.declaration(run, study)
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"The manifest in {run.folder} has a damaged entry for study={study}; "
            "run the command again."
        ) from None
    users = run.manifest["metrics"].items()
    return declared.with_users([Metric(name, higher, of_forecasts=True) for name, higher in users])


def _described(metric: Metric, mean: Mean) -> dict[str, Any]:
    low, high = intervals.interval(metric.scale, mean)
    skill = _against_no_skill(metric, mean)
    return {"value": mean.value, "low": low, "high": high, "basis": mean.basis, "skill": skill}


def _against_no_skill(metric: Metric, mean: Mean) -> str:
    """Whether the method beats having no model. Like any verdict, it counts the training rows."""
    if metric.no_skill is None or math.isnan(mean.error):
        return ""
    of_training = mean.error**2 * mean.tested_per_trained
    wider = replace(mean, own_variance=mean.own_variance + of_training)
    low, high = intervals.interval(metric.scale, wider)
    if low <= metric.no_skill[0] <= high:
        return "undecided"
    return "better" if (low > metric.no_skill[0]) == metric.higher_is_better else "worse"
