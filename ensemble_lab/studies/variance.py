"""`study=variance`: the formula σ̄²(ρ̄ + (1 − ρ̄)/N) beside the variance of real ensembles.

On the same fits the formula is an identity. So half of the replicates fit small pilot ensembles,
which give σ̄² and ρ̄, and the other half fit the ensembles whose variance is measured.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import require_number
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.models.bagged import VotedModel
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
class VarianceStudy(ReplicatedStudy):
    declaration = Declaration(
        metrics=[
            simulated("variance_formula", label="formula's variance", unit="variance"),
            simulated(
                "variance_measured", label="measured variance", unit="variance", observed=True
            ),
            simulated("member_variance", unit="variance"),
            simulated("correlation", unit="score"),
        ],
        shown=["variance_formula", "variance_measured", "correlation"],
        presenter="variance",
    )

    pilot_members: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("study.pilot_members", self.pilot_members, 2, 10_000, whole=True)

    def notes(self, cell: Cell) -> list[str]:
        notes = super().notes(cell)
        if cell.data.n_classes > 2:
            notes.append(f"The variance is that of the probability of {cell.data.classes[-1]!r}.")  # type: ignore[index]
        if not isinstance(cell.model, VotedModel):
            notes.append("The formula is given only for bagged estimators that are not tuned.")
        return notes

    def numbers(self, cell: Cell) -> range:
        has_pilots = isinstance(cell.model, VotedModel)
        return range(0 if has_pilots else self.replicates // 2, self.replicates)

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> list[np.ndarray]:
        replicates, number = part.subject
        models: list[Any] = [cell.model for cell in cells]
        test = replicates.test
        if number >= self.replicates // 2:
            fit = replicates.fit(number, models, threads)
            return [each.reshape(len(test), -1)[:, -1].copy() for each in fit.predict(test.X)]

        # Size and weighting do not change what a member is, so such models share a pilot.
        kinds = [(model.view(cells[0].data).member_view, model.voting) for model in models]
        pilots = {kind: self._pilot(model) for kind, model in zip(kinds, models, strict=True)}
        fit = replicates.fit(number, list(pilots.values()), threads)
        moments = {
            kind: np.array([members.mean(axis=0), members.var(axis=0, ddof=1)])
            for kind, members in zip(pilots, fit.members(test.X), strict=True)
        }
        return [moments[kind] for kind in kinds]

    def measure(self, model: Model, pieces: list[np.ndarray], test: Dataset) -> Measurements:
        weights, measured = row_weights(test), self.replicates - self.replicates // 2
        value, without = variance_over(np.array(pieces[-measured:]), weights)
        found: Measurements = {"variance_measured": (value, jackknife_error(without))}
        if not isinstance(model, VotedModel):
            return found
        return self._formula(np.array(pieces[:-measured]), weights, model.n_estimators) | found

    def _pilot(self, model: VotedModel) -> Model:
        pilot = copy(model)
        pilot.n_estimators, pilot.weighting = self.pilot_members, None
        return pilot

    def _formula(self, moments: np.ndarray, weights: np.ndarray, n_estimators: int) -> Measurements:
        """From (replicates, 2, rows): the mean and the variance of the pilot's members.

        Members share the variance between training sets, ρ̄σ̄², and not that within one.
        """
        of_means = variance_over(np.ascontiguousarray(moments[:, 0]), weights)
        within = mean_over((moments[:, 1] * weights).sum(axis=1))

        def terms(of_means: np.ndarray | float, within: np.ndarray | float) -> dict:
            shared = np.asarray(of_means - within / self.pilot_members)
            with np.errstate(invalid="ignore"):  # Members that never vary have no correlation.
                correlation = shared / (shared + within)
            return {
                "variance_formula": shared + within / n_estimators,
                "member_variance": shared + within,
                "correlation": correlation,
            }

        values, without = terms(of_means[0], within[0]), terms(of_means[1], within[1])
        return {name: (value, jackknife_error(without[name])) for name, value in values.items()}
