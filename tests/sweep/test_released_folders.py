import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from ensemble_lab import load

RELEASED = Path(__file__).parents[1] / "fixtures/format-1"
WITH_FORECASTS = ["score", "backtest", "explain", "uniqueness", "own_study"]
FINISHED = [*WITH_FORECASTS, "variance", "bias_variance", "vote"]


@pytest.mark.parametrize("name", FINISHED)
def test_a_released_folder_opens_whole(name):
    folder = RELEASED / name
    run = load(folder)
    written = pd.read_csv(folder / "results.csv")
    pd.testing.assert_series_equal(run.results["value"], written["value"], rtol=1e-14)
    assert set(run.cells["status"]) == {"done"}
    assert {name: len(table) for name, table in run.tables.items()} == {
        path.stem: len(pd.read_csv(path)) for path in folder.glob("tables/*.csv")
    }
    assert (len(run.predictions) > 0) == (name in WITH_FORECASTS)


def test_released_forecasts_give_the_released_scores():
    run = load(RELEASED / "score")
    rows = run.predictions
    brier = ((rows["y"] - rows["forecast"]) ** 2).groupby([rows["cell"], rows["fold"]]).mean()
    saved = run.results.query("metric == 'brier' and partition == 'test'")
    assert brier.to_dict() == pytest.approx(saved.set_index(["cell", "fold"])["value"].to_dict())


@pytest.mark.parametrize("name", FINISHED)
def test_report_remakes_a_released_folder_with_its_figures(lab, name):
    shutil.copytree(RELEASED / name, "run")
    files = [Path(file) for file, _ in json.loads(Path("run/.report.json").read_text())]
    figures = {file.stem for file in files if file.suffix == ".png"}
    status, text = lab.command("report run")
    assert status == 0, text
    assert figures and figures <= set(load("run").figures)
    assert Path("run/report.html").is_file()
    assert lab.results("run") == lab.results(RELEASED / name)


def test_a_released_run_that_was_stopped_is_collected(lab):
    shutil.copytree(RELEASED / "stopped", "run")
    assert "1 of 3 cells done, 0 failed, 2 pending" in lab.command("status run")[1]
    assert lab.command("report run report=tables")[0] == 0
    assert list(load("run").cells["status"]) == ["done", "pending", "pending"]


def test_a_released_run_that_was_detached_is_collected_with_its_failures(lab):
    shutil.copytree(RELEASED / "detached", "run")
    assert "4 of 8 cells done, 4 failed, 0 pending" in lab.command("status run")[1]
    status, text = lab.command("report run report=tables")
    assert (status, "This scheme is broken." in text) == (1, True)
    run = load("run")
    assert list(run.cells["status"]) == ["done", "done", "failed", "failed"] * 2
    assert (len(run.predictions), len(run.tables["members"])) == (4 * 25, 4 * 3)
    scores = run.results.query("metric == 'r2' and partition == 'test'")
    # As the released version printed them.
    assert scores.groupby("estimator.max_depth")["value"].mean().round(3).tolist() == [0.066, 0.216]


def test_what_was_typed_is_known_for_old_and_new_runs(lab):
    assert load(RELEASED / "score").manifest["typed"][-3:-1] == ["report.metric", "store"]
    lab.command("study=probe report=tables question=report.rows=1 hydra.run.dir=run")
    assert lab.manifest("run")["typed"] == ["study", "report", "question", "hydra.run.dir"]


def test_verify_recomputes_a_released_cell_though_metrics_have_been_added(lab):
    shutil.copytree(RELEASED / "score", "run")
    status, text = lab.command("verify run --cells 6")
    assert (status, text.count(": identical")) == (0, 6), text
