import shutil
import threading
from pathlib import Path

import pytest

from ensemble_lab import load, run
from ensemble_lab.sweep import collect
from ensemble_lab.sweep.outcome import Failure, narrowed

PROBE = "-m study=probe seed=0,1,2 report=tables"
TREES = "-m estimator=tree estimator.max_depth=1,2 dataset.n_rows=300 report=tables"


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("predictions.npz", "report"),
        ("results.parquet", "report"),
        ("manifest.json", "report"),
        ("manifest.json", "status"),
        (".sweep/*/plan.json", "verify"),
    ],
)
def test_a_truncated_file_gets_one_line_and_advice_that_works(lab, pattern, command):
    assert lab.command(TREES, "hydra.sweep.dir=run")[0] == 0
    (path,) = Path("run").glob(pattern)
    truncate(path)
    status, text = lab.command(command, "run")
    assert (status, text.count("\n")) == (2, 1)
    assert text.endswith(f"{path} is damaged or lost; run the command that made it again.\n")
    assert lab.command(TREES, "hydra.sweep.dir=run")[0] == 0
    assert lab.command(command, "run")[0] == 0


def test_another_run_does_not_take_a_folder_whose_manifest_is_damaged(lab):
    lab.command(PROBE, "hydra.sweep.dir=run")
    truncate(Path("run/manifest.json"))
    assert "name another folder" in lab.refusal(PROBE, "study.level=1 hydra.sweep.dir=run")


def test_a_failed_cell_whose_result_reaches_the_store_later_is_collected(lab):
    fault = lab.write("1.kill")
    lab.write("2.raise")
    assert lab.command(PROBE, "hydra.sweep.dir=run")[0] == 1
    fault.unlink()
    run("study=probe", "seed=1", "report=tables")
    status, text = lab.command("report run")
    assert (status, "asked to fail" in text, "SIGKILL" in text) == (1, True, False)
    assert list(load("run").cells["status"]) == ["done", "done", "failed"]
    assert "probe.py" in Path("run/errors.log").read_text()


def test_a_cell_that_a_task_reported_done_is_waited_for(lab, monkeypatch):
    """The store is out of sight for a while, as on NFS."""
    task = "hydra/launcher=submitit_local detach=true hydra.run.dir=run"
    assert lab.command("study=probe seed=2 report=tables", task)[0] == 0
    lab.wait_for(lambda: "running" not in lab.command("status run")[1])
    shutil.move("outputs/store", "unseen")
    shutil.copytree("run", "impatient")
    threading.Timer(1, shutil.move, ["unseen", "outputs/store"]).start()
    status, text = lab.command("report run")
    assert (status, "Waiting for the file system" in text) == (0, True)
    assert list(load("run").results["value"]) == [2]

    shutil.rmtree("outputs/store")
    monkeypatch.setattr(collect, "_NFS_SECONDS", 0)
    assert "1 of 1 cell" in lab.command("report impatient")[1]


@pytest.mark.parametrize("split", ["holdout", "kfold"])
def test_a_scheme_that_fails_for_one_value_fails_only_those_cells(lab, split):
    lab.write("conf/weighting/mine.yaml", "_target_: mine.scheme\nscale: 1")
    lab.write("mine.py", "def scheme(members, scale):\n    return members.skill * (1 / scale)")
    grid = "weighting=mine weighting.scale=0,1,2 estimator.n_estimators=2,3 dataset.n_rows=300"
    assert lab.command("-m", grid, f"split={split} report=tables hydra.run.dir=run")[0] == 1
    assert list(load("run").cells["status"]) == ["failed"] * 2 + ["done"] * 4


def test_a_failure_is_narrowed_by_keys_and_not_cell_by_cell():
    grid = [{"a": a, "b": b, "c": c} for a in range(3) for b in range(10) for c in range(10)]
    attempts = []

    def attempt(cells):
        attempts.append(cells)
        broken = any(
            grid[cell]["a"] == 1 or grid[cell]["b"] == grid[cell]["a"] == 2 for cell in cells
        )
        return Failure(cells, "broken") if broken else None

    failures = narrowed(Failure(list(range(300)), "broken"), attempt, dict(enumerate(grid)))
    failed = sorted(cell for failure in failures for cell in failure.cells)
    assert failed == [*range(100, 200), *range(220, 230)]
    assert len(attempts) == 3 + (10 + 10) + (10 + 10)
