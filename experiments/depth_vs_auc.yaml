# @package _global_
defaults:
  - override /dataset: settlement
  - override /estimator: tree

question: How deep can a tree grow before it learns the noise in its training trades?

grid:
  estimator.max_depth: [1, 3, 5, 8, 12, null]
  seed: [0, 1, 2, 3, 4]

report:
  metric: [leaves, train.auc, test.auc]
  figures:
    - {name: overfitting, metrics: [train.auc, test.auc]}
