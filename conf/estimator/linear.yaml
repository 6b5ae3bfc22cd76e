# Logistic or ridge regression, as a baseline.
_target_: ensemble_lab.models.linear.Linear
alpha: 1.0  # the L2 penalty
class_weight: null  # or balanced
