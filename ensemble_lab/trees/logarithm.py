"""x log₂ x, on which the entropy criterion spends most of its time."""

import numpy as np

from ensemble_lab.compiled import kernel

_WHOLE = np.arange(4096.0)
_X_LOG_X = _WHOLE * np.log2(np.maximum(_WHOLE, 1))

_FRACTION_BITS, _BIAS = 52, 1023  # The layout of a float64.
_TABLE_BITS = 9
_LOG_OF_STEP = np.log2(1 + np.arange(2**_TABLE_BITS) / 2**_TABLE_BITS)
_SERIES = tuple(2 / (power * np.log(2)) for power in (1, 3, 5))


@kernel(inline=True)
def x_log2_x(x: float) -> float:
    """For x ≥ 0, to the last digit or two, and several times faster than the C library.

    The logarithm of x's leading bits s is looked up, and log(x/s) = 2 atanh((x − s)/(x + s)) is
    so small that three terms of its series are enough.
    """
    whole = int(x)
    if whole == x and whole < len(_X_LOG_X):
        return _X_LOG_X[np.uintp(whole)]
    dropped = _FRACTION_BITS - _TABLE_BITS
    leading = np.float64(x).view(np.int64) >> dropped
    start = np.int64(leading << dropped).view(np.float64)
    z = (x - start) / (x + start)
    rest = z * (_SERIES[0] + z * z * (_SERIES[1] + z * z * _SERIES[2]))
    step = _LOG_OF_STEP[np.uintp(leading & (len(_LOG_OF_STEP) - 1))]
    return x * ((leading >> _TABLE_BITS) - _BIAS + step + rest)
