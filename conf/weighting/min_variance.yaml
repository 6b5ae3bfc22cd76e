# The least error under a shrunk covariance of the members' errors.
_target_: ensemble_lab.ensembles.weighting.min_variance
