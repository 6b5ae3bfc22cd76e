"""The run folder's format, read and written in one place."""

from ensemble_lab.runs.columns import write_csv
from ensemble_lab.runs.merging import merge
from ensemble_lab.runs.reading import Run, load
from ensemble_lab.runs.results import Predictions, Result, Score
from ensemble_lab.runs.writing import write_run

__all__ = ["Predictions", "Result", "Run", "Score", "load", "merge", "write_csv", "write_run"]
