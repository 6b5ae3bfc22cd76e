"""`study=backtest`: the walk through time, and the portfolios that it holds."""

from ensemble_lab.studies.backtest.study import Backtest

__all__ = ["Backtest"]
