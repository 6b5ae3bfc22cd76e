# Synthetic regression with known truth and noise
_target_: ensemble_lab.data.builtin.synthetic.friedman
n_rows: 4000
n_features: 10  # five matter
noise: 1.0  # standard deviation
features: null  # a list of columns; null takes all
drop: []
classes: null  # null, sign (above center or not) or threshold (three classes, center ± threshold)
center: 14.4
threshold: 2.0
