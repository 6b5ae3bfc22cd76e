# An equal say for every member.
_target_: ensemble_lab.models.weights.uniform
