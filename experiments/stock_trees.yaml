# @package _global_
# The stock trees of Coqueret's "Decision trees and extensions". It needs dataset.path=data.RData.
defaults:
  - override /study: explain
  - override /dataset: coqueret
  - override /estimator: tree

question: What do trees make of next month's returns, as numbers and as two or three classes?

study:
  row: {Vol_1M: 0.5, Mkt_Cap: 0.5, P2B: 0.5, D2E: 0.5, Prof_Marg: 0.5}  # A stock of middle rank.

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
