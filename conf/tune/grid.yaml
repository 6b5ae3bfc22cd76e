# Choose the settings inside each training set, among all combinations.
_target_: ensemble_lab.models.tuning.search.Grid
_choices_: {space.weighting: weighting, space.sampler: sampler, metric: metric}
space: null  # the estimator's own; or such as {max_depth: [3, 5, 8]}
metric: null  # the Brier score or RMSE; or any other metric of forecasts
validation: auto  # out of bag where that is valid, or else inner folds; or kfold, or holdout
n_splits: 3  # inner folds
