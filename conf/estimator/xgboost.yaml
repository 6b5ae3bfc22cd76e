# Gradient-boosted trees, by XGBoost.
# A null has XGBoost's default. Reach any other parameter with +estimator.NAME=VALUE.
_target_: ensemble_lab.models.boosting.XGBoost
n_estimators: 100  # rounds
max_depth: 6  # here null is no limit
learning_rate: 0.3
gamma: null
reg_lambda: null
reg_alpha: null
min_child_weight: null
max_delta_step: null
max_leaves: null
max_bin: null
grow_policy: null
subsample: null
colsample_bytree: null
colsample_bylevel: null
colsample_bynode: null
scale_pos_weight: null
num_parallel_tree: null
base_score: null
tree_method: null
booster: null
objective: null
n_jobs: 1  # threads within one fit; more may change the last digits
