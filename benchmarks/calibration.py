"""Are verdicts about methods right? python benchmarks/calibration.py [TRIALS] [--keep DIR]

Every trial draws fresh data, and compares two methods on it by real fits through `run`. Most pairs
are one estimator on either half of the features, so the true difference is 0. For the others, it
is the mean difference over the trials. The rows for 1, 3 and 10 seeds are read off the same fits.
"""

import argparse
import io
import json
import sys
from contextlib import nullcontext, redirect_stdout
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ensemble_lab import load, run
from ensemble_lab.inference import intervals
from ensemble_lab.inference.scores import Scores
from ensemble_lab.inference.settings import ScoredSettings
from ensemble_lab.inference.table import declaration_of, estimates

DATA = {"rows": 300, "task": "classes", "layout": "rows", "signal": 1.0, "handicap": 0.0}
BATCHES, MOST_SEEDS = 20, 10


@dataclass(frozen=True)
class Case:
    """Two methods as overrides, the data's options, and the most seeds to run under each split."""

    name: str
    methods: tuple[dict, dict]
    seeds: dict[str, int]
    data: dict = field(default_factory=dict)

    @property
    def metric(self):
        return "auc" if (DATA | self.data)["task"] == "classes" else "r2"

    @property
    def key(self):
        """The parameter that tells the two methods apart."""
        first, second = self.methods
        return next(key for key in first if first[key] != second.get(key))

    @property
    def is_even(self):
        """Whether the two are equally good by construction."""
        halves = self.key == "dataset.features" and not self.data.get("handicap")
        return halves or self.data.get("signal") == 0


def estimator(name, **options):
    return {"estimator": name} | {f"estimator.{key}": value for key, value in options.items()}


def halves(method):
    return tuple({"dataset.features": side} | method for side in ("left", "right"))


SMALL, LARGE = (estimator("random_forest", n_estimators=n) for n in (10, 100))
SHALLOW = {"estimator.max_depth": 4}
TREE, XGBOOST = estimator("tree"), estimator("xgboost", n_estimators=10, max_depth=3)
TUNED = TREE | {"tune": "grid", "tune.space": {"max_depth": [1, 2, 4, 8]}}
SCHEMES = tuple({"weighting": scheme} | SMALL for scheme in ("uniform", "accuracy"))
REGRESSION, MANY = {"task": "regression"}, {"rows": 3000}
CASES = [
    Case("10 trees", halves(SMALL), {"holdout": 10, "kfold": 10}),
    Case("100 trees", halves(LARGE), {"holdout": 1, "kfold": 1}),
    Case("One tree", halves(TREE), {"holdout": 3, "kfold": 3}, REGRESSION),
    Case("One tuned tree", halves(TUNED), {"holdout": 1, "kfold": 1}),
    Case("One tree of depth 4", halves(TREE | SHALLOW), {"holdout": 3, "kfold": 1}, MANY),
    Case(
        "10 trees of depth 4",
        halves(SMALL | SHALLOW),
        {"holdout": 3, "kfold": 1},
        MANY | REGRESSION,
    ),
    Case("100 trees of depth 4", halves(LARGE | SHALLOW), {"holdout": 1}, MANY),
    Case("10 trees, XGBoost", (SMALL, XGBOOST), {"holdout": 1, "kfold": 1}),
    Case(
        "10 trees, XGBoost, pure noise",
        (SMALL, XGBOOST),
        {"holdout": 10, "kfold": 1},
        {"signal": 0},
    ),
    Case(
        "10 trees, panel",
        halves(SMALL),
        {"walk_forward": 1},
        REGRESSION | {"rows": 1200, "layout": "panel"},
    ),
    Case("10 trees, groups", halves(SMALL), {"holdout": 1, "kfold": 1}, {"layout": "groups"}),
    Case("10 trees, weaker half", halves(SMALL), {"holdout": 1, "kfold": 1}, {"handicap": 0.4}),
    Case("10 trees, two schemes", SCHEMES, {"holdout": 1, "kfold": 1}),
]


