# A say in proportion to the member's accuracy c.
_target_: ensemble_lab.models.weights.accuracy
