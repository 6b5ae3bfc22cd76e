"""Numbers with as many digits as their scale and their noise deserve."""

import math
from collections.abc import Sequence
from statistics import median

_MOST_DECIMALS = 6  # Smaller numbers are written as powers of ten.
_MOST_DIGITS = 6


def decimals(values: Sequence[float], margins: Sequence[float] = ()) -> int:
    """The decimals for a column of `values`, whose intervals reach `margins` to either side.

    The typical value gets three digits, or four if nothing is known of its noise. It gets more
    where the noise is finer than that, and fewer where it is smaller than its noise.

    Examples
    --------
    >>> decimals([0.81, 0.79], [0.02, 0.03]), decimals([4012.3], [95.0]), decimals([1.2e-4], [2e-5])
    (3, 0, 6)
    """
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    noise = [margin for margin in margins if 0 < margin < math.inf]
    if not noise:
        whole = all(size == round(size) for size in sizes)
        return 0 if whole else max(0, 3 - _magnitude(median(sizes)))
    scale = _magnitude(max(median(sizes or noise), median(noise)))
    finest = min(-_magnitude(median(noise) / 2), _MOST_DIGITS - 1 - scale)
    return max(0, 2 - scale, finest)


def enough(places: int, value: float, margin: float = math.nan) -> int:
    """`places`, or more for a value that they would show as 0 although it is clear of its noise.

    Examples
    --------
    >>> enough(3, 0.25), enough(3, 0.00004), enough(3, 0.00004, margin=0.002)
    (3, 6, 3)
    """
    hidden = 0 < abs(value) < 10.0**-places and not margin > abs(value)
    return 1 - _magnitude(abs(value)) if hidden else places


def significant(size: float, count: int) -> int:
    """The decimals that show `count` digits of `size`.

    Examples
    --------
    >>> significant(0.0394, 2), significant(1.06, 2), significant(250.0, 2)
    (3, 1, 0)
    """
    return max(0, count - 1 - _magnitude(size)) if 0 < size < math.inf else 0


def _magnitude(size: float) -> int:
    return math.floor(math.log10(size))


def number(value: float, places: int | None = None, *, signed: bool = False) -> str:
    """`value` with `places` decimals, or with three digits.

    Examples
    --------
    >>> number(4012.3), number(-0.00004, 3), number(3.6e-40), number(0.01, 3, signed=True)
    ('4,012', '0.000', '3.60e-40', '+0.010')
    """
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else str(value)
    if places is None:
        places = max(0, 2 - _magnitude(abs(value))) if value else 0
    sign = "+" if signed else ""
    if not value and places > _MOST_DECIMALS:
        return "0"
    if places > _MOST_DECIMALS or abs(value) >= 1e12:
        return f"{value:{sign}.2e}"
    return f"{value:{sign}z,.{places}f}"


def p_value(value: float) -> str:
    """A p-value as journals print it."""
    return "p<0.001" if value < 0.001 else f"p={value:.{3 if value < 0.1 else 2}f}"
