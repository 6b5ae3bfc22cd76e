# Choose the settings inside each training set, among random draws.
_target_: ensemble_lab.models.tuning.search.Random
_choices_: {space.weighting: weighting, space.sampler: sampler, metric: metric}
space: null  # the estimator's own; or lists, and ranges such as {low: 1, high: 9, log: true}
metric: null  # the Brier score or RMSE; or any other metric of forecasts
validation: auto  # out of bag where that is valid, or else inner folds; or kfold, or holdout
n_splits: 3  # inner folds
budget: 10  # settings that need a fit of their own; the rest come with each
