"""What Hydra's users expect: each key works, or is refused by name."""

import io
import os
import sys
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from ensemble_lab import load, run
from ensemble_lab.config.reading import read_request

PROBE = "study=probe", "report=tables"
GLOBAL = "# @package _global_\n"


def values(done):
    return list(done.results["value"])


@pytest.mark.parametrize("place", ["file://more/configs", "pkg://more.configs"])
def test_the_search_path_brings_options(lab, place):
    lab.write("more/__init__.py")
    lab.write("more/configs/__init__.py")
    lab.write("more/configs/study/high.yaml", "_target_: probe.Probe\nlevel: 5")
    assert values(run("study=high", f"hydra.searchpath=[{place}]", "report=tables")) == [0.5]
    lab.write("conf/mine.yaml", f"defaults: [config, _self_]\nhydra: {{searchpath: ['{place}']}}")
    assert "level: 5" in lab.command("--config-name mine --cfg job study=high")[1]
    assert lab.command("--config-name mine study=high dry_run=true")[0] == 0
    for name in ("more", "more.configs"):
        sys.modules.pop(name, None)


def test_the_environment_reaches_cells_and_their_keys(lab):
    source = "import os, probe\ndef make(a): return probe.Probe(a + int(os.environ['LEVEL']))"
    lab.write("levels.py", source)
    lab.write("conf/study/env.yaml", "_target_: levels.make\na: ${oc.decode:${oc.env:MORE,0}}")
    for level, more, expected in [
        (1, "hydra/launcher=submitit_local", 0.1),
        (2, "hydra/launcher=joblib", 0.2),
        (2, "+hydra.job.env_set.MORE=3", 0.5),
    ]:
        done = run("study=env", f"+hydra.job.env_set.LEVEL={level}", more, "report=tables")
        assert values(done) == [expected]
    assert "LEVEL" not in os.environ
    assert lab.command(f"verify {done.folder}")[0] == 0


def test_the_folder_and_the_question_see_what_was_typed(lab):
    text = "question: ${seed} ${hydra:runtime.choices.estimator} ${estimator.max_depth}\n"
    folder = "hydra: {run: {dir: '${hydra:runtime.cwd}/${hydra.job.override_dirname}'}}"
    lab.write("conf/local/x.yaml", GLOBAL + text + folder)
    request = read_request(["seed=7", "estimator=tree", "local=x", "estimator.max_depth=2"])
    assert request.setting("question") == "7 tree 2"
    name = "estimator.max_depth=2,estimator=tree,local=x,seed=7"
    assert (request.folder, request.is_pattern) == (lab.folder / name, False)


def test_a_global_option_sets_the_store_and_the_launcher(lab):
    body = "dataset: {_target_: x.y}\nstore: theirs\nhydra: {launcher: {n_jobs: 1}}"
    lab.write("conf/dataset/mine.yaml", GLOBAL + body)
    request = read_request(["dataset=mine"])
    assert (request.setting("store"), request.setting("hydra.launcher.n_jobs")) == ("theirs", 1)
    assert "different values" in lab.refusal("-m dataset=mine,credit")
    settled = read_request(["dataset=mine,credit", "store=ours", "hydra.launcher.n_jobs=2"])
    assert settled.setting("store") == "ours"


def test_the_config_and_the_overrides_are_saved(lab):
    done = run(*PROBE, "study.level=3", "question='1e-3'")
    config = OmegaConf.load(done.folder / ".hydra/config.yaml")
    assert (config.study.level, config.question, "hydra" in config) == (3, "1e-3", False)
    overrides = OmegaConf.load(done.folder / ".hydra/overrides.yaml")
    assert overrides == [*PROBE, "study.level=3", "question='1e-3'"]
    assert (run(*PROBE, "hydra.output_subdir=cfg").folder / "cfg/hydra.yaml").is_file()
    assert not (run(*PROBE, "hydra.output_subdir=null").folder / ".hydra").exists()


def test_sweeper_params_can_be_typed(lab):
    assert values(run(*PROBE, "+hydra.sweeper.params.seed='1,2'")) == [1, 2]
    assert values(run(*PROBE, "hydra.sweeper.params={seed:'range(3)'}")) == [0, 1, 2]
    assert values(run(*PROBE, "+hydra.sweeper.params.study.level=1,2")) == [0.1, 0.2]


