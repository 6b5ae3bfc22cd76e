# Every choice of test blocks, purged, joined into several backtest paths.
_target_: ensemble_lab.evaluation.splits.Combinatorial
n_splits: 6
n_test_splits: 2
embargo: 0  # Dates left out after the test labels end: a count or a share.
train_size: null  # Less to train on: a share, or a count of dates.