def fitted(folder, case, split, trials):
    """The run of all the trials. One that is already in `folder` is read, and not run again."""
    # Each batch of trials has seeds of its own, so that no row rests on one set of draws.
    grid = [
        {key: [value] for key, value in method.items()}
        | {"dataset.trial": list(range(batch, trials, BATCHES))}
        | {"seed": [MOST_SEEDS * batch + seed for seed in range(case.seeds[split])]}
        for batch in range(min(BATCHES, trials))
        for method in case.methods
    ]
    dataset = {"_target_": "twins.draw", "trial": 0, "features": "left"} | DATA | case.data
    files = {
        "conf/dataset/twins.yaml": json.dumps(dataset),
        "experiments/trials.yaml": "# @package _global_\n" + json.dumps({"grid": grid}),
    }
    if not (folder / "run/summary.md").exists():
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        overrides = ["experiment=trials", "dataset=twins", f"split={split}", "report=tables"]
        with redirect_stdout(io.StringIO()):
            run(
                *overrides,
                "store=null",
                f"hydra.sweep.dir='{folder}/run'",
                config_dir=folder / "conf",
            )
    return load(folder / "run")


def with_seeds(whole, seeds):
    """The run as if each trial had only its first few seeds."""
    part = copy(whole)
    part.cells = whole.cells[whole.cells["seed"] % MOST_SEEDS < seeds].reset_index(drop=True)
    return part


def measure(done, case):
    """What the trials' verdicts amount to. A trial without an interval counts as not covered."""
    keys, baseline = ["dataset.trial", case.key], {case.key: case.methods[1][case.key]}
    # With no margin, a lead need only be significant to be clear.
    table = estimates(done, case.metric, "test", keys, baseline, margin=0)
    compared, winners = table[~table["is_baseline"]], table[table["best"]]
    gap = 0.0 if case.is_even else compared["difference"].mean()
    right = winners["is_baseline"] == (gap < 0) if gap else False
    true_score = table.groupby(case.key)["value"].transform("mean")[winners.index]
    covered = (compared["difference_low"] <= gap) & (gap <= compared["difference_high"])
    width = (compared["difference_high"] - compared["difference_low"]).mean()
    return {
        "true gap": gap,
        "false winner, %": 100 * (winners["clear"] & ~np.array(right)).mean(),
        "right winner, %": 100 * (winners["clear"] & right).mean() if gap else np.nan,
        "coverage, %": 100 * covered.mean(),
        "naive bias": (winners["value"] - true_score).mean(),
        "corrected bias": (winners["corrected"] - true_score).mean(),
        "width / score's": width / (table["high"] - table["low"]).mean(),
    }


def significant_on_test_rows(done, case):
    """The percentage of leads that a paired test on the test rows alone would call significant."""
    declaration = declaration_of(done)
    scores = Scores(done, declaration.metric(case.metric), "test")
    settings = ScoredSettings(scores, declaration, ["dataset.trial", case.key])
    pairs = settings.table.groupby("problem").indices.values()
    gaps = [settings.difference(*pair) for pair in pairs]
    value, variance = np.array([(gap.value, gap.test_variance) for gap in gaps]).T
    freedom = np.array([settings.means[first].freedom for first, _ in pairs])
    _, p_values = intervals.t_test(value, np.sqrt(variance), freedom, count=1)
    return 100 * (p_values < intervals.ALPHA).mean()


def rows_of(folder, case, trials):
    """A row of the table for each of the case's splits and numbers of seeds."""
    data = DATA | case.data
    for split, most in case.seeds.items():
        whole = fitted(
            folder / f"{case.name.replace(',', '').replace(' ', '_')}_{split}", case, split, trials
        )
        for seeds in (count for count in (1, 3, 10) if count <= most):
            design = {"methods": case.name, "rows": data["rows"], "metric": case.metric}
            row = (
                design | {"split": split, "seeds": seeds} | measure(with_seeds(whole, seeds), case)
            )
            if seeds == 1:
                row["test rows alone, %"] = significant_on_test_rows(with_seeds(whole, 1), case)
            yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int, nargs="?", default=400)
    parser.add_argument("--keep", help="a folder for the runs, from which they are read next time")
    parser.add_argument("--only", nargs="*", help="the names of the cases to run")
    options, rows = parser.parse_args(), []
    with nullcontext(options.keep) if options.keep else TemporaryDirectory() as folder:
        for case in CASES:
            if not options.only or case.name in options.only:
                found = list(rows_of(Path(folder).absolute(), case, options.trials))
                print(pd.DataFrame(found).round(3).to_string(index=False), file=sys.stderr)
                rows += found
    print(pd.DataFrame(rows).round(3).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
