# 9,857 Lending Club loans, good or bad (two classes)
_target_: ensemble_lab.data.builtin.public.lending_club
features: null  # a list of columns; null takes all
drop: []
positive: bad
