# Gradient-boosted trees, by LightGBM (pip install lightgbm).
# A null has LightGBM's default. Reach further parameters with +estimator.NAME=VALUE.
_target_: ensemble_lab.models.boosting.LightGBM
n_estimators: 100  # rounds
max_depth: null  # no limit
learning_rate: 0.1
num_leaves: 31
min_child_samples: null
subsample: null
colsample_bytree: null
reg_lambda: null
reg_alpha: null
max_bin: null
class_weight: null
objective: null
