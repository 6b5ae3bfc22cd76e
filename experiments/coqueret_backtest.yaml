# @package _global_
# The backtest of Coqueret's "Decision trees and extensions". It needs dataset.path=data.RData.
defaults:
  - override /study: backtest
  - override /dataset: coqueret
  - override /estimator: xgboost

question: Do the ten stocks that boosted trees like best beat holding all thirty?

study:
  size: 0.3333333333333333
  ties: strict
  start: "2008-01-01"
  end: "2020-12-31"  # The notebook leaves out the last month that has a return.

estimator:
  n_estimators: 15
  learning_rate: 0.5
  max_depth: 4
  tree_method: exact  # These two were XGBoost's defaults when the notebook was written.
  base_score: 0.5

report:
  metric: [annual_return, benchmark_annual_return, annual_volatility, benchmark_annual_volatility, annual_sharpe, benchmark_annual_sharpe, annual_excess_return, t_stat, p_value]
  figures:
    - {name: returns, metrics: [annual_return, benchmark_annual_return, annual_excess_return], colour: metric}
