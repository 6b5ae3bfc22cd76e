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
    written = pd.read_csv(folder / "results.csv", float_precision="round_trip")
    pd.testing.assert_series_equal(run.results["value"], written["value"], check_exact=True)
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
