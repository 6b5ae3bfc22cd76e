"""Every study, estimator, sampler, split, reader and report, small and large, both ways in."""

import os
import sys
import tempfile
from pathlib import Path

from measure import COMMAND, command, duration, heading, isolated, row
from studies import ours

from ensemble_lab.data.builtin.synthetic import settlement

TRADES = ("dataset.n_rows=2000", "dataset.n_rows=100000")
FEW = ("dataset.n_rows=1000", "dataset.n_rows=10000")
SERIES = ("dataset=overlapping dataset.n_rows=2000", "dataset=overlapping dataset.n_rows=50000")
PANEL = ("dataset=factor_panel dataset.n_dates=60", "dataset=factor_panel dataset.n_dates=1200")
TREES = "estimator.n_estimators=20"

JOBS = {
    **{f"estimator={name}": TRADES for name in ("tree", "bagging", "random_forest", "xgboost")},
    **{f"estimator={name}": TRADES for name in ("adaboost", "linear")},
    **{f"estimator={name}": FEW for name in ("bagged_svm", "svm")},
    **{f"estimator={name}": TRADES for name in ("extra_trees", "lightgbm", "catboost")},
    "weighting=min_variance": TRADES,
    "weighting=greedy": TRADES,
    "tune=grid": TRADES,
    "tune=grid estimator=xgboost": TRADES,
    "tune=grid estimator=linear": PANEL,
    "estimator=blend weighting=greedy": TRADES,
    **{f"sampler={name} {TREES}": SERIES for name in ("subsample", "uniqueness", "sequential")},
    f"sampler=blocks {TREES}": PANEL,
    **{f"split={name} {TREES}": PANEL for name in ("kfold", "walk_forward", "combinatorial")},
    f"split=shuffled {TREES}": SERIES,
    f"study=variance {TREES}": FEW,
    f"study=bias_variance {TREES}": FEW,
    "study=explain estimator=tree": TRADES,
    f"study=uniqueness {TREES}": SERIES,
    f"study=backtest study.refit=48 {TREES}": PANEL,
    "study=vote study.n_classes=3": ("study.n_estimators=11", "study.n_estimators=1001"),
}


def files(folder: Path) -> dict:
    jobs = {}
    for kind, write in [("csv", "to_csv"), ("parquet", "to_parquet"), ("xlsx", "to_excel")]:
        paths = [folder / f"{rows}.{kind}" for rows in (2_000, 100_000)]
        for path in paths:
            trades = settlement(int(path.stem))
            getattr(trades.X.assign(fails=trades.y), write)(path, index=False)
        job = f"dataset=file dataset.target=fails estimator=tree question={kind}"
        jobs[job] = [f"dataset.path={path}" for path in paths]
    paths = [folder / f"borrowers-{rows}.csv" for rows in (2_000, 100_000)]
    for path, rows in zip(paths, (2_000, 100_000), strict=True):
        trades = settlement(rows)
        trades.X.assign(fails=trades.y, borrower=trades.X.index // 4).to_csv(path, index=False)
    grouped = f"dataset=file dataset.target=fails dataset.entity=borrower split=kfold {TREES}"
    return jobs | {grouped: [f"dataset.path={path}" for path in paths]}


def forecasting() -> None:
    heading("Saving a forest and forecasting", "Rows", "`fit`", "`predict`", "The model's MB")
    for rows in (2_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            path, run, model = (Path(folder, name) for name in ("trades.csv", "run", "model"))
            trades = settlement(rows)
            trades.X.assign(fails=trades.y).to_csv(path, index=False)
            data = ["dataset=file", f"dataset.path={path}", "dataset.target=fails"]
            command([*COMMAND, *data, "report=tables", f"hydra.run.dir={run}"])
            steps = [["fit", run, "--to", model], ["predict", model, path, "--to", "out.csv"]]
            times = [duration(command([*COMMAND, *step]).seconds) for step in steps]
            row(f"{rows:,}", *times, f"{model.stat().st_size / 2**20:.0f}")


def start_up() -> None:
    heading("Start-up", "Command", "Time", "Target")
    for arguments, succeeds in [("--help", True), ("list", True), ("estimator.max_dept=3", False)]:
        runs = [command([*COMMAND, arguments], succeeds=succeeds).seconds for _ in range(3)]
        row(f"`{arguments}`", duration(sorted(runs)[1]), "1 s")
    first = [*COMMAND, "-m", "seed=0,1,2,3", "dataset.n_rows=500", "report=tables"]
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (command(["env", f"XDG_CACHE_HOME={cache}", *first]) for _ in range(2))
    row("compilation on the first run", duration(cold.seconds - warm.seconds), "20 s")


def survey(words: list[str]) -> None:
    """The jobs whose overrides hold one of `words`, or all."""
    columns = ["Small, command", "Python", "Large, command", "Python", "Full report adds", "MB"]
    heading("Every part", "Overrides", *columns)
    with tempfile.TemporaryDirectory() as folder:
        for job, sizes in (JOBS | files(Path(folder))).items():
            if words and not any(word in job for word in words):
                continue
            cells = []
            for size in sizes:
                overrides = f"{job} {size}".split()
                whole = command([*COMMAND, *overrides, "report=tables"])
                cells += [whole.seconds, isolated(ours, "auc", *overrides).seconds]
            cells.append(command([*COMMAND, *overrides]).seconds - whole.seconds)
            large = sizes[1].replace(folder + os.sep, "")
            row(f"`{job}`; large: `{large}`", *map(duration, cells), f"{whole.megabytes:,.0f}")


if __name__ == "__main__":
    start_up()
    forecasting()
    survey(sys.argv[1:])
