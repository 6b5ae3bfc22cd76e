import shutil
import tracemalloc
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import Result, load, run
from ensemble_lab.executors import choosing, machine, pool
from ensemble_lab.runs import tables, write_run
from ensemble_lab.sweep.building import Builder

# A model that claims some gigabytes, and notes in `calls/` how many are being fitted at once.
# The first fits wait until `company` of them have begun.
HUNGRY = """
    import os, time
    from pathlib import Path

    from ensemble_lab.models.forest import SingleTree
    from ensemble_lab.models.model import Cost


    class Hungry(SingleTree):
        def __init__(self, gigabytes, company):
            super().__init__(max_depth=1)
            self.gigabytes, self.company = gigabytes, company

        def cost(self, data, rows):
            return Cost(seconds=1, memory=self.gigabytes * 1e9)

        def fit_together(self, models, data, seed, threads):
            mark = Path(f"{os.getpid()}.fitting")
            mark.touch()
            at_once = len(list(Path().glob("*.fitting")))
            Path("calls", f"{at_once}-{os.getpid()}-{threads}-{time.time_ns()}").touch()
            patience = time.monotonic() + 20
            while len(os.listdir("calls")) < self.company and time.monotonic() < patience:
                time.sleep(0.01)
            time.sleep(0.1)
            mark.unlink()
            return super().fit_together(models, data, seed, threads)
"""
SMALL = "dataset=friedman dataset.n_rows=100 report=tables"
LARGE = "dataset=friedman", "dataset.n_rows=20000", "estimator=tree", "report=tables"


@pytest.fixture
def hungry(lab, monkeypatch):
    monkeypatch.setattr(choosing, "available_cores", lambda: 4)
    monkeypatch.setattr(pool, "free_memory", lambda limit: limit)
    lab.write("hungry.py", HUNGRY)
    lab.write("conf/estimator/hungry.yaml", "_target_: hungry.Hungry\ngigabytes: 4\ncompany: 1")
    return f"-m estimator=hungry {SMALL}"


@pytest.mark.parametrize(("memory", "at_once", "threads"), [(5, 1, 4), (9, 2, 2), (20, 4, 1)])
def test_no_more_fits_start_than_memory_allows(lab, hungry, memory, at_once, threads):
    assert (
        lab.command(hungry, f"seed=range(4) memory_gb={memory} estimator.company={at_once}")[0] == 0
    )
    assert max(seen for seen, _, _ in lab.calls()) == at_once
    assert {given for _, _, given in lab.calls()} == {threads}


@pytest.mark.parametrize(("fault", "status"), [("while crowded", 0), ("always", 1)])
def test_a_fit_that_linux_kills_for_memory_gets_another_try_with_fewer(
    lab, monkeypatch, fault, status
):
    kills = count()
    monkeypatch.setattr(pool, "kills_for_memory", lambda: next(kills))
    monkeypatch.setattr(choosing, "available_cores", lambda: 2)
    condition = "True" if fault == "always" else "threads == 1"
    lab.write(
        "probe.py", Path("probe.py").read_text().replace('Path(f"{seed}.kill").exists()', condition)
    )
    assert lab.command("-m study=probe seed=0,1 report=tables")[0] == status
    assert sorted(threads for _, _, threads in lab.calls()) == [1, 1, 2, 2]


def test_a_fit_too_large_for_the_machine_is_refused_with_a_remedy_that_works(lab, hungry):
    line = f"{hungry} estimator.gigabytes=0,100000 hydra.sweep.dir=run"
    refusal = lab.refusal(line)
    assert "estimator.gigabytes=100000] needs about 100,000 GB of memory" in refusal
    assert not Path("run").exists()
    assert "memory_gb=N" in refusal
    assert lab.command(line, "memory_gb=200000")[0] == 0


@pytest.mark.parametrize(
    ("asked", "fits"),
    [
        ("mem_gb=3", False),
        ("mem_gb=4", True),
        ("mem_per_cpu=1500", False),
        ("mem_per_cpu=2G", True),
    ],
)
def test_a_fit_is_held_against_the_memory_of_a_slurm_task(lab, hungry, asked, fits):
    options = f"hydra/launcher=submitit_slurm hydra.launcher.cpus_per_task=2 hydra.launcher.{asked}"
    assert lab.command(hungry, options, "dry_run=true")[0] == (0 if fits else 2)


