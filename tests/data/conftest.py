import shlex

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser


@pytest.fixture
def loans():
    rng, n = np.random.default_rng(0), 40
    frame = pd.DataFrame(
        {
            "income": rng.integers(500, 90_000, n),
            "amount": rng.lognormal(7, 1, n).round(2),
            "rate": rng.uniform(-0.1, 0.3, n).round(4),
            "region": rng.choice(["Zürich", "New York", "São Paulo"], n),
            "default": rng.choice(["yes", "no"], n),
        }
    )
    frame.loc[[3, 9], "rate"] = np.nan
    return frame


@pytest.fixture
def stocks():
    """Three assets over twelve month ends."""
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "date": pd.date_range("2020-01-31", periods=12, freq="ME").repeat(3),
            "asset": ["A", "B", "C"] * 12,
            "close": (100 * np.exp(0.1 * rng.normal(size=(12, 3)).cumsum(axis=0))).ravel(),
            "value": rng.normal(size=36),
        }
    )


@pytest.fixture(scope="session")
def pasted():
    """The options in an error's overrides, read as a shell and Hydra would read them."""

    def options(error):
        words = shlex.split(str(error).partition("Add to the command: ")[2])
        overrides = OverridesParser.create().parse_overrides(words)
        return {o.key_or_group.removeprefix("dataset."): o.value() for o in overrides}

    return options
