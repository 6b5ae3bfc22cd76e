"""`fit`: refit one cell of a run on all its labelled rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ensemble_lab import __version__
from ensemble_lab.config.configs import FRAME, describe, encode
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.data.schema import Schema
from ensemble_lab.errors import InputError
from ensemble_lab.executors.machine import available_cores
from ensemble_lab.forecasting import file
from ensemble_lab.forecasting.choosing import chosen_cell, held_out
from ensemble_lab.forecasting.model import FittedModel
from ensemble_lab.models.model import fit_together
from ensemble_lab.models.predictors.libraries import SupportVectors
from ensemble_lab.models.predictors.steps import Predictor, WholeFit
from ensemble_lab.runs import Run, load
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell
from ensemble_lab.sweep.building import Builder
from ensemble_lab.sweep.folder import attempt_folder
from ensemble_lab.sweep.plan import Plan
from ensemble_lab.sweep.worker import as_planned

_CHECKED_ROWS = 500


def fit(
    run: Run | str | Path, cell: str | None = None, dataset: pd.DataFrame | Dataset | None = None
) -> FittedModel:
    """Refit a run's winner, or the cell with this id, on all labelled rows.

    This builds the run's configs again, so it runs any code that they name. The data is read
    afresh, and may have grown since the run.

    Parameters
    ----------
    run
        A run, or its folder.
    dataset
        For a run that was given a table and then loaded from its folder: that table.
    """
    run = run if isinstance(run, Run) else load(run)
    cell, notes = chosen_cell(run, cell)
    attempt = attempt_folder(run.folder, run.manifest)
    if attempt is None:
        raise InputError(
            f"{run.folder} has no plan in .sweep/; fit --cell {cell} in the run that it came from."
        )
    plan = Plan.load(attempt)
    planned = next(each for each in plan.cells if each.id == cell)
    frame = run.dataset if dataset is None else dataset
    if planned.config.components["dataset"].name != FRAME:
        if dataset is not None:
            raise InputError("This run names its own data; leave out dataset=.")
    elif frame is None:
        raise InputError(
            f"{run.folder} was run on a DataFrame, which a run folder does not keep. Give it again "
            "in Python: fit(run, dataset=frame)."
        )

    with as_planned(plan):
        built = Builder(frame).cell(planned.config)
        if built.model is None or built.data is None:
            raise InputError(f"study={planned.config.components['study'].name} fits no model.")
        train, predictor = _refit(built)
    data, settings = built.data, planned.parameters(plan.keys)
    notes = [f"Cell {cell}: {describe(settings, plan.keys)}.", *notes, *held_out(run, cell)]
    fitted_on = next(each.data for each in plan.fits if plan.cells.index(planned) in each.cells)
    if fitted_on not in (None, data.fingerprint) and plan.format_version > 1:
        notes.append("The data has changed since the run, whose scores are of the earlier data.")
    return FittedModel(
        target=data.target,
        classes=list(data.classes) if data.classes else None,
        settings=encode(settings),
        scores=_held_out_scores(run, cell),
        training={"cell": cell, "rows": len(train), "version": __version__},
        notes=notes + _disclosures(predictor),
        schema=_schema(data),
        predictor=predictor,
    )


def _refit(cell: Cell) -> tuple[Dataset, Predictor]:
    train = cell.study.final_rows(cell)
    # A backtest seeds each refit by its date, so this is the fit that it makes on the newest one.
    newest = cell.data.schema.newest if cell.data.schema else None
    seed = stream(cell.seed, "estimator", newest or "all")
    cell.model.check(train)
    cell.model.warm_up()
    with threadpool_limits(1):  # As in a sweep: the order of their sums depends on the threads.
        fitted = fit_together([cell.model], train, seed, available_cores())
        predictor = fitted.export()
        X = train.X.iloc[:: max(1, len(train) // _CHECKED_ROWS)]
        theirs, ours = next(fitted.predict(X)), predictor(X)
    # A subclass or a newer library may forecast in a way that the steps do not follow.
    if not np.allclose(ours, theirs, rtol=1e-6, atol=1e-6 * np.abs(theirs).max()):
        return train, WholeFit(fitted, 0)
    return train, predictor


def _schema(data: Dataset) -> Schema:
    """The dataset's schema, unless its features were given ready, or changed after `prepare`."""
    if schema := data.schema:
        built = len(set(schema.lags)) + bool(schema.lags)  # The trailing returns, and a volatility.
        if list(data.X)[: data.X.shape[1] - built] == list(schema.columns):
            return schema
    return Schema.of(data.X)


def _held_out_scores(run: Run, cell: str) -> dict[str, Any]:
    results = run.results[(run.results["cell"] == cell) & (run.results["partition"] == "test")]
    return results.groupby("metric", sort=False)["value"].mean().dropna().to_dict()


def _disclosures(predictor: Predictor) -> list[str]:
    """Where a model falls short of holding no training rows and no code."""
    notes = []
    if file.holds(predictor, SupportVectors):
        notes.append(
            "An SVM forecasts from its support vectors, which are standardised training rows, so "
            "this model holds those. With estimator.kernel=linear it would hold none."
        )
    if file.holds(predictor, WholeFit):
        notes.append(
            "This model holds an estimator that is not built in, with whatever that keeps of its "
            "training rows. Loading it runs code, and needs --trust."
        )
    return notes
