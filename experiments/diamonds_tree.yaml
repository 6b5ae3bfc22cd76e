# @package _global_
# The first tree of Coqueret's "Decision trees and extensions", with rpart's stopping rules.
defaults:
  - override /study: explain
  - override /dataset: diamonds
  - override /estimator: tree

question: Which three questions tell most about a diamond's price?

dataset:
  features: [carat, color, clarity, cut]

estimator:
  max_depth: 3
  cp: 0.001
  min_samples_split: 20
  min_samples_leaf: 7
