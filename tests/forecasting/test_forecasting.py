"""From a run to a saved model, and on to forecasts for new rows."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ensemble_lab import InputError, fit, load_model, run
from ensemble_lab.cli import dispatch

FIXTURES = Path(__file__).parents[1] / "fixtures" / "model-format-1"
QUICK = ("report=tables", "store=null", "hydra/launcher=basic")
OWN_CODE = """
import numpy as np
from pathlib import Path
from sklearn.base import BaseEstimator, ClassifierMixin

class Prior(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.share_ = np.unique(y), np.mean(y)
        return self
    def predict(self, X):
        return np.zeros(len(X), int)
    def predict_proba(self, X):
        return np.tile([1 - self.share_, self.share_], (len(X), 1))
    def __setstate__(self, state):
        Path("ran").touch()
        vars(self).update(state)
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loans(n=200):
    rng = np.random.default_rng(0)
    debt = rng.uniform(size=n)
    return pd.DataFrame(
        {
            "Debt ratio": debt,
            "region": rng.choice(["North", "South", "007"], n),
            "zip": rng.choice([10, 20, 30], n),
            "status": np.where(debt + rng.normal(0, 0.2, n) > 0.6, "bad", "good"),
        }
    )


def stocks(months=40):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "date": pd.date_range("2020-01-31", periods=months, freq="ME").repeat(8),
            "asset": np.tile(list("ABCDEFGH"), months),
            "close": 50 * rng.normal(1, 0.06, (months, 8)).cumprod(axis=0).ravel(),
            "value": rng.normal(size=months * 8),
        }
    )
    return frame.drop(index=[0, 8, 16, 100])


@pytest.fixture(scope="module")
def lending(tmp_path_factory):
    """A run whose winner is the deeper tree, and that winner's model."""
    folder = tmp_path_factory.mktemp("lending")
    loans().to_csv(folder / "loans.csv", index=False)
    done = run(
        "dataset=file", f"dataset.path={folder}/loans.csv", "dataset.target=status",
        "dataset.categorical=[zip]", "estimator.n_estimators=1,20", "estimator.max_depth=3",
        f"hydra.sweep.dir={folder}/run", *QUICK,
    )  # fmt: skip
    return done, fit(done)


@pytest.fixture(scope="module")
def ranking(tmp_path_factory):
    options = "time=date entity=asset price=close lags=[1,3] normalize=true"
    folder = f"hydra.sweep.dir={tmp_path_factory.mktemp('ranking')}"
    words = [f"dataset.{option}" for option in options.split()]
    return fit(run(*words, "estimator.n_estimators=5", folder, *QUICK, dataset=stocks()))


@pytest.mark.parametrize(
    "extra",
    [
        "estimator.n_estimators=5",
        "estimator=xgboost estimator.n_estimators=5 estimator.subsample=0.5 study.window=12",
        "estimator=tree dataset.horizon=3 dataset.weight=uniqueness dataset.relative=rank",
        "estimator=tree tune=grid dataset.classes=sign",
    ],
)
def test_the_newest_forecasts_are_those_of_a_backtest_a_month_later(extra):
    frame = stocks()
    newest = frame.date.unique()[-4 if "horizon" in extra else -2]
    frame.to_csv("later.csv", index=False)
    now = frame[frame.date <= newest]
    now.to_csv("now.csv", index=False)
    now.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv("shuffled.csv", index=False)
    roles = "time=date entity=asset price=close lags=[1,3] normalize=true"
    words = [*(f"dataset.{role}" for role in roles.split()), *extra.split(), *QUICK]
    words += ["dataset=file", "study=backtest", "study.start=2022-10"]
    later = run(*words, "dataset.path=later.csv").predictions.query("date == @newest")
    folder = run(*words, "dataset.path=now.csv").folder

    assert dispatch(["fit", str(folder), "--to", "model.el"]) == 0
    command = ["predict", "model.el", "shuffled.csv", "--to", "forecasts.csv"]
    if extra.endswith("n_estimators=5"):
        subprocess.run([sys.executable, "-m", "ensemble_lab", *command], check=True)
    else:
        assert dispatch(command) == 0
    written = pd.read_csv("forecasts.csv", parse_dates=["date"], converters={"forecast": float})
    ours = written.query("date == @newest").sort_values("entity")
    assert len(ours) == 8 and ours.forecast.tolist() == later.forecast.tolist()
    shuffled = pd.read_csv("shuffled.csv")
    assert written.row.tolist() == list(range(2, len(shuffled) + 2))
    assert written.entity.tolist() == shuffled.asset.tolist()


