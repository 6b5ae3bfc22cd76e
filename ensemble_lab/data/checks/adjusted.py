"""Prices that are adjusted for splits and dividends, beside those that are not."""

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import Problem, Unsettled, quoted

_ADJUSTED = {"adj", "adjusted", "adjclose"}
_SPLIT = np.log(1.2)  # The smallest usual split is 5 for 4.


def is_adjusted(name: str) -> bool:
    """Whether a column has a name such as Adj Close."""
    rest = set(words(name)) - {"close", "price", "px", "last"}
    return bool(rest) and rest <= _ADJUSTED


def best_price(table: pd.DataFrame, price: str, options: Options) -> str:
    """The table's adjusted price, if it has one that was not dropped; otherwise `price`."""
    if _ADJUSTED & set(words(price)):
        return price
    names = [name for name in table if is_adjusted(name) and name not in options.drop]
    return next((n for n in names if table[n].dtype.kind == "f" and table[n].min() > 0), price)


def check_price(table: pd.DataFrame, panel: Panel, options: Options, notes: list[str]) -> None:
    """Refuse a price in which a split would count as a return."""
    price = str(options.price)
    adjusted = best_price(table, price, options)
    if adjusted == price:
        return
    ours, theirs = (panel.next_return(table[name].to_numpy()) for name in (price, adjusted))
    gap = np.nan_to_num(np.abs(np.log1p(ours) - np.log1p(theirs)))
    at = gap.argmax()
    if gap[at] > _SPLIT:
        cause = (
            f"After row {table.index[at]}, {quoted(price)} moves by {ours[at]:+.0%} and "
            f"{quoted(adjusted)} by {theirs[at]:+.0%}, so a split would count as a return. Use "
            "the adjusted price, or put it in dataset.drop if it is the wrong one."
        )
        remedy = {"price": adjusted} | ({"target": None} if options.target == price else {})
        raise Unsettled(Problem(cause, remedy))
    if gap[at] > 0.001:
        notes.append(
            f"The returns of {quoted(price)} differ from those of {quoted(adjusted)}, which "
            "usually include dividends (see dataset.price)."
        )
