# Rows drawn with replacement.
_target_: ensemble_lab.ensembles.sampling.bootstrap
