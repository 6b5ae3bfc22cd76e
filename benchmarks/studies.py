"""Studies through the Python API, each beside the usual way of getting the same answer."""

import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measure import CORES, compare, duration, fastest, heading, isolated, row
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import ensemble_lab
from ensemble_lab.data.builtin import synthetic
from ensemble_lab.evaluation.splits import Holdout
from ensemble_lab.models.forest import Forest
from ensemble_lab.models.model import fit_together
from ensemble_lab.models.weights import accuracy, uniform, variance
from ensemble_lab.seeds import stream

SEED = stream(0, "dataset")
SCHEMES = [np.ones_like, np.array, lambda c: 1 - c**2]
ALL_SCHEMES = "weighting=uniform,accuracy,variance"


def quiet_run(*overrides: str) -> tuple:
    """The cells and results of `run` with an empty store."""
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        redirect_stdout(StringIO()),
        redirect_stderr(StringIO()),
    ):
        done = ensemble_lab.run(*overrides, "report=tables")
        return done.cells, done.results


def mean_of(metric: str, results: pd.DataFrame) -> float:
    return results.query(f"metric == '{metric}' and partition == 'test'")["value"].mean()


def ours(metric: str, *overrides: str) -> tuple:
    """All of `run`, from composing the config to writing the tables."""
    quiet_run(*overrides)  # The peers' imports are not timed either.
    return fastest(lambda: mean_of(metric, quiet_run(*overrides)[1]), budget=1.5)


def cell_seconds(*overrides: str) -> tuple:
    """Start-up aside: the time that the run itself records for its one cell, best of two."""
    runs = [quiet_run(*overrides) for _ in range(2)]
    return min(cells["seconds"][0] for cells, _ in runs), mean_of("auc", runs[0][1])


def halves(data: ensemble_lab.Dataset) -> list:
    (fold,) = Holdout().folds(data, stream(0, "split"))
    X = data.X.to_numpy()
    return [X[fold.train], data.y[fold.train], X[fold.test], data.y[fold.test]]


def small_bags() -> tuple:
    X, y, X_test, y_test = halves(synthetic.settlement(seed=SEED))
    tree = DecisionTreeClassifier(criterion="entropy", max_features=1)

    def work() -> float:
        bagged = BaggingClassifier(tree, 1000, max_samples=100, n_jobs=-1, random_state=0).fit(X, y)
        skill = np.array([member.score(X, y) for member in bagged])
        votes = np.array([member.predict(X_test) for member in bagged])
        return np.mean([roc_auc_score(y_test, scheme(skill) @ votes) for scheme in SCHEMES])

    return fastest(work)


def small_bags_shared() -> tuple:
    """The peer's work and no more: one fit, the members' accuracies, and three test scores."""
    data = synthetic.settlement(seed=SEED)
    (fold,) = Holdout().folds(data, stream(0, "split"))
    train, test = data.take(fold.train), data.take(fold.test)
    forest = Forest(n_estimators=1000, max_samples=100, max_features=1, criterion="entropy")
    models = [forest.assembled(scheme, None) for scheme in (uniform, accuracy, variance)]

    def work() -> float:
        forecasts = fit_together(models, train, 0, CORES).predict(test.X)
        return np.mean([roc_auc_score(test.y, forecast[:, 1]) for forecast in forecasts])

    return fastest(work)


def bias_variance() -> tuple:
    from mlxtend.evaluate import bias_variance_decomp

    X, y, X_test, y_test = halves(synthetic.friedman(seed=SEED))
    trees = [DecisionTreeRegressor(max_depth=depth) for depth in [*range(1, 13), None]]
    return fastest(
        lambda: np.mean(
            [bias_variance_decomp(t, X, y, X_test, y_test, "mse", 200, 0)[0] for t in trees]
        )
    )


