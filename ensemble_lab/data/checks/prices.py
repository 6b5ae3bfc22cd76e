"""Prices and returns that would give false returns: wrong units, splits and impossible values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.adjusted import Doubt, likely_returns, splits
from ensemble_lab.data.io.names import words
from ensemble_lab.data.options import Options
from ensemble_lab.data.panel import Panel
from ensemble_lab.data.problems import Problem, Unsettled, quoted
from ensemble_lab.data.returns import Returns
from ensemble_lab.data.target import label
from ensemble_lab.errors import counted

_OTHER_UNIT = np.log(60)  # Cents against dollars is 100, give or take the period's true return.
_SPIKE = np.log(4)
_LARGE = np.log(1.7)
_SPLIT_RATIOS = np.log([1 / 2, 1 / 3, 1 / 4, 1 / 5, 1 / 6, 1 / 7, 1 / 8, 1 / 10, 1 / 15, 1 / 20])
_REVERSE_RATIOS = np.log([5, 8, 10, 15, 20])  # Smaller rises are as likely to be takeovers.
_MISSING_CODES = (-66, -77, -88, -99, -99.99, -999)  # As CRSP and Kenneth French write them.
_VOLUME_DAYS = 20


def checked_returns(
    table: pd.DataFrame, panel: Panel, options: Options, notes: list[str], caveats: list[str]
) -> Returns:
    """The returns of dataset.returns or dataset.price. `table` is in the order of `panel`."""
    if options.returns:
        returns = Returns.of_returns(panel, _fractions(table[options.returns], options))
    else:
        returns = Returns.of_prices(panel, _positive(table, panel, options))
    if options.jumps == "keep":
        return returns
    # A total loss is a fact that no unit explains.
    move = np.log1p(np.where(returns.to_next_row > -1, returns.to_next_row, np.nan))
    doubts = [*_wrong_units(move, panel)]
    like_splits = np.zeros(0, int)
    if not options.returns:
        like_splits = _like_splits(move, panel)
        revealed = splits(table, panel, move, like_splits, options, notes)
        doubts = [*revealed, *doubts, *_unadjusted(table, panel, move, like_splits)]
    doubts = [doubt for doubt in doubts if len(doubt.rows)]
    if doubts and options.jumps is None:
        raise Unsettled(_problem(doubts[0], table, returns, options))
    if options.jumps == "drop":
        rows = np.unique(np.concatenate([like_splits, *(doubt.rows for doubt in doubts)]))
        notes.append(f"dataset.jumps=drop leaves {counted(len(rows), 'return')} unknown.")
        return returns.without(rows)
    if len(like_splits):
        caveats.append(
            f"{_describe(like_splits, table, returns, options)}, which is taken as a true return. "
            "If it is a split, use adjusted prices or set dataset.jumps=drop."
        )
    return returns


def _positive(table: pd.DataFrame, panel: Panel, options: Options) -> np.ndarray:
    column = table[options.price]
    wrong = column <= 0
    if not wrong.any():
        return column.to_numpy()
    name, values = str(column.name), column[wrong].unique()
    cause = (
        f"The price {quoted(name)} is {values[0]:g} in row {wrong.idxmax()} "
        f"({counted(wrong.sum(), 'such row')}), and returns need prices above 0."
    )
    if remedy := likely_returns(table, panel, column.abs().where(column != 0).to_numpy()):
        raise Unsettled(Problem(f"{cause} {quoted(remedy['returns'])} holds returns.", remedy))
    if len(values) <= 3 and wrong.mean() < 0.5 and (values % 1 == 0).all():
        cause += " If it marks a date without a price, list it in dataset.missing."
        raise Unsettled(Problem(cause, {"missing": [f"{name}:{label(v)}" for v in values]}))
    if column.abs().median() < 1 and 0.2 < wrong.mean() < 0.8:
        cause += " The column seems to hold returns already."
        raise Unsettled(Problem(cause, {"returns": name, "price": None}))
    raise Unsettled(Problem(f"{cause} Correct or empty the cells, or name dataset.returns."))


def _fractions(column: pd.Series, options: Options) -> np.ndarray:
    """A column of simple returns, as fractions."""
    name, codes = str(column.name), column.isin(_MISSING_CODES)
    values = column / 100 if options.percent else column
    impossible = values < -1
    if (coded := codes & (impossible | (column < -99))).any():
        cause = (
            f"The return {quoted(name)} is {column[coded].iloc[0]:g} in row {coded.idxmax()}, a "
            "code for a missing value. List it in dataset.missing."
        )
        marks = [f"{name}:{label(code)}" for code in column[coded].unique()]
        raise Unsettled(Problem(cause, {"missing": marks}))
    if values.count() > 20 and values.min() >= 0 and values.median() > 0.5:
        cause = f"{quoted(name)} is never negative, and its median is {values.median():.3g}"
        advice = "dataset.returns takes net returns, such as 0.05; name prices with dataset.price."
        raise Unsettled(Problem(f"{cause}. {advice}"))
    typical = values[values != 0].abs().median()
    if options.percent is None and (typical > 0.3 or impossible.mean() > 0.01):
        cause = (
            f"A typical return in {quoted(name)} is {typical:.0%}, so it seems to be in percent. "
            "Set dataset.percent=true, or false if these are fractions."
        )
        raise Unsettled(Problem(cause, {"percent": True}))
    if impossible.any():
        cause = (
            f"The return {quoted(name)} is {column[impossible].iloc[0]:g} in row "
            f"{impossible.idxmax()}, which loses more than everything. Correct the cell; "
            "dataset.returns takes simple returns, not logarithms."
        )
        raise Unsettled(Problem(cause))
    return values.to_numpy()


def _wrong_units(move: np.ndarray, panel: Panel) -> Iterator[Doubt]:
    """Moves too large for any market, and large ones that the asset's next large move undoes."""
    yield Doubt(np.flatnonzero(np.abs(move) > _OTHER_UNIT), "as if its unit changed")
    rows = np.flatnonzero(np.abs(move) > _SPIKE)
    rows = rows[np.argsort(panel.asset[rows], kind="stable")]
    first, second = rows[:-1], rows[1:]
    undone = (panel.asset[first] == panel.asset[second]) & (
        np.abs(move[first] + move[second]) < np.log(1.4)
    )
    yield Doubt(
        np.union1d(first[undone], second[undone]), "and later jumps back, as a wrong price does"
    )


