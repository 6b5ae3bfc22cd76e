"""The features of a table with time: no price levels, trailing returns, and ranks within a date."""

import re

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import name_key, words
from ensemble_lab.data.options import Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import listed
from ensemble_lab.data.returns import Returns
from ensemble_lab.errors import InputError

_QUOTE = re.compile(
    r"(adj(usted|\.)? ?|px |prev(ious|\.)? ?|pre ?)?"
    r"(open|high|low|close|last|bid|ask|mid|vwap|settle|price|prc|adjusted)( price|/last)?|"
    r"openprc|altprc|bidlo|askhi"
)
# Counts and sums of money that grow over the years, as prices do.
_ACTIVITY = {"volume", "vol", "turnover", "amount", "trades", "transactions"}
_SMALLEST_ACTIVITY = 100  # A smaller value under such a name is a ratio or a volatility.
_BOOKKEEPING = re.compile(
    r"dividends?|stock splits|capital gains|factor|cfac(pr|shr)|open ?int(erest)?|"
    r"(% ?|pct ?|net )?(change|chg)( ?(%|\(%\)|pct|percent))?"
)
_FIRST_DATES = 10


def is_quote(name: str) -> bool:
    """Whether a column has the name of a price, such as Open or Adj Close."""
    return _QUOTE.fullmatch(name_key(name)) is not None


def choose(
    table: pd.DataFrame, features: list[str], panel: Panel, options: Options, notes: list[str]
) -> tuple[list[str], tuple[int, ...]]:
    """The columns that serve as features, and the lags to build beside them."""
    if options.traded is None or options.features is not None:
        return features, options.lags or ()
    # Judged on the first dates alone, so that later data cannot change the set of features.
    first = table.iloc[: np.searchsorted(panel.date, _FIRST_DATES)]
    numbers = [name for name in features if first[name].dtype.kind == "f"]
    levels = [name for name in numbers if _is_level(first, name, panel, options)]
    # A vendor's bars are a history of prices, whatever else stands beside them.
    has_bars = sum(map(is_quote, levels)) >= 3 or any(_is_activity(first[name]) for name in levels)
    levels += [name for name in numbers if has_bars and _BOOKKEEPING.fullmatch(name_key(name))]
    kept = [name for name in features if name not in levels or name in options.keep]
    if left_out := [name for name in (options.price, *levels) if name and name not in kept]:
        notes.append(
            f"Left out {listed(left_out)}: a level of prices or volumes tells the model the date, "
            "not the return (dataset.keep brings a column back)."
        )
    if options.lags is not None:
        return kept, options.lags
    has_features = any(name in numbers or first[name].nunique() > 1 for name in kept)
    if has_features and not has_bars:
        return kept, ()
    slow = panel.dates.dtype.kind == "M" and not panel.is_daily
    return kept, (1, 3, 12) if slow else (1, 5, 20)


def derive(
    X: pd.DataFrame, panel: Panel, returns: Returns | None, lags: tuple[int, ...], normalize: bool
) -> pd.DataFrame:
    """Add the trailing returns to the chosen columns, and rank them within each date."""
    if lags and returns:
        lagged = returns.lagged(lags)
        X = X.assign(**{f"{name}_" if name in X else name: lagged[name] for name in lagged})
    if not normalize:
        return X
    if len(panel.dates) == len(X):
        raise InputError("dataset.normalize ranks rows within a date, but each has one row.")
    return panel.ranked(X)


def _is_level(first: pd.DataFrame, name: str, panel: Panel, options: Options) -> bool:
    if is_quote(name) or _is_activity(first[name]):
        return True
    if options.price is None:
        return False
    ratio = first[name] / first[options.price]
    # A market value is a multiple of the price. That ranks a panel's assets, but not one series.
    is_multiple = not panel.asset.any() and 0 < ratio.max() < 1.002 * ratio.min()
    return bool(is_multiple or (ratio - 1).abs().lt(0.1).mean() > 0.8)


def _is_activity(column: pd.Series) -> bool:
    name = words(str(column.name))
    is_large = column.median() > _SMALLEST_ACTIVITY
    return name == ["volume"] or (bool(name) and name[-1] in _ACTIVITY and is_large)
