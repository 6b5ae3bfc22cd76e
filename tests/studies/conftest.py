import pytest

from ensemble_lab.evaluation.splits import Holdout
from ensemble_lab.studies.base import Cell


@pytest.fixture
def answer():
    """Run a study on some models that share a fit; one model gives its result, more give a list."""

    def run(study, data, *models, split=None, seed=0, threads=1):
        cells = [Cell(study, data, model, split or Holdout(), seed) for model in models]
        for cell in cells:
            cell.model.check(data)
            study.check(cell)
        results = study.run(cells, threads)
        return results if len(results) > 1 else results[0]

    return run
