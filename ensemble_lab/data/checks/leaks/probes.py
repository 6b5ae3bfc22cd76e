"""A sample of dated rows on which a quick fit is trained and scored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.dependence import likeness, neighbours, sample
from ensemble_lab.data.checks.leaks.limits import usual_span
from ensemble_lab.spans import Spans

_SAMPLE = 2_000
_BLOCKS = 9  # Every third block of dates is held out.
_FEWEST_ROWS = 16  # On either side of the split.
_STANDARD_ERRORS = 4


@dataclass(frozen=True, eq=False)
class Probe:
    """One thing to forecast on a sample of the rows, and the best score to be believed.

    Attributes
    ----------
    y
        Ranks, or where `is_label` 1 and 0 for a class and the rest.
    train, test
        Positions in `y`.
    independent
        How many independent rows the test rows are worth.
    """

    rows: np.ndarray
    y: np.ndarray
    train: np.ndarray
    test: np.ndarray
    independent: float
    is_label: bool
    limit: float

    @classmethod
    def of(
        cls, values: np.ndarray, spans: Spans, judged: np.ndarray, limit: float, *, is_label: bool
    ) -> "Probe | None":
        """The probe that scores the `judged` rows of held-out dates; None if they are too few."""
        blocks = min(_BLOCKS, len(spans.dates))
        held_out = spans.date * blocks // len(spans.dates) % 3 == 1
        sides = [spans.clear_of(np.flatnonzero(held_out)), held_out & judged]
        train, test = (_sampled(side, values if is_label else None) for side in sides)
        if min(len(train), len(test)) < _FEWEST_ROWS:
            return None
        rows = np.concatenate([train, test])
        y = values[rows] if is_label else pd.Series(values[rows]).rank().to_numpy()
        independent = _independent_rows(values[test], spans.date[test], usual_span(spans))
        positions = np.arange(len(rows))
        return cls(
            rows, y, positions[: len(train)], positions[len(train) :], independent, is_label, limit
        )

    def verdict(self, forecast: np.ndarray) -> str | None:
        """The forecast's held-out score in words, if it is clearly beyond the limit."""
        ranks, y = pd.Series(forecast[self.test]).rank().to_numpy(), self.y[self.test]
        if np.ptp(ranks) == 0 or np.ptp(y) == 0:
            return None
        if self.is_label:  # Somers' D, which is 2 AUC - 1, behaves like a correlation.
            score = 2 * (ranks[y == 1].mean() - ranks[y == 0].mean()) / len(y)
            limit, count = 2 * self.limit - 1, 3 * y.var() * self.independent
            shown = f"an AUC of {(1 + score) / 2:.3f}"
        else:
            score, limit, count = np.corrcoef(ranks, y)[0, 1], self.limit, self.independent
            shown = f"a rank correlation of {score:.2f}"
        # Fisher's z has a standard error of 1 / sqrt(count - 3).
        z = np.arctanh(np.clip(score, 0, 0.99)) * np.sqrt(max(count - 3, 0))
        if z < _STANDARD_ERRORS or score - (1 - score**2) / np.sqrt(count) < limit:
            return None
        return f"{shown} on held-out dates, and more than {self.limit:.2f} is beyond belief"


def _sampled(side: np.ndarray, label: np.ndarray | None) -> np.ndarray:
    """A bounded number of one side's rows, taken class by class so that a rare one stays."""
    masks = [side] if label is None else [side & (label == 0), side & (label == 1)]
    parts = [np.flatnonzero(mask) for mask in masks]
    return np.concatenate([part[sample(len(part), _SAMPLE // 2 // len(parts))] for part in parts])


def _independent_rows(values: np.ndarray, date: np.ndarray, span: int) -> float:
    """What rows are worth, given that their labels overlap and move together on a date."""
    first, second = neighbours(date)
    same = date[first] == date[second]
    together = max(likeness(pd.Series(values), first[same], second[same]), 0)
    n_dates, n_spans = len(np.unique(date)), len(np.unique(date // span))
    return len(date) / (1 + together * (len(date) / n_dates - 1)) * n_spans / n_dates
