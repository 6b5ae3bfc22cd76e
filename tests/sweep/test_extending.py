import shutil
import subprocess
import sys

import pytest

from ensemble_lab import InputError, load, prepare, run
from ensemble_lab.config.sources import BUILT_IN

SMALL = "dataset.n_rows=300", "estimator.n_estimators=3", "report=tables"


def test_a_config_dir_brings_its_modules_and_experiments(lab):
    lab.write("other/conf/sampler/head.yaml", "_target_: heads.head\ncount: 50")
    lab.write("other/heads.py", "def head(rows, size, rng, count):\n return list(range(count))")
    lab.write("other/experiments/x.yaml", "# @package _global_\ngrid: {sampler: [bootstrap, head]}")
    done = run("experiment=x", *SMALL, config_dir="other/conf")
    assert list(done.cells["sampler"]) == ["bootstrap", "head"]
    assert set(done.cells["status"]) == {"done"}
    assert "head (yours)" in lab.command("list --config-dir other/conf")[1]


def test_several_metrics_of_the_users_are_scored(lab):
    lab.write("mine.py", "def rows(y, forecast, times):\n return times * len(y)")
    for name, times in [("once", 1), ("twice", 2)]:
        text = f"_target_: mine.rows\ntimes: {times}\nhigher_is_better: true"
        lab.write(f"conf/metric/{name}.yaml", text)
    done = run("metric=once,twice", "metric.twice.times=3", *SMALL)
    test = done.results.query("partition == 'test'").set_index("metric")["value"]
    assert (test["once"], test["twice"]) == (75, 225)
    assert done.manifest["metrics"] == {"once": True, "twice": True}


def test_a_pipeline_needs_only_yaml_and_its_inner_keys_sweep(lab):
    lab.write(
        "conf/estimator/scaled.yaml",
        """
        _target_: sklearn.pipeline.Pipeline
        steps:
          - [scale, {_target_: sklearn.preprocessing.StandardScaler}]
          - [model, {_target_: sklearn.linear_model.LogisticRegression, C: 1.0}]
        """,
    )
    done = run("estimator=scaled", "estimator.steps.1.1.C=0.001,1", "dataset.n_rows=400", SMALL[2])
    assert list(done.cells["estimator.steps.1.1.C"]) == [0.001, 1]
    assert "estimator.steps" not in done.keys
    assert (
        done.results.query("metric == 'log_loss' and partition == 'test'")["value"].nunique() == 2
    )


def test_a_users_seeded_dataset_is_keyed_by_what_it_reads(lab, loans):
    lab.write("conf/dataset/sampled.yaml", "_target_: sampled.draw")
    lab.write(
        "sampled.py",
        """
        import pandas as pd
        from ensemble_lab import prepare

        def draw(seed):
            return prepare(pd.read_csv("loans.csv").sample(150, random_state=seed), "default")
        """,
    )
    for frame in (loans, loans[1:]):
        frame.to_csv("loans.csv", index=False)
        done = run("dataset=sampled", "estimator=tree", "seed=0,1", "report=tables")
        assert done.manifest["cells"]["computed"] == len(set(done.manifest["data"].values())) == 2


def test_a_file_that_a_built_in_would_hide_is_refused_but_a_copy_is_not(lab):
    lab.write("conf/weighting/accuracy.yaml", "_target_: mine.scheme")
    assert "hidden by the built-in weighting/accuracy" in lab.refusal("dry_run=true")
    shutil.copy(BUILT_IN / "weighting/accuracy.yaml", "conf/weighting")
    assert lab.command("list")[0] == 0
    lab.write("experiments/depth_vs_auc.yaml", "question: Mine?")
    assert "hidden" in lab.refusal("list")


@pytest.mark.parametrize(
    ("config", "source", "remedy"),
    [
        ("_target_: absent.scheme", "", "Put absent.py"),
        ("_target_: mine.shceme", "def scheme(members): ...", "'scheme'"),
        ("_target_: mine.scheme\npowr: 1", "def scheme(members, power=1): ...", "'power'"),
        ("_target_: mine.scheme", "def scheme(members, power): ...", "'power'"),
        ("_target_: mine.scheme", "def scheme(:", "mine.py, line 1"),
        ("_target_: mine.scheme", "\n\nraise KeyError(3)", "mine.py, line 1"),
        ("_target_: mine.scheme", "import not_installed", "not_installed, which is not installed"),
        ("_target_: __main__.scheme", "", ".py file"),
        ("power: 1", "", "_target_"),
    ],
)
def test_a_faulty_plug_in_is_refused_before_anything_runs(lab, config, source, remedy):
    lab.write("conf/weighting/mine.yaml", config)
    lab.write("mine.py", source)
    assert remedy in lab.refusal("weighting=mine", *SMALL)


def test_a_dataframe_gives_what_its_file_gives(lab, loans):
    loans.to_csv("loans.csv", index=False)
    lines = "estimator=tree", "estimator.max_depth=1,2", "report=tables"
    on_file = run("dataset=file", "dataset.path=loans.csv", "dataset.target=default", *lines)
    on_frame = run("dataset.target=default", *lines, dataset=loans)
    prepared = run(*lines, dataset=prepare(loans, "default"))
    other = run("dataset.target=default", *lines, dataset=loans[:150])
    values = [done.results["value"].tolist() for done in (on_file, on_frame, prepared, other)]
    assert values[0] == values[1] == values[2] != values[3]
    assert load(on_frame.folder).predictions.equals(on_frame.predictions)
    with pytest.raises(InputError, match="default"):
        run("dataset.target=defualt", dataset=loans)


def test_a_script_needs_no_main_guard_and_gets_its_figures(lab):
    script = """
        from ensemble_lab import run
        print("begun")
        done = run("estimator=tree", "estimator.max_depth=1,2,3", "dataset.n_rows=300", "seed=0,1")
        assert done.figures and all(path.is_file() for path in done.figures.values())
    """
    done = subprocess.run([sys.executable, lab.write("go.py", script)], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b"begun") == 1
