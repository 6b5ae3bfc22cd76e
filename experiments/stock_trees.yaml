# @package _global_
# The stock trees of Coqueret's "Decision trees and extensions". It needs dataset.path=data.RData.
defaults:
  - override /study: explain
  - override /dataset: coqueret
  - override /estimator: tree

question: What do trees make of next month's returns, as numbers and as two or three classes?

estimator:
  cp: 0.001
  min_samples_split: 20
  min_samples_leaf: 7

grid:
  dataset.normalize,dataset.classes,estimator.max_depth:
    - [false, null, 2]
    - [true, null, 4]
    - [true, sign, 4]
    - [true, threshold, 4]
