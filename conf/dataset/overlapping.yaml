# A random walk with momentum features and overlapping labels (two classes)
_target_: ensemble_lab.data.builtin.synthetic.overlapping
n_rows: 4000
horizon: 20  # bars
signal: 0.0  # how strongly trends go on, from 0 to 1
features: null  # a list of columns; null takes all
drop: []
classes: sign  # null, sign (above center or not) or threshold (three classes, center ± threshold)
center: 0.0
threshold: 0.02
weight: null  # uniqueness weights each row by its label's average uniqueness
