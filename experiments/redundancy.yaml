# @package _global_
defaults:
  - override /study: uniqueness
  - override /dataset: overlapping

question: What do overlapping labels, and each sampler, do to the bags, the trees' correlation and the test score?

dataset:
  signal: 0.2

grid:
  dataset.horizon: [1, 5, 20, 60]
  sampler: [bootstrap, sequential, blocks, uniqueness]
  seed: [0, 1, 2, 3, 4]

report:
  metric: [test.auc, bag_uniqueness, bag_size, correlation, oob_share]
  rows: [dataset.horizon, sampler]
  baseline: bootstrap
  figures:
    - {name: redundancy, x: dataset.horizon, metrics: [bag_uniqueness, correlation, test.auc], colour: sampler, log: x}
    - {name: against_bootstrap, x: dataset.horizon, metrics: test.auc, colour: sampler, log: x, difference: true}
