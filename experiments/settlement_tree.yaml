# @package _global_
defaults:
  - override /study: explain
  - override /dataset: settlement
  - override /estimator: tree

question: Which three questions tell most about whether a trade will fail to settle?

study:
  fit_on: train
  row: {notional: 12, ssi_mismatch: 0, cross_border: 1, new_counterparty: 1, hours_late: 0}

estimator:
  max_depth: 3
