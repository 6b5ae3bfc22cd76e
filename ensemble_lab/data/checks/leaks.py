"""The general guard against leaks in dated data.

A quick fit is scored on held-out dates. Where it does better than any honest forecast of such a
target could, the features that it used hold the future, whatever the pattern is.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ensemble_lab.data.checks import belief
from ensemble_lab.data.checks.dependence import likeness, neighbours, sample
from ensemble_lab.data.checks.quick_fit import Term, boost, pair_terms, single_terms
from ensemble_lab.data.checks.timing import asset_codes
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted
from ensemble_lab.spans import Spans

_SAMPLE = 2_000
_BLOCKS = 9  # Every third block of dates is held out.
_FEWEST_ROWS = 16  # On either side of the split.
_STANDARD_ERRORS = 4
_CLASSES_TRIED = 3
_ROWS_PER_DATE = 5  # From here on, assets are also compared with others of their date.


@dataclass(frozen=True, eq=False)
class Trial:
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

    def verdict(self, forecast: np.ndarray) -> str | None:
        """The forecast's held-out score in words, if it is clearly beyond the limit."""
        ranks, y = pd.Series(forecast[self.test]).rank().to_numpy(), self.y[self.test]
        if np.ptp(ranks) == 0 or np.ptp(y) == 0:
            return None
        if self.is_label:  # Somers' D, which is 2 AUC - 1, behaves like a correlation.
            score = 2 * (ranks[y == 1].mean() - ranks[y == 0].mean()) / len(y)
            limit, error = 2 * self.limit - 1, (3 * y.var() * self.independent) ** -0.5
            shown = f"an AUC of {(1 + score) / 2:.3f}"
        else:
            score = np.corrcoef(ranks, y)[0, 1]
            limit, error = self.limit, self.independent**-0.5
            shown = f"a rank correlation of {score:.2f}"
        if score < _STANDARD_ERRORS * error or score - error * (1 - score**2) < limit:
            return None
        return f"{shown} on held-out dates, and more than {self.limit:.2f} is beyond belief"


def check_leaks(
    X: pd.DataFrame,
    target: pd.Series,
    classes: tuple[str, ...] | None,
    spans: Spans,
    table: pd.DataFrame,
    options: Options,
) -> list[str]:
    """Refuse features that forecast the target too well. Returns caveats for those in `keep`.

    `target` is the column before it is cut into classes, and `table` has all the file's columns.
    """
    asset = asset_codes(table, options)[table.index.get_indexer(X.index)]
    trials = list(_trials(target, classes, spans, asset))
    built = set(X) - set(table)  # These were made from past prices, so they cannot leak.
    trusted = built | set(options.keep)
    found = [_culprits(X.iloc[trial.rows], trial, trusted) for trial in trials]
    # One class of several may be easy to tell for an honest reason.
    if not any(found) or (trials[0].is_label and not all(found)):
        return []
    verdicts = {name: verdict for blamed in found[::-1] for name, verdict in blamed.items()}
    suspects = [name for name in X if name in verdicts and name not in trusted]
    names = suspects or [name for name in X if name in verdicts and name not in built]
    if not names:
        return []
    finding = (
        f"From {listed(names)}, a quick fit predicts {quoted(target.name)} with "
        f"{verdicts[names[0]]} for such a target."
    )
    if not suspects:
        return [f"{finding} The run went on because of dataset.keep."]
    it = "it" if len(names) == 1 else "them"
    cause = (
        f"{finding} That is a leak: a feature must be known on its row's date, and the target "
        f"must begin after it. Lag {it} or leave {it} out, or confirm {it} with dataset.keep."
    )
    raise Unsettled(Problem(cause, {"drop": names}))


