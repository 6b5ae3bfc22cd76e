"""Bring very small, large or distant numbers into the range that other libraries assume.

They compute in single precision and ignore differences below fixed thresholds such as 1e-7.
"""

from dataclasses import dataclass

import numpy as np

_SAMPLE = 2000
_ORDINARY_SPREAD = 2.0**-8, 2.0**30
_FARTHEST = 2.0**13  # Spreads from zero, past which single precision blurs the values.


@dataclass(frozen=True)
class Units:
    """An origin and a unit. Ordinary numbers keep 0 and 1, and so the library's own figures.

    Examples
    --------
    >>> Units.of(np.array([1.0, 2.0, 3.0]))
    Units(origin=0.0, unit=1.0)
    >>> Units.of(np.array([1.0, 2.0, 3.0]) / 1024).standard(np.array([2 / 1024]))
    array([2.])
    """

    origin: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, values: np.ndarray) -> "Units":
        """The units for one column, judged by its distinct values so that outliers do not count."""
        distinct = _distinct(values[:: max(1, len(values) // _SAMPLE)])
        if len(distinct) < 2:  # A sparse column may differ only in rows that the sample skipped.
            distinct = _distinct(values)
        if len(distinct) < 2:
            return cls()
        low, middle, high = np.quantile(distinct, [0.25, 0.5, 0.75]).tolist()
        spread = high - low
        origin = middle if abs(middle) > _FARTHEST * spread else 0.0
        if _ORDINARY_SPREAD[0] <= spread <= _ORDINARY_SPREAD[1]:
            return cls(origin)
        return cls(origin, 2.0 ** float(np.frexp(spread)[1] - 1))  # A power of 2 rounds nothing.

    def standard(self, values: np.ndarray) -> np.ndarray:
        """`values` in these units."""
        return (values - self.origin) / self.unit

    def original(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `standard`."""
        return values * self.unit + self.origin


def _distinct(values: np.ndarray) -> np.ndarray:
    return np.unique(values[np.isfinite(values)])
