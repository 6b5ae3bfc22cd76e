# @package _global_
defaults:
  - override /study: variance
  - override /dataset: friedman

question: Do fewer features per split make the trees less correlated, and the forest steadier?

study:
  replicates: 100
  test_rows: 300

dataset:
  n_rows: 1000

estimator:
  n_estimators: 50

grid:
  estimator.max_features: [1, 2, 3, 5, 7, 10]

report:
  metric: [correlation, member_variance, variance_formula, variance_measured]
  figures:
    - {name: tree_correlation, metrics: [correlation, variance_formula, variance_measured]}