def _trials(
    target: pd.Series,
    classes: tuple[str, ...] | None,
    spans: Spans,
    asset: np.ndarray,
) -> Iterator[Trial]:
    past = belief.Past.of(target, spans, asset)
    if classes and (target.dtype.kind != "f" or target.nunique() == 2):
        codes = pd.factorize(target)[0]
        judged = np.ones(len(target), bool)
        if past.persistence >= belief.PERSISTENT:
            # A lasting state is easy to forecast, but not on the dates when it changes.
            judged = (past.earlier >= 0) & (codes != codes[past.earlier])
        commonest = np.argsort(-np.bincount(codes), kind="stable")
        for code in commonest[: _CLASSES_TRIED if len(classes) > 2 else 1]:
            limit = belief.auc_limit(target, classes)
            yield from _trial(1.0 * (codes == code), spans, judged, True, limit)
        return
    rows_per_date = len(target) / len(spans.dates)
    knows_assets = bool(asset.any()) or rows_per_date == 1
    if highest := belief.correlation_limit(target, past.persistence, knows_assets):
        values, everywhere = target.to_numpy(), np.ones(len(target), bool)
        yield from _trial(values, spans, everywhere, False, highest)
        if rows_per_date >= _ROWS_PER_DATE:  # The market's moves can drown a leak of the ranking.
            relative = target.groupby(spans.date).rank(pct=True).to_numpy()
            yield from _trial(relative, spans, everywhere, False, highest)


def _trial(
    values: np.ndarray, spans: Spans, judged: np.ndarray, is_label: bool, limit: float
) -> Iterator[Trial]:
    """The trial that scores the `judged` rows of held-out dates, unless they are too few."""
    blocks = min(_BLOCKS, len(spans.dates))
    held_out = spans.date * blocks // len(spans.dates) % 3 == 1
    sides = [spans.clear_of(np.flatnonzero(held_out)), held_out & judged]
    train, test = (_sampled(side, values if is_label else None) for side in sides)
    if min(len(train), len(test)) < _FEWEST_ROWS:
        return
    rows = np.concatenate([train, test])
    y = values[rows] if is_label else pd.Series(values[rows]).rank().to_numpy()
    # Rows are worth less where their labels overlap, or move together on a date.
    date = spans.date[test]
    first, second = neighbours(date)
    same = date[first] == date[second]
    together = max(likeness(pd.Series(values[test]), first[same], second[same]), 0)
    n_dates = len(np.unique(date))
    overlap = max(belief.usual_span(spans) * n_dates / len(np.unique(spans.date[held_out])), 1)
    independent = len(test) / (1 + together * (len(test) / n_dates - 1)) / overlap
    sides = np.split(np.arange(len(rows)), [len(train)])
    yield Trial(rows, y, sides[0], sides[1], independent, is_label, limit)


def _sampled(side: np.ndarray, label: np.ndarray | None) -> np.ndarray:
    """A bounded number of one side's rows, taken class by class so that a rare one stays."""
    masks = [side] if label is None else [side & (label == 0), side & (label == 1)]
    parts = [np.flatnonzero(mask) for mask in masks]
    return np.concatenate([part[sample(len(part), _SAMPLE // 2 // len(parts))] for part in parts])


def _culprits(X: pd.DataFrame, trial: Trial, trusted: set[str]) -> dict[str, str]:
    """The features without which the trial is believable, each with the score that it gave."""
    blamed: dict[str, str] = {}
    singles = single_terms(X)
    # Single features go first, so that an innocent partner of a leak is not blamed with it.
    for terms in (singles, singles + pair_terms(X, trial.y, trial.train)):
        while True:
            # A trusted feature may still be one half of a leak.
            dropped = blamed.keys() - trusted
            terms = [
                term
                for term in terms
                if dropped.isdisjoint(term.features) and not blamed.keys() >= set(term.features)
            ]
            if not (found := _first_leak(terms, trial)):
                break
            blamed = found | blamed
    return blamed


def _first_leak(terms: list[Term], trial: Trial) -> dict[str, str]:
    used: list[str] = []
    for term, forecast in boost(terms, trial.y, trial.train):
        used += term.features
        if verdict := trial.verdict(forecast):
            return dict.fromkeys(used, verdict)
    return {}
