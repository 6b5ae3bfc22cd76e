"""`study=vote`: the accuracy of a vote among imagined voters, by formula and by simulation."""

import math
from dataclasses import dataclass

import numpy as np

from ensemble_lab.errors import InputError, require_number
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.runs import Result, Score
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Study
from ensemble_lab.theory import voting

_MOST_DRAWS = 2_000_000_000
_BATCH = 1_000_000  # Vote counts held at once.


@dataclass(frozen=True)
class VoteStudy(Study):
    """`n_estimators` voters choose among `n_classes`, each rightly with probability `p`.

    Correlated voters follow Pólya's urn: each vote makes the same vote likelier. The number of
    right votes is then beta-binomial, with `correlation` between any two voters being right.
    """

    declaration = Declaration(
        metrics=[
            Metric("vote_accuracy", unit="probability"),
            Metric("threshold_probability", label="P(X>N/k)", unit="probability"),
            Metric(
                "simulated_accuracy",
                unit="probability",
                scale="proportion",
                error="simulated_accuracy_se",
                observed=True,
            ),
        ],
        presenter="vote",
    )

    n_estimators: int
    p: float
    n_classes: int
    correlation: float
    n_simulations: int

    def __post_init__(self) -> None:
        for key in ("n_estimators", "p", "n_classes", "correlation"):
            require_number(f"study.{key}", getattr(self, key))
        try:
            voting.checked(self.n_estimators, self.p, self.n_classes, self.correlation)
        except InputError as error:
            raise InputError(f"study.{error}") from None
        draws = int(self.n_classes + (self.n_estimators if self.correlation < 0 else 0))
        require_number(
            "study.n_simulations", self.n_simulations, 1, _MOST_DRAWS // draws, whole=True
        )

    def unused(self) -> set[str]:
        return {"dataset", "estimator", "weighting", "sampler", "tune", "split", "metric"}

    def evaluate(self, cell: Cell) -> Result:
        voters = self.n_estimators, self.p, self.n_classes
        notes, exact = [], math.nan
        if self.n_classes == 2 or self.correlation == 0:
            exact = voting.vote_accuracy(*voters, self.correlation)
        else:
            notes.append("Correlated votes among more than two classes are only simulated.")
        if self.correlation != 0:
            notes.append("P(X>N/k) takes the voters to be independent.")

        path = (repr(float(option)) for option in (*voters, self.correlation))
        wins = self._simulate(np.random.default_rng(stream(cell.seed, "vote", *path)))
        # Two wins and two losses more keep the error above 0 when every election went one way.
        adjusted = (wins + 2) / (self.n_simulations + 4)
        scores = {
            "threshold_probability": voting.threshold_probability(*voters),
            "vote_accuracy": exact,
            "simulated_accuracy": wins / self.n_simulations,
            "simulated_accuracy_se": math.sqrt(adjusted * (1 - adjusted) / self.n_simulations),
        }
        return Result([Score(name, value) for name, value in scores.items()], notes=notes)

    def _simulate(self, rng: np.random.Generator) -> int:
        """The number of elections that the right class wins, with ties drawn by lot."""
        wins, batch = 0, _BATCH // int(self.n_classes)
        for start in range(0, self.n_simulations, batch):
            votes = self._votes(min(batch, self.n_simulations - start), rng)
            wins += int(((votes + rng.random(votes.shape)).argmax(axis=1) == 0).sum())
        return wins

    def _votes(self, elections: int, rng: np.random.Generator) -> np.ndarray:
        """Counts of shape (elections, classes), the right class first."""
        n, p, rivals, rho = (
            int(self.n_estimators),
            self.p,
            int(self.n_classes) - 1,
            self.correlation,
        )
        shares = np.array([p, *[(1 - p) / rivals] * rivals], dtype=np.float64)
        if rho == 0 or p in (0, 1) or n == 1:
            return rng.multinomial(n, shares, elections)
        if rho == 1:
            return n * rng.multinomial(1, shares, elections)
        if rho > 0:
            return rng.multinomial(n, rng.dirichlet(shares * (1 - rho) / rho, elections))
        # No mixture makes voters disagree, so they vote in turn, and the wrong ones at random.
        right = np.zeros(elections, dtype=np.int64)
        for cast in range(n):
            right += rng.random(elections) * (1 - rho + cast * rho) < p * (1 - rho) + right * rho
        return np.column_stack([right, rng.multinomial(n - right, np.full(rivals, 1 / rivals))])
