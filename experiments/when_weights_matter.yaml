# @package _global_
# An ensemble's loss is its members' mean loss less their diversity. A forest's trees are equally
# good, so a scheme can only give up diversity; a blend's members are not, so it can lower their loss.
defaults:
  - override /dataset: friedman
  - override /split: kfold

question: When do weights matter, among a forest's look-alike trees or a blend's unlike members?

split:
  n_splits: 4

grid:
  - estimator: [random_forest, blend]
    weighting: [uniform, accuracy, min_variance, greedy]
    tune: [none]
  - estimator: [blend]
    weighting: [uniform, accuracy, min_variance, greedy]
    tune: [grid]

report:
  metric: [rmse, member_loss, diversity, effective_members]
  baseline: weighting:uniform
