# Logistic or least-squares regression with a ridge or elastic-net penalty, as a baseline.
_target_: ensemble_lab.models.linear.Linear
alpha: 1.0  # the penalty's strength
l1_ratio: 0.0  # 0 is ridge, and 1 the lasso
class_weight: null  # or balanced
