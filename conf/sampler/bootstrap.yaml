# Rows drawn with replacement.
_target_: ensemble_lab.models.samplers.bootstrap
