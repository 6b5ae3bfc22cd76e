# Train, test and out-of-bag metrics, with leaf counts and each member's weight.
_target_: ensemble_lab.studies.score.ScoreStudy
