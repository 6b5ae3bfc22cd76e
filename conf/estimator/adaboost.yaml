# AdaBoost on shallow trees, by scikit-learn.
_target_: ensemble_lab.models.boosting.AdaBoost
n_estimators: 50  # rounds
learning_rate: 1.0
max_depth: 3
max_features: null  # all
min_samples_split: 2
min_samples_leaf: 1
