"""Stock splits that would count as returns, as the table's other columns reveal them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import quoted

PRICE_WORDS = {"close", "price", "prc", "px", "last"}
_ADJUSTED = {"adj", "adjusted", "adjclose"}
_SHARE_COUNTS = {"split", "splits", "shares", "shrout", "csho", "factor", "cfacpr", "cfacshr"}
_SMALLEST_SPLIT = np.log(1.2)  # The smallest usual split is 5 for 4.
_SAMPLE = 1_000


class Doubt(NamedTuple):
    """Rows whose move to the next row is no return, what shows it, and any better source."""

    rows: np.ndarray
    evidence: str
    remedy: dict[str, Any] | None = None


def is_adjusted(name: str) -> bool:
    """Whether a column has a name such as Adj Close."""
    rest = set(words(name)) - PRICE_WORDS
    return bool(rest) and rest <= _ADJUSTED


def best_price(table: pd.DataFrame, price: str, options: Options) -> str:
    """The table's adjusted price, if it has one that was not dropped; otherwise `price`."""
    if _ADJUSTED & set(words(price)):
        return price
    names = [name for name in table if is_adjusted(name) and name not in options.drop]
    return next((n for n in names if table[n].dtype.kind == "f" and table[n].min() > 0), price)


def likely_returns(table: pd.DataFrame, panel: Panel, price: np.ndarray) -> dict[str, Any]:
    """The options that name a column with each row's return on `price`, if there is one."""
    move = np.log1p(panel.next_return(price))
    rows = _sample(move)
    found = [
        (column.mean() / unit, {"returns": str(name)} | ({"percent": True} if unit > 1 else {}))
        for name, column in table.select_dtypes(float).items()
        for unit in (1, 100)
        if _tracks(column.to_numpy()[panel.next_row[rows]] / unit, move[rows])
    ]
    # Of returns with and without dividends, those with them are the higher.
    return max(found, key=lambda one: one[0], default=(0, {}))[1]


def splits(
    table: pd.DataFrame,
    panel: Panel,
    move: np.ndarray,
    like_splits: np.ndarray,
    options: Options,
    notes: list[str],
) -> Iterator[Doubt]:
    """Moves that another column contradicts.

    `move` is the log return to each next row, and `like_splits` the rows where it is a split ratio.
    """
    price = str(options.price)
    adjusted = best_price(table, price, options)
    if adjusted != price:
        gap = np.abs(move - np.log1p(panel.next_return(table[adjusted].to_numpy())))
        remedy = {"price": adjusted} | ({"target": None} if options.target == price else {})
        evidence = f"but {quoted(adjusted)} does not, so a split would count as a return"
        yield Doubt(np.flatnonzero(gap > _SMALLEST_SPLIT), evidence, remedy)
        if (gap > 0.001).any():
            notes.append(
                f"The returns of {quoted(price)} differ from those of {quoted(adjusted)}, which "
                "usually include dividends (see dataset.price)."
            )
    large = np.flatnonzero(np.abs(move) > _SMALLEST_SPLIT)
    if not len(large):
        return
    better = likely_returns(table, panel, table[price].to_numpy())
    others = [name for name in table.select_dtypes(float) if name != price]
    for name in sorted(others, key=lambda name: name != better.get("returns")):
        if is_adjusted(name) and name in options.drop:
            continue
        column = table[name].to_numpy()
        evidence = f"but {quoted(name)} shows no such move, so a split would count as a return"
        rows = _contradicted(_as_returns, column, panel, move, large)
        yield Doubt(rows, evidence, better if name == better.get("returns") else None)
        # A market value also parts from the price when shares are issued, so it counts for less.
        yield Doubt(_contradicted(_as_level, column, panel, move, like_splits), evidence)
        if _SHARE_COUNTS & set(words(name)):
            rows = large[_counts_shares(column, panel, move, large)]
            yield Doubt(rows, f"and {quoted(name)} shows that this is a split")


def _contradicted(
    read: Callable[[np.ndarray, np.ndarray], list[np.ndarray]],
    column: np.ndarray,
    panel: Panel,
    move: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    """Those of `rows` whose move a column lacks, although it follows the price elsewhere."""
    sample = _sample(move)
    with np.errstate(all="ignore"):
        usual, there = (read(column[at], column[panel.next_row[at]]) for at in (sample, rows))
    theirs = [one for one, trial in zip(there, usual, strict=True) if _tracks(trial, move[sample])]
    if not theirs:
        return rows[:0]
    gap = np.abs(np.array(theirs) - move[rows]).min(axis=0)
    return rows[(gap > _SMALLEST_SPLIT) & (np.abs(theirs[0]) < np.abs(move[rows]) / 2)]


def _as_returns(now: np.ndarray, then: np.ndarray) -> list[np.ndarray]:
    """The log returns that a column may hold: past or next, simple or log, in percent or not."""
    returns = [values / unit for values in (then, now) for unit in (1, 100)]
    return [*map(np.log1p, returns), *returns]


def _as_level(now: np.ndarray, then: np.ndarray) -> list[np.ndarray]:
    return [np.log(then / now)]


def _counts_shares(
    column: np.ndarray, panel: Panel, move: np.ndarray, large: np.ndarray
) -> np.ndarray:
    """Which of the `large` moves equal a column's change, or the ratio that it states."""
    now, then = column[large], column[panel.next_row[large]]
    with np.errstate(all="ignore"):
        ratios = np.abs(np.log([then / now, np.where(then != now, then, 1)]))
    return (np.abs(ratios - np.abs(move[large])) < np.abs(move[large]) / 4).any(axis=0)


def _sample(move: np.ndarray) -> np.ndarray:
    moved = np.flatnonzero(np.abs(move) > 0)
    return moved[:: max(len(moved) // _SAMPLE, 1)]


def _tracks(theirs: np.ndarray, ours: np.ndarray) -> bool:
    """Whether two series of returns agree on most dates, up to dividends and rounding."""
    known = np.isfinite(theirs)
    if known.sum() < max(3, len(ours) / 4):
        return False
    return bool(np.median(np.abs(theirs - ours)[known]) < np.median(np.abs(ours[known])) / 4)
