"""A tree's options as users give them, checked and resolved to counts."""

import math
from dataclasses import dataclass, fields

from ensemble_lab.errors import count_of, require_choice, require_number
from ensemble_lab.trees.nodes import NO_LIMIT
from ensemble_lab.trees.scanning import ENTROPY, GINI, SQUARED_ERROR
from ensemble_lab.trees.splitting import Rules


@dataclass(frozen=True)
class Settings:
    """The options of `TreeClassifier`, which documents them."""

    criterion: str = "gini"
    max_depth: int | None = None
    max_features: int | float | str | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    cp: float = 0.0

    @classmethod
    def of(cls, owner: object) -> "Settings":
        """The settings among an estimator's attributes."""
        return cls(**{field.name: getattr(owner, field.name) for field in fields(cls)})

    @property
    def depth(self) -> int:
        """`max_depth` as a number."""
        if self.max_depth is None or self.max_depth == math.inf:
            return NO_LIMIT
        require_number("max_depth", self.max_depth, 1, whole=True)
        return min(int(self.max_depth), NO_LIMIT)

    def rules(self, n_rows: int, n_features: int, n_classes: int) -> Rules:
        """Resolve the options for a training set, or raise `InputError`."""
        valid = ["gini", "entropy", "log_loss"] if n_classes else ["squared_error"]
        require_choice("criterion", self.criterion, valid)
        require_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5)
        require_number("cp", self.cp, 0, 1)
        criterion = GINI if n_classes > 2 else SQUARED_ERROR
        if n_classes > 1 and self.criterion != "gini":
            criterion = ENTROPY
        leaf = count_of("min_samples_leaf", self.min_samples_leaf, n_rows)
        split = count_of("min_samples_split", self.min_samples_split, n_rows, least=2)
        features = self._feature_count(n_features)
        shares = float(self.min_weight_fraction_leaf), float(self.cp)
        return Rules(
            criterion, n_classes, self.depth, features, max(split, 2 * leaf), leaf, *shares
        )

    def _feature_count(self, n_features: int) -> int:
        if self.max_features is None:
            return n_features
        if isinstance(self.max_features, str):
            require_choice("max_features", self.max_features, ["sqrt", "log2"])
            return max(1, int(getattr(math, self.max_features)(n_features)))
        return min(n_features, count_of("max_features", self.max_features, n_features, 1, int))
