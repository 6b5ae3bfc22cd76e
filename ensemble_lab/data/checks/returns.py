"""What a ready-made target is: a past return, one that overlaps its neighbours, or one to trade."""

import re

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.adjusted import is_adjusted
from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import Problem, Unsettled, quoted

_SPANS = (*range(1, 31), 36, 40, 42, 48, 50, 52, 60, 63, 90, 100, 120, 126, 180, 200, 250, 252)
_STEPS = np.array([sign * span for span in _SPANS for sign in (-1, 1)])
_LONGEST = 756  # Three years of trading days.
_SAMPLE = 1_000
_FEWEST_ROWS = 30
_PERSISTENT = 0.35  # Returns over two dates, the least that overlap, have 0.5.
_NAMED_RETURN = re.compile(r"\b(ret|returns?|fwd|forward|logret)\b(?! on\b)")


def check_timing(
    table: pd.DataFrame, panel: Panel, options: Options, caveats: list[str]
) -> str | None:
    """Refuse a target that looks back, or looks further ahead than was declared.

    `table` has one row per date and asset, in the order of `panel`. Returns the reason why the
    target is no return to trade, if its timing gives one.
    """
    target, name = table[options.target], quoted(options.target)
    steps = _matching_steps(table, panel, target)
    past = {column: step for column, step in steps.items() if step < 0}
    ahead = {column: step for column, step in steps.items() if step > 0}
    if past and not ahead:
        return _refuse_past(past, target, options, caveats)
    # The target looks ahead, so a column whose past return it is holds a later price.
    later = [column for column in past if column not in (*options.drop, *options.keep)]
    if later and options.features is None:
        cause = (
            f"{quoted(later[0])} is a later price, from which the target {name} follows. Leave it "
            "out, or confirm it with dataset.keep."
        )
        raise Unsettled(Problem(cause, {"drop": later}))
    if options.horizon or options.label_end or 1 in ahead.values():
        return None
    for column, step in ahead.items():
        evidence = f"follows the return of {quoted(column)} over the next {step} dates"
        raise _overlap(name, evidence, step)
    if not _is_two_sided(target):
        return None
    persistence = _serial(target.to_numpy(), panel, np.array([1]))[0]
    if persistence < _PERSISTENT:
        return None
    evidence = f"has a correlation of {persistence:.2f} with its value on the next date"
    if span := _span(target, panel):
        raise _overlap(name, f"{evidence}, like a return over {span} dates", span)
    return (
        f"{name} {evidence}, so it is a level or a ratio. Name prices with dataset.price; if it "
        "is the return to the next date, set dataset.horizon=1."
    )


def why_untradable(target: pd.Series, label_end: np.ndarray, panel: Panel) -> str | None:
    """Why the target cannot be each asset's simple return from its date to the next, if so."""
    name, prices = quoted(target.name), "Name a column of prices with dataset.price"
    if target.dtype.kind != "f" or (target.dropna() % 1 == 0).all():
        return f"{name} holds labels or whole numbers. {prices}."
    if target.min() >= 0:
        return f"{name} is never negative, so it is no return. {prices}."
    if target.min() < -1:
        return (
            f"{name} is {target.min():g} in row {target.idxmin()}, and a return cannot be below "
            "-1. If it is in percent, divide it by 100; otherwise name prices with dataset.price."
        )
    if not panel.has_one_row_each:
        return "several rows share a date. Name the column of assets with dataset.entity."
    if (label_end != panel.label_end(1))[panel.time < panel.dates[-1]].any():
        return (
            f"the labels in {name} span several dates, or part of one, and a portfolio is valued "
            f"on each date. {prices}; the target can stay."
        )
    return None


def _refuse_past(
    past: dict[str, int], target: pd.Series, options: Options, caveats: list[str]
) -> str:
    price = max(past, key=lambda column: (column == options.price, is_adjusted(column)))
    span, is_sign = -past[price], target.nunique() <= 3
    period = f"{span} dates" if span > 1 else "period"
    cause = (
        f"{quoted(target.name)} follows the {'direction' if is_sign else 'return'} of "
        f"{quoted(price)} over the {period} up to each row's own date, so it is known by then and "
        "is no forecast."
    )
    remedy = "Predict the forward return, with dataset.price and no target."
    if past.keys() & set(options.keep):
        caveats.append(f"The target {cause}")
        return f"{cause} {remedy}"
    changes: dict[str, object] = {"price": price, "target": None}
    changes |= {"horizon": span} if span > 1 and not options.horizon else {}
    changes |= {"classes": "sign"} if is_sign else {}
    confirm = f"To explain the past on purpose, put {quoted(price)} in dataset.keep."
    raise Unsettled(Problem(f"The target {cause} {remedy} {confirm}", changes))


