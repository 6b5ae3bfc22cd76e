"""Alpha and betas against a file of factor returns, as Kenneth French publishes them."""

from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pandas as pd

from ensemble_lab.data.io.files import read_dated
from ensemble_lab.data.io.names import name_key
from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.performance import regress
from ensemble_lab.spans.times import time_text
from ensemble_lab.studies.backtest.results import Analysis
from ensemble_lab.studies.backtest.universe import Universe

_PERIODS = {"Y": 300, "Q": 80, "M": 25, "W": 6, "D": 0}  # The fewest days between rows of each.
_LEAST_VOLATILITY = 0.01  # A year. Fractions that are read as percent come out below this.
_SPARE_PERIODS = 3
# Dates to a row of the file. With fewer, as with weeks to months, their ends would differ too much.
_FINE_ENOUGH = 5


class _Aligned(NamedTuple):
    """The periods of a regression: the backtest's own, or the file's where those are longer.

    `factors` is NaN where the file does not cover the whole period, and `period` holds the one in
    which each of the backtest's returns ends.
    """

    factors: pd.DataFrame
    risk_free: np.ndarray
    period: np.ndarray


class Factors:
    """A file with dates in its first column, and returns in percent in the others.

    A column named RF is the risk-free rate. Of several tables in the file, the first is read.
    """

    def __init__(self, path: str) -> None:
        self.path = path

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the returns, wherever the file lies."""
        return blake2b(self._returns.to_csv().encode(), digest_size=16).hexdigest()

    def check(self, universe: Universe) -> None:
        """Raise `InputError` unless the file covers enough of the backtest."""
        factors = self._aligned(universe).factors
        covered, needed = len(factors.dropna()), factors.shape[1] + _SPARE_PERIODS
        if covered < needed:
            index = self._returns.index
            raise InputError(
                f"study.factors={self.path} runs from {index[0]} to {index[-1]} and covers "
                f"{covered} periods of the backtest from {time_text(universe.dates[0])} to "
                f"{time_text(universe.next_dates[-1])}, but {needed} are needed; use a longer file."
            )

    def analysis(
        self, universe: Universe, returns: np.ndarray, exposure: np.ndarray, per_year: float | None
    ) -> Analysis:
        """Regress the returns, less the risk-free rate on their net `exposure`, on the factors.

        So a long-only portfolio pays the whole rate, and a long-short one or cash pays none.
        """
        factors, risk_free, period = self._aligned(universe)
        lengths = np.bincount(period)
        earned = pd.Series(1 + returns).groupby(period).prod().to_numpy() - 1
        excess = earned - risk_free * np.bincount(period, exposure) / lengths
        covered = factors.notna().all(axis="columns").to_numpy()
        estimates, t = regress(excess[covered], factors.to_numpy()[covered])
        estimates[0] /= lengths[covered].mean()  # Alpha is per date of the backtest.

        terms = ["alpha", *(f"beta_{name}" for name in factors)]
        figures = dict(zip(terms, estimates, strict=True))
        figures |= {"alpha_t": t[0], "factor_periods": covered.sum()}
        if per_year is not None:
            figures["annual_alpha"] = estimates[0] * per_year
        table = {"term": ["alpha", *factors], "estimate": estimates, "t_stat_newey_west": t}
        unexplained = excess - (factors.to_numpy() * estimates[1:]).sum(axis=1)
        ends_period = np.diff(period, append=-1) != 0
        abnormal = unexplained[period] * ends_period
        return Analysis(figures, {"abnormal": abnormal}, {"factors": pd.DataFrame(table)})

    def notes(self, universe: Universe) -> list[str]:
        """Sentences that the report must show."""
        factors, risk_free, period = self._aligned(universe)
        notes = []
        if len(factors) < len(period):
            notes.append("For alpha and the betas, returns are compounded to the factors' periods.")
        if (covered := len(factors.dropna())) < len(factors):
            notes.append(f"The factors cover {covered:,} of the {len(factors):,} periods traded.")
        if not risk_free.any():
            notes.append("The factor file has no column RF, so alpha has no risk-free rate.")
        return notes

    def _aligned(self, universe: Universe) -> _Aligned:
        """A price is taken to be the last of its day, week or month, as vendors' bars are."""
        returns = self._returns
        if universe.dates.dtype.kind != "M":
            raise InputError("study.factors needs dates, and this dataset's times are numbers.")
        index = pd.PeriodIndex(returns.index)
        times = pd.DatetimeIndex([universe.dates[0], *universe.next_dates]).to_period(index.freq)
        period, end = times[1:].factorize()
        start = end[:-1].insert(0, times[0])
        whole = (start < end) & (start + 1 >= index[0]) & (end <= index[-1])
        if times.has_duplicates:
            if len(period) < _FINE_ENOUGH * len(end):
                raise InputError(
                    f"study.factors={self.path} has one row for {times[times.duplicated()][0]}, "
                    "in which the backtest trades more than once; use the daily factor file."
                )
            whole[-1] &= end[-1].end_time - universe.next_dates[-1] < pd.Timedelta(days=4)

        during = (index > start[0]) & (index <= end[-1])
        growth = (1 + returns[during]).groupby(end.searchsorted(index[during])).prod(skipna=False)
        factors = growth.reindex(range(len(end))) - 1
        factors.loc[~whole | factors.isna().any(axis="columns")] = np.nan
        rate = [name for name in factors if name_key(name) == "rf"]
        risk_free = factors[rate].sum(axis="columns").to_numpy()
        return _Aligned(factors.drop(columns=rate), risk_free, period)

    @cached_property
    def _returns(self) -> pd.DataFrame:
        """The file's returns as fractions, by period."""
        try:
            return _by_period(read_dated(self.path))
        except InputError as error:
            cause = str(error).replace("dataset.path", "study.factors")
            raise InputError(f"The factor file {self.path} cannot be used. {cause}") from None


def _by_period(table: pd.DataFrame) -> pd.DataFrame:
    if table.index.dtype.kind != "M" or len(table) < 2 or table.empty:
        raise InputError("It needs dates in its first column, and returns in the others.")
    table = table / 100
    days = table.index.to_series().diff().median() / pd.Timedelta(days=1)
    table = table.to_period(next(name for name, least in _PERIODS.items() if days >= least))
    if table.index.has_duplicates:
        raise InputError(f"It has two rows for {table.index[table.index.duplicated()][0]}.")
    if table.std().max() * np.sqrt(365 / days) < _LEAST_VOLATILITY:
        raise InputError("Its returns are too small to be percent; multiply them by 100.")
    if not (table < 0).any(axis=None):
        raise InputError("None of its values is negative, so they are not returns.")
    return table
