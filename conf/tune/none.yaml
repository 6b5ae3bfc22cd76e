# The estimator as it is given.
_target_: ensemble_lab.models.tuning.none
