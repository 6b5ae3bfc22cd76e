import itertools

import pytest

from ensemble_lab.runs import write_run


@pytest.fixture
def make_run(tmp_path):
    """Writes a run from pairs of a cell's parameters and its result, which is None if it failed."""
    count = itertools.count()

    def make(cells):
        configs = {repr(config): config for config, _ in cells}
        results = [(repr(config), result) for config, result in cells if result is not None]
        errors = dict.fromkeys(configs, "failed")
        return write_run(tmp_path / str(next(count)), configs, results, errors=errors)

    return make
