# Synthetic monthly stocks with an adjustable signal (forward returns)
_target_: ensemble_lab.data.builtin.synthetic.factor_panel
n_assets: 50
n_dates: 120
signal: 0.2  # correlation of the true score with the stock-specific return; 0 for none
horizon: 1  # months
normalize: false  # rank features within each date
features: null  # a list of columns; null takes all
drop: []
classes: null  # null, sign (above center or not) or threshold (three classes, center ± threshold)
center: 0.0
threshold: 0.02
relative: null  # demean or rank the target within each date
weight: null  # uniqueness weights each row by its label's average uniqueness