def backtest() -> tuple:
    data = synthetic.factor_panel(seed=SEED)
    X, y, dates = data.X.to_numpy(), data.y, np.unique(data.time)[24:]

    def returns(date: np.datetime64, depth: int) -> list:
        past, now = data.label_end <= date, data.time == date
        trees = RandomForestRegressor(max_depth=depth, max_features="sqrt").fit(X[past], y[past])
        skill = np.array([np.corrcoef(t.predict(X[past]), y[past])[0, 1] for t in trees]).clip(0)
        votes = np.array([tree.predict(X[now]) for tree in trees])
        scores = [scheme(skill) @ votes for scheme in SCHEMES]
        bars = [(s, bar) for s in scores for bar in (np.quantile(s, 0.8), np.median(s), s.mean())]
        return [y[now][score > bar].mean() for score, bar in bars]

    jobs = [delayed(returns)(date, depth) for date in dates for depth in (2, 4, 8)]
    return fastest(lambda: np.mean(Parallel(-1)(jobs)))


def direct(name: str, rows: int) -> tuple:
    """One library call on one thread, scored on the training and the test rows."""
    from xgboost import XGBClassifier

    X, y, X_test, y_test = halves(synthetic.settlement(rows, seed=SEED))
    model = {
        "xgboost": XGBClassifier(n_jobs=1, n_estimators=1000),
        "adaboost": AdaBoostClassifier(DecisionTreeClassifier(max_depth=3)),
        "svm": make_pipeline(StandardScaler(), SVC(class_weight="balanced")),
    }[name]

    def work() -> float:
        rank = getattr(model.fit(X, y), "predict_proba", None) or model.decision_function
        scored = [(y, rank(X)), (y_test, rank(X_test))]
        return [roc_auc_score(t, score.reshape(len(t), -1)[:, -1]) for t, score in scored][1]

    with threadpool_limits(1):
        return min(fastest(work) for _ in range(2))


def shared_work() -> None:
    heading("Studies")
    bags = ["n_estimators=1000", "max_samples=100", "max_features=1", "criterion=entropy"]
    found = isolated(ours, "auc", ALL_SCHEMES, *(f"estimator.{option}" for option in bags))
    work = "1,000 trees on bags of 100, three schemes"
    peer, theirs = "scikit-learn's bagging", isolated(small_bags)
    compare(f"{work}, test scores", peer, isolated(small_bags_shared), theirs, 10, 0.02)
    compare("The same through `run`, with all partitions and tables", peer, found, theirs, 10, 0.02)

    depths = f"estimator.max_depth={','.join(map(str, range(1, 13)))},null"
    study = ["study=bias_variance", "study.replicates=200", "dataset=friedman", "estimator=tree"]
    found = isolated(ours, "mse", *study, depths, "hydra.launcher.n_jobs=1")
    # We draw fresh training sets, where mlxtend can only bootstrap one, so its error is larger.
    work = "Bias and variance, 13 depths, 200 replicates, one core"
    compare(work, "mlxtend", found, isolated(bias_variance), 10, 1.0)

    rules = ["study.rule=top,above_median,above_mean", "estimator.max_depth=2,4,8", ALL_SCHEMES]
    found = isolated(ours, "mean_return", "study=backtest", "dataset=factor_panel", *rules)
    work = "Backtest, 3 depths × 3 schemes × 3 rules"
    compare(work, "joblib loop over scikit-learn", found, isolated(backtest), 5, 0.002)


def libraries() -> None:
    heading("Cells whose time is another library's")
    for name, rows, *options in [
        ("xgboost", 100_000, "estimator.n_estimators=1000"),
        ("adaboost", 100_000),
        ("svm", 15_000, "estimator.class_weight=balanced"),
    ]:
        found = isolated(cell_seconds, f"estimator={name}", f"dataset.n_rows={rows}", *options)
        compare(
            f"{name}, {rows:,} rows", "direct call", found, isolated(direct, name, rows), 0.91, 0.01
        )


def rounds() -> None:
    heading("Twenty round counts off one fit", "Estimator", "Twenty", "The longest alone", "Ratio")
    for name in ("xgboost", "lightgbm"):
        given = [f"estimator={name}", "dataset.n_rows=100000"]
        twenty, one = (
            isolated(ours, "auc", *given, f"estimator.n_estimators={counts}").seconds
            for counts in ("range(50,1001,50)", 1000)
        )
        row(name, duration(twenty), duration(one), f"{twenty / one:.2f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["shared_work", "libraries", "rounds"]:
        globals()[name]()