def test_the_winner_is_refitted_and_keeps_its_settings_and_score(lending, tmp_path):
    done, model = lending
    auc = done.results.query("metric == 'auc' and partition == 'test'").set_index("cell").value
    model.save(tmp_path / "model.el")
    loaded = load_model(tmp_path / "model.el")
    assert loaded.training["cell"] == auc.idxmax() and loaded.training["rows"] == 200
    assert loaded.scores["auc"] == auc.max() and loaded.settings["estimator.n_estimators"] == 20
    assert any(f"Held out in the run: test AUC {auc.max():.3f} (95%" in n for n in model.notes)
    assert fit(done.folder, auc.idxmin()[:6]).settings["estimator.n_estimators"] == 1
    with pytest.raises(InputError, match=f"No finished cells.*{auc.idxmax()}"):
        fit(done, "zzz")


def test_a_run_of_the_released_version_can_be_fitted():
    assert fit(FIXTURES.parent / "format-1" / "score").classes is not None


def test_a_run_of_several_problems_needs_a_cell():
    done = run("dataset=friedman", "dataset.n_rows=60,80", "estimator=tree", *QUICK)
    with pytest.raises(InputError, match=r"no single winner.*--cell: \w+ \(dataset.n_rows=60\)"):
        fit(done)


def test_columns_match_by_name_with_or_without_the_target(lending):
    model, frame = lending[1], loans()
    expected = model.predict(frame)
    assert list(expected) == ["row", "forecast", "class", "probability_good", "probability_bad"]
    assert (expected["class"] == frame.status).mean() > 0.75
    other = frame.drop(columns="status").rename(columns={"Debt ratio": "debt_ratio"})
    other = other.assign(region=other.region.str.upper(), note="x").iloc[::-1, ::-1]
    pd.testing.assert_frame_equal(model.predict(other).sort_index(), expected)
    # One row, whose text label could pass for a number, in another format.
    one = other[other.region == "007"][:1]
    one.to_csv("one.csv", sep=";", decimal=",", index=False)
    assert model.predict("one.csv").forecast.tolist() == expected.forecast[one.index].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="region"), "needs the column region"),
        (lambda f: f.assign(**{"Debt ratio": "high"}), "'Debt ratio' held numbers.*'high'"),
        (lambda f: f.assign(**{"Debt ratio": pd.Timestamp("2020")}), "'Debt ratio' held numbers"),
        (lambda f: f.assign(region=1.5), "'region' held labels.*now holds numbers"),
        (lambda f: f[:0], "no rows"),
    ],
)
def test_a_missing_column_or_another_type_stops(lending, change, message):
    with pytest.raises(InputError, match=message):
        lending[1].predict(change(loans()))


def test_unseen_categories_are_counted_and_taken_as_missing(lending):
    frame = loans()
    unseen, blank = (
        frame.assign(region=frame.region.mask(frame.index < 7, v)) for v in ("West", None)
    )
    with pytest.warns(UserWarning, match=r"'region' has 7 rows with an unseen category \(West\)"):
        assert lending[1].predict(unseen).equals(lending[1].predict(blank))


