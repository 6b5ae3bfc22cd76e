import os
import resource
import signal
from pathlib import Path

import pytest

from ensemble_lab import load, run

SWEEP = "-m study=probe seed=0,1,2,3 study.level=1,2 report=tables"


def undisturbed(lab, line=SWEEP):
    assert lab.command(line, "store=null hydra.sweep.dir=undisturbed")[0] == 0
    return lab.results("undisturbed")


def test_a_raise_or_a_kill_costs_only_its_own_fit(lab):
    faults = [lab.write("1.raise"), lab.write("2.kill")]
    status, text = lab.command(SWEEP, "hydra.sweep.dir=run")
    assert status == 1
    assert list(load("run").cells["status"]) == ["done"] * 2 + ["failed"] * 4 + ["done"] * 2
    for part in ("4 of 8 cells failed", "asked to fail", "SIGKILL", "seed=2", "run/errors.log"):
        assert part in text
    assert "Traceback" not in text
    assert "probe.py" in Path("run/errors.log").read_text()
    assert text.count("mind the gap") == text.count("mind the gap (3 times)") == 1
    assert lab.command("status run")[1].endswith("4 of 8 cells done, 4 failed, 0 pending.\n")

    for fault in faults:
        fault.unlink()
    assert lab.command(SWEEP, "hydra.sweep.dir=run")[0] == 0
    assert lab.manifest("run")["cells"] == {"total": 8, "computed": 4, "reused": 4, "failed": 0}
    assert not Path("run/errors.log").exists()
    assert lab.results("run") == undisturbed(lab)


def test_a_broken_scheme_spares_the_schemes_that_share_its_fit(lab):
    lab.write("conf/weighting/broken.yaml", "_target_: broken.scheme")
    lab.write("broken.py", "def scheme(members):\n    return 1 / 0")
    with pytest.warns(UserWarning, match="1 of the cells failed"):
        done = run("weighting=uniform,broken", "dataset.n_rows=300", "report=tables")
    assert list(done.cells["status"]) == ["done", "failed"]


def test_a_sweep_whose_every_cell_fails_says_why(lab):
    lab.write("0.raise")
    status, text = lab.command("study=probe")
    assert status == 1
    assert "RuntimeError: asked to fail" in text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_worker_and_goes_on_where_it_was(lab, number):
    waiting = lab.write("3.wait")
    sweep = lab.start(f"{SWEEP} hydra.sweep.dir=run")
    worker = lab.wait_for_call(3)
    lab.wait_for(lambda: len(list(Path("outputs/store").rglob("*.cells"))) == 3)
    (os.killpg if number == signal.SIGINT else os.kill)(sweep.pid, number)
    text, _ = sweep.communicate(timeout=10)
    assert sweep.returncode == (130 if number == signal.SIGINT else -9)
    assert "Traceback" not in text
    lab.wait_for_exit(worker)

    assert "6 of 8 cells done" in lab.command("status run")[1]
    assert "2 of 8 cells have not finished" in lab.command("report run")[1]
    waiting.unlink()
    assert lab.command(SWEEP, "hydra.sweep.dir=run")[0] == 0
    assert lab.manifest("run")["cells"]["reused"] == 6
    assert lab.results("run") == undisturbed(lab)


def test_after_a_full_disk_the_same_command_completes(lab):
    line = "-m estimator=tree seed=0,1 dataset.n_rows=600,8000 report=tables"
    expected = undisturbed(lab, line)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    sweep = lab.start(f"{line} hydra.sweep.dir=run", preexec_fn=little_room)
    text, _ = sweep.communicate()
    assert sweep.returncode != 0
    assert "File too large" in text
    assert "Traceback" not in text
    assert not list(Path().rglob("*.tmp"))
    assert lab.command(line, "hydra.sweep.dir=run")[0] == 0
    assert lab.manifest("run")["cells"]["reused"] == 2
    assert lab.results("run") == expected


def test_a_run_replaces_neither_another_run_nor_other_files(lab):
    assert lab.command("study=probe report=tables hydra.run.dir=run")[0] == 0
    before = lab.results("run")
    assert "another run" in lab.refusal("study=probe seed=1 hydra.run.dir=run")
    lab.write("probe.py", Path("probe.py").read_text().replace("seed + ", "seed + 1 + "))
    assert "code changed" in lab.refusal("study=probe hydra.run.dir=run")
    assert lab.results("run") == before

    lab.write("mine/results.csv", "precious")
    assert "results.csv" in lab.refusal("study=probe hydra.run.dir=mine")
    assert "results.csv" in lab.refusal("report run hydra.run.dir=mine")
    assert lab.results("mine") == b"precious"


def test_an_option_that_fails_spares_its_neighbours_in_the_fit(lab):
    cells = "dataset=overlapping dataset.n_rows=600 estimator.n_estimators=3 weighting=accuracy"
    lab.command("-m", cells, "estimator.skill_on=train,oob report=tables hydra.run.dir=run")
    assert lab.manifest("run")["cells"] == {"total": 2, "computed": 1, "reused": 0, "failed": 1}


def test_a_failed_cell_does_not_let_finished_ones_be_replaced(lab):
    lab.write("1.raise")
    line = "-m study=probe seed=0,1 report=tables hydra.run.dir=run"
    assert lab.command(line)[0] == 1
    lab.write("probe.py", (lab.folder / "probe.py").read_text().replace("/ 10", "/ 20"))
    assert "from before the data or the code changed" in lab.refusal(line)


def test_a_killed_worker_is_noticed_while_its_own_child_lives(lab):
    child = """
            if os.fork() == 0:
                while Path("child.wait").exists():
                    time.sleep(0.02)
                os._exit(0)
            os.kill("""
    lab.write("probe.py", Path("probe.py").read_text().replace("\n            os.kill(", child))
    lab.write("0.kill")
    lab.write("child.wait")
    status, text = lab.command("study=probe report=tables")
    assert (status, "SIGKILL" in text) == (1, True)
