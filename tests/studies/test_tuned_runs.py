"""`tune=` and `estimator=blend` through whole runs."""

from dataclasses import replace

import numpy as np
import pytest

from ensemble_lab import InputError, run
from ensemble_lab.data.builtin.synthetic import friedman

SPACE = ["tune=grid", "tune.space={max_depth:[1,5],alpha:[1.0,1000.0]}", "report=tables"]
BLEND = ["estimator=tree,blend", "estimator.members=[tree,linear]", "weighting=greedy"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("dated", [False, True])
def test_changing_the_test_labels_changes_no_forecast(dated):
    data = friedman(200)
    if dated:
        data = replace(data, time=np.arange(200), label_end=np.arange(200) + 3)
    before = run(*SPACE, *BLEND, dataset=data).predictions
    tested = np.isin(np.arange(200), before["row"])
    after = run(*SPACE, *BLEND, dataset=replace(data, y=np.where(tested, -data.y, data.y)))
    assert after.predictions["y"].equals(-before["y"])
    assert after.predictions["forecast"].equals(before["forecast"])


@pytest.mark.parametrize(
    "study",
    [
        "study=backtest study.refit=50",
        "study=explain study.permutations=1",
        "study=variance study.replicates=6",
        "study=bias_variance study.replicates=6",
    ],
)
def test_tuning_and_blending_work_in_every_study(study):
    done = run(*SPACE, *BLEND, *study.split(), "dataset=factor_panel", "dataset.n_assets=10")
    assert done.cells["status"].tolist() == ["done", "done"]
    if "backtest" in study:
        choices = done.tables["tuning"].query("chosen and weight.isna()")
        assert len(choices) == choices["date"].nunique() == 2


def test_the_report_says_what_was_chosen_how_steadily_and_what_mattered(capsys):
    space = "tune.space={max_depth:[1,6],weighting:[uniform,accuracy]}"
    options = ["dataset=friedman", "dataset.n_rows=300", "estimator.n_estimators=5", "split=kfold"]
    done = run(*options, "tune=grid", space)
    table = done.tables["tuning"]
    assert table.groupby("fold")["score"].idxmin().tolist() == table.index[table["chosen"]].tolist()
    best = table.groupby(["max_depth", "fold"])["score"].min()
    line = next(x for x in capsys.readouterr().out.splitlines() if "max_depth" in x).split()
    assert line[-5:] == ["6", "5", "of", "5", f"{100 * (best[1] / best[6] - 1).mean():.2g}%"]
    assert any(name.startswith("tuning") for name in done.figures)


def test_a_blend_needs_a_list_of_known_estimators():
    for members in ("linear", "[forest]", "[]"):
        with pytest.raises(InputError):
            run("estimator=blend", f"estimator.members={members}", "dry_run=true")


def test_the_repeated_rows_of_a_bootstrap_do_not_validate_one_another():
    data = replace(
        friedman(200), y=np.random.default_rng(0).normal(size=200), redraw=None, truth=None
    )
    options = ["study=bias_variance", "study.replicates=6", "estimator=tree", "report=tables"]
    done = run(*options, "tune=grid", "tune.space={max_depth:[1,null]}", dataset=data)
    # On noise, a stump's forecasts hardly vary, and a full tree's vary almost as the target does.
    assert done.results.query("metric == 'variance'")["value"].item() < 0.25
