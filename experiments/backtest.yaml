# @package _global_
defaults:
  - override /study: backtest
  - override /dataset: factor_panel
  - override /estimator: random_forest

question: Does a forest's portfolio beat equal weights after costs, and only when there is a signal?

study:
  cost: 0.001

estimator:
  n_estimators: 50

grid:
  dataset.signal: [0.0, 0.2]
  estimator.max_depth: [2, 4, 8]
  study.rule: [top, above_median, long_short]

report:
  metric: [excess_return, t_stat_newey_west, annual_sharpe, max_drawdown, turnover, rank_ic]
  rows: [dataset.signal, study.rule, estimator.max_depth]
  figures:
    - {name: excess_return, x: estimator.max_depth, metrics: excess_return, colour: study.rule, panels: dataset.signal}
