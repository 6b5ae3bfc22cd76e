"""The user's own names for test rows, as arrays that can be stored without pickle."""

import json

import numpy as np


def encode(values: np.ndarray) -> np.ndarray:
    """Numbers and dates as they are, and anything else as the bytes of a JSON list of text.

    Examples
    --------
    >>> decode(encode(np.array(["Nestlé", "NA"], object))).tolist()
    ['Nestlé', 'NA']
    """
    if values.dtype.kind in "ifM":
        return values
    return np.frombuffer(json.dumps(list(map(str, values))).encode(), np.uint8)


def decode(stored: np.ndarray) -> np.ndarray:
    """The values that `encode` was given."""
    return np.array(json.loads(stored.tobytes()), object) if stored.dtype == np.uint8 else stored
