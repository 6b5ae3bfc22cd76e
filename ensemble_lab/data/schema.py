"""How a dataset's features were made, so that new rows can be prepared in the same way."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from ensemble_lab.data.options import Options

# The options that shape the features. Others concern the target, or which columns were chosen.
PREPARING = (
    "time",
    "entity",
    "price",
    "returns",
    "percent",
    "jumps",
    "period",
    "normalize",
    "keep",
)
SPELLING = ("missing", "decimal", "dayfirst", "date_format")
LAYOUT = ("wide", "columns", "table", "sheet", "pad_rows", "delimiter", "encoding")


@dataclass(frozen=True)
class Schema:
    """A dataset's columns and their preparation. It is plain data, and holds no rows.

    Attributes
    ----------
    columns
        The source's columns that are features, in order: None for numbers, or the categories.
    ordered
        The columns whose categories have an order.
    options
        Those of the `dataset.*` options named above that were set.
    lags
        The trailing returns that follow `columns` among the features.
    step
        The usual distance between dates: in days, or in periods where the time is a count.
    newest
        The last date of the source, whether or not it has labels.
    """

    columns: dict[str, list | None]
    ordered: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    lags: list[int] = field(default_factory=list)
    step: float | None = None
    newest: str | None = None

    @classmethod
    def of(cls, columns: pd.DataFrame, options: Options | None = None, **dated: Any) -> Self:
        """The schema of these typed columns."""
        kinds = {str(name): kind for name, kind in columns.dtypes.items() if kind == "category"}
        given = {key: getattr(options, key, None) for key in (*PREPARING, *SPELLING, *LAYOUT)}
        return cls(
            {
                name: kinds[name].categories.tolist() if name in kinds else None
                for name in map(str, columns)
            },
            [name for name, kind in kinds.items() if kind.ordered],
            {key: value for key, value in given.items() if value not in (None, ())},
            **dated,
        )

    def dtype(self, name: str) -> pd.CategoricalDtype | type[np.float64]:
        """The type that a column had."""
        categories = self.columns[name]
        if categories is None:
            return np.float64
        return pd.CategoricalDtype(categories, name in self.ordered)

    def as_data(self) -> dict[str, Any]:
        """The schema in the types of JSON."""
        return asdict(self)
