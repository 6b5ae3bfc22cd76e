"""What one healthy node cannot show. Scripts stand in for SLURM's commands, and run nothing."""

import json
import os
import socket
import threading
from pathlib import Path

import pytest

from ensemble_lab import InputError
from ensemble_lab.executors import submission
from ensemble_lab.executors.submission import Submission, Tasks

SWEEP = "study=probe report=tables hydra.sweep.dir=run hydra/launcher=submitit_slurm"
DOWN = "echo 'Unable to contact slurm controller' >&2; exit 1"


@pytest.fixture
def answer(lab, monkeypatch):
    """Set what a command does. Each call is noted in asked.txt."""

    def answer(program, script):
        note = f'echo {program} "$@" >> {lab.folder}/asked.txt'
        lab.write(f"bin/{program}", f"#!/bin/sh\n{note}\n{script}\n").chmod(0o755)

    for program in ("srun", "scontrol", "scancel", "sacct"):
        answer(program, "true")
    answer("sbatch", "echo Submitted batch job 7")
    answer("squeue", "echo 7 RUNNING")
    monkeypatch.setenv("PATH", f"{lab.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(submission, "_QUEUE_SECONDS", (0, 0))
    monkeypatch.setattr(submission, "_LOG_SECONDS", (0.01, 0.01))
    return answer


def asked(program):
    return [line for line in Path("asked.txt").read_text().splitlines() if line.startswith(program)]


def one_task(lab, kind="slurm", host="login"):
    return Submission(lab.folder, Tasks(kind, host, None, ["7"], ["absent.log"], [[0]]))


def test_tasks_on_another_cluster_are_followed_and_cancelled_there(lab, answer):
    answer("squeue", 'case "$1" in --clusters=other) echo CLUSTER: other; echo 7 RUNNING;; esac')
    other = "+hydra.launcher.additional_parameters.clusters=other"
    assert lab.command(SWEEP, other, "detach=true")[0] == 0
    assert "1 running" in lab.command("status run")[1]
    Submission.find(next(Path("run").rglob("tasks.json")).parent).cancel()
    assert asked("scancel") == ["scancel --clusters=other 7"]
    assert "name one" in lab.refusal(SWEEP, other.replace("other", "'a,b'"))


def test_a_silent_queue_is_reported_and_its_tasks_are_left_to_run(lab, answer, monkeypatch):
    answer("squeue", DOWN)
    monkeypatch.setattr(submission, "_SILENT_SECONDS", 0.2)
    status, text = lab.command(SWEEP)
    assert (status, text.count("Unable to contact"), asked("scancel")) == (2, 2, [])
    assert "`squeue -j 7`" in text
    assert "0 failed, 1 pending" in lab.command("status run")[1]


def test_a_failed_cancellation_gives_the_command_to_type(lab, answer, monkeypatch):
    answer("scancel", DOWN)
    monkeypatch.setattr(submission, "_CANCEL_ATTEMPTS", 1)
    with pytest.raises(InputError, match=r"may still be running.*`scancel 7`"):
        one_task(lab).cancel()


def test_a_job_limit_comes_with_its_remedy(lab, answer):
    answer("sbatch", "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1")
    assert "lower hydra.launcher.array_parallelism" in lab.refusal(SWEEP)


@pytest.mark.parametrize("key", ["cores=2", "additional_parameters.array=1"])
def test_an_option_that_cannot_be_honoured_is_named(lab, answer, key):
    assert key.partition("=")[0] in lab.refusal(SWEEP, f"+hydra.launcher.{key}")
    assert not Path("asked.txt").exists() or not asked("sbatch")


def test_the_queue_is_asked_less_often_as_time_passes(lab, answer, monkeypatch):
    clock, times = [0.0], []
    monkeypatch.setattr(submission, "_QUEUE_SECONDS", (5, 60))
    monkeypatch.setattr(submission, "_LOG_SECONDS", (1, 1))
    monkeypatch.setattr(submission.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(submission.time, "sleep", lambda wait: clock.append(clock.pop() + wait))
    monkeypatch.setattr(Submission, "states", lambda _: times.append(clock[0]) or {})
    for _ in zip(range(1000), one_task(lab).watch(), strict=False):
        pass
    assert (times[0], times[-1] - times[-2]) == (6, 61)


def test_a_completed_tasks_log_is_waited_for(lab, answer, monkeypatch):
    answer("squeue", "echo 7 COMPLETED")
    threading.Timer(0.3, lab.write, ["task-0.jsonl", '[0, "fine"]\nnull\n']).start()
    assert [ended.answer for ended in one_task(lab).watch() if ended] == ["fine"]
    Path("task-0.jsonl").unlink()
    monkeypatch.setattr(submission, "_NFS_SECONDS", 0.05)
    assert [e.cause for e in one_task(lab).watch() if e] == ["Task 7 ended as COMPLETED."]


def test_local_tasks_are_judged_only_on_their_own_host(lab, monkeypatch):
    monkeypatch.setattr(submission, "_is_alive", lambda pid: False)
    for host, lost in [(socket.gethostname(), 1), ("elsewhere", 0)]:
        tasks = one_task(lab, "local", host)
        assert len(tasks.news(tasks.states())) == lost


def test_a_damaged_record_of_tasks_leaves_the_store_to_tell(lab, answer):
    assert lab.command(SWEEP, "detach=true")[0] == 0
    record = next(Path("run").rglob("tasks.json"))
    record.write_text(json.dumps(json.loads(record.read_text()))[:20])
    status, text = lab.command("status run")
    assert (status, "damaged" in text, "1 pending" in text) == (0, True, True)
