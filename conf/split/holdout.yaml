# One test set: the last dates, purged, or without time a random share of each class.
_target_: ensemble_lab.evaluation.splits.Holdout
test_size: 0.25  # A share, or a count of dates (of rows, without time).
embargo: 0  # Further dates left out before the test set.
train_size: null  # Less to train on: a share, or a count of dates (of rows, without time).
