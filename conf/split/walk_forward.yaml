# Successive blocks of dates, each tested after training on its past alone.
_target_: ensemble_lab.evaluation.splits.Forward
n_splits: 5
test_size: null  # Dates in a block; null divides them into n_splits + 1 blocks.
window: null  # Dates to train on; null lets the training set expand.
embargo: 0  # Further dates left out before each test block.
train_size: null  # Less to train on: a share, or a count of dates.
