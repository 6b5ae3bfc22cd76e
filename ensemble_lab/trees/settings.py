"""A tree's options. A new one is declared here, and reaches every model and the kernels."""

import math
from collections import namedtuple
from dataclasses import dataclass, fields
from typing import Any, cast

from ensemble_lab.errors import count_of, require_choice, require_number
from ensemble_lab.trees.binning import MAX_BINS
from ensemble_lab.trees.scanning import ENTROPY, GINI, SQUARED_ERROR
from ensemble_lab.trees.views import NO_LIMIT, TreeView


@dataclass(eq=False)
class Settings:
    """The options as users give them. `TreeClassifier` documents them."""

    criterion: str = "gini"
    max_depth: int | None = None
    max_features: float | str | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    cp: float = 0.0
    shrinkage: float = 0.0
    splitter: str = "best"
    max_bins: int | None = None
    max_subset_categories: int | None = None

    @property
    def depth(self) -> int:
        """`max_depth` as a number."""
        return _limit("max_depth", self.max_depth, 1)

    def rules(self, n_rows: int, n_features: int, n_classes: int) -> "Rules":
        """Check the options, and resolve them for a training set."""
        require_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5)
        require_number("cp", self.cp, 0, 1)
        require_number("shrinkage", self.shrinkage, 0)
        require_choice("splitter", self.splitter, ["best", "random"])
        leaf = count_of("min_samples_leaf", self.min_samples_leaf, n_rows)
        split = count_of("min_samples_split", self.min_samples_split, n_rows, least=2)
        return Rules(
            n_classes=n_classes,
            criterion=self._criterion(n_classes),
            max_depth=self.depth,
            max_features=self._feature_count(n_features),
            min_samples_split=min(max(split, 2 * leaf), NO_LIMIT),
            min_samples_leaf=leaf,
            min_weight_fraction_leaf=float(self.min_weight_fraction_leaf),
            cp=float(self.cp),
            shrinkage=float(self.shrinkage),
            splitter=self.splitter == "random",
            max_bins=_limit("max_bins", self.max_bins, 2, MAX_BINS),
            max_subset_categories=_limit("max_subset_categories", self.max_subset_categories, 0),
        )

    def _criterion(self, n_classes: int) -> int:
        if n_classes:
            require_choice("criterion", self.criterion, ["gini", "entropy", "log_loss"])
        if n_classes > 1 and self.criterion != "gini":
            return ENTROPY
        return GINI if n_classes > 2 else SQUARED_ERROR

    def _feature_count(self, n_features: int) -> int:
        if self.max_features is None:
            return n_features
        if isinstance(self.max_features, str):
            require_choice("max_features", self.max_features, ["sqrt", "log2"])
            return max(1, int(getattr(math, self.max_features)(n_features)))
        return min(n_features, count_of("max_features", self.max_features, n_features, 1, int))


def _limit(key: str, value: int | None, least: int, most: float = math.inf) -> int:
    if value is None or value == math.inf:
        return NO_LIMIT
    require_number(key, value, least, most, whole=True)
    return min(int(value), NO_LIMIT)


OPTIONS = tuple(field.name for field in fields(Settings))

# The same options as a kernel reads them: numbers only, with every share resolved to a count.
Rules: Any = cast(Any, namedtuple)("Rules", ["n_classes", *OPTIONS])


def view_of(rules: Rules) -> TreeView:
    """Those of the rules that can be applied to a grown tree."""
    return TreeView._make(getattr(rules, name) for name in TreeView._fields)
