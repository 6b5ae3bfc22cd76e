# The least error under a shrunk covariance of the members' errors.
_target_: ensemble_lab.models.weights.min_variance
