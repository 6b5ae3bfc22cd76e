"""Numbers as people spell them, read a column at a time."""

import contextlib
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SAMPLE = 200
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # Decimal and thousands.
_MAGNITUDES = {"K": 3, "M": 6, "B": 9}
_SPACE = r"\s\x{a0}\x{202f}\x{2009}"
_CURRENCY = rf"[{_SPACE}]*(?:[$€£¥₹]|USD|EUR|GBP|CHF|JPY)[{_SPACE}]*"


def readings(text: pd.Series) -> dict[str, np.ndarray]:
    """The column as numbers, under the decimal mark that reads most of it, or both if they tie.

    Values that are no numbers become NaN. A column of words gives no reading.

    Examples
    --------
    >>> readings(pd.Series(["1.234,5", "(2,5 %)"]))["comma"].tolist()
    [1234.5, -0.025]
    >>> {mark: values.tolist() for mark, values in readings(pd.Series(["1,234"])).items()}
    {'point': [1234.0], 'comma': [1.234]}
    """
    values = pa.array(text, pa.large_string())
    known = values.drop_null()
    sample = known.take(np.linspace(0, len(known) - 1, min(_SAMPLE, len(known)), dtype=int))
    # A unit beside every value, as in "12 kg". With few values, as in "36 months", they are labels.
    unit = len(sample.unique()) > 10 and re.fullmatch(r"-?[\d.,]+( [^\W\d]+)", sample[0].as_py())
    if unit and pc.all(pc.ends_with(sample, unit[1])).as_py():
        values, sample = (pc.replace_substring(one, unit[1], "") for one in (values, sample))
    trial = _fullest({mark: _read(sample, sample, mark) for mark in _MARKS})
    if np.isnan(next(iter(trial.values()))).sum() > 0.9 * len(sample):
        return {}
    return _fullest({mark: _read(values, sample, mark) for mark in trial})


def _fullest(candidates: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    unread = {mark: np.isnan(values).sum() for mark, values in candidates.items()}
    return {mark: candidates[mark] for mark in unread if unread[mark] == min(unread.values())}


def _read(values: pa.Array, sample: pa.Array, mark: str) -> np.ndarray:
    # A cast that fails is slow, so it is tried on the sample first.
    with contextlib.suppress(pa.ArrowInvalid):
        _plain(sample, mark)
        return _plain(values, mark)
    return _formatted(values, mark)


def _plain(values: pa.Array, mark: str) -> np.ndarray:
    if mark == "comma":
        values = pc.replace_substring(pc.replace_substring(values, ".", "!"), ",", ".")
    return pc.cast(values, pa.float64()).to_numpy(zero_copy_only=False)


def _formatted(values: pa.Array, mark: str) -> np.ndarray:
    decimal, thousands = _MARKS[mark]
    separator = f"[{thousands}'’{_SPACE}]"
    decorated = pc.any(pc.match_substring_regex(values, r"[^\d.,-]|-$")).as_py()
    for pattern, replacement in [
        (_CURRENCY, ""),
        ("^[−–]", "-"),
        (r"^\((.*)\)$|^(.*)-$", r"-\1\2"),  # Accountants' negatives.
        # An exponent moves the point exactly, where dividing by 100 would round.
        (f"[{_SPACE}]*%$", "e-2"),
        # Volumes such as 1.5M; without a fraction, 3M is more likely a tenor.
        *((rf"([.,]\d+){unit}$", rf"\1e{power}") for unit, power in _MAGNITUDES.items()),
    ]:
        if decorated and pc.any(pc.match_substring_regex(values, pattern)).as_py():
            values = pc.replace_substring_regex(values, pattern, replacement)
    whole = rf"\d+|[1-9]\d{{0,2}}({separator}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
    if mark == "comma":
        whole = whole.rpartition("|")[0]  # Only with a decimal point are lakhs written 1,00,000.
    grammar = rf"(?i)^[+-]?((({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf(inity)?)$"
    values = pc.if_else(pc.match_substring_regex(values, grammar), values, None)
    values = pc.replace_substring(values, thousands, "")
    if decorated and pc.any(pc.match_substring_regex(values, separator)).as_py():
        values = pc.replace_substring_regex(values, separator, "")
    return _plain(values, mark)
