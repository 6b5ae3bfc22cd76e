"""Generators whose truth is known."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.data.options import Options
from ensemble_lab.data.preparation import prepare
from ensemble_lab.data.target import cut
from ensemble_lab.errors import InputError, require_number, suggest

MAX_CELLS = 200_000_000
_OPTIONS = ("features", "drop", "classes", "center", "threshold", "normalize", "relative", "weight")
# Columns, the target, its expectation and its variance around that.
Draw = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray | None, float | None]


def settlement(n_rows: int = 20_000, seed: int = 0, **options: Any) -> Dataset:
    """Made-up trades, of which about 5.9% fail to settle. Their size tells nothing."""
    _check_size("dataset.n_rows", n_rows, 5)
    return _generated(partial(_trades, n_rows), seed, "fails", options)


def friedman(
    n_rows: int = 4_000, n_features: int = 10, noise: float = 1.0, seed: int = 0, **options: Any
) -> Dataset:
    """Friedman's (1991) first function of five uniform features, plus normal noise.

    `noise` is its standard deviation. Features past the fifth tell nothing.
    """
    require_number("dataset.n_features", n_features, 5, 10_000, whole=True)
    require_number("dataset.noise", noise, 0, 1_000_000)
    _check_size("dataset.n_rows", n_rows, n_features)
    draw = partial(_friedman, n_rows, n_features, noise, Options.parse(**options))
    return _generated(draw, seed, "y", options)


def factor_panel(
    n_assets: int = 50,
    n_dates: int = 120,
    signal: float = 0.2,
    horizon: int = 1,
    seed: int = 0,
    **options: Any,
) -> Dataset:
    """Monthly stocks that share a market return, with five slowly changing features.

    `signal` is the correlation of next month's stock-specific return with
    (value + momentum + quality × size) / √3. `n_dates` counts the dates that have a label.
    """
    require_number("dataset.n_assets", n_assets, 2, 100_000, whole=True)
    require_number("dataset.signal", signal, 0, 1)
    require_number("dataset.horizon", horizon, 1, 120, whole=True)
    require_number("dataset.n_dates", n_dates, 2, 2_800, whole=True)
    _check_size("dataset.n_assets × dataset.n_dates", n_assets * n_dates, 8)
    rng = np.random.default_rng(seed)
    length, persistence = n_dates + horizon, 0.9
    x = rng.standard_normal((length, 5, n_assets))
    for date in range(1, length):
        x[date] = persistence * x[date - 1] + np.sqrt(1 - persistence**2) * x[date]
    value, momentum, quality, size, liquidity = x.transpose(1, 0, 2)
    expected = 0.007 + 0.08 * signal * (value + momentum + quality * size) / np.sqrt(3)
    market = 0.04 * rng.standard_normal((length, 1))
    specific = 0.08 * np.sqrt(1 - signal**2) * rng.standard_normal((length, n_assets))
    growth = np.maximum(1 + expected + market + specific, 0.01)
    price = 100 * np.vstack([np.ones(n_assets), np.cumprod(growth[:-1], axis=0)])
    features = {
        "value": value,
        "momentum": momentum,
        "quality": quality,
        "size": size,
        "liquidity": liquidity,
    }
    names = [f"S{asset + 1:0{len(str(n_assets))}}" for asset in range(n_assets)]
    frame = pd.DataFrame(
        {
            "date": pd.date_range("2000-01-31", periods=length, freq="ME").repeat(n_assets),
            "asset": pd.Categorical.from_codes(np.tile(np.arange(n_assets), length), names),
            "price": price.ravel(),
            **{name: values.ravel() for name, values in features.items()},
        }
    )
    data = _prepared(
        frame, list(features), options, time="date", entity="asset", price="price", horizon=horizon
    )
    if horizon > 1 or data.classes or options.get("relative"):
        return data
    return replace(
        data, truth=expected[:n_dates].ravel(), noise=0.04**2 + 0.08**2 * (1 - signal**2)
    )


def overlapping(
    n_rows: int = 4_000,
    horizon: int = 20,
    signal: float = 0.0,
    classes: str | None = "sign",
    seed: int = 0,
    **options: Any,
) -> Dataset:
    """One random walk with momentum features, labelled by the next `horizon` bars.

    With a `signal`, each bar's return also carries that multiple of the last 20 shocks' sum,
    scaled to unit variance, so that trends go on.
    """
    _check_size("dataset.n_rows", n_rows, 8)
    require_number("dataset.horizon", horizon, 1, 100_000, whole=True)
    require_number("dataset.signal", signal, 0, 1)
    windows, memory = (5, 10, 20, 60, 120), 20
    warm_up, length = max(windows), n_rows + horizon
    shocks = np.random.default_rng(seed).standard_normal(memory + warm_up + length)
    trend = np.convolve(shocks[:-1], np.ones(memory), mode="valid") / np.sqrt(memory)
    volatility = min(0.01, 3 / np.sqrt(length))  # A very long walk must not overflow.
    log_price = np.cumsum(volatility * (shocks[memory:] + signal * trend) / np.sqrt(1 + signal**2))
    now = log_price[warm_up:]
    momentum = {f"momentum_{w}": now - log_price[warm_up - w : -w] for w in windows}
    frame = pd.DataFrame({"bar": np.arange(length), "price": 100 * np.exp(now), **momentum})
    return _prepared(
        frame, list(momentum), options, time="bar", price="price", horizon=horizon, classes=classes
    )


def _check_size(key: str, n_rows: int, width: int) -> None:
    require_number(key, n_rows, 4, MAX_CELLS // width, whole=True)


def _prepared(
    frame: pd.DataFrame, features: list[str], options: dict[str, Any], **fixed: Any
) -> Dataset:
    for key in options:  # Other options would make a generator's truth untrue.
        if key not in _OPTIONS:
            raise InputError(f"dataset.{key} is not an option here. {suggest(key, _OPTIONS)}")
    if options.get("features") is None:
        options = {**options, "features": features}
    if "time" in fixed:  # However strong a planted signal is, it is no leak.
        fixed["keep"] = features
    return prepare(frame, **fixed, **options)


def _trades(n_rows: int, rng: np.random.Generator) -> Draw:
    mismatch, cross_border, new = rng.random((3, n_rows)) < [[0.05], [0.3], [0.1]]
    hours_late = rng.exponential(2.0, n_rows)
    columns = {
        "notional": rng.lognormal(2.0, 1.0, n_rows),
        "ssi_mismatch": mismatch.astype(float),
        "cross_border": cross_border.astype(float),
        "new_counterparty": new.astype(float),
        "hours_late": hours_late,
    }
    log_odds = -4.48 + 3.2 * mismatch + 0.9 * cross_border + 1.2 * new + 0.285 * hours_late
    p = 1 / (1 + np.exp(-log_odds))
    return columns, (rng.random(n_rows) < p).astype(np.int64), p, float(np.mean(p * (1 - p)))


def _friedman(
    n_rows: int, n_features: int, noise: float, options: Options, rng: np.random.Generator
) -> Draw:
    x = rng.random((n_features, n_rows))
    mean = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    columns = {f"x{i + 1}": values for i, values in enumerate(x)}
    y = mean + noise * rng.standard_normal(n_rows)
    if options.classes is None:
        return columns, y, mean, noise**2
    if options.classes == "threshold":
        return columns, y, None, None
    from scipy.special import ndtr

    p = ndtr((mean - options.center) / noise) if noise else (mean > options.center).astype(float)
    return columns, y, p, float(np.mean(p * (1 - p)))


def _generated(
    draw: Callable[[np.random.Generator], Draw], seed: int, target: str, options: dict[str, Any]
) -> Dataset:
    columns, y, truth, noise = draw(np.random.default_rng(seed))
    if np.ptp(y) == 0:
        raise InputError(f"All {len(y)} rows drawn have a single class; raise dataset.n_rows.")
    data = _prepared(pd.DataFrame({**columns, target: y}), list(columns), options, target=target)
    data = replace(data, truth=truth, noise=noise)
    return replace(data, redraw=partial(_redraw, data, draw, Options.parse(**options)))


def _redraw(
    data: Dataset, draw: Callable[[np.random.Generator], Draw], options: Options, seed: int
) -> Dataset:
    """Fresh rows in the shape of `data`, without repeating the checks that it has passed."""
    columns, y, truth, _ = draw(np.random.default_rng(seed))
    X = pd.DataFrame({name: columns[name] for name in data.X})
    return replace(data, X=X, y=cut(y, options) if options.classes else y, truth=truth)
