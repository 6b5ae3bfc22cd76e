"""Give a declaration to a study that has none in its run folder, as no study had in format 1.

Format 1 went by names alone: the study's, its metrics', and a suffix for standard errors. This
is the only place where those conventions live on.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import STANDARD
from ensemble_lab.runs import Run

# Only these are ever imported, so a folder cannot make a report run other code.
_BUILT_IN = {
    "score": "ensemble_lab.studies.score.ScoreStudy",
    "backtest": "ensemble_lab.studies.backtest.Backtest",
    "bias_variance": "ensemble_lab.studies.bias_variance.BiasVarianceStudy",
    "explain": "ensemble_lab.studies.explain.ExplainStudy",
    "uniqueness": "ensemble_lab.studies.uniqueness.Uniqueness",
    "variance": "ensemble_lab.studies.variance.VarianceStudy",
    "vote": "ensemble_lab.studies.vote.VoteStudy",
}
_MOST_SHOWN = 6
_SAMPLING = re.compile(r"max_features|subsample|colsample")


def declaration(run: Run, study: str) -> Declaration:
    """A built-in study's own declaration, or for a user's study one made from its results."""
    configs = (each for each in run.manifest["configs"].values() if each.get("study") == study)
    config: dict = next(configs, {})
    target = config.get("study._target_", _BUILT_IN.get(study))
    if target in _BUILT_IN.values():
        return resolve_name(str(target)).declaration
    results = run.results[run.results["study"].isin([study])]
    return _from_names(results["metric"].unique().tolist(), users=set(run.manifest["metrics"]))


def was_random(config: Mapping[str, Any]) -> bool:
    """Whether a cell of format 1, which did not record it, made a few fits that drew at random."""
    ours = str(config.get("estimator._target_")).startswith("ensemble_lab.")
    options = {key: value for key, value in config.items() if key.startswith("estimator.")}
    samples = any(value is not None for key, value in options.items() if _SAMPLING.search(key))
    return "split" in config and (samples or "sampler" in config or not ours)


def _from_names(names: list[str], users: set[str]) -> Declaration:
    """A metric that has the name of a built-in study's is read as that one."""
    backtest, bias_variance = (
        resolve_name(_BUILT_IN[study]).declaration for study in ("backtest", "bias_variance")
    )
    known = Declaration(metrics=[*backtest.metrics, *bias_variance.metrics])
    metrics = [
        replace(
            known.metric(name),
            error=f"{name}_se" if f"{name}_se" in names else None,
            shared_error=f"{name}_shared_se" if f"{name}_shared_se" in names else None,
        )
        for name in names
        if name not in STANDARD or f"{name}_se" in names
    ]
    found = Declaration(metrics=metrics)
    shown = [name for name in names if name not in found.errors][:_MOST_SHOWN]
    return Declaration(
        metrics=metrics,
        deciding=[
            n for n in shown if n not in users and found.metric(n).higher_is_better is not None
        ],
        shown=shown,
        problem_keys=backtest.problem_keys,
        deflated=backtest.deflated,
    )
