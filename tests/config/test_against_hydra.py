"""Our composition beside stock Hydra's, reached through its public API alone."""

from itertools import product
from textwrap import dedent

import pytest
from hydra import compose, initialize_config_dir
from hydra.core.hydra_config import HydraConfig
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from ensemble_lab.config.reading import read_request
from ensemble_lab.config.sources import BUILT_IN

FILES = {
    # Each root has another order, so that each `_global_` file both wins and loses.
    "paired": """
        defaults:
          - config
          - optional dataset_estimator: ${dataset}_${estimator}
          - _self_
        width: 3
        dataset: {drop: ['x${width}']}
    """,
    "reversed": """
        defaults:
          - config
          - size: small
          - _self_
        split: {test_size: '${size.share}'}
    """,
    "dataset_estimator/credit_bagging": "# @package _global_\nestimator: {max_depth: 2}",
    "dataset_estimator/friedman_bagging": "# @package estimator\nmax_depth: 9\nextra: [1]",
    "dataset_estimator/wide_heir": "# @package _global_\nseed: 11\nsplit: {test_size: 0.1}",
    "size/small": "share: 0.2",
    "size/large": "share: 0.4",
    "extra/deep": "# @package _global_\nestimator: {max_depth: 30, cp: '???'}",
    "extra/labelled": "# @package estimator\nlabel: ${hydra:job.override_dirname}",
    "extra/pruned": "# @package _global_\nestimator: {cp: 0.5}",
    "dataset/wide": """
        # @package _global_
        defaults:
          - friedman@dataset
        dataset: {n_rows: 77}
        estimator: {max_depth: 4, class_weight: {a: 1}}
        seed: 5
    """,
    "estimator/heir": """
        defaults: [bagging, _self_]
        n_estimators: ${seed}
        voting: ${hydra:runtime.choices.dataset}
    """,
    "estimator/bossy": """
        # @package _global_
        defaults: [tree@estimator, _self_]
        estimator: {min_samples_leaf: '${estimator.min_samples_split}'}
        dataset: {drop: [b]}
        weighting: {power: 2}
    """,
    "experiment/mine": """
        # @package _global_
        defaults:
          - override /estimator: heir
          - override /dataset: wide
        depth: 6
        estimator: {max_depth: '${depth}', class_weight: {b: 2}}
    """,
}
AXES = {
    "dataset": ["credit", "friedman", "wide"],
    "estimator": ["bagging", "heir", "bossy", "tree"],
    "+extra": ["deep", "pruned"],
    "seed": ["1", "7"],
    "estimator.max_depth": ["3", "null", "${seed}"],
    "++estimator.class_weight": ["{a:5,c:1}", "balanced", "None"],
    "++estimator.note": ["'${hydra:runtime.cwd}'", "'None'", "1e-3"],
    "dataset.drop": ["[]", "[a,'b c']"],
    "experiment": ["mine"],
}


@pytest.fixture(scope="module")
def conf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conf")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.yaml").write_text(dedent(text).lstrip())
    return folder


def stock(conf, root, lines):
    """The resolved config, and the chosen options."""
    home, other = (BUILT_IN, conf) if root == "config" else (conf, BUILT_IN)
    with initialize_config_dir(str(home), version_base="1.3"):
        config = compose(root, [*lines, f"hydra.searchpath=['{other}']"], return_hydra_config=True)
    HydraConfig.instance().set_config(config)
    try:
        slots = [key for key in config if key != "hydra"]
        values = {}
        for key in slots:
            value = config[key]
            values[key] = OmegaConf.to_object(value) if OmegaConf.is_config(value) else value
        return values, config.hydra.runtime.choices
    finally:
        HydraConfig.instance().cfg = None


@st.composite
def commands(draw):
    root = draw(st.sampled_from(["config", "paired", "reversed"]))
    axes = AXES | ({"size": ["small", "large"]} if root == "reversed" else {})
    keys = draw(st.lists(st.sampled_from(list(axes)), unique=True, min_size=2, max_size=6))
    sweep = {}
    for place, key in enumerate(keys):
        most = 2 if place < 2 else 1
        values = st.lists(st.sampled_from(axes[key]), unique=True, min_size=1, max_size=most)
        sweep[key] = draw(values)
    return root, sweep


def check(conf, root, sweep):
    lines = [f"{key}={','.join(values)}" for key, values in sweep.items()]
    configs = read_request(lines, config_dir=conf, config_name=root).configs
    for config, values in zip(configs, product(*sweep.values()), strict=True):
        cell = [f"{key}={value}" for key, value in zip(sweep, values, strict=True)]
        expected, choices = stock(conf, root, cell)
        assert config.seed == expected["seed"]
        for slot, component in config.components.items():
            expected[slot].pop("_choices_", None)
            options = {key: value for key, value in component.options.items() if key != "_choices_"}
            assert (component.name, options) == (choices[slot], expected[slot])
    return configs


@settings(max_examples=20, phases=[Phase.generate])
@given(commands())
def test_every_cell_of_a_sweep_is_what_hydra_composes(conf, command):
    check(conf, *command)


@pytest.mark.parametrize("order", [1, -1])
def test_interpolated_defaults_follow_each_cell(conf, order):
    sweep = {"dataset": ["credit", "friedman"][::order], "estimator": ["bagging"]}
    depths = [c.parameters()["estimator.max_depth"] for c in check(conf, "paired", sweep)]
    assert depths == [2, 9][::order]


def test_a_value_can_refer_to_its_own_cells_overrides(conf):
    sweep = {"+extra": ["labelled"], "seed": ["1", "2"], "dataset": ["credit", "friedman"]}
    label = check(conf, "config", sweep)[-1].parameters()["estimator.label"]
    assert label == "+extra=labelled,dataset=friedman,seed=2"


def test_the_order_of_the_defaults_decides_between_global_files(conf):
    sweep = {"dataset": ["wide"], "estimator": ["tree", "bossy"]}
    tree, bossy = (config.parameters() for config in check(conf, "config", sweep))
    assert (tree["estimator.max_depth"], tree["seed"], bossy["dataset.drop"]) == (None, 5, ["b"])
