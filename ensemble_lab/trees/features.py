"""Turn a DataFrame's categories into numbers, the same way when fitting and when predicting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.errors import InputError

_VALUES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Features:
    """The columns of a training set, and the categories of those that have them, by position.

    A category becomes its position among the column's categories. One that the training set's
    column did not list counts as missing.
    """

    names: pd.Index
    categories: dict[int, pd.CategoricalDtype]

    @classmethod
    def of(cls, X: Any) -> "Features":
        """Find the categorical and text columns of `X`; an array has none."""
        if not isinstance(X, pd.DataFrame):
            return cls(pd.Index([]), {})
        categories = {}
        for j, (name, dtype) in enumerate(X.dtypes.items()):
            if dtype.kind in "Mm":
                raise InputError(
                    f"The column {name!r} holds times, which trees cannot take. Drop it, or turn "
                    "it into a number; an ensemble's fit takes labels' times as start= and end=."
                )
            if dtype.kind in "OU":
                column = _without_arrow(X.iloc[:, j])
                if column.dtype == "category" or pd.api.types.infer_dtype(column) == "string":
                    categories[j] = column.astype("category").dtype
        return cls(X.columns, categories)

    def unordered(self, n_features: int) -> np.ndarray:
        """Which columns are split by subsets of categories, not by a threshold."""
        mask = np.zeros(n_features, dtype=bool)
        mask[[j for j, dtype in self.categories.items() if not dtype.ordered]] = True
        return mask

    def coded(self, X: Any) -> Any:
        """`X` with its categories replaced by their positions."""
        if not self.categories:
            return X
        frame = pd.DataFrame(X).copy(deep=False)
        for j, dtype in self.categories.items():
            if j < frame.shape[1]:  # Too few columns are for the caller's validation to report.
                codes = dtype.categories.get_indexer(_without_arrow(frame.iloc[:, j]))
                frame.isetitem(j, np.where(codes < 0, np.nan, codes))
        return frame

    def aligned(self, X: pd.DataFrame) -> pd.DataFrame:
        """The training set's columns of `X`, found by name and put in their order."""
        if X.columns.equals(self.names):
            return X
        absent = self.names.difference(X.columns, sort=False)
        if len(absent):
            raise InputError(
                f"The model was fitted on the column {absent[0]!r}, which these rows lack; "
                "give it every feature, under the same name."
            )
        found = X[self.names]
        if found.shape[1] != len(self.names):
            raise InputError(
                "Several columns share a name, so they cannot be matched; rename them."
            )
        return found

    def matrix(self, X: pd.DataFrame) -> np.ndarray:
        """The float64 matrix of a frame whose values need no validation."""
        frame = self.coded(self.aligned(X))
        step = max(256, _VALUES_AT_ONCE // max(1, X.shape[1]))
        if len(frame) <= step or frame.iloc[:2].to_numpy(np.float64).flags.c_contiguous:
            return np.ascontiguousarray(frame.to_numpy(np.float64))
        # A frame that is stored by column is turned piece by piece, or it would be copied twice.
        matrix = np.empty(frame.shape)
        for start in range(0, len(frame), step):
            matrix[start : start + step] = frame.iloc[start : start + step].to_numpy(np.float64)
        return matrix


def _without_arrow(column: pd.Series) -> pd.Series:
    """Arrow's text as pandas' own, and its dictionaries as categories in the same order."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    import pyarrow

    return pyarrow.array(column).to_pandas()
