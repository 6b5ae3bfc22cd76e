# Made-up trades, of which 5.9% fail to settle (two classes)
_target_: ensemble_lab.data.builtin.synthetic.settlement
n_rows: 20000
features: null  # a list of columns; null takes all
drop: []
