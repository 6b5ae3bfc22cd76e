# @package _global_
defaults:
  - override /estimator: random_forest

question: Does weighting a forest's trees beat giving each the same say?

grid:
  dataset: [settlement, lending_club, credit, diamonds, friedman]
  weighting: [uniform, accuracy, variance, min_variance]

report:
  baseline: weighting:uniform