def test_the_limits_of_control_groups_are_read_in_both_versions(lab):
    lab.write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n")
    lab.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "300\n")
    lab.write("sys/fs/cgroup/job/step/memory.max", "max\n")
    lab.write("sys/fs/cgroup/job/memory.max", "200\n")
    assert list(machine._control_group_limits(lab.folder)) == [300, 200]


@pytest.mark.parametrize("depth", [4, "null"])
def test_a_forests_memory_is_estimated_within_a_factor_of_two(depth):
    from ensemble_lab.config.reading import read_request
    from ensemble_lab.models.model import fit_together

    lines = [*LARGE[:2], "estimator.n_estimators=10", f"estimator.max_depth={depth}"]
    cell = Builder().cell(read_request(lines).configs[0])
    cell.model.warm_up()
    tracemalloc.start()
    fit_together([cell.model], cell.data, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < cell.model.cost(cell.data, len(cell.data)).memory / peak < 2


def disk_used(*folders):
    files = [path.stat() for folder in folders for path in Path(folder).rglob("*")]
    return sum({status.st_ino: status.st_size for status in files}.values())


def test_forecasts_that_the_disk_cannot_hold_are_refused(lab, monkeypatch):
    line = ["-m", *LARGE, "estimator.max_depth=range(1,11)"]
    usage = shutil.disk_usage(lab.folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=400_000))
    assert "store=DIR on another disk" in lab.refusal(*line)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=600_000))
    assert lab.command(*line)[0] == 0
    assert 400_000 < disk_used("outputs/store") < 600_000


def test_forecasts_are_kept_once_and_outlive_the_store(lab, monkeypatch):
    lines = *LARGE, "estimator.max_depth=range(1,21)"
    first, again = run(*lines), run(*lines)
    assert disk_used("outputs") < 1.5 * disk_used("outputs/store")

    def other_disk(*_):
        raise OSError("Invalid cross-device link")

    monkeypatch.setattr(Path, "hardlink_to", other_disk)
    copied = run(*lines)
    shutil.rmtree("outputs/store")
    shutil.rmtree(first.folder)
    moved = load(shutil.move(again.folder, "moved"))
    assert len(moved.predictions) == 20 * 5000
    assert moved.predictions.equals(load(copied.folder).predictions)
    assert lab.command("verify moved --cells 2")[0] == 0


def test_a_run_of_a_few_stored_cells_does_not_carry_the_others(lab):
    run(*LARGE, "estimator.max_depth=range(1,21)")
    few = run(*LARGE, "estimator.max_depth=2")
    assert few.manifest["cells"]["reused"] == 1
    assert disk_used(few.folder) < disk_used("outputs/store") / 3


def test_a_huge_table_is_written_in_batches_and_only_as_parquet(tmp_path, monkeypatch):
    rows = np.arange(600)
    own = {
        "a": pd.DataFrame({"date": rows, "name": "x", "held": rows > 5}),
        "b": pd.DataFrame({"date": rows / 2, "name": "y"}),
        "c": pd.DataFrame({"date": rows, "name": 7, "held": rows > 9}),
    }
    results = [(c, Result([], {"big": own[c], "small": own[c][:2]})) for c in "cab"]
    configs = {cell: {} for cell in own}
    whole = write_run(tmp_path, configs, results).tables["big"]
    assert (tmp_path / "tables/big.csv").exists()
    monkeypatch.setattr(tables, "LARGE_TABLE", 1000)
    done = write_run(tmp_path, configs, results)
    pd.testing.assert_frame_equal(done.tables["big"], whole)
    assert sorted(path.name for path in (tmp_path / "tables").iterdir()) == [
        *["big.parquet", "small.csv", "small.parquet"]
    ]
    assert (done.table_file("big"), done.table_head("big", 3)[1]) == ("big.parquet", 1800)
