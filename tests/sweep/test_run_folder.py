import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, load, run
from ensemble_lab.runs import Predictions, Result, Score, write_csv, write_run
from ensemble_lab.sweep.store import Store

FOLD = Predictions("d", 0, np.arange(3), np.array([0, 1, 2]), np.eye(3), date=np.array([4, 5, 6]))


def test_text_cannot_become_a_formula_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "-2", "-a", None], "b": [-1.5, 0, 1, 2, 3]})
    write_csv(frame, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=a", "'=1+1", "'@x", "-2", "'-a", ""]
    assert rows[1][1] == "-1.5"
    assert frame["=a"][0] == "=1+1"


def test_values_that_differ_stay_apart_in_their_column(tmp_path):
    configs = {f"c{n}": {"estimator.max_features": v} for n, v in enumerate([1, 1.0, None])}
    cells = write_run(tmp_path, configs | {"c3": {}}, []).cells
    assert cells["estimator.max_features"].fillna("").tolist() == ["1", "1.0", "none", ""]


def test_a_result_survives_the_store_and_the_run_folder(tmp_path):
    table = pd.DataFrame(
        {"date": pd.to_datetime(["2020-01-31", None]), "name": ["é", None], "x": [0.1, np.nan]}
    )
    folds = [FOLD, replace(FOLD, fold=1, influence={"mine": np.ones(3)})]
    Store(tmp_path).save("fit", ["k"], [Result([Score("auc", 1 / 3)], {"t": table}, folds, ["n"])])
    stored = dict(Store(tmp_path).load("fit", ["k"]))["k"]
    write_run(tmp_path / "run", {"c": {"seed": 0}}, [("c", stored)])
    ((_, result),) = load(tmp_path / "run").cell_results()
    assert (result.scores, result.notes) == ([Score("auc", 1 / 3)], ["n"])
    pd.testing.assert_frame_equal(result.tables["t"], table)
    for found, fold in zip(result.predictions, folds, strict=True):
        np.testing.assert_equal(vars(found), vars(fold))
    assert len(np.load(tmp_path / "run/predictions.npz").files) == 5  # Four arrays, and the index.
    assert load(tmp_path / "run").predictions["forecast"].tolist() == [0, 1, 2] * 2


def test_merged_runs_count_a_cell_once_and_show_keys_that_one_left_alone(lab):
    first = run("study=probe", "seed=0,1", "report=tables")
    second = run("study=probe", "study.level=0,5", "report=tables")
    assert lab.command(f"report {first.folder} {second.folder} hydra.run.dir=both")[0] == 0
    rows = load("both").results[["seed", "study.level", "value"]].to_numpy().tolist()
    assert rows == [[0, 0, 0], [1, 0, 1], [0, 5, 0.5]]


@pytest.mark.parametrize("text", ["{", "[]", '{"format_version": 99}'])
def test_a_folder_that_cannot_be_read_is_refused(tmp_path, text):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(InputError):
        load(tmp_path)


def test_a_note_stays_with_the_dataset_that_gave_it(tmp_path):
    configs = {f"c{n}": {"dataset": name, "seed": n} for n, name in enumerate("aab")}
    notes = {"c0": ["x"], "c1": ["x"], "c2": ["y"]}
    done = write_run(tmp_path, configs, [(cell, Result([], notes=notes[cell])) for cell in notes])
    assert done.manifest["noted"] == {"x": ["c0"], "y": ["c2"]}
    assert {cell: result.notes for cell, result in done.cell_results()} == notes
