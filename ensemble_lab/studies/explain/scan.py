"""Every cut of every feature at the root, with the impurities behind it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import xlogy

from ensemble_lab.studies.explain.questions import Questions
from ensemble_lab.trees.encoding import encode
from ensemble_lab.trees.grower import Grower
from ensemble_lab.trees.scanning import ENTROPY, TIE
from ensemble_lab.trees.settings import Settings

MAX_CUTS = 300  # Kept per feature, evenly spaced, beside the best one.
MAX_SCANNED = 100  # Features whose other cuts are kept too.


class _Cuts(NamedTuple):
    """Per cut: its position among the feature's groups, and the sums on its left."""

    position: np.ndarray
    missing_left: np.ndarray
    left: np.ndarray


def scan_tables(
    grower: Grower, questions: Questions, root_feature: int | None
) -> dict[str, pd.DataFrame]:
    """``splits`` has each feature's best allowed cut, and ``scan`` the cuts of the best features.

    `total` is impurity times weight: for regression, the squared error. `best` marks a feature's
    best cut, and `winner` the best of all. Of several equal ones that is on `root_feature`, the
    one that the fitted tree took.
    """
    features = range(len(questions.names))
    best = _table([_scan(grower, questions, j, most_cuts=0) for j in features])
    best = best.sort_values("drop", ascending=False, kind="stable", ignore_index=True)
    leaders = set(
        best["feature"][best["drop"] >= best["drop"].max() - TIE * best["impurity"].max()]
    )
    taken = [] if root_feature is None else [questions.names[root_feature]]
    winner = [name for name in [*taken, *questions.names] if name in leaders][:1]

    by_drop = dict.fromkeys([*winner, *best["feature"], *questions.names])
    scanned = set(list(by_drop)[:MAX_SCANNED])
    scan = _table(
        [_scan(grower, questions, j, MAX_CUTS) for j in features if questions.names[j] in scanned]
    )
    splits = best.drop(columns=["best", "categorical", "missing_left"])
    return {
        "splits": splits.assign(winner=splits["feature"].isin(winner)),
        "scan": scan.assign(winner=scan["best"] & scan["feature"].isin(winner)),
    }


def _table(scans: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    columns = {name: np.concatenate([scan[name] for scan in scans]) for name in scans[0]}
    return pd.DataFrame(columns).astype({"feature": "str", "question": "str"})


def _scan(
    grower: Grower, questions: Questions, feature: int, most_cuts: int
) -> dict[str, np.ndarray]:
    """The columns for the feature's best cut, and for up to `most_cuts` others."""
    x = grower.data.column(feature)[grower.rows]
    unordered = grower.data.unordered[feature]
    groups, group = np.unique(x, return_inverse=True)  # Missing values form the last group.
    sums = _sums(grower, group, len(groups))
    if unordered:
        order = _category_order(grower, x, groups, sums)
        groups, sums = groups[order], sums[order]
    cuts = _cuts(sums, both_ways=bool(np.isnan(groups[-1]) and not unordered))
    whole = sums.sum(axis=0, keepdims=True)
    sides = [cuts.left, whole - cuts.left]
    left, right, parent = (_impurity(grower, part) for part in [*sides, whole])
    weighted = (left * sides[0][:, 1] + right * sides[1][:, 1]) / whole[0, 1]

    rules, least = grower.rules, np.minimum(*sides)
    allowed = least[:, 0] >= rules.min_samples_leaf
    allowed &= least[:, 1] >= rules.min_weight_fraction_leaf * whole[0, 1]
    best = np.zeros(len(allowed), dtype=bool)
    if allowed.any():
        best[np.where(allowed, weighted, np.inf).argmin()] = True
    kept = best.copy()
    if most_cuts:
        kept[:: max(1, -(-len(kept) // most_cuts))] = True

    at, missing_left = cuts.position[kept], cuts.missing_left[kept]
    if unordered:
        threshold = at + 1.0  # How many categories are on the left.
        lefts = [groups[: position + 1] for position in at]
        asked = [
            questions.among(feature, np.sort(g[~np.isnan(g)]).astype(int), bool(np.isnan(g).any()))
            for g in lefts
        ]
    else:
        above = grower.data.least_in_bin(feature, groups[at + 1])
        threshold = np.nan_to_num(groups[at] / 2 + above / 2, nan=np.inf)
        asked = list(map(questions.at_most, [feature] * len(at), threshold, missing_left))
    return {
        "feature": np.full(len(at), questions.names[feature], dtype=object),
        "categorical": np.full(len(at), feature in questions.features.categories),
        "question": np.array(asked, dtype=object),
        "threshold": threshold,
        "missing_left": missing_left,
        "rows_left": sides[0][kept, 0].astype(np.int64),
        "rows_right": sides[1][kept, 0].astype(np.int64),
        "impurity": np.full(len(at), parent[0]),
        "impurity_left": left[kept],
        "impurity_right": right[kept],
        "weighted_impurity": weighted[kept],
        "drop": parent[0] - weighted[kept],
        "total": weighted[kept] * whole[0, 1] * grower.unit,
        "best": best[kept],
    }


def _sums(grower: Grower, group: np.ndarray, n_groups: int) -> np.ndarray:
    """Per group: rows, weight, then each class's weight or the target's first two moments."""
    (weight, y), n_classes = grower.targets[grower.rows].T, grower.rules.n_classes
    if n_classes:
        cell = group * n_classes + y.astype(np.int64)
        amounts = np.bincount(cell, weight, n_groups * n_classes).reshape(n_groups, -1).T
    else:
        y = y - np.average(y, weights=weight)
        amounts = np.array([np.bincount(group, weight * y**power) for power in (1, 2)])
    return np.column_stack([np.bincount(group), np.bincount(group, weight), *amounts])


def _impurity(grower: Grower, sums: np.ndarray) -> np.ndarray:
    means = sums[:, 2:] / sums[:, 1:2]
    if not grower.rules.n_classes:
        return np.maximum(means[:, 1] - means[:, 0] ** 2, 0)
    if grower.rules.criterion == ENTROPY:
        return -xlogy(means, np.maximum(means, 1e-300)).sum(axis=1) / np.log(2)
    return 1 - (means**2).sum(axis=1)


def _cuts(sums: np.ndarray, both_ways: bool) -> _Cuts:
    left, position = sums.cumsum(axis=0)[:-1], np.arange(len(sums) - 1)
    if both_ways:
        left, position = np.vstack([left, left[:-1] + sums[-1]]), np.append(position, position[:-1])
    return _Cuts(position, np.arange(len(left)) >= len(sums) - 1, left)


def _category_order(
    grower: Grower, x: np.ndarray, codes: np.ndarray, sums: np.ndarray
) -> np.ndarray:
    """By mean target. With more classes no such order holds the best subset, so we ask a stump."""
    rules, mean = grower.rules, sums[:, 2] / sums[:, 1]
    if rules.n_classes <= 2:
        return np.argsort(mean, kind="stable")
    weight, y = grower.targets[grower.rows].T
    criterion = "entropy" if rules.criterion == ENTROPY else "gini"
    settings = Settings(
        criterion=criterion,
        max_depth=1,
        min_samples_leaf=rules.min_samples_leaf,
        min_weight_fraction_leaf=rules.min_weight_fraction_leaf,
    )
    encoding = encode(x[:, None].copy(), np.ones(1, bool))
    stump = Grower(encoding, y, weight, rules.n_classes, settings).grow(0)
    return np.lexsort([mean, stump.apply(codes[:, None].copy())])
