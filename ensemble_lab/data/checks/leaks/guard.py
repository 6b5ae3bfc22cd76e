"""Stop a run on dated data whose target can be forecast too well.

A quick fit is scored on held-out dates. Where it does better than any honest forecast of such a
target could, the features that it used hold the future, whatever the pattern is.
"""

from collections import ChainMap
from dataclasses import replace

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.leaks import limits
from ensemble_lab.data.checks.leaks.probes import Probe
from ensemble_lab.data.checks.leaks.quick_fit import Term, boost, pair_terms, single_terms
from ensemble_lab.data.checks.undeclared import asset_codes
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted
from ensemble_lab.spans import Spans

_CLASSES_TRIED = 3
_ROWS_PER_DATE = 5  # From here on, assets are also compared with others of their date.


def check_leaks(
    X: pd.DataFrame,
    target: pd.Series,
    classes: tuple[str, ...] | None,
    spans: Spans,
    follows_price: bool,
    table: pd.DataFrame,
    options: Options,
) -> list[str]:
    """Refuse features that forecast the target too well. Returns caveats for those in `keep`.

    `target` is the column before it is cut into classes, and `table` has all the file's columns.
    `follows_price` says that the target is known to be a return, or the direction of one.
    """
    asset = asset_codes(table, options)[table.index.get_indexer(X.index)]
    past = limits.Past.of(target, spans, asset)
    built = set(X) - set(table)  # These were made from past prices, so they cannot leak.
    trusted = built | set(options.keep)
    if classes and (target.dtype.kind != "f" or target.nunique() <= _CLASSES_TRIED):
        limit = limits.auc_limit(target, classes, follows_price)
        verdicts = _label_leaks(X, target, spans, past, limit, trusted)
    elif highest := limits.correlation_limit(target, follows_price, past):
        verdicts = _number_leaks(X, target, spans, highest, trusted)
    else:
        return []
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
    if not follows_price and limits.looks_like_return(target):
        cause += " If the target is the return up to its row's date, make it dataset.returns."
    raise Unsettled(Problem(cause, {"drop": names}))


def _label_leaks(
    X: pd.DataFrame,
    target: pd.Series,
    spans: Spans,
    past: limits.Past,
    limit: float,
    trusted: set[str],
) -> dict[str, str]:
    codes, judged = pd.factorize(target)[0], np.ones(len(target), bool)
    if past.persistence >= limits.PERSISTENT:
        # A lasting state is easy to forecast, but not on the dates when it changes.
        judged = (past.earlier >= 0) & (codes != codes[past.earlier])
    commonest = np.argsort(-np.bincount(codes), kind="stable")
    tried = commonest[: _CLASSES_TRIED if len(commonest) > 2 else 1]
    found = []
    for code in tried:
        if probe := Probe.of(1.0 * (codes == code), spans, judged, limit, is_label=True):
            sampled = X.iloc[probe.rows]
            returns = [name for name in X if limits.looks_like_return(sampled[name])]
            stricter = replace(probe, limit=min(limit, limits.FROM_RETURNS_LIMIT))
            found.append(
                _leaking_features(sampled, probe, trusted)
                | _leaking_features(sampled[returns], stricter, trusted)
            )
    # One class of several may be easy to tell for an honest reason.
    is_leak = sum(map(bool, found)) > len(tried) / 2
    return dict(ChainMap(*found)) if is_leak else {}


def _number_leaks(
    X: pd.DataFrame, target: pd.Series, spans: Spans, limit: float, trusted: set[str]
) -> dict[str, str]:
    forms = [target]
    if len(target) >= _ROWS_PER_DATE * len(spans.dates):
        # The market's moves can drown a leak of how the assets rank.
        forms.append(target.groupby(spans.date).rank(pct=True))
    verdicts: dict[str, str] = {}
    for form in forms:
        if probe := Probe.of(form.to_numpy(), spans, np.ones(len(X), bool), limit, is_label=False):
            verdicts = _leaking_features(X.iloc[probe.rows], probe, trusted) | verdicts
    return verdicts


def _leaking_features(X: pd.DataFrame, probe: Probe, trusted: set[str]) -> dict[str, str]:
    """The features without which the probe is believable, each with the score that it gave."""
    blamed: dict[str, str] = {}
    set_aside: set[str] = set()
    singles = single_terms(X)
    # Single features go first, so that an innocent partner of a leak is not blamed with it.
    for terms in (singles, singles + pair_terms(X, probe.y, probe.train)):
        while found := _first_leak([t for t in terms if set_aside.isdisjoint(t.features)], probe):
            blamed = found | blamed
            # A trusted feature that leaks only with a partner may have other partners.
            set_aside |= found.keys() - trusted or found.keys()
    return blamed


def _first_leak(terms: list[Term], probe: Probe) -> dict[str, str]:
    used: list[str] = []
    for term, forecast in boost(terms, probe.y, probe.train):
        used += term.features
        if verdict := probe.verdict(forecast):
            return dict.fromkeys(used, verdict)
    return {}
