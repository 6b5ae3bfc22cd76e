# K-fold that ignores time. It leaks on purpose, to show what purging prevents.
_target_: ensemble_lab.evaluation.splits.Shuffled
n_splits: 5
train_size: null  # Less to train on: a share, or a count of rows.
