# What overlapping labels and the sampler do to the bags, the members' correlation and the score.
_target_: ensemble_lab.studies.uniqueness.Uniqueness
