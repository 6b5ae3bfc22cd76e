import os
import subprocess
import sys
from pathlib import Path

import pytest

from ensemble_lab.config.overrides import parse
from ensemble_lab.config.reading import read_request


def swept(line, *keys):
    configs = read_request(line.split(" ")).configs
    return [tuple(config.parameters().get(key, "-") for key in keys) for config in configs]


def test_a_key_goes_to_the_options_that_have_it(lab):
    line = "estimator=tree,bagging estimator.n_estimators=5"
    assert swept(line, "estimator", "estimator.n_estimators") == [("tree", "-"), ("bagging", 5)]


def test_range_glob_and_every_spelling_of_no_limit(lab):
    assert swept("seed=range(1,6,2)", "seed") == [(1,), (3,), (5,)]
    assert swept("weighting=glob(*variance)", "weighting") == [("min_variance",), ("variance",)]
    assert set(swept("estimator.max_depth=null,inf,none,None", "estimator.max_depth")) == {(None,)}


def test_grids_join_and_pair_and_yield_to_the_command_line(lab):
    lab.write(
        "experiments/mine.yaml",
        """
        # @package _global_
        estimator: {n_estimators: 9}
        grid:
          - "estimator.max_depth,seed": [[1, 10], [2, 20]]
          - estimator: [tree]
            seed: [30]
        """,
    )
    keys = "estimator", "estimator.max_depth", "estimator.n_estimators", "seed"
    forest, tree = ("random_forest", 1, 9), ("tree", None, "-")
    assert swept("experiment=mine", *keys) == [
        (*forest, 10),
        ("random_forest", 2, 9, 20),
        (*tree, 30),
    ]
    assert swept("experiment=mine seed=0 estimator.max_depth=1", *keys) == [
        (*forest, 0),
        ("tree", 1, "-", 0),
    ]
    assert swept("experiment=mine estimator=linear", "estimator.n_estimators") == [("-",)] * 3
    assert len(read_request(["experiment=mine"], multirun=False).configs) == 3


def test_a_local_file_chooses_the_launcher_and_the_command_line_beats_it(lab):
    text = "# @package _global_\ndefaults: [override /hydra/launcher: submitit_local]"
    lab.write("conf/local/here.yaml", text)
    for lines, expected in [([], "LocalLauncher"), (["hydra/launcher=basic"], "BasicLauncher")]:
        assert (
            read_request(["local=here", *lines])
            .setting("hydra.launcher._target_")
            .endswith(expected)
        )


def test_hydras_own_sweeper_params_make_a_grid(lab):
    lab.write(
        "experiments/x.yaml", "# @package _global_\nhydra: {sweeper: {params: {seed: '1,2'}}}"
    )
    assert swept("experiment=x", "seed") == [(1,), (2,)]


@pytest.mark.parametrize(
    "name", ["a b.csv", "prêts.csv", "a=b.csv", "[x] (1).csv", "a,b.csv", "it's.csv", "2024", "a\\"]
)
def test_odd_paths_need_no_quotes(lab, name):
    lab.write(name)
    assert parse(f"dataset.path={name}").values(None) == [name]


def test_odd_paths_can_be_swept_and_report_keys_are_lists(lab):
    assert parse("dataset.path=é=1.csv,b (2).csv").values(None) == ["é=1.csv", "b (2).csv"]
    assert read_request(["report.metric=auc,brier"]).setting("report.metric") == ["auc", "brier"]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("estimator=random_forrest", "'random_forest'"),
        ("estimater=tree", "'estimator'"),
        ("estimator.max_dept=3", "'max_depth'"),
        ("max_depth=3", "'estimator.max_depth'"),
        ("+sed=1", "'seed'"),
        ("+estimator.max_dept=3", "'max_depth'"),
        ("+dataset.n_row=3", "n_rows"),
        ("estimator.voting=hadr", "'hard'"),
        ("experiment=depth_vs_au", "'depth_vs_auc'"),
        ("report.metrc=auc", "'metric'"),
        ("hydra/launcher=submitit_slrum", "'submitit_slurm'"),
        ("hydra.launcher.n_job=1", "'n_jobs'"),
        ("lsit", "'list'"),
        ("--multirn", "'--multirun'"),
        ("seed=0,1", "-m"),
        ("seed=1.5", "whole number"),
        ("dataset.features=[é,b]", "inner quotes"),
        ("detach=true", "submitit"),
        ("-m seed=range(0,0)", "no values"),
        ("-m seed=range(2000) estimator.max_depth=range(1,1001)", "2,000,000 cells"),
        ("-m seed=range(1000000000000)", "limit"),
        ("-m dataset.n_rows=200 estimator.max_depth=2,-1", "estimator.max_depth=-1]"),
        ("status nowhere", "not a run folder"),
    ],
)
def test_a_mistake_gets_one_line_and_starts_nothing(lab, line, remedy):
    assert remedy in lab.refusal(line)
    assert not Path("outputs").exists()


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("grid: {seed: [0]}", "@package _global_"),
        ("# @package _global_\ngird: {seed: [0]}", "'grid'"),
        ("# @package _global_\ngrid: {estimator.max_dept: [1]}", "'max_depth'"),
        ("# @package _global_\ngrid: {'seed,split': [1, 2]}", "must list 2"),
        ("# @package _global_\ngrid: {seed: [0", "line 2"),
    ],
)
def test_a_mistake_in_an_experiment_gets_one_line(lab, text, remedy):
    lab.write("experiments/x.yaml", text)
    assert remedy in lab.refusal("experiment=x")


def test_hydras_flags_work_and_see_the_users_files(lab):
    assert "max_depth: 4" in lab.command("--cfg job estimator=tree estimator.max_depth=4")[1]
    assert "probe" in lab.command("--help")[1]


def test_help_list_and_typos_import_no_numerical_library(lab):
    script = """
import os, sys
from ensemble_lab.cli import dispatch
os.environ["COMP_LINE"] = "ensemble-lab study=pr"
lines = "--help", "list", "estimator=tre", "estimator.max_dept=1", "-sc query=bash"
assert [dispatch(line.split()) for line in lines] == [0, 0, 2, 2, 0]
assert not {"numpy", "pandas", "sklearn", "numba"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "probe (yours)            Misbehaves on request." in done.stdout
    assert done.stdout.splitlines()[-1].strip() == "study=probe"


def test_the_program_composes_in_another_process_and_still_reports_mistakes(lab):
    script = """
import sys
from ensemble_lab.cli import dispatch
lines = "estimator=tre", "-m seed=1,2 study=vote dry_run=true"
assert [dispatch(line.split(), may_fork=sys.platform == "linux") for line in lines] == [2, 0]
print("hydra" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.count("Did you mean 'tree'?") == 1
    assert "2 cells" in done.stdout
    forks = sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1
    assert done.stdout.split()[-1] == str(not forks)
