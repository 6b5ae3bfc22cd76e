import json
import shutil
from copy import copy
from pathlib import Path

import pandas as pd
import pytest

from ensemble_lab import Declaration, InputError, Metric, load, run
from ensemble_lab.inference.table import declaration_of, estimates
from ensemble_lab.studies.backtest import Backtest

RELEASED = Path(__file__).parents[1] / "fixtures/format-1"
STUDY = """
import numpy as np
import pandas as pd

from ensemble_lab import Declaration, Metric, Periods, Result, Score, Study


class Toll(Study):
    declaration = Declaration(
        metrics=[
            Metric("toll", higher_is_better=False, error="doubt"),
            Metric("gain", higher_is_better=True, periods=Periods("days", "earned")),
        ],
        problem_keys=["study.road"],
    )

    def __init__(self, level, road):
        self.level = level

    def unused(self):
        return {"dataset", "estimator", "weighting", "sampler", "split"}

    def evaluate(self, cell):
        earned = self.level + np.random.default_rng(self.level).normal(size=200)
        days = pd.DataFrame({"date": np.arange(200), "earned": earned})
        scores = [Score("toll", self.level), Score("doubt", 0.1), Score("gain", earned.mean())]
        return Result(scores, {"days": days})
"""


def of_study(whole, study):
    part = copy(whole)
    part.cells = whole.cells[whole.cells["study"] == study]
    return part


def test_a_users_study_gets_a_winner_and_an_interval_with_its_module_gone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf/study").mkdir(parents=True)
    Path("tolls.py").write_text(STUDY)
    Path("conf/study/toll.yaml").write_text("_target_: tolls.Toll\nlevel: 1\nroad: a\n")
    folder = run("study=toll", "study.level=1,2", "study.road=a,b", "report=tables").folder
    Path("tolls.py").unlink()
    done, keys = load(folder), ["study.road", "study.level"]
    toll, gain = (estimates(done, metric, "test", keys) for metric in ("toll", "gain"))
    assert toll.query("clear")[keys].to_numpy().tolist() == [["a", 1], ["b", 1]]
    assert gain.query("clear")[keys].to_numpy().tolist() == [["a", 2], ["b", 2]]
    assert (toll["high"] - toll["value"]).tolist() == pytest.approx([0.196] * 4, abs=1e-3)
    assert (gain["high"] - gain["value"]).tolist() == pytest.approx([0.14] * 4, abs=0.05)
    assert declaration_of(done).errors == {"doubt"}


def test_a_declaration_survives_json():
    stored = json.dumps(Backtest.declaration.as_data())
    read = Declaration.from_data(json.loads(stored))
    assert (read.metrics, read.deflated) == (
        Backtest.declaration.metrics,
        Backtest.declaration.deflated,
    )
    assert json.dumps(read.as_data()) == stored


def test_a_deciding_metric_needs_a_direction():
    with pytest.raises(InputError, match="higher_is_better"):
        Declaration(metrics=[Metric("spread")], deciding="spread")


@pytest.mark.parametrize(
    "study", ["score", "backtest", "explain", "uniqueness", "variance", "bias_variance", "vote"]
)
def test_a_released_folder_gives_the_estimates_that_it_was_written_with(study):
    released = load(RELEASED / study)
    written = pd.read_csv(RELEASED / study / "estimates.csv")
    keys = [key for key in released.keys if key in written]
    for (partition, metric), rows in written.groupby(["partition", "metric"]):
        found = estimates(released, metric, partition, keys)
        assert found["best"][rows["best"].to_numpy()].all()
        assert found["value"].tolist() == pytest.approx(rows["value"].tolist(), nan_ok=True)
        assert found["high"].tolist() == pytest.approx(rows["high"].tolist(), rel=0.02, nan_ok=True)


def test_a_released_folder_knows_its_study_by_its_target_and_imports_no_other(tmp_path):
    shutil.copytree(RELEASED / "backtest", tmp_path / "run")
    renamed = load(tmp_path / "run")
    for config in renamed.manifest["configs"].values():
        config["study"] = "mine"
    assert declaration_of(renamed, "mine").presenter == "backtest"
    for config in renamed.manifest["configs"].values():
        config["study._target_"] = "absent.Study"
    assert declaration_of(renamed, "mine").presenter is None


def test_a_released_users_study_and_metric_are_declared():
    released = load(RELEASED / "own_study")
    assert declaration_of(released, "score").deciding == ("worst", "auc", "r2")
    assert declaration_of(released, "spread").shown == ("spread",)
    assert estimates(of_study(released, "score"), "worst")["basis"].tolist() == ["rows"]
