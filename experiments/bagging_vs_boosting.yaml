# @package _global_
defaults:
  - override /dataset: friedman

question: Does bagging overtake boosting as the signal drowns in noise?

# The signal's standard deviation is 4.9, so signal-to-noise variance runs from 24 down to 0.06.
dataset:
  n_rows: 2000

grid:
  - dataset.noise: [1, 2.5, 5, 10, 20]
    estimator: [bagging, random_forest]
    estimator.min_samples_leaf: [5]
    seed: [0, 1, 2]
  - dataset.noise: [1, 2.5, 5, 10, 20]
    estimator: [xgboost]
    estimator.max_depth: [3]
    estimator.learning_rate: [0.1]
    seed: [0, 1, 2]

report:
  metric: r2
  rows: estimator
  columns: dataset.noise
  baseline: bagging
  figures:
    - {name: by_noise, x: dataset.noise, colour: estimator, log: x}
    - {name: against_bagging, x: dataset.noise, colour: estimator, log: x, difference: true}
