import math
import os

import numpy as np
import pandas as pd
import pytest
import yaml

from ensemble_lab import load, run
from ensemble_lab.data.builtin import public
from ensemble_lab.executors import choosing, machine, pool
from ensemble_lab.studies import folds


def bits(done, cell):
    scores = done.results[done.results["cell"] == cell]
    members = done.tables.get("members", pd.DataFrame({"cell": [], "weight": []}))
    return (
        scores[["fold", "partition", "metric"]].to_numpy().tolist(),
        scores["value"].to_numpy().tobytes(),
        members["weight"][members["cell"] == cell].to_numpy().tobytes(),
        [fold.forecast.tobytes() for fold in done.fold_predictions(cell)],
    )


@pytest.mark.parametrize(("seed", "dataset"), [(0, "settlement"), (1, "friedman")])
def test_cells_of_an_uneven_grid_equal_the_same_cells_alone(lab, seed, dataset):
    rng = np.random.default_rng(seed)
    choices = {
        "estimator": ["tree", "random_forest", "random_forest", "random_forest", "xgboost"],
        "estimator.max_depth": [1, 3, 6],
        "estimator.n_estimators": [2, 5, 11],
        "estimator.voting": ["soft", "hard"],
        "weighting": ["uniform", "accuracy", "variance"],
        "seed": [0, 1],
    }
    grid = [
        {key: values[rng.integers(len(values))] for key, values in choices.items()}
        for _ in range(12)
    ]
    lab.write("experiments/uneven.yaml", "# @package _global_\n" + yaml.safe_dump({"grid": grid}))
    common = [f"dataset={dataset}", "dataset.n_rows=400", "report=tables", "store=null"]
    together = run("experiment=uneven", *common)

    # Trees share depth, size, weighting and voting. Boosting shares its rounds alone.
    fits = {
        (p["estimator"], p["seed"], p["estimator"] == "xgboost" and p["estimator.max_depth"])
        for p in grid
    }
    assert together.manifest["fits"] == len(fits) < len(together.cells)
    for cell, config in together.manifest["configs"].items():
        lines = [f"{key}={config[key]}" for key in choices if key in config]
        alone = run(*common, *lines, "hydra/launcher=basic")
        assert list(alone.cells["cell"]) == [cell]
        assert bits(alone, cell) == bits(together, cell)


def test_choices_that_do_not_apply_are_empty_and_merge(lab):
    line = "estimator=tree,bagging weighting=uniform,accuracy estimator.max_depth=2,null"
    done = run(*line.split(), "estimator.n_estimators=3", "dataset.n_rows=300", "report=tables")
    written = pd.read_csv(done.folder / "results.csv")
    assert list(written.columns) == [
        *["cell", "study", "dataset", "estimator", "weighting", "seed"],
        *["estimator.max_depth", "estimator.n_estimators", "dataset.n_rows"],
        *["fold", "partition", "metric", "value"],
    ]
    pd.testing.assert_frame_equal(written, load(done.folder).results)
    cells = done.cells
    assert list(cells["estimator.max_depth"]) == [2, math.inf] * 3
    assert list(cells["weighting"].isna()) == list(cells["estimator"] == "tree")
    assert list(cells["estimator.n_estimators"].isna()) == [True] * 2 + [False] * 4
    assert done.manifest["fits"] == 2


def test_a_generator_is_drawn_once_to_plan_and_introduced_once(lab, monkeypatch):
    from ensemble_lab.data.builtin import synthetic

    seeds, original = [], synthetic.settlement

    def noted(n_rows, features, drop, seed):
        seeds.append(seed)
        return original(n_rows=n_rows, seed=seed)

    monkeypatch.setattr(synthetic, "settlement", noted)
    _, text = lab.command("-m seed=range(300) dataset.n_rows=300 dry_run=true")
    assert len(seeds) == text.count("300 rows") == 1
    assert "300 cells in 300 fits; 0 stored, 300 fits to run." in text


def test_spare_cores_become_threads_and_none_is_used_twice(lab):
    cores = machine.available_cores()
    run("study=probe", "report=tables")
    assert [threads for _, _, threads in lab.calls()] == [cores]
    run("study=probe", f"seed=range(1,{2 * cores + 1})", "report=tables")
    many = [call for call in lab.calls() if call[0]]
    assert {threads for _, _, threads in many} == {1}
    assert len({pid for _, pid, _ in many} - {os.getpid()}) == cores


def test_workers_that_cannot_be_forked_give_the_same_results(lab, monkeypatch, loans):
    lines = ["dataset.target=default", "estimator=tree", "report=tables", "store=null"]
    forked = run(*lines, dataset=loans)
    monkeypatch.setattr(pool, "FORKS", False)
    assert run(*lines, dataset=loans).results.equals(forked.results)


def test_openmp_used_before_the_fork_does_not_hang_a_worker(lab, loans):
    import xgboost

    xgboost.XGBClassifier(n_estimators=2, n_jobs=2).fit(loans[["debt"]], loans["default"])
    lines = ["estimator=xgboost", "estimator.n_estimators=3", "dataset.n_rows=300"]
    assert run(*lines, "report=tables").manifest["cells"]["computed"] == 1


@pytest.mark.parametrize("dataset", ["credit", "lending_club"])
def test_a_swept_forest_agrees_with_scikit_learns_on_the_same_rows(lab, dataset):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import roc_auc_score

    done = run(f"dataset={dataset}", "estimator.max_depth=4,8", "report=tables")
    data = getattr(public, dataset)()
    X = data.X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    scores = done.results.query("metric == 'auc' and partition == 'test'")
    for cell, depth, ours in scores[["cell", "estimator.max_depth", "value"]].to_numpy():
        test = done.fold_predictions(cell)[0].row
        train = np.setdiff1d(np.arange(len(data)), test)
        peer = RandomForestClassifier(max_depth=depth, random_state=0)
        forecast = peer.fit(X.iloc[train], data.y[train]).predict_proba(X.iloc[test])[:, 1]
        theirs = roc_auc_score(data.y[test], forecast)
        assert ours == pytest.approx(theirs, abs=0.02)


def test_a_key_that_applies_to_no_cell_is_named(lab):
    text = lab.command("-m estimator=tree weighting=accuracy,variance dry_run=true")[1]
    assert "weighting applies to none of these cells" in text


def test_a_key_of_another_option_names_that_option(lab):
    assert "add dataset=coqueret or file" in lab.refusal("dataset.path=loans.csv")


def test_feature_sets_are_compared_on_the_same_rows(lab):
    cells = "dataset=credit estimator=linear report=tables"
    text = lab.command("-m", cells, "dataset.features=[Age],[Age,Income,Records]")[1]
    assert "clearly has the best" in " ".join(text.split())


def test_cells_scored_on_threads_equal_those_scored_in_turn(lab, monkeypatch):
    monkeypatch.setattr(folds, "_ROWS_FOR_THREADS", 0)
    lines = ["estimator.max_depth=1,2,3,4", "estimator.n_estimators=5,6", "dataset.n_rows=400"]
    results = []
    for cores in (1, 3):
        monkeypatch.setattr(choosing, "available_cores", lambda cores=cores: cores)
        done = run(*lines, "report=tables", "store=null", "hydra/launcher=basic")
        results.append([bits(done, cell) for cell in done.cells["cell"]])
    assert results[0] == results[1]
