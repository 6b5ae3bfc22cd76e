# @package _global_
defaults:
  - override /split: kfold

question: How much better is each method once it is tuned inside its training set?

split:
  n_splits: 4

grid:
  dataset: [credit, friedman, factor_panel]
  estimator: [tree, random_forest, xgboost, linear]
  tune: [none, grid]

report:
  baseline: tune:none
