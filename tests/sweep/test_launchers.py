import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from ensemble_lab import load
from ensemble_lab.executors.cluster import pack

SLURM = "hydra/launcher=submitit_slurm"
PROBE = "-m study=probe report=tables hydra.sweep.dir=run"


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def cluster(lab):
    """The options that name this test's jobs. They are cancelled when it ends."""
    named = "SLURM_CONF" in os.environ and shutil.which("sinfo")
    if not named or subprocess.run(["sinfo"], capture_output=True).returncode:
        pytest.skip("no SLURM answers at SLURM_CONF; tests/slurm-up.sh starts one")
    yield f"{SLURM} hydra.launcher.name={lab.folder.name}"
    slurm("scancel", f"--name={lab.folder.name}")


def queue(lab):
    return slurm("squeue", "-hr", f"--name={lab.folder.name}", "-o", "%i").split()


def results_under(lab, launcher, folder):
    lab.write("conf/weighting/mine.yaml", "_target_: mine.scheme\npower: 2")
    lab.write("conf/weighting/mine.py", "def scheme(members, power):\n return members.skill**power")
    line = (
        "-m estimator=tree,random_forest weighting=uniform,mine estimator.max_depth=2,null "
        "estimator.n_estimators=5 dataset.n_rows=500 seed=0,1 store=null report=tables"
    )
    status, text = lab.command(line, launcher, f"hydra.sweep.dir={folder}")
    assert status == 0, text
    return lab.results(folder)


def test_results_are_byte_identical_under_the_local_launchers(lab):
    names = ["basic", "joblib", "submitit_local"]
    assert len({results_under(lab, f"hydra/launcher={name}", name) for name in names}) == 1


def test_results_are_byte_identical_on_slurm(lab, cluster):
    options = "hydra.launcher.partition=debug hydra.launcher.array_parallelism=2"
    on_slurm = results_under(lab, f"{cluster} {options} hydra.launcher.timeout_min=2", "slurm")
    assert on_slurm == results_under(lab, "hydra/launcher=basic", "basic")


def test_tasks_are_balanced():
    seconds = [1] * 12 + [6, 6]
    tasks = pack(seconds, 4)
    assert [sum(seconds[job] for job in task) for task in tasks] == [6, 6, 6, 6]
    assert sorted(job for task in tasks for job in task) == list(range(14))


def test_ctrl_c_stops_local_tasks(lab):
    lab.write("0.wait")
    sweep = lab.start(f"{PROBE} hydra/launcher=submitit_local")
    worker = lab.wait_for_call(0)
    sweep.send_signal(signal.SIGINT)
    assert sweep.wait(10) == 130
    lab.wait_for_exit(worker)


def test_without_sbatch_there_is_one_line(lab, monkeypatch):
    monkeypatch.setenv("PATH", str(lab.folder))
    assert "sbatch is not on the PATH" in lab.refusal(PROBE, SLURM)


def test_a_refused_request_gives_slurms_reason(lab, cluster):
    assert "invalid partition" in lab.refusal(PROBE, cluster, "hydra.launcher.partition=nowhere")


def test_the_array_fits_the_cluster_and_ctrl_c_cancels_it(lab, cluster):
    config = slurm("scontrol", "show", "config")
    limit = int(config.split("MaxArraySize")[1].split()[1])
    held = "+hydra.launcher.additional_parameters.hold=true"
    sweep = lab.start(f"{PROBE} seed=range(300) {cluster} {held}")
    lab.wait_for(lambda: queue(lab))
    assert len(queue(lab)) == min(limit, 256)
    os.killpg(sweep.pid, signal.SIGINT)
    assert sweep.wait(10) == 130
    lab.wait_for(lambda: not queue(lab), 10)


def test_a_cancelled_task_is_noticed_and_a_detached_rerun_goes_on(lab, cluster):
    line = f"{PROBE} seed=0,1,2 {cluster} hydra.launcher.array_parallelism=1"
    waiting = lab.write("1.wait")
    sweep = lab.start(line)
    lab.wait_for_call(1)
    assert len({pid for _, pid, _ in lab.calls()}) == 1  # One CPU was asked for.
    assert {threads for _, _, threads in lab.calls()} == {1}
    slurm("scancel", *queue(lab))
    text, _ = sweep.communicate(timeout=30)
    assert sweep.returncode == 1
    assert "CANCELLED" in text
    assert list(load("run").cells["status"]) == ["done", "failed", "failed"]

    assert lab.command(line, "detach=true")[0] == 0
    assert "1 of 3 cells done, 0 failed, 2 pending" in lab.command("status run")[1]
    waiting.unlink()
    lab.wait_for(lambda: not queue(lab))
    assert "3 of 3 cells done" in lab.command("status run")[1]
    assert lab.command("report run")[0] == 0
    assert list(load("run").results["value"]) == [0, 1, 2]
    assert sorted(seed for seed, _, _ in lab.calls()) == [0, 1, 1, 2]


