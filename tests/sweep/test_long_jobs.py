import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from ensemble_lab import load, run
from ensemble_lab.executors import choosing
from ensemble_lab.models.forest import Forest
from ensemble_lab.sweep.plan import PlannedJob
from ensemble_lab.sweep.worker import parts, progress, steps

BACKTEST = (
    "study=backtest dataset=factor_panel dataset.n_assets=10 dataset.n_dates=44 "
    "estimator.n_estimators=3 estimator.max_depth=2,3 study.rule=top,long_short report=tables"
)
# A backtest that notes each refit in `calls/`. The file `N.kill` kills the sweep at its Nth refit.
WATCHED = """
    import os, signal, time
    from pathlib import Path

    from ensemble_lab.studies.backtest import Backtest
    from ensemble_lab.sweep.worker import parts

    parts._SAVE_SECONDS = 0


    class Watched(Backtest):
        def compute(self, cells, part, threads):
            if Path(f"{len(os.listdir('calls'))}.kill").exists():
                os.killpg(0, signal.SIGKILL)
            Path("calls", f"{part.rows}-{os.getpid()}-{threads}-{time.time_ns()}").touch()
            return super().compute(cells, part, threads)
"""


@pytest.fixture
def watched(lab, monkeypatch):
    monkeypatch.setattr(parts, "_SAVE_SECONDS", parts._SAVE_SECONDS)  # Undoes the module's change.
    lab.write("watched.py", WATCHED)
    lab.write("conf/study/watched.yaml", "defaults: [backtest, _self_]\n_target_: watched.Watched")
    return BACKTEST.replace("study=backtest", "study=watched")


def contents(folder):
    names = ["results.csv", "predictions.npz", "tables/returns.csv", "tables/holdings.parquet"]
    return [Path(folder, name).read_bytes() for name in names]


@pytest.mark.parametrize(
    ("line", "fits"),
    [
        ("split=kfold estimator.max_depth=2,3 seed=0,1", 10),
        ("split=kfold split.n_splits=2 tune=grid tune.validation=kfold", None),
        ("estimator=blend estimator.members=[random_forest,tree]", None),
        ("study=variance study.replicates=6", 6),
        ("study=explain study.permutations=0 split=kfold split.n_splits=2", 3),
    ],
)
def test_the_plan_counts_the_fits_that_are_really_made(lab, monkeypatch, line, fits):
    made, original = [], Forest.fit_together
    monkeypatch.setattr(Forest, "fit_together", lambda *a: made.append(1) or original(*a))
    small = "dataset=friedman dataset.n_rows=100 hydra/launcher=basic report=tables"
    planned = lab.command("-m", line, small, "dry_run=true")[1]
    assert not made
    assert lab.command("-m", line, small)[0] == 0
    assert len(made) == (fits or len(made)) > 2
    assert f" in {len(made)} fits; 0 stored, {len(made)} fits to run." in planned
    assert all(word in planned for word in ("CPU time", "memory", "disk"))


def test_a_killed_backtest_goes_on_from_its_refits_with_the_same_bytes(lab, watched):
    line = f"-m {watched} store=null hydra.launcher.n_jobs=1"
    kill = lab.write("15.kill")
    assert lab.start(f"{line} hydra.sweep.dir=first").wait(60) == -signal.SIGKILL
    kill.unlink()
    shutil.move("first", "moved")
    assert "15 of 20 fits done" in lab.command("status moved")[1]

    status, text = lab.command(line, "hydra.sweep.dir=moved")
    assert (status, "4 cells in 20 fits; 0 stored, 5 fits to run." in text) == (0, True)
    assert len(lab.calls()) == len({rows for rows, _, _ in lab.calls()}) == 20
    assert lab.command(line, "hydra.sweep.dir=whole")[0] == 0
    assert contents("moved") == contents("whole")


def test_one_backtest_spreads_over_the_workers_with_the_same_bytes(lab, watched, monkeypatch):
    monkeypatch.setattr(choosing, "available_cores", lambda: 3)
    assert lab.command("-m", watched, "hydra.sweep.dir=spread")[0] == 0
    assert (len(lab.calls()), len({pid for _, pid, _ in lab.calls()})) == (20, 3)
    assert [path.suffix for path in Path("outputs/store").rglob("*.*")].count(".parts") == 0
    assert lab.command("-m", watched, "hydra/launcher=basic store=null hydra.sweep.dir=one")[0] == 0
    assert contents("spread") == contents("one")


