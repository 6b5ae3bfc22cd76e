# How often a vote is right: the chapter's threshold formula, the exact figure and a simulation.
_target_: ensemble_lab.studies.vote.VoteStudy
n_estimators: 101
p: 0.55 # The probability that one voter is right.
n_classes: 2
correlation: 0.0 # Between two voters being right.
n_simulations: 20000
