# 4,454 credit applications with missing values, good or bad (two classes)
_target_: ensemble_lab.data.builtin.public.credit
features: null  # a list of columns; null takes all
drop: []
positive: bad
