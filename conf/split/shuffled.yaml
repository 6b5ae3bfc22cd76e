# K-fold that ignores time. It leaks on purpose, to show what purging prevents.
_target_: ensemble_lab.evaluation.folds.Shuffled
n_splits: 5
