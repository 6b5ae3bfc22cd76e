"""Every shipped experiment, at miniature size."""

import io
import re

import pandas as pd
import pytest

from ensemble_lab import run
from ensemble_lab.config.sources import BUILT_IN
from ensemble_lab.paper.parts import Experiment

REPLICATED = "dataset.n_rows=100 study.replicates=8 estimator.n_estimators="
MINIATURE = {
    "asset_pricing": "dataset.n_assets=10 dataset.n_dates=70 tune.space={max_depth:[1,2]}",
    "backtest": "dataset.n_dates=34 dataset.signal=0.2 estimator.n_estimators=2",
    "bagging_variance": f"{REPLICATED}1,2,4",
    "bagging_vs_boosting": "dataset.n_rows=99 dataset.noise=1,5,9 estimator.n_estimators=3 seed=0",
    "bias_variance": f"{REPLICATED}3 estimator.max_depth=1,2,null",
    "coqueret_backtest": "study.start=2020-01-01 estimator.n_estimators=2",
    "depth_vs_auc": "dataset.n_rows=400 seed=0",
    "diamonds_tree": "dataset.features=[carat] estimator.max_depth=1",
    "ensemble_size": "estimator.n_estimators=1,2,4 seed=0",
    "importance": "dataset.features=[Income] estimator.n_estimators=2 estimator.max_depth=1",
    "leakage": "dataset.n_rows=300 dataset.horizon=1,2,4 estimator.n_estimators=2 seed=0",
    "min_variance": "dataset=settlement,friedman dataset.n_rows=400 estimator.n_estimators=3",
    "redundancy": "dataset.n_rows=200 dataset.horizon=1,2,4 estimator.n_estimators=3 seed=0",
    "settlement_tree": "dataset.n_rows=400 estimator.max_depth=1",
    "stock_ensembles": "dataset.features=[P2B] estimator.n_estimators=2 estimator.max_features=1",
    "stock_trees": "dataset.normalize=true dataset.classes=sign estimator.max_depth=1",
    "svm_scaling": "dataset.n_rows=200,300,400 estimator.n_estimators=2 estimator.max_samples=50",
    "tree_correlation": f"{REPLICATED}3 estimator.max_features=1,3,10",
    "tuning": "dataset=friedman dataset.n_rows=100 estimator=tree,linear",
    "vote_accuracy": "study.n_estimators=1,5,11 study.n_simulations=100",
    "weighting_schemes": "dataset=friedman dataset.n_rows=200 estimator.n_estimators=3",
    "when_weights_matter": "dataset.n_rows=100 estimator.members=[tree,linear]",
}


@pytest.mark.parametrize(
    "path", sorted((BUILT_IN / "experiment").glob("*.yaml")), ids=lambda p: p.stem
)
def test_an_experiment_gives_a_finding_a_table_and_a_figure(path, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"experiment={path.stem}", *MINIATURE[path.stem].split()]
    if "/dataset: coqueret" in path.read_text():
        lines.append(f"dataset.path={request.getfixturevalue('shared_data')}/coqueret_stocks.RData")
    done = run(*lines, "report=tables", "hydra/launcher=basic")
    assert set(done.cells["status"]) == {"done"}

    part = Experiment(path.stem, done.manifest["question"], "")
    part.fill(done)
    assert part.question.endswith("?")
    assert all(finding.endswith(".") for finding in part.findings)
    table = pd.read_csv(io.BytesIO(part.files[f"tables/{path.stem}.csv"]))
    assert table.select_dtypes("float").notna().any(axis=None)
    assert part.captions
    for name in part.captions:
        assert part.files[name].startswith(b"\x89PNG")
        assert part.files[name.replace(".png", ".pdf")].startswith(b"%PDF")
        assert part.files[name.replace(".png", ".csv")].count(b"\n") > 1
    # Timings, paths and the ids that paths enter would make two papers differ.
    texts = b"".join(text for name, text in part.files.items() if name[-3:] not in ("png", "pdf"))
    assert not re.search(rb"(?i)seconds|\.RData", texts)
    assert not [name for name in [str(tmp_path), *done.cells["cell"]] if name.encode() in texts]
