"""Turn a DataFrame's categories into numbers, the same way when fitting and when predicting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.errors import InputError


@dataclass(frozen=True)
class Features:
    """The categorical columns of a training set, by position.

    A category becomes its position among the column's categories. One that the training set's
    column did not list counts as missing.
    """

    categories: dict[int, pd.CategoricalDtype]

    @classmethod
    def of(cls, X: Any) -> "Features":
        """Find the categorical and text columns of `X`; an array has none."""
        if not isinstance(X, pd.DataFrame):
            return cls({})
        for name, dtype in X.dtypes.items():
            if dtype.kind in "Mm":
                raise InputError(
                    f"The column {name!r} holds times, which trees cannot take. Drop it, or turn "
                    "it into a number; an ensemble's fit takes labels' times as start= and end=."
                )
        return cls(
            {
                j: X.iloc[:, j].astype("category").dtype
                for j, dtype in enumerate(X.dtypes)
                if isinstance(dtype, pd.CategoricalDtype)
                or (dtype.kind == "O" and pd.api.types.infer_dtype(X.iloc[:, j]) == "string")
            }
        )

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
                codes = dtype.categories.get_indexer(frame.iloc[:, j])
                frame.isetitem(j, np.where(codes < 0, np.nan, codes))
        return frame

    def matrix(self, X: pd.DataFrame) -> np.ndarray:
        """The float64 matrix of a frame that needs no validation."""
        return np.ascontiguousarray(self.coded(X).to_numpy(dtype=np.float64))
