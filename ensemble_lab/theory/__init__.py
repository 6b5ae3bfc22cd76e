"""Closed forms for ensembles. Arguments may be arrays, which broadcast as in NumPy."""

from ensemble_lab.theory.variance import bagging_variance
from ensemble_lab.theory.voting import threshold_probability, vote_accuracy

__all__ = ["bagging_variance", "threshold_probability", "vote_accuracy"]
