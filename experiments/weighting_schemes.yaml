# @package _global_
defaults:
  - override /estimator: random_forest
  - override /split: kfold

question: Does weighting a forest's trees by their accuracy beat giving each the same say?

grid:
  dataset: [settlement, lending_club, credit]
  weighting: [uniform, accuracy, variance, min_variance]
  estimator.max_depth: [4, null]

report:
  baseline: weighting:uniform
