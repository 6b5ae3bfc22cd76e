"""How much averaging lowers variance."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab.theory.arguments import correlations, numbers, plain


def bagging_variance(
    n_estimators: ArrayLike, correlation: ArrayLike, variance: ArrayLike = 1.0
) -> Any:
    """Variance of an equally weighted average of forecasts: σ̄²(ρ̄ + (1 − ρ̄)/N).

    Follows López de Prado (2018), chapter 6.

    Parameters
    ----------
    correlation
        The mean correlation between two members' forecasts, from −1/(N − 1) to 1.
    variance
        The mean variance of one member's forecast.

    Examples
    --------
    >>> bagging_variance(2, correlation=0.5)
    0.75
    >>> bagging_variance([1, 4], correlation=0, variance=2).tolist()
    [2.0, 0.5]
    """
    n = numbers("n_estimators", n_estimators, 1, whole=True)
    rho = correlations(correlation, n)
    # At the lowest correlation, rounding could leave a negative variance.
    return plain(numbers("variance", variance, 0) * np.maximum(rho + (1 - rho) / n, 0))
