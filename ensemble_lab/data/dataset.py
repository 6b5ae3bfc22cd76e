"""The one shape that every dataset has by the time a study sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
import pandas as pd

from ensemble_lab.data.schema import Schema
from ensemble_lab.spans import Spans

_PER_ROW = ("y", "weight", "time", "label_end", "entity", "truth")


@dataclass(frozen=True, eq=False)
class Market:
    """Every asset that could be bought on every date, whether or not its label is known.

    Rows are sorted by time, then entity.

    Attributes
    ----------
    X
        The same columns as the dataset's features.
    next_return
        The return from this date to the asset's next price, however late that comes and whatever
        the label's horizon. NaN where it is unknown, as it is after the asset's last price.
    next_time
        The date of that next price; where there is none, the row's own date.
    caveats
        What was assumed about the returns, in sentences that a backtest's report must show.
    columns
        Every column of the source as it was read, whether or not it is a feature.
    label_end
        The source's column of label ends, with its gaps; None where there is no such column.
    horizon
        How many dates a label spans where there is no `label_end`.
    """

    X: pd.DataFrame
    time: np.ndarray
    entity: np.ndarray
    next_return: np.ndarray
    next_time: np.ndarray
    caveats: tuple[str, ...] = ()
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    label_end: np.ndarray | None = None
    horizon: int = 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows. Where there is time, they are sorted by time, then entity.

    Attributes
    ----------
    X
        Features: float64 columns, with NaN for missing values, and categorical ones.
    y
        float64 for regression; otherwise int64 positions in `classes`.
    classes
        The labels as text, or None for regression. Of two, the second is the positive class.
    time, label_end
        A label covers (time, label_end]. Both are datetime64 or both int64, or both None.
    entity
        The asset's name in a panel; without time, the name of the customer, firm or the like.
    group
        Without time: an int64 code for the rows that must stay together, because they share an
        entity or are copies of one another. None where all rows are independent.
    weight
        Sample weights.
    truth
        E[y | x] where the generator knows it: for two classes, the positive one's probability.
    noise
        The variance of y around `truth`, averaged over x.
    redraw
        For a generator: takes a seed and draws as many fresh rows from the same population.
    market
        What a backtest trades; None where the target is not a return.
    no_market
        Why there is no market, and the remedy.
    source_row
        Each row's number in its file, or label in its DataFrame; None where that is its position.
    notes
        What was read and decided, in a few lines for the user.
    caveats
        Why scores on this data may mislead, in sentences that a report must show.
    schema
        How `prepare` made the features; None where `X` was given ready.
    by_uniqueness
        Whether `weight` is the labels' average uniqueness, which `take` then works out afresh.
    drawn_from
        In a bootstrap of single rows: the row that each one repeats.
    """

    X: pd.DataFrame
    y: np.ndarray
    target: str = "y"
    classes: tuple[str, ...] | None = None
    time: np.ndarray | None = None
    label_end: np.ndarray | None = None
    entity: np.ndarray | None = None
    weight: np.ndarray | None = None
    truth: np.ndarray | None = None
    noise: float | None = None
    redraw: Callable[[int], "Dataset"] | None = None
    market: Market | None = None
    no_market: str = "the rows have no time. Set dataset.time and dataset.price."
    source_row: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    group: np.ndarray | None = None
    schema: Schema | None = None
    by_uniqueness: bool = False
    drawn_from: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        """The number of classes; 0 for regression."""
        return len(self.classes or ())

    @property
    def weight_or_ones(self) -> np.ndarray:
        """The sample weights, which are all 1 where none were given."""
        return np.ones(len(self)) if self.weight is None else self.weight

    @cached_property
    def spans(self) -> Spans | None:
        """The labels' spans, where there is time."""
        if self.time is None or self.label_end is None:
            return None
        return Spans(self.time, self.label_end, self.entity)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The dataset of the rows at these positions."""
        columns = {
            name: getattr(self, name) for name in (*_PER_ROW, "source_row", "group", "drawn_from")
        }
        taken = {name: column[rows] for name, column in columns.items() if column is not None}
        data = replace(self, X=self.X.take(rows), **taken)
        return data.weighted_by_uniqueness() if self.by_uniqueness and len(data) else data

    def weighted_by_uniqueness(self) -> "Dataset":
        """Overlap is counted among these rows alone, so that later labels change no weight."""
        assert self.spans is not None
        return replace(self, weight=self.spans.uniqueness(), by_uniqueness=True)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a stored result depends on, down to the rows' numbers and caveats."""
        digest = blake2b(repr((self.content, self.caveats)).encode(), digest_size=16)
        if self.source_row is not None:
            digest.update(self.source_row.dtype.str.encode())
            digest.update(pd.util.hash_array(self.source_row).tobytes())
        if self.market is not None:  # A backtest can name any column, as its weights or sides.
            digest.update(_hash(self.market.horizon, [self.market.columns]).encode())
        return digest.hexdigest()

    @cached_property
    def content(self) -> str:
        """A hash of the observations, whatever file or generator they came from."""
        traded = ("X", "time", "entity", "next_return", "next_time", "caveats")
        market = [getattr(self.market, name) for name in traded] if self.market else ()
        return _hash((self.labels, self.target, self.noise), [self.X, *market])

    @cached_property
    def labels(self) -> str:
        """A hash of all but the features. Where it is equal, forecasts can be paired by row."""
        groups = [] if self.group is None else [self.group]
        return _hash(self.classes, [getattr(self, name) for name in _PER_ROW] + groups)


def _hash(facts: object, parts: list) -> str:
    digest = blake2b(repr(facts).encode(), digest_size=16)
    for part in parts:
        frame = pd.DataFrame(part)
        kinds = [
            (list(kind.categories), kind.ordered) if kind == "category" else str(kind)
            for kind in frame.dtypes
        ]
        digest.update(repr((list(frame.columns), kinds)).encode())
        if len(frame.columns):
            digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
    return digest.hexdigest()