def test_instantiates_own_keys_are_followed(lab):
    source = "import probe\ndef make(a, b): return probe.Probe(a + hasattr(b, 'c'))"
    lab.write("levels.py", source)
    lab.write("conf/study/x.yaml", "_target_: levels.make\n_args_: [4]\nb: {c: 1}\n_convert_: all")
    assert values(run("study=x", "study._convert_=all,none", "report=tables")) == [0.4, 0.5]


def test_a_plus_before_an_experiment_works_under_every_flag(lab):
    assert "noise in its training" in lab.command("+experiment=depth_vs_auc --cfg job")[1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hydra.job.chdir=true", "hydra.job.chdir is not honoured"),
        ("+hydra.callbacks.x._target_=a.B", "hydra.callbacks is not honoured"),
        ("hydra.verbose=true", "hydra.verbose is not honoured"),
        ("hydra/job_logging=stdout", "hydra/job_logging is not honoured"),
        ("hydra.job_logging.root.level=DEBUG", "hydra.job_logging.root.level is not honoured"),
        ("hydra.sweep.subdir=x", "hydra.sweep.subdir is not honoured"),
        ("hydra.job.num=3", "hydra.job.num is not honoured"),
        ("hydra.launcher.verbose=10", "hydra.launcher.verbose is not honoured"),
        ("+hydra.launcher.cores=3", "hydra.launcher.cores"),
        ("+hydra.job.env_set.OMP_NUM_THREADS=4", "OMP_NUM_THREADS is not honoured"),
        ("hydra.job.env_copy=[NOT_SET]", "'NOT_SET', which is not set"),
        ("hydra/sweeper=optuna", "tune=optuna"),
        ("hydra.searchpath=[file://nowhere]", "nowhere, which is absent"),
        ("-m seed=shuffle(range(2000000000))", "limit"),
        ("report=null", "report=null is not known"),
        ("estimator.max_features=None", "write null"),
        ("-m seed=range(0,1,0)", "no end"),
        ("-m study.level=range(0.0,inf)", "no end"),
        (f"seed={2**64}", "whole number from 0"),
        (f"seed={10**400}", "whole number from 0"),
        (f"estimator.max_depth={2**64}", "too large"),
    ],
    ids=lambda value: value[:40],
)
def test_what_cannot_be_done_is_refused_by_name(lab, line, words):
    assert words in lab.refusal(line)
    assert not Path("outputs").exists()


def test_a_file_is_held_to_the_same_keys(lab):
    lab.write("conf/local/x.yaml", GLOBAL + "hydra: {job: {chdir: true}}")
    assert "hydra.job.chdir" in lab.refusal("local=x")
    lab.write("conf/local/x.yaml", GLOBAL + "defaults: [override /hydra/sweeper: optuna]")
    assert "tune=optuna" in lab.refusal("local=x")
    lab.write("conf/local/x.yaml", GLOBAL + "hydra: {job: {chdir: false}}")
    assert lab.command("local=x dry_run=true", *PROBE)[0] == 0


@pytest.mark.parametrize(
    "text", ["Which is better, trees or forests?", "a, b", "[x] or {y}?", "It's 5% (net)", "12"]
)
def test_a_question_is_text(lab, text):
    assert read_request([f"question={text}"]).setting("question") == text


def test_bytes_that_the_terminal_cannot_decode_are_read_as_utf_8(lab):
    typed = "question=Qué?".encode().decode("ascii", "surrogateescape")
    assert run(*PROBE, typed).manifest["question"] == "Qué?"


def test_null_empties_a_group_and_a_mapping_sets_its_keys(lab):
    lines = ["metric=null", "local=null", "experiment=null", "estimator={max_depth:3}"]
    assert read_request(lines).configs[0].parameters()["estimator.max_depth"] == 3


def test_none_is_a_label(lab):
    (config,) = read_request(["dataset=file", "dataset.positive=None"]).configs
    assert config.parameters()["dataset.positive"] == "None"


@pytest.mark.parametrize("encoding", ["ascii", "latin-1"])
def test_a_terminal_without_unicode_shows_the_table(lab, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    lines = "estimator=tree", "estimator.max_depth=3,4", "dataset.n_rows=300", "report=tables"
    done = run(*lines, "question=Trees ≠ 森?")
    shown = sys.stdout.buffer.getvalue().decode(encoding)
    assert shown.startswith("Trees ? ??") and "+ [0." in shown  # The plus stands for a dagger.
    assert load(done.folder).manifest["question"] == "Trees ≠ 森?"
