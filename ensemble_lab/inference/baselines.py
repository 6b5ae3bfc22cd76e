"""Find the setting that each setting is compared with."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.errors import InputError, require_choice, suggest
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.inference.settings import set_apart


def find_baselines(
    parameters: pd.DataFrame, baseline: Mapping[str, Any], declaration: Declaration
) -> dict[int, int]:
    """Each row's baseline row: the one that is otherwise like it, or else the most like it.

    A key that is blank on either side need not match, so an estimator without a weighting is
    compared with an ensemble that has the baseline's. Among equals, the first is taken.
    """
    chosen = np.ones(len(parameters), dtype=bool)
    for key, value in baseline.items():
        require_choice("report.baseline", key, parameters.columns)
        chosen &= _equal(parameters[key], value)
    if not chosen.any():
        named = ", ".join(f"{key}={value}" for key, value in baseline.items())
        raise InputError(f"No cell has the baseline's {named}; choose values that ran together.")
    others = parameters.drop(columns=list(baseline)).assign(_=set_apart(parameters, declaration))
    codes = np.array([pd.factorize(others[key])[0] for key in others]).T
    of_problem = [key == "_" or declaration.is_problem(key) for key in others]
    offered = np.flatnonzero(chosen)
    exact = {codes[row].tobytes(): int(row) for row in offered}
    pairs = {}
    for row, code in enumerate(codes):
        if code.tobytes() in exact:
            pairs[row] = exact[code.tobytes()]
            continue
        equal = codes[offered] == code
        agree = equal | (codes[offered] < 0) | (code < 0)
        likeness = (agree.sum(axis=1) * len(code) + equal.sum(axis=1) + 1) * agree[
            :, of_problem
        ].all(axis=1)
        if likeness.any():
            pairs[row] = int(offered[likeness.argmax()])
    return pairs


def _equal(column: pd.Series, value: Any) -> np.ndarray:
    """Where a parameter column holds `value` as typed, in which null stands for no limit."""
    spellings = {"inf", "none"} if value is None else {str(value), str(value).lower()}
    equal = column.isin([value]) & column.notna() | column.astype(str).isin(spellings)
    if not equal.any():
        hint = suggest(value, column.dropna().unique())
        raise InputError(f"No cell has the baseline's {column.name}={value}. {hint}")
    return equal.to_numpy(dtype=bool)
