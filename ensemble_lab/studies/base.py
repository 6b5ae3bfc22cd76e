"""What a study is given, and what it must provide."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ensemble_lab.data.dataset import Dataset
    from ensemble_lab.evaluation.metrics import Metric
    from ensemble_lab.evaluation.splits import Split
    from ensemble_lab.models.model import Model
    from ensemble_lab.runs import Result


@dataclass(frozen=True, eq=False)
class Cell:
    """One resolved config with its components built. Those that its study leaves unused are None.

    `metrics` holds the user's own metrics by name, to be scored beside the standard ones.
    """

    study: Any
    data: Dataset
    model: Model
    split: Split
    seed: int
    metrics: Mapping[str, Metric] = field(default_factory=dict)


class Study:
    """A question asked of a cell. Its constructor takes, and checks, the options in its YAML.

    A simple study overrides `evaluate`. One that answers several cells from one fit overrides
    `shared` and `run`.
    """

    def unused(self) -> set[str]:
        """The groups and keys that cannot change this study's result, such as ``"split"``."""
        return set()

    def shared(self, cell: Cell) -> set[str]:
        """The groups and keys in which cells may differ and still be run together."""
        return set()

    def check(self, cell: Cell) -> None:
        """Raise `InputError` if the cell cannot run. Called for every cell before any runs."""

    def run(self, cells: Sequence[Cell], threads: int) -> list[Result]:
        """One result per cell, with the same bits whatever the other cells and `threads` are."""
        return [cell.study.evaluate(cell) for cell in cells]

    def evaluate(self, cell: Cell) -> Result:
        """The result of one cell."""
        raise NotImplementedError(f"{type(self).__name__} must define evaluate(self, cell).")
