"""A tree's nodes as questions and answers that a business user can read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.trees.features import Features
from ensemble_lab.trees.nodes import Tree, expand
from ensemble_lab.trees.routing import MISSING_LEFT, RANKED, SUBSET


class Questions:
    """Words for the splits on one dataset's features. "Yes" always leads left."""

    def __init__(self, X: pd.DataFrame) -> None:
        self.names = [str(name) for name in X.columns]
        self.features = Features.of(X)
        self.has_missing = X.isna().any().to_numpy()
        self.is_flag = [X.iloc[:, j].dropna().isin([0, 1]).all() for j in range(X.shape[1])]

    def at_most(self, feature: int, threshold: float, missing_left: bool) -> str:
        """The question of a cut on a number, or on ordered categories."""
        name = self.names[feature]
        if threshold == np.inf:
            return f"{name} is known"
        if feature in self.features.categories:
            return self.among(feature, range(int(threshold) + 1), missing_left)
        question = f"{name} = 0" if self.is_flag[feature] else f"{name} ≤ {_number(threshold)}"
        return question + self._or_missing(feature, missing_left)

    def among(self, feature: int, codes: Sequence[int] | np.ndarray, missing_left: bool) -> str:
        """The question of a cut that sends these categories left."""
        categories = self.features.categories[feature].categories
        if len(codes) == 0:
            return f"{self.names[feature]} is missing"
        listed = ", ".join(str(categories[code]) for code in codes)
        return f"{self.names[feature]} is {listed}{self._or_missing(feature, missing_left)}"

    def of_node(self, tree: Tree, node: int) -> str:
        """The question that a node asks; empty at a leaf."""
        if not tree.left[node]:
            return ""
        feature, missing_left = int(tree.feature[node]), bool(tree.flags[node] & MISSING_LEFT)
        if tree.flags[node] & (SUBSET | RANKED):
            return self.among(feature, tree.subset(node), missing_left)
        return self.at_most(feature, tree.threshold[node], missing_left)

    def _or_missing(self, feature: int, missing_left: bool) -> str:
        return " or missing" if missing_left and self.has_missing[feature] else ""


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.5g}"


def node_table(tree: Tree, data: Dataset, questions: Questions) -> pd.DataFrame:
    """One row per node, indexed by its place in `tree` and listed as one reads it: yes before no.

    `value` is the mean, the positive class's share, or with more classes the largest share.
    """
    order, waiting = [], [0]
    while waiting:
        order.append(node := waiting.pop())
        if left := int(tree.left[node]):
            waiting += [left + 1, left]
    inner = np.flatnonzero(tree.left)
    number = np.argsort(order) + 1
    parent, answer = np.zeros(len(order), dtype=np.int64), np.full(len(order), "", dtype=object)
    for side, word in enumerate(["yes", "no"]):
        parent[tree.left[inner] + side], answer[tree.left[inner] + side] = number[inner], word
    is_cut = (tree.left > 0) & ~np.isin(tree.feature, list(questions.features.categories))
    table = pd.DataFrame(
        {
            "node": number,
            "parent": parent,
            "depth": tree.depth,
            "answer": answer.astype(str),
            "question": [questions.of_node(tree, node) for node in range(len(order))],
            "feature": np.where(tree.left > 0, np.array(questions.names)[tree.feature], ""),
            "threshold": np.where(is_cut, tree.threshold, np.nan),
            "rows": tree.n_rows,
            "share_of_rows": tree.n_rows / tree.n_rows[0],
            "impurity": tree.impurity / tree.weight,
            "target": data.target,
            "value": tree.value.max(axis=1),
        }
    )
    if data.classes:
        shares = expand(tree.value, data.n_classes)
        table["prediction"] = np.array(data.classes)[shares.argmax(axis=1)]
        columns = [f"share: {label}" for label in data.classes]
        table = pd.concat([table, pd.DataFrame(shares, columns=columns)], axis=1)
    return table.iloc[order]


def path_table(tree: Tree, nodes: pd.DataFrame, row: pd.DataFrame, X: np.ndarray) -> pd.DataFrame:
    """The nodes that one row passes, with its value and its answer at each; `X` is its matrix."""
    passed = nodes.loc[np.unique(tree.paths(X))]
    values = [row[name].iloc[0] if name else "" for name in passed["feature"]]
    return pd.DataFrame(
        {
            "node": passed["node"],
            "question": passed["question"],
            "row_value": [_shown(value) for value in values],
            "answer": passed["answer"].shift(-1, fill_value=""),
            "rows": passed["rows"],
            "value": passed["value"],
        }
    ).reset_index(drop=True)


def _shown(value: object) -> str:
    if pd.isna(value):
        return "missing"
    return _number(value) if isinstance(value, float) else str(value)
