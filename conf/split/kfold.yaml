# Every row is tested once: in purged blocks of dates, or without time in stratified random folds.
_target_: ensemble_lab.evaluation.splits.KFold
n_splits: 5
embargo: 0  # Dates left out after the test labels end: a count or a share.
train_size: null  # Less to train on: a share, or a count of dates (of rows, without time).
