# @package _global_
defaults:
  - override /study: bias_variance
  - override /dataset: friedman

question: How do depth and bagging trade bias against variance?

dataset:
  n_rows: 1000

grid:
  estimator: [tree, bagging, random_forest]
  estimator.max_depth: [1, 2, 3, 4, 6, 8, 12, null]

report:
  metric: [mse, bias2, variance, noise]
  figures:
    - {name: bias_variance, x: max_depth, metrics: [mse, bias2, variance, noise], panels: estimator}
