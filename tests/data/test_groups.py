import numpy as np
import pandas as pd
import pytest

from ensemble_lab import ForestClassifier, InputError, prepare, run
from ensemble_lab.evaluation.splits import Holdout, KFold, independent_blocks
from ensemble_lab.models.samplers import Bags, bootstrap, subsample


def customers(count=100, rows=5, name="customer_id", spell=lambda number: number):
    """Similar rows for each customer, and one coin flip for all of them."""
    rng = np.random.default_rng(0)
    owner = rng.permutation(np.arange(count).repeat(rows))
    x = rng.normal(size=(count, 4))[owner] + 0.05 * rng.normal(size=(len(owner), 4))
    return pd.DataFrame(x, columns=[*"abcd"]).assign(
        **{name: [spell(number) for number in owner]}, y=rng.integers(2, size=count)[owner]
    )


def aucs(frame, *options):
    quick = ("estimator.n_estimators=30", "split=kfold", "report=tables", "store=null")
    done = run("dataset.target=y", *options, *quick, dataset=frame)
    return done.results.query("metric == 'auc'").groupby("partition").value.mean(), done


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("customer_id", lambda n: n),
        ("borrower", lambda n: 7919 * n % 100_003),
        ("Kunde", lambda n: f"K{n:04}"),
        ("who", lambda n: 10_000 + 13 * n),
        ("who", lambda n: "".join(chr(97 + int(digit)) for digit in str(n))),
    ],
)
def test_a_repeating_identifier_proposes_the_entity_even_when_left_out(pasted, name, spell):
    frame = customers(name=name, spell=spell)
    for options in ({}, {"drop": name}, {"features": ["a"]}, {"features": ["a", name]}):
        with pytest.raises(InputError, match="100 values in 500 rows") as error:
            prepare(frame, "y", **options)
        assert pasted(error.value) == {"entity": name}
    data = prepare(frame, "y", entity=name)
    assert list(data.X) == [*"abcd"] and any("100 groups" in note for note in data.notes)
    assert prepare(frame, "y", keep=name, drop=name).group is None


def test_categories_quantities_and_idle_identifiers_are_no_entities():
    rng = np.random.default_rng(0)
    age, state = rng.integers(18, 80, 600), rng.integers(20, size=600)
    frame = pd.DataFrame({"age": age, "state": [f"s{n}" for n in state], "x": rng.random(600)})
    frame["y"] = age + 30 * (state % 2) + rng.normal(size=600)
    frame["clerk_id"] = rng.integers(150, size=600)
    assert prepare(frame, "y", drop="clerk_id").group is None


def test_groups_bring_coin_flips_back_to_chance_out_of_bag_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = customers(300, 4)
    leaky, _ = aucs(frame, "dataset.keep=[customer_id]")
    honest, done = aucs(frame, "dataset.entity=customer_id")
    assert min(leaky.test, leaky.oob) > 0.95 and max(honest.test, honest.oob) < 0.6
    assert (done.predictions.groupby("entity").fold.nunique() == 1).all()


def test_rows_written_twice_stay_on_one_side(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise = customers(1000, 1).drop(columns="customer_id")
    scores, _ = aucs(pd.concat([noise, noise], ignore_index=True))
    assert abs(scores.test - 0.5) < 0.06 and abs(scores.oob - 0.5) < 0.06


@pytest.mark.parametrize("copied", [np.arange(10), np.arange(500), np.arange(5).repeat(40)])
def test_copies_are_found_whatever_their_row_numbers(copied):
    rows = np.concatenate([np.arange(500), copied])
    frame = customers(500, 1).iloc[rows].assign(customer_id=np.arange(len(rows)))
    assert prepare(frame, "y", drop="customer_id").group.tolist() == rows.tolist()


def test_a_copy_under_another_name_joins_two_entities():
    frame = customers(20, 5)
    twin = frame[frame.customer_id == 3].assign(customer_id=99)
    data = prepare(pd.concat([frame, twin]), "y", entity="customer_id")
    assert (
        len(set(data.group)) == 20 and len(set(data.group[np.isin(data.entity, ["3", "99"])])) == 1
    )


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(2, size=(1000, 3)),
        lambda rng: rng.integers(2, size=(1000, 10)),
        lambda rng: rng.integers(20, size=(1000, 1)),
        lambda rng: np.hstack([np.eye(k)[rng.integers(k, size=1000)] for k in (5, 8, 12)]),
        lambda rng: np.column_stack([x := rng.integers(30, size=(1000, 2)), x**2, x.sum(axis=1)]),
    ],
)
def test_rows_that_repeat_by_chance_are_not_grouped(draw):
    rng = np.random.default_rng(0)
    x = draw(rng)
    for y in (rng.integers(2, size=1000), (x[:, 0] + x[:, -1]) % 3 == 1):
        frame = pd.DataFrame(x).add_prefix("x")
        assert prepare(frame.assign(y=y), "y", keep=list(frame)).group is None