def _like_splits(move: np.ndarray, panel: Panel) -> np.ndarray:
    """Moves by a usual split ratio, give or take an ordinary period's return."""
    rows = np.flatnonzero(np.abs(move) > _LARGE)
    if not len(rows):
        return rows
    usual = pd.Series(np.abs(move)).groupby(panel.asset).median()[panel.asset[rows]].to_numpy()
    ratios = np.append(_SPLIT_RATIOS, _REVERSE_RATIOS)
    distance = np.abs(move[rows, None] - ratios).min(axis=1)
    return rows[distance <= np.clip(4 * usual, 0.001, 0.06)]


def _unadjusted(
    table: pd.DataFrame, panel: Panel, move: np.ndarray, like_splits: np.ndarray
) -> Iterator[Doubt]:
    """Of the moves that look like splits, those that a crash does not explain."""
    # Crashes come in all sizes, so few of them land on a split ratio.
    if len(like_splits) >= max(4, 2 / 3 * (np.abs(move) > _LARGE).sum()):
        yield Doubt(like_splits, "and most large moves are such ratios, so these are splits")
    for name in table.select_dtypes(float):
        if panel.is_daily and words(name) == ["volume"]:
            volume = table[name].to_numpy()
            rows = [row for row in like_splits if _volume_steps(volume, panel, row, move[row])]
            yield Doubt(np.array(rows, int), f"and {quoted(name)} moves as it does in a split")


def _volume_steps(volume: np.ndarray, panel: Panel, row: int, move: float) -> bool:
    """After a split the same money trades as before, without the rush that a crash brings."""
    steps = np.arange(1 - _VOLUME_DAYS, _VOLUME_DAYS + 1)
    near = panel.rows_after(np.array([row]), steps)[:, 0]
    before, after = (
        pd.Series(volume[near[side & (near >= 0)]]) for side in (steps <= 0, steps > 0)
    )
    if not (before.median() > 0 and after.median() > 0):
        return False
    same_money = abs(np.log(after.median() / before.median()) + move) < abs(move) / 3
    return bool(same_money and after.iloc[0] < 2 * after.median())


def _describe(rows: np.ndarray, table: pd.DataFrame, returns: Returns, options: Options) -> str:
    start = rows[0]
    end = returns.panel.next_row[start]
    asset = f" of {quoted(table[options.entity].iloc[start])}" if options.entity else ""
    more = f" (the first of {len(rows):,} such moves)" if len(rows) > 1 else ""
    return (
        f"{quoted(options.traded)}{asset} moves by {returns.to_next_row[start]:+,.0%} from row "
        f"{table.index[start]} to row {table.index[end]}{more}"
    )


def _problem(doubt: Doubt, table: pd.DataFrame, returns: Returns, options: Options) -> Problem:
    advice = f"Use dataset.{next(iter(doubt.remedy))}" if doubt.remedy else "Correct the prices"
    cause = (
        f"{_describe(doubt.rows, table, returns, options)}, {doubt.evidence}. {advice}, or leave "
        "such returns out with dataset.jumps=drop; dataset.jumps=keep confirms them."
    )
    return Problem(cause, doubt.remedy or {"jumps": "drop"})
