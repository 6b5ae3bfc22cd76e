# @package _global_
defaults:
  - override /estimator: random_forest

question: What does weighting for the least error variance gain or lose against equal weights?

grid:
  dataset: [settlement, lending_club, credit, overlapping, diamonds, friedman, factor_panel]
  weighting: [uniform, min_variance]

report:
  metric: [auc, r2]
  rows: dataset
  columns: weighting
  baseline: uniform
  figures:
    - {name: min_variance, kind: points, x: dataset, metrics: [auc, r2], difference: true}
