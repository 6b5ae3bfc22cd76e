"""What a ready-made target is: a past return, one that overlaps its neighbours, or one to trade."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.adjusted import PRICE_WORDS, is_adjusted
from ensemble_lab.data.checks.dependence import sample
from ensemble_lab.data.checks.leaks.limits import PERSISTENT, is_named_direction, is_named_return
from ensemble_lab.data.checks.windows import Window, matching_windows
from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import Problem, Unsettled, quoted

_LARGEST_RETURN = 59  # Cents against dollars give 99.
_LONGEST = 756  # Three years of trading days.
_OVERLAPPING_SIGNS = 0.45  # The signs of returns over three dates have 0.46.
_SAMPLE = 1_000


class Timing(NamedTuple):
    """What the prices in a table say about its target.

    Attributes
    ----------
    horizon
        How many dates a label spans.
    untradable
        The reason why the target is no return to trade, if there is one.
    follows_price
        Whether the target is the return of some column, or its direction.
    """

    horizon: int | None
    untradable: str | None = None
    follows_price: bool = False


def check_timing(
    table: pd.DataFrame, panel: Panel, options: Options, notes: list[str], caveats: list[str]
) -> Timing:
    """Refuse a target that looks back, or that overlaps its neighbours with no horizon declared.

    `table` has one row per date and asset, in the order of `panel`.
    """
    target, name = table[options.target], quoted(options.target)
    windows = matching_windows(table, panel, target)
    if not windows:
        is_declared = options.horizon or options.label_end
        return Timing(options.horizon, None if is_declared else _why_level(target, panel))
    column = min(windows, key=lambda column: _rank_as_price(column, windows[column], options))
    start, end = windows[column]
    if end <= 0:
        past = {column: window.start for column, window in windows.items() if window.end <= 0}
        return Timing(options.horizon, _refuse_past(past, table, options, caveats))
    if options.label_end:
        return Timing(None, follows_price=True)
    if end - start > 1 and not options.horizon:
        evidence = f"follows the return of {quoted(column)} over {end - start} dates"
        raise _overlap(name, evidence, end)
    if end <= (options.horizon or 1):
        return Timing(options.horizon, follows_price=True)
    notes.append(
        f"{name} follows the return of {quoted(column)} up to {end} dates ahead, so that is how "
        "far its labels are purged."
    )
    return Timing(end, follows_price=True)


def _rank_as_price(column: str, window: Window, options: Options) -> tuple:
    """Lowest for the column most likely to hold the price on its row's own date.

    A column that leads or lags the price shows the same return in another window.
    """
    is_plain = is_adjusted(column) or set(words(column)) <= PRICE_WORDS
    is_plain = is_plain and not any(character.isdigit() for character in column)
    return column != options.price, not is_plain, window.end <= 0, window.end


def _why_level(target: pd.Series, panel: Panel) -> str | None:
    """Why a persistent target is no return, if so. Refuses one that is a sum of several."""
    name = quoted(target.name)
    is_sign = target.nunique() <= 3 and is_named_direction(target.name, *target.dropna().unique())
    if not (is_sign or _is_two_sided(target)):
        return None
    y = np.where(target.isna(), np.nan, pd.factorize(target, sort=True)[0] if is_sign else target)
    persistence = _serial(y, panel, np.array([1]))[0]
    if persistence < (_OVERLAPPING_SIGNS if is_sign else PERSISTENT):
        return None
    evidence = f"has a correlation of {persistence:.2f} with its value on the next date"
    if span := _fading(y, panel) if is_sign else _span(target, panel):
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
    if target.max() > _LARGEST_RETURN:
        return (
            f"{name} is {target.max():g} in row {target.idxmax()}, as if a price were in the wrong "
            "unit. Correct or empty the cell, or name prices with dataset.price."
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
    past: dict[str, int], table: pd.DataFrame, options: Options, caveats: list[str]
) -> str:
    target = table[options.target]
    price = max(past, key=lambda column: (column == options.price, is_adjusted(column)))
    span, is_sign = -past[price], target.nunique() <= 3
    period = f"{span} dates" if span > 1 else "period"
    cause = (
        f"{quoted(target.name)} follows the {'direction' if is_sign else 'return'} of "
        f"{quoted(price)} over the {period} up to each row's own date, so it is known by then and "
        "is no forecast."
    )
    remedy = "Predict the forward return, with dataset.price and no target."
    changes: dict[str, object] = {"price": price, "target": None}
    if table[price].min() <= 0 and span == 1 and not is_sign:
        remedy = "Predict the next one, with dataset.returns and no target."
        changes = {"returns": target.name, "target": None}
    if past.keys() & set(options.keep):
        caveats.append(f"The target {cause}")
        return f"{cause} {remedy}"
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


def _is_two_sided(target: pd.Series) -> bool:
    return target.dtype.kind == "f" and target.min() < 0 < target.max() and target.nunique() > 10


def _span(target: pd.Series, panel: Panel) -> int | None:
    """How many dates a persistent target sums over; None if it seems to be a level."""
    y = target.to_numpy()
    lags = _lags(panel)
    # A return that enters a sum over h dates leaves it h dates later. So the sum's changes have a
    # correlation of -1/2 at lag h and none beside it, which a level's changes do not.
    echo = _serial(y - panel.shifted(y, -1), panel, lags)
    at = echo.argmin()
    if at and echo[at] < -0.3 and echo[at - 1] > echo[at] / 2:
        return int(lags[at])
    if not is_named_return(target.name):
        return None
    return _fading(y, panel)  # Labels of varying length leave no such mark.


def _fading(values: np.ndarray, panel: Panel) -> int:
    """The first lag at which the serial correlation is gone, as it is where overlap ends."""
    faded = np.append(_serial(values, panel, _lags(panel)) < 0.1, True)
    return int(faded.argmax()) + 1


def _lags(panel: Panel) -> np.ndarray:
    return np.arange(1, min(len(panel.dates) // 2, _LONGEST) + 1)


def _serial(values: np.ndarray, panel: Panel, lags: np.ndarray) -> np.ndarray:
    """The rank correlation with the same asset's value at each lag; 0 where chance explains it."""
    ranks = pd.Series(values).rank()
    score = np.append((ranks - ranks.mean()) / (ranks.std() or 1), np.nan)
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[sample(len(rows), _SAMPLE)]
    now, later = score[rows], score[panel.rows_after(rows, lags)]
    products = now * later
    pairs = np.maximum(np.isfinite(products).sum(axis=1), 1)
    spread = np.nansum((now**2 + later**2) / 2, axis=1)
    correlation = np.nansum(products, axis=1) / np.maximum(spread, 1)
    return np.where(np.abs(correlation) * np.sqrt(pairs) > 3.5, correlation, 0)