def _overlap(name: str, evidence: str, span: int) -> Unsettled:
    cause = (
        f"The target {name} {evidence}, so neighbouring labels overlap and would leak. Say how "
        "many dates a label spans with dataset.horizon (1 if they do not overlap), or name "
        "dataset.label_end."
    )
    return Unsettled(Problem(cause, {"horizon": span}))


def _matching_steps(table: pd.DataFrame, panel: Panel, target: pd.Series) -> dict[str, int]:
    """The columns whose return the target follows, each with its span: negative for the past."""
    rows = _sample(target.notna().to_numpy())
    is_sign = target.nunique() <= 3
    if len(rows) < _FEWEST_ROWS or not (is_sign or target.dtype.kind == "f"):
        return {}
    y = target.iloc[rows].to_numpy()
    if is_sign:
        code = np.unique(y, return_inverse=True)[1]
        y = code - code.max() / 2
    others, found = panel.rows_after(rows, _STEPS), {}
    for name, column in table.select_dtypes(float).items():
        price = column.to_numpy()
        if name == target.name or (price <= 0).any() or len(np.unique(price[rows])) < 20:
            continue
        other = np.where(others < 0, np.nan, price[others])
        change = np.log(other / price[rows]) * np.sign(_STEPS)[:, None]
        agreement = np.nan_to_num(np.sign(change) * np.sign(y))
        compared = np.count_nonzero(agreement, axis=1)
        share = np.abs(agreement.sum(axis=1)) / np.maximum(compared, 1) * (compared >= _FEWEST_ROWS)
        best = share.argmax()
        known = agreement[best] != 0
        if share[best] > 0.8 and _follows(y[known], change[best, known], is_sign):
            found[str(name)] = int(_STEPS[best])
    return found


def _follows(y: np.ndarray, change: np.ndarray, is_sign: bool) -> bool:
    if not is_sign:  # Ranks treat simple, log and percent returns alike, and forgive a split.
        return np.ptp(y) > 0 and pd.Series(y).rank().corr(pd.Series(change).rank()) > 0.97
    rises = [change[side] > 0 for side in (y < 0, y > 0)]
    return bool(min(map(len, rises)) >= 10 and abs(rises[0].mean() - rises[1].mean()) > 0.95)


def _is_two_sided(target: pd.Series) -> bool:
    return target.dtype.kind == "f" and target.min() < 0 < target.max() and target.nunique() > 10


def _span(target: pd.Series, panel: Panel) -> int | None:
    """How many dates a persistent target sums over; None if it seems to be a level."""
    y = target.to_numpy()
    lags = np.arange(1, min(len(panel.dates) // 2, _LONGEST) + 1)
    # A return that enters a sum over h dates leaves it h dates later. So the sum's changes have a
    # correlation of -1/2 at lag h and none beside it, which a level's changes do not.
    echo = _serial(y - panel.shifted(y, -1), panel, lags)
    at = echo.argmin()
    if at and echo[at] < -0.3 and echo[at - 1] > echo[at] / 2:
        return int(lags[at])
    if not _NAMED_RETURN.search(" ".join(words(str(target.name)))):
        return None
    # Labels of varying length leave no such mark, but their correlation ends with the overlap.
    faded = np.append(_serial(y, panel, lags) < 0.1, True)
    return int(faded.argmax()) + 1


def _serial(values: np.ndarray, panel: Panel, lags: np.ndarray) -> np.ndarray:
    """The rank correlation with the same asset's value at each lag; 0 where chance explains it."""
    ranks = pd.Series(values).rank()
    score = np.append((ranks - ranks.mean()) / (ranks.std() or 1), np.nan)
    rows = _sample(~np.isnan(values))
    now, later = score[rows], score[panel.rows_after(rows, lags)]
    products = now * later
    pairs = np.maximum(np.isfinite(products).sum(axis=1), 1)
    spread = np.nansum((now**2 + later**2) / 2, axis=1)
    correlation = np.nansum(products, axis=1) / np.maximum(spread, 1)
    return np.where(np.abs(correlation) * np.sqrt(pairs) > 3.5, correlation, 0)


def _sample(known: np.ndarray) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(known))[:_SAMPLE])
