# The 30 monthly US stocks of Coqueret's notebook, from dataset.path (forward returns)
_target_: ensemble_lab.data.builtin.public.coqueret
path: null
normalize: true  # rank features within each date
horizon: 1  # months
features: null  # a list of columns; null takes all
drop: []
classes: null  # null, sign (above center or not) or threshold (three classes, center ± threshold)
center: 0.0
threshold: 0.02
relative: null  # demean or rank the target within each date
weight: null  # uniqueness weights each row by its label's average uniqueness