def test_only_the_history_that_the_lags_need_is_needed(ranking):
    frame = stocks()
    dates = frame.date.unique()
    whole, short = (ranking.predict(rows) for rows in (frame, frame[frame.date >= dates[-4]]))
    assert short[-8:].equals(whole[-8:])
    with pytest.raises(InputError, match=r"lags \[1, 3\] need a history of 4 dates.*has 3"):
        ranking.predict(frame[frame.date >= dates[-3]])
    indexed = frame.set_index(["date", "asset"])[::-1]
    assert (
        indexed.assign(f=ranking.predict(indexed).forecast).f.tolist()
        == whole.forecast[::-1].tolist()
    )
    assert len(whole.merge(whole, on="row")) == len(frame)
    days = dict(zip(dates, pd.bdate_range("2020-01-01", periods=40), strict=True))
    with pytest.raises(InputError, match="same frequency"):
        ranking.predict(frame.assign(date=frame.date.map(days)))


def test_a_wide_file_is_forecast_by_date_and_asset():
    wide = stocks().pivot(index="date", columns="asset", values="close")
    wide.to_csv("wide.csv")
    words = "dataset=file dataset.path=wide.csv dataset.wide=true dataset.drop=[B] estimator=tree"
    model = fit(run(*words.split(), *QUICK))
    newest = model.predict("wide.csv").tail(7)
    assert newest.entity.tolist() == list("ACDEFGH") and set(newest.row) == {41}
    assert (
        model.predict(wide.drop(columns="B")).tail(7).forecast.tolist() == newest.forecast.tolist()
    )


def test_the_file_holds_no_training_values(lending):
    lending[1].save("model.el")
    with zipfile.ZipFile(io.BytesIO(Path("model.el").read_bytes())) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(value.tobytes() in content for value in loans()["Debt ratio"].to_numpy())
    assert b"pickle" not in archive.namelist()[0].encode() + content


def test_a_damaged_file_is_refused_in_one_line(lending, capsys):
    lending[1].save("model.el")
    loans().to_csv("loans.csv")
    good = Path("model.el").read_bytes()
    places = [0, 19, 30, 90, len(good) // 2, len(good) - 1]
    flipped = [good[:at] + bytes([good[at] ^ 2]) + good[at + 1 :] for at in places]
    for content in [b"", good[:50], good[:-1], good + b"x", *flipped]:
        Path("model.el").write_bytes(content)
        assert dispatch(["predict", "model.el", "loans.csv", "--to", "out.csv"]) == 2
        error = capsys.readouterr().err
        assert error.count("\n") == 1 and ("damaged" in error or "has format 3" in error)
    assert not Path("out.csv").exists()


def test_neither_command_overwrites_an_input(lending):
    loans().to_csv("loans.csv")
    lending[1].save("model.el")
    assert dispatch(["fit", str(lending[0].folder), "--to", "loans.csv"]) == 2
    assert dispatch(["predict", "model.el", "loans.csv", "--to", "loans.csv"]) == 2
    assert len(pd.read_csv("loans.csv").columns) == 5


def test_a_model_of_the_users_code_loads_only_when_trusted():
    Path("own_prior.py").write_text(OWN_CODE)
    Path("conf/estimator").mkdir(parents=True)
    Path("conf/estimator/prior.yaml").write_text("_target_: own_prior.Prior\n")
    loans().to_csv("loans.csv", index=False)
    words = ("dataset=file", "dataset.path=loans.csv", "dataset.target=status", "estimator=prior")
    fit(run(*words, *QUICK)).save("model.el")
    Path("ran").unlink(missing_ok=True)
    with pytest.raises(InputError, match="--trust"):
        load_model("model.el")
    assert not Path("ran").exists()
    Path("own_prior.py").unlink()
    forecast = load_model("model.el", trust=True).predict(loans()).forecast
    assert set(forecast) == {(loans().status == "bad").mean()}


@pytest.mark.parametrize("name", ["classes", "prices"])
def test_models_of_format_1_still_open(name):
    forecasts = load_model(FIXTURES / f"{name}.el").predict(FIXTURES / f"{name}.csv")
    expected = pd.read_csv(FIXTURES / f"{name}-forecasts.csv")
    assert list(forecasts) == list(expected)
    numbers = expected.select_dtypes("number")
    np.testing.assert_allclose(forecasts[numbers.columns], numbers, rtol=1e-6)
