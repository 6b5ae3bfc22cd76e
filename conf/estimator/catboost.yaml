# Gradient-boosted symmetric trees, by CatBoost (pip install catboost).
# A null has CatBoost's default. Reach further parameters with +estimator.NAME=VALUE.
_target_: ensemble_lab.models.boosting.CatBoost
n_estimators: 100  # rounds
max_depth: 6
learning_rate: 0.1
l2_leaf_reg: null
subsample: null
colsample_bylevel: null
random_strength: null
border_count: null
loss_function: null
