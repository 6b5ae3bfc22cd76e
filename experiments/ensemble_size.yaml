# @package _global_
defaults:
  - override /dataset: credit

question: How many members does an ensemble need, and can it have too many?

grid:
  estimator: [random_forest, xgboost]
  estimator.n_estimators: [1, 2, 5, 10, 20, 50, 100, 200, 500]
  seed: [0, 1, 2]

report:
  metric: auc
  rows: n_estimators
  columns: estimator
  figures:
    - {name: ensemble_size, x: n_estimators, colour: estimator, log: x}
