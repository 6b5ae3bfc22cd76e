# @package _global_
# The comparison of Gu, Kelly and Xiu (2020), on made-up stocks whose signal is partly nonlinear.
# To run it on your own, add dataset=file and its options; see docs/finance.md.
defaults:
  - override /study: backtest
  - override /dataset: broad_panel
  - override /tune: grid

question: Do tuned trees forecast stock returns better than a tuned linear model?

dataset:
  normalize: true

study:
  rule: long_short
  size: 0.1
  warmup: 60
  refit: 24

tune:
  validation: holdout

grid:
  - estimator: [linear, random_forest, xgboost]
  - estimator: [blend]
    weighting: [greedy]

report:
  metric: [r2_zero, rank_ic, annual_sharpe]
  rows: [estimator, weighting]
  baseline: linear
