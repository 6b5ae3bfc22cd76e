# @package _global_
defaults:
  - override /study: explain
  - override /dataset: credit

question: Do a tree, a forest and boosting agree on which features matter?

grid:
  - estimator: [tree]
    estimator.max_depth: [4]
  - estimator: [random_forest]
  - estimator: [xgboost]
    estimator.max_depth: [3]
    estimator.learning_rate: [0.1]

report:
  rows: estimator
