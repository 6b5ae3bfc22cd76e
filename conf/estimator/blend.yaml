# Unlike estimators that vote under a weighting scheme, each judged on held-out forecasts.
_target_: ensemble_lab.models.blend.Blend
_choices_: {members: estimator}
members: [random_forest, xgboost, linear]  # under tune=, each one's candidates are members
