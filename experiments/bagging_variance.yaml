# @package _global_
defaults:
  - override /study: variance
  - override /dataset: friedman

question: Does the variance of an ensemble fall with its size as the bagging formula says?

study:
  replicates: 100
  test_rows: 300

dataset:
  n_rows: 1000

grid:
  estimator: [bagging, random_forest]
  estimator.n_estimators: [1, 2, 5, 10, 20, 50, 100]

report:
  metric: [variance_formula, variance_measured, correlation]
  figures:
    - {name: bagging_variance, metrics: [variance_formula, variance_measured], log: xy}
