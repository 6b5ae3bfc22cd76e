"""Meta-labels: another rule proposes each trade and its side, and the model approves it or not.

Follows López de Prado (2018), chapters 3 and 10.
"""

from dataclasses import dataclass

import numpy as np

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.studies.backtest.results import Analysis
from ensemble_lab.studies.backtest.signals import class_worth, labelled_rows, neutral_score
from ensemble_lab.studies.backtest.strategies import AssetScores, Strategy
from ensemble_lab.studies.backtest.trading import Trading
from ensemble_lab.studies.backtest.universe import Universe, market_of

_SIDES = {"long": 1.0, "buy": 1.0, "short": -1.0, "sell": -1.0}


@dataclass(frozen=True)
class Events(Strategy):
    """Take each trade that is forecast to pay, on its `side`, and hold it to its label's end.

    The trades that are open on a date share the capital equally. `side` names a column, or is
    "long" or "short" for every trade.
    """

    side: str

    def check(self, data: Dataset, universe: Universe) -> None:
        super().check(data, universe)
        if data.target not in market_of(data).columns:
            raise InputError(
                "study.side needs a dataset.target that says whether each trade paid, and this one "
                "is the price's own return. To sell short on it, use study.rule=long_short."
            )
        everything, rows = labelled_rows(data)
        unknown = self._sides(everything) == 0
        is_trade = np.isin(np.arange(len(everything)), rows)
        if everything.market.label_end is not None:
            is_trade |= everything.label_end >= 0
        if (unknown := unknown & is_trade).any():
            raise InputError(
                f"study.side={self.side} gives no direction for the trade in "
                f"{everything.place(int(unknown.argmax()))} ({unknown.sum():,} in all). Write 1 or "
                "long, and -1 or short; on a row without a trade, empty the label and its end."
            )

    def class_worth(self, data: Dataset, train: np.ndarray) -> np.ndarray:
        if data.classes == ("0", "1"):
            return np.array([0.0, 1.0])
        everything, rows = labelled_rows(data)
        earned = self._sides(everything) * everything.label_return
        return class_worth(data, train, earned[rows[train]])

    def weights(self, scores: AssetScores) -> np.ndarray:
        return self._open_trades(scores.universe, self._approved(scores))

    def benchmark(self, universe: Universe) -> np.ndarray:
        return self._open_trades(universe, self._proposed(universe))

    def analysis(self, scores: AssetScores, trading: Trading, per_year: float | None) -> Analysis:
        taken, proposed = self._approved(scores).sum(), self._proposed(scores.universe).sum()
        return Analysis({"trades": taken, "benchmark_trades": proposed})

    def notes(self, universe: Universe) -> list[str]:
        notes = ["The benchmark takes every proposed trade, on the same side and for as long."]
        end = universe.market.label_end
        if end is not None:
            end = end[universe.rows][self._proposed(universe)]
            late = (end < universe.dates[-1]) & ~np.isin(end, universe.dates)
            if late.any():
                notes.append(
                    f"{late.sum():,} of {len(end):,} trades end at a time for which the data has "
                    "no price, and are held until the next price."
                )
        return notes

    def _approved(self, scores: AssetScores) -> np.ndarray:
        return self._proposed(scores.universe) & (scores.values > neutral_score(scores.data))

    def _proposed(self, universe: Universe) -> np.ndarray:
        """The rows with a trade that has not ended by the time that it can be entered."""
        return (self._sides(universe) != 0) & (universe.label_end > universe.date + self.delay)

    def _open_trades(self, universe: Universe, taken: np.ndarray) -> np.ndarray:
        n_dates = len(universe.dates)
        first, stop = universe.date + self.delay, universe.label_end
        net = universe.held_until(self._sides(universe) * taken, first, stop)
        opened, closed = (
            np.bincount(at[taken], minlength=n_dates)[:n_dates] for at in (first, stop)
        )
        weight = net / np.maximum(np.cumsum(opened - closed), 1)[universe.date]
        return weight[-len(universe.after(self.delay)) :]

    def _sides(self, universe: Universe) -> np.ndarray:
        """Each row's side as 1 or -1, and 0 where it has none."""
        if self.side in ("long", "short") and self.side not in universe.market.columns:
            return np.full(len(universe), _SIDES[self.side])
        column = universe.column("study.side", self.side)
        if column.dtype.kind not in "fiu":
            column = column.astype("str").str.lower().map(_SIDES)
        return np.sign(column.to_numpy(float, na_value=0.0))


def require_direction(data: Dataset) -> None:
    """Refuse two classes with their own ends unless one of them tells which way the price went."""
    if data.n_classes != 2 or data.classes == ("down", "up") or market_of(data).label_end is None:
        return
    everything, rows = labelled_rows(data)
    move = np.sign(np.nan_to_num(everything.label_return[rows]))
    net, moved = np.bincount(data.y, move), np.bincount(data.y, np.abs(move))
    if (np.abs(net) < 0.98 * moved).all():
        raise InputError(
            f"Neither class of {data.target!r} says which way the price went, so a backtest cannot "
            "tell whether to buy or sell. If it says whether a trade paid, name the column of "
            "sides with study.side=COLUMN. If it ranks the assets, set study.side=model."
        )
