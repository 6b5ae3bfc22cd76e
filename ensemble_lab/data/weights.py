"""`dataset.weight`: a column of sample weights, or the labels' average uniqueness."""

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import find_column
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import quoted
from ensemble_lab.errors import InputError


def asks_for_uniqueness(frame: pd.DataFrame, options: Options) -> bool:
    """Whether the weight is `uniqueness`, and the table has no column of its own by that name."""
    if options.weight != "uniqueness" or find_column("uniqueness", frame.columns):
        return False
    if options.time is None:
        raise InputError("dataset.weight=uniqueness measures overlap in time; name dataset.time.")
    return True


def column_weights(column: pd.Series) -> np.ndarray:
    """The weights of the labelled rows."""
    wrong = ~(column >= 0)
    if wrong.any() or not column.any():
        raise InputError(
            f"The weight {quoted(column.name)} is {column[wrong.idxmax()]:g} in row "
            f"{wrong.idxmax()}. Labelled rows need weights of 0 or more, and not all 0."
        )
    return column.to_numpy()


def weight_caveats(column: str | None, by_uniqueness: bool, has_market: bool) -> list[str]:
    """What the weights do, for the read-out and the report."""
    if not (column or by_uniqueness):
        return []
    by = "its label's average uniqueness" if by_uniqueness else quoted(column)
    does = f"dataset.weight weights each row by {by}, in fitting and in the forecasts' scores."
    does_not = "It does not weight a portfolio; for value weights, use study.weights."
    return [f"{does} {does_not}" if has_market else does]