@pytest.mark.parametrize("cells", ["study=score", "study=explain", "study=variance", "tune=grid"])
def test_pieces_from_the_store_give_what_pieces_in_memory_give(lab, monkeypatch, cells):
    lines = [cells, "dataset=credit", "dataset.features=[Age,Home]", "estimator.n_estimators=3"]
    lines += ["split=kfold", "split.n_splits=2", "report=tables", "store=null"]
    lines += ["study.replicates=6"] if "variance" in cells else []
    in_memory = run(*lines, "hydra/launcher=basic")
    monkeypatch.setattr(parts, "_SMALL_BYTES", 0)
    stored = run(*lines)
    for path in [in_memory.folder / "results.csv", *in_memory.folder.glob("tables/*.csv")]:
        assert (
            path.read_bytes() == (stored.folder / path.relative_to(in_memory.folder)).read_bytes()
        )


@pytest.mark.parametrize(
    "method",
    [
        "tune=grid tune.space={min_samples_leaf:[1,2,3,4],weighting:[uniform,accuracy]}",
        "estimator=blend estimator.members=[random_forest,tree]",
    ],
)
def test_a_stopped_search_goes_on_from_its_candidates(lab, monkeypatch, method):
    made, original, stop = [], Forest.fit_together, [3 if "tune" in method else 1]

    def fit(*arguments):
        if len(made) in stop:
            raise KeyboardInterrupt
        made.append(1)
        return original(*arguments)

    monkeypatch.setattr(Forest, "fit_together", fit)
    monkeypatch.setattr(steps, "_SLOW_SECONDS", 0)
    line = f"{method} dataset=friedman dataset.n_rows=100 hydra/launcher=basic report=tables"
    assert lab.command(line, "hydra.run.dir=stopped")[0] == 130
    stop.clear()
    assert lab.command(line, "hydra.run.dir=stopped")[0] == 0
    assert not list(Path("outputs/store").rglob("*.steps"))
    in_two_goes = len(made)
    assert lab.command(line, "store=null hydra.run.dir=whole")[0] == 0
    assert len(made) == 2 * in_two_goes
    for name in ("results.csv", "predictions.npz", "tables/members.csv"):
        assert Path("stopped", name).read_bytes() == Path("whole", name).read_bytes()


def test_tiny_parts_go_in_batches(lab, monkeypatch):
    saved = []
    monkeypatch.setattr(parts, "_SAVE_SECONDS", 3600)
    monkeypatch.setattr(parts.Store, "save_parts", lambda *_: saved.append(1))
    assert lab.command("-m", BACKTEST, "hydra/launcher=basic")[0] == 0
    assert not saved


def test_the_finished_cells_of_a_moved_run_without_a_store_are_found(lab):
    lab.write("2.wait")
    line = "-m study=probe seed=0,1,2 store=null report=tables hydra.launcher.n_jobs=1"
    sweep = lab.start(f"{line} hydra.sweep.dir=run")
    lab.wait_for_call(2)
    os.killpg(sweep.pid, signal.SIGINT)
    sweep.wait(10)
    shutil.move("run", "moved")
    assert "2 of 3 cells done" in lab.command("status moved")[1]
    lab.command("report moved")
    assert list(load("moved").results["value"]) == [0, 1]


def job(fits, seconds):
    return PlannedJob(0, [0], 0, 1, fits, seconds, 0, 0)


def test_the_time_left_follows_the_work_and_not_the_count_of_fits(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "_REPORT_SECONDS", -1)
    jobs = [job(fits=10, seconds=1), job(fits=8, seconds=8)]
    sweep = progress.SweepProgress(tmp_path, jobs)
    assert sweep.seconds_left(now=0) is None
    sweep.advance(0)
    assert sweep.seconds_left(now=1000) is None  # It waited in a queue.
    progress.JobProgress(tmp_path, 1, jobs[1], lambda: None).begin_parts(
        done=1, beginning=1, total=4
    )
    sweep.read()
    assert (sweep.fits, sweep.seconds_left(now=1010)) == (12, 30)


def test_the_bar_moves_within_one_tuned_fit(lab, monkeypatch):
    seen, read = [], progress.SweepProgress.read
    monkeypatch.setattr(progress.SweepProgress, "read", lambda s: read(s) or seen.append(s.fits))
    monkeypatch.setattr(progress, "_REPORT_SECONDS", -1)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", -1)
    monkeypatch.setattr(progress, "_LOG_SECONDS", -1)
    tuning = "tune=grid tune.space={min_samples_leaf:[1,2,3]} estimator.n_estimators=30"
    small = "dataset=friedman dataset.n_rows=100 hydra/launcher=basic report=tables"
    text = lab.command(tuning, small)[1]
    assert sorted(set(seen)) == [0, 1, 2, 3, 4]
    assert re.search(r"2/4 fits \S+ 0:00:\d\d left", text)
