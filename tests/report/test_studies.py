"""A study's report follows from what it declares, whatever the study is called."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from ensemble_lab import Declaration, InputError, Metric, Result, Score, run
from ensemble_lab.report.build import build_report
from ensemble_lab.report.presenter import Presenter
from ensemble_lab.report.tables.table import Table, Text

ROOT = Path(__file__).parents[2]
SMALL = "dataset.n_rows=120 estimator.n_estimators=3 estimator.max_depth=1,2"
STUDIES = {
    "score": f"dataset=friedman {SMALL}",
    "explain": f"dataset=settlement {SMALL} study.permutations=0",
    "uniqueness": f"dataset=overlapping {SMALL} dataset.horizon=2",
    "variance": f"dataset=friedman {SMALL} study.replicates=8",
    "bias_variance": f"dataset=friedman {SMALL} study.replicates=6",
    "vote": "study.n_estimators=1,3,5 study.n_simulations=100",
    "backtest": "dataset=factor_panel dataset.n_dates=40 study.refit=99 estimator.n_estimators=1,2",
}


@pytest.mark.parametrize("study", STUDIES)
def test_a_copy_of_a_study_under_another_name_gives_the_same_report(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf/study").mkdir(parents=True)
    shutil.copy(ROOT / f"conf/study/{study}.yaml", "conf/study/mine.yaml")
    # The figures are slow to draw, so only the study with the most of its own has them.
    common = [*STUDIES[study].split(), f"report={'full' if study == 'backtest' else 'tables'}"]
    first, second = (
        run(f"study={name}", *common, "hydra/launcher=basic") for name in (study, "mine")
    )
    assert list(first.figures) == list(second.figures)
    assert ("wealth" in second.figures) == (study == "backtest")
    for name in ("summary.md", "summary.tex", *(f"figures/{n}.png" for n in first.figures)):
        assert (first.folder / name).read_bytes() == (second.folder / name).read_bytes()


def test_the_report_names_no_study_or_metric():
    names = "backtest|explain|bias_variance|vote_|sharpe|auc|r2|brier|mse|leaves|study ?=="
    for path in (ROOT / "ensemble_lab/report").rglob("*.py"):
        assert not re.findall(rf"[\"'](?:{names})\w*[\"']", path.read_text()), path


@pytest.fixture
def own_study(make_run):
    """A user's study, whose metric exists only on the training rows."""

    def make(figure):
        declared = Declaration(metrics=[Metric("drift", False, error="doubt")], figures=[figure])

        def result(config):
            level = config["study.level"]
            scores = [Score("drift", level, "train"), Score("doubt", 0.1, "train")]
            steps = pd.DataFrame({"step": [1, 2], "gap": [level, level + 10 * config["seed"]]})
            return Result(scores, {"steps": steps})

        grid = {"study": ["mine"], "study.level": [3, 1], "seed": [0, 1]}
        return make_run(grid, result=result, studies={"mine": declared.as_data()})

    return make


def test_a_users_study_gets_a_winner_an_interval_and_its_own_figure(own_study):
    done = own_study({"table": "steps", "x": "step", "y": "gap"})
    build_report(done, {"full": True})
    rows = pd.read_csv(done.folder / "estimates.csv").set_index("study.level")
    assert rows["best"].to_dict() == {3: False, 1: True}
    assert (rows["low"] < rows["value"]).all()
    assert "level 1" in (done.folder / "summary.md").read_text().split("\n\n")[1].lower()
    assert set(done.figures) == {"gap_by_step", "drift_by_level"}
    assert pd.read_csv(done.folder / "figures/gap_by_step.csv")["gap"].tolist() == [3, 8, 1, 6]


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"table": "steps", "x": "stpe", "y": "gap"}, "Did you mean 'step'"),
        ({"table": "stpes", "x": "step", "y": "gap"}, "Did you mean 'steps'"),
        ({"table": "steps", "x": "step"}, "needs its columns x and y"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(own_study, figure, message):
    with pytest.raises(InputError, match=message):
        build_report(own_study(figure), {"full": True})


def test_a_table_that_no_study_owns_can_have_a_presenter(own_study, make_run):
    class Steps(Presenter):
        def applies(self, comparison):
            return "steps" in comparison.run.tables

        def tables(self, comparison, usual):
            count = Text(str(len(comparison.run.tables["steps"])))
            return [*usual, Table("Steps taken", [Text("Steps")], [[count]], 0, name="taken")]

    assert "Steps taken" in build_report(own_study({}), presenters=[Steps()])
    assert "Steps taken" not in build_report(make_run({}), presenters=[Steps()])
