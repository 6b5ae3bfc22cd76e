# A say in proportion to 1 - c^2.
_target_: ensemble_lab.models.weights.variance
