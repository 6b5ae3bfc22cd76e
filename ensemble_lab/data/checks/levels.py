"""Tables of prices that were not declared as such, so that price levels would be compared."""

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.adjusted import best_price
from ensemble_lab.data.features import is_quote
from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted

_UNIT_ROOT = 30  # A random walk of n dates has n (1 - autocorrelation) below this all but always.
_MOST_COMPARED = 50


def refuse_levels(table: pd.DataFrame, features: list[str], options: Options) -> None:
    """Refuse a wide table read as one asset, and a vendor's bars whose close is the target."""
    if options.features is not None or options.returns or not options.time:
        return
    chosen = str(options.header_name)
    others = [name for name in features if name not in options.keep]
    are_bars = any(map(_is_bar, others))
    if are_bars and options.price is None and _is_bar(chosen):
        _refuse_price_as_target(table, chosen, options)
    elif not (are_bars or is_quote(chosen) or options.entity):
        _refuse_wide(table, chosen, others, options)


def _is_bar(name: str) -> bool:
    return any(is_quote(word) or word == "volume" for word in words(name)[-1:])


def _refuse_price_as_target(table: pd.DataFrame, target: str, options: Options) -> None:
    if options.entity:
        table = table[table[options.entity] == table[options.entity].mode()[0]]
    level = table.sort_values(options.time)[target].dropna()
    if "volume" in words(target) or not (
        table[options.time].is_unique and _moves_like_a_price(level)
    ):
        return
    cause = (
        f"The target {quoted(target)} moves like a price, and other columns repeat it or tell the "
        "date. dataset.price predicts its next return from its past instead."
    )
    raise Unsettled(Problem(cause, {"price": best_price(table, target, options), "target": None}))


def _refuse_wide(table: pd.DataFrame, chosen: str, others: list[str], options: Options) -> None:
    if len(others) < (1 if options.forward else 2) or any(table[others].dtypes != np.float64):
        return
    if not options.forward and (options.horizon or options.label_end):
        return  # The target was made on purpose.
    if not table[options.time].is_unique:
        return
    levels = table.sort_values(options.time)[[chosen, *others]]
    walks = [_is_random_walk(column.dropna()) for _, column in levels.items()]
    if not walks[0] or np.mean(walks[1:]) < 0.75 or _has_own_lag(levels):
        return
    cause = (
        f"{listed(others, 3)} {'move' if len(others) > 1 else 'moves'} like {quoted(chosen)}, as "
        "other assets' prices would, and such levels tell the model the date. Read every column "
        "as an asset with dataset.wide=true, or name the true features in dataset.features."
    )
    raise Unsettled(Problem(cause, {"wide": True, "price": None, "target": None}))


def _is_random_walk(level: pd.Series) -> bool:
    """Dickey and Fuller's test, which a series that reverts, such as a volatility, fails."""
    if not _moves_like_a_price(level):
        return False
    return bool(level.diff().var() / level.var() < 2 * _UNIT_ROOT / len(level))


def _has_own_lag(levels: pd.DataFrame) -> bool:
    """Whether another column repeats the first column's changes a few dates later."""
    changes = levels.diff()
    own, others = changes.iloc[:, 0], changes.iloc[:, 1:_MOST_COMPARED]
    others = others.loc[:, others.std() > 0]
    return any((others.corrwith(own.shift(lag)) > 0.9).any() for lag in (1, 2, 3, 5))


def _moves_like_a_price(level: pd.Series) -> bool:
    """Whether a positive series wanders. One that grows smoothly, such as GDP, does not."""
    if level.dtype.kind != "f" or level.nunique() < 10 or level.min() < 0:
        return False
    change = level.diff()
    is_smooth = (change > 0).mean() > 0.8 or (change.var() > 0 and change.autocorr() > 0.5)
    return bool(0 < change.var() < 0.5 * level.var() and not is_smooth)
