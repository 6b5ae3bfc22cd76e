# @package _global_
defaults:
  - override /dataset: overlapping

question: How much skill does shuffled validation find in a random walk, where purging finds none?

estimator:
  n_estimators: 50

grid:
  dataset.horizon: [1, 5, 20, 60]
  split: [shuffled, kfold, walk_forward]
  seed: [0, 1, 2]

report:
  metric: test.auc
  rows: dataset.horizon
  columns: split
  figures:
    - {name: leakage, x: dataset.horizon, metrics: test.auc, colour: split, log: x}
