# Prices of 53,940 diamonds (regression)
_target_: ensemble_lab.data.builtin.public.diamonds
features: null  # a list of columns; null takes all
drop: []
classes: null  # null, sign (above center or not) or threshold (three classes, center ± threshold)
center: 2401
threshold: 1000
