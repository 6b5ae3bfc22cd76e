"""`study=bias_variance`: squared error split into bias², variance and noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.evaluation.blocks import mean_error
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.splits import independent_blocks
from ensemble_lab.models.model import Model
from ensemble_lab.studies.base import Cell, Part
from ensemble_lab.studies.replicates import (
    Measurements,
    ReplicatedStudy,
    jackknife_error,
    mean_over,
    row_weights,
    simulated,
    variance_over,
)


@dataclass(frozen=True)
class BiasVarianceStudy(ReplicatedStudy):
    """For classes the error is the Brier score: of the positive of two, or summed over more."""

    declaration = Declaration(
        metrics=[
            simulated("mse", higher_is_better=False, label="squared error", unit="squared error"),
            simulated("bias2", label="bias²", unit="squared error"),
            simulated("variance", unit="squared error"),
            simulated("noise", unit="squared error"),
        ],
        presenter="bias_variance",
    )

    def notes(self, cell: Cell) -> list[str]:
        unknown = (
            f"The truth behind {cell.data.target} is unknown, so its bias² includes the noise."
        )
        return super().notes(cell) + ([] if _knows_truth(cell.data) else [unknown])

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> Iterator[np.ndarray]:
        replicates, number = part.subject
        test = replicates.test
        columns = slice(None) if test.n_classes > 2 else slice(-1, None)
        fit = replicates.fit(number, [cell.model for cell in cells], threads)
        return (each.reshape(len(test), -1)[:, columns].copy() for each in fit.predict(test.X))

    def measure(self, model: Model, pieces: list[np.ndarray], test: Dataset) -> Measurements:
        return _decompose(np.array(pieces), test)


def _knows_truth(data: Dataset) -> bool:
    return data.truth is not None and data.noise is not None


def _decompose(forecasts: np.ndarray, test: Dataset) -> Measurements:
    """From (replicates, rows, outputs). Errors cover both the replicates and the test rows."""
    weights, outputs = row_weights(test), forecasts.shape[2]
    target = test.truth if test.truth is not None and _knows_truth(test) else test.y
    squares = (forecasts - (target[:, None] if outputs == 1 else np.eye(outputs)[target])) ** 2
    error = mean_over((squares.sum(axis=2) * weights).sum(axis=1))
    variance = variance_over(forecasts.reshape(len(forecasts), -1), weights.repeat(outputs))
    error_by_row = squares.mean(axis=0).sum(axis=1)
    variance_by_row = forecasts.var(axis=0, ddof=1).sum(axis=1)

    block = independent_blocks(test, np.arange(len(test)))

    def estimate(value: float, without: np.ndarray, by_row: np.ndarray) -> tuple[float, ...]:
        from_fits, from_rows = jackknife_error(without), mean_error(by_row, weights, block)[0]
        both = float(np.hypot(from_fits, from_rows))
        # On a fixed dataset more seeds bring no new rows, so they cannot lessen that part.
        return (value, both) if test.redraw else (value, both, from_rows)

    # The error less an unbiased variance: the mean forecast's own error would overstate bias².
    bias2 = estimate(error[0] - variance[0], error[1] - variance[1], error_by_row - variance_by_row)
    mse, *mse_errors = estimate(*error, error_by_row)
    noise = test.noise if test.noise is not None and _knows_truth(test) else None
    return {
        "mse": (mse + (noise or 0.0), *mse_errors),
        "bias2": bias2,
        "variance": estimate(*variance, variance_by_row),
        **({} if noise is None else {"noise": (noise, 0.0)}),
    }
