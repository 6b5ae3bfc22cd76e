"""Values that name other options, as a blend's members do."""

import pytest

from ensemble_lab import run
from ensemble_lab.config.reading import read_request

SMALL = "dataset.n_rows=300", "report=tables"
FIRST = """
    def first(members, changes):
        return members[0].build(**(changes or {}))
"""


@pytest.fixture(autouse=True)
def first(lab):
    """An estimator that is the first of its members."""
    lab.write("first.py", FIRST)
    lab.write(
        "conf/estimator/first.yaml",
        "_target_: first.first\nmembers: [tree]\nchanges: null\n_choices_: {members: estimator}",
    )


def scores(done):
    test = done.results.query("metric == 'auc' and partition == 'test'")
    return list(test["value"])


def test_a_named_option_is_built_from_its_own_config_and_shown_by_name(lab):
    named = run("estimator=first", "estimator.members=[tree],[linear,tree]", *SMALL)
    assert scores(named) == scores(run("estimator=tree,linear", *SMALL))
    assert list(named.cells["estimator.members"]) == ['["tree"]', '["linear", "tree"]']
    assert "_choices_" not in "".join(named.cells.columns)
    stump = scores(run("estimator=tree", "estimator.max_depth=1", *SMALL))
    for change in ("estimator.changes={max_depth:1}", "estimator.changes.max_depth=1"):
        assert scores(run("estimator=first", change, *SMALL)) == stump


def test_a_named_options_yaml_and_code_are_in_the_key_and_reach_a_task(lab):
    source = "from sklearn.tree import DecisionTreeClassifier as T\ndef make(n): return T(%s)"

    def outcome(depth, arguments, *more):
        lab.write("conf/estimator/mine.yaml", f"_target_: mine.make\nn: {depth}")
        lab.write("mine.py", source % arguments)
        done = run("estimator=first", "estimator.members=[mine]", *SMALL, *more)
        return done.manifest["cells"]["computed"], scores(done)[0]

    _, stump = outcome(1, "max_depth=n", "hydra/launcher=submitit_local")
    assert outcome(1, "max_depth=n") == (0, stump)
    computed, deeper = outcome(3, "max_depth=n")
    assert (computed, deeper != stump) == (1, True)
    assert outcome(3, "max_depth=n - 2") == (1, stump)


def test_a_named_option_follows_its_references(lab):
    lab.write("conf/estimator/mine.yaml", "defaults: [tree, _self_]\nmax_depth: ${seed}")
    configs = read_request(["estimator=first", "estimator.members=[mine]", "seed=1,2"]).configs
    named = [c.components["estimator"].options["_choices_"]["members"] for c in configs]
    assert [each["configs"]["mine"]["max_depth"] for each in named] == [1, 2]


def test_an_unknown_name_and_a_cycle_are_refused(lab):
    assert "'tree'" in lab.refusal("estimator=first estimator.members=[tre]")
    lab.write("conf/estimator/loop.yaml", "defaults: [first, _self_]\nmembers: [loop]")
    assert "cannot hold itself" in lab.refusal("estimator=loop")


def test_a_cells_id_does_not_depend_on_where_our_class_lives(lab):
    def identity(target):
        return read_request([f"estimator._target_={target}"]).configs[0].identity()

    assert identity("ensemble_lab.old.Forest") == identity("ensemble_lab.new.Forest")
    assert identity("ensemble_lab.old.Forest") != identity("ensemble_lab.old.SingleTree")
    assert identity("one.Forest") != identity("other.Forest")