@pytest.mark.parametrize("seed", range(5))
def test_folds_and_bags_never_part_a_group(seed):
    rng = np.random.default_rng(seed)
    owner = np.arange(60).repeat(rng.integers(1, 12, 60))
    frame = pd.DataFrame({"x": rng.random(len(owner)), "who": owner, "y": owner % 6 == 0})
    data = prepare(frame, "y", entity="who")
    folds = KFold(5).folds(data, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(data)))
    assert [len(set(owner[fold.test][data.y[fold.test] == 1])) for fold in folds] == [2] * 5
    (holdout,) = Holdout().folds(data, seed)
    assert len(set(owner[holdout.test])) == 15
    inner = data.take(holdout.train)
    for part, some in ((data, [*folds, holdout]), (inner, KFold(3).folds(inner, seed))):
        assert not any(set(part.entity[f.train]) & set(part.entity[f.test]) for f in some)
    assert len(set(independent_blocks(data, np.arange(len(data))))) == 60
    weight = 1.0 * (rng.random(len(data)) < 0.9)
    for sampler in (bootstrap, subsample):
        bags = Bags(weight, None, sampler, 0.5, seed, data.group)
        times = pd.Series(np.bincount(drawn := bags.draw(0), minlength=len(data)))
        assert (times[weight > 0].groupby(owner[weight > 0]).nunique() == 1).all()
        left_out = np.unpackbits(bags.left_out(bags.packed(drawn)), count=len(data))
        assert left_out.tolist() == [who not in owner[drawn] for who in owner]


def test_too_few_groups_are_refused():
    with pytest.raises(InputError, match="one group of 'customer_id'"):
        prepare(customers().assign(customer_id=1), "y", entity="customer_id")
    data = prepare(customers(3, 20).assign(y=[0, 1] * 30), "y", entity="customer_id")
    with pytest.raises(InputError, match="more than the 3 groups"):
        KFold().check(data)


def test_a_python_forest_takes_entities_as_groups():
    frame = customers(300, 4)
    forest, X = ForestClassifier(30, oob_score=True, random_state=0), frame[[*"abcd"]]
    assert forest.fit(X, frame.y).oob_score_ > 0.9
    assert forest.fit(X, frame.y, entity=frame.customer_id.astype(str)).oob_score_ < 0.6


def test_a_repeating_identifier_in_a_dated_table_proposes_the_entity(pasted):
    frame = customers().assign(day=pd.date_range("2020-01-01", periods=500))
    with pytest.raises(InputError, match="that repeats") as error:
        prepare(frame, "y", time="day")
    assert pasted(error.value) == {"entity": "customer_id"}
    assert prepare(frame, "y", time="day", entity="customer_id").group is None


def test_serial_codes_need_less_evidence_than_postcodes():
    frame = customers().rename(columns={"customer_id": "code"})
    frame["y"] += np.random.default_rng(1).normal(0, 0.6, 500)
    with pytest.raises(InputError, match="that repeats"):
        prepare(frame.assign(code=[f"K{n:04}" for n in frame.code]), "y")
    assert prepare(frame.assign(code=[f"z{95000 + 7 * n}" for n in frame.code]), "y").group is None
