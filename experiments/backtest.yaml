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
  max_depth: 4

grid:
  dataset.signal: [0.0, 0.2]
  study.rule: [top, above_median, long_short]

report:
  metric: [annual_excess_return, t_stat_newey_west, annual_sharpe, turnover]
  rows: [dataset.signal, study.rule]
  figures:
    - {name: excess_return, kind: points, x: study.rule, metrics: annual_excess_return, panels: dataset.signal}
