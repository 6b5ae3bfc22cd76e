# Rows drawn without replacement; 63.2% unless max_samples is set.
_target_: ensemble_lab.models.samplers.subsample