def test_a_task_warned_of_its_time_limit_is_requeued_and_goes_on(lab, cluster):
    options = "hydra.launcher.array_parallelism=1 hydra.launcher.max_num_timeout=1"
    waiting = lab.write("1.wait")
    sweep = lab.start(f"{PROBE} seed=0,1 {cluster} {options}")
    worker = lab.wait_for_call(1)
    (job,) = queue(lab)
    slurm("scancel", "--signal=USR2", job)
    lab.wait_for_exit(worker)
    waiting.unlink()
    lab.wait_for(lambda: slurm("squeue", "-hj", job, "-o", "%T").strip() == "PENDING")
    slurm("scontrol", "update", f"JobId={job}", "StartTime=now+3")  # Skips two idle minutes.
    assert sweep.wait(60) == 0
    assert sorted(seed for seed, _, _ in lab.calls()) == [0, 1, 1]


def test_tasks_refuse_code_or_data_that_changed_since_submission(lab, cluster, loans):
    loans.to_csv("loans.csv", index=False)
    options = f"{cluster} detach=true +hydra.launcher.additional_parameters.hold=true"
    on_file = "dataset=file dataset.path=loans.csv dataset.target=default estimator=tree"
    assert lab.command("study=probe hydra.run.dir=code", options)[0] == 0
    assert lab.command(on_file, "hydra.run.dir=data", options)[0] == 0
    lab.write("probe.py", Path("probe.py").read_text() + "# edited\n")
    loans[1:].to_csv("loans.csv", index=False)
    slurm("scontrol", "release", ",".join(queue(lab)))
    lab.wait_for(lambda: not queue(lab))
    for folder, cause in [("code", "code of study=probe changed"), ("data", "data changed")]:
        status, text = lab.command("report", folder)
        assert status == 1
        assert cause in text
    assert not list(Path("outputs/store").rglob("*.cells"))


def test_one_cell_runs_as_several_tasks_with_the_same_bytes(lab, cluster):
    cell = "study=backtest dataset=factor_panel estimator.n_estimators=3 store=null report=tables"
    status, text = lab.command(cell, cluster, "hydra.launcher.array_parallelism=3 hydra.run.dir=a")
    assert (status, "Submitted 3 tasks" in text) == (0, True)
    assert lab.command(cell, "hydra/launcher=basic hydra.run.dir=b")[0] == 0
    for name in ("results.csv", "predictions.npz", "tables/holdings.csv"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()


def test_a_preempted_task_is_requeued_and_goes_on(lab, cluster):
    waiting = lab.write("1.wait")
    options = "hydra.launcher.partition=low hydra.launcher.array_parallelism=1"
    sweep = lab.start(f"{PROBE} seed=0,1 {cluster} {options}")
    worker = lab.wait_for_call(1)
    (job,) = queue(lab)
    slurm("sbatch", "--exclusive", "--partition=debug", "--output=/dev/null", "--wrap=true")
    lab.wait_for_exit(worker, 90)
    waiting.unlink()
    lab.wait_for(lambda: slurm("squeue", "-hj", job, "-o", "%T").strip() == "PENDING", 20)
    slurm("scontrol", "update", f"JobId={job}", "StartTime=now+3")  # Skips two idle minutes.
    assert sweep.wait(90) == 0
    assert sorted(seed for seed, _, _ in lab.calls()) == [0, 1, 1]


def test_a_task_gets_its_cpus_whatever_the_shell_and_the_binding_say(lab, cluster, monkeypatch):
    monkeypatch.setenv("SRUN_CPUS_PER_TASK", "8")
    options = "hydra.launcher.partition=bound hydra.launcher.cpus_per_task=2"
    status, text = lab.command(PROBE, cluster, options)
    assert status == 0, text
    assert [threads for _, _, threads in lab.calls()] == [2]


def test_the_shells_filters_hide_no_task(lab, cluster):
    lab.write("0.wait")
    filters = {"SQUEUE_PARTITION": "low", "SCANCEL_PARTITION": "low"}
    sweep = lab.start(f"{PROBE} {cluster}", env=os.environ | filters)
    worker = lab.wait_for_call(0)
    status = lab.start("status run", env=os.environ | filters)
    assert "1 running" in status.communicate()[0]
    sweep.send_signal(signal.SIGINT)
    assert sweep.wait(20) == 130
    lab.wait_for_exit(worker)
