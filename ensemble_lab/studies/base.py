"""What a study is given, and what it must provide."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ensemble_lab.threads import map_sharing_threads

if TYPE_CHECKING:
    from ensemble_lab.data.dataset import Dataset
    from ensemble_lab.evaluation.declaration import Declaration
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


class Part(NamedTuple):
    """One step of a fit, such as a fold, a refit or a replicate.

    Attributes
    ----------
    subject
        Whatever tells the study's `compute` which step this is.
    rows
        How many rows it trains on, from which its time and memory are estimated; None for all.
    fits
        How many times it fits the model.
    tested
        How many rows it keeps each model's forecasts for.
    """

    subject: Any = None
    rows: int | None = None
    fits: int = 1
    tested: int = 0


class Study:
    """A question asked of a cell. Its constructor takes, and checks, the options in its YAML.

    A simple study overrides `evaluate`. One that answers several cells from one fit overrides
    `shared` and `run`. One that fits many times is a `StudyInParts`.
    Its `declaration` tells the report of its metrics.
    """

    declaration: ClassVar[Declaration | None] = None

    def unused(self) -> set[str]:
        """The groups and keys that cannot change this study's result, such as ``"split"``."""
        return set()

    def ignored(self, cell: Cell) -> set[str]:
        """Further groups and keys that cannot change the result, known once the cell is built."""
        return set()

    def inputs(self) -> str:
        """A fingerprint of any files that the study reads. A new one recomputes its cells."""
        return ""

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

    def final_rows(self, cell: Cell) -> Dataset:
        """What the cell's model learns from when it is refitted to be saved."""
        return cell.data

    # A sweep calls only the three methods below. By default the whole of `run` is one part.

    def parts(self, cell: Cell) -> list[Part]:
        """The steps of the cell's fit, which cells that share it have in common. Fits nothing."""
        return [Part()]

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> Iterable[Any]:
        """Each cell's piece of one part, the same whatever the other cells and `threads` are.

        Pieces are stored, so they are made of results, arrays, tables, numbers, text and None,
        in lists or in dicts with text keys. An array that several cells give is kept once.
        """
        return self.run(cells, threads)

    def combine(self, cells: Sequence[Cell], pieces: Iterable[list[Any]]) -> Iterable[Result]:
        """Each cell's result. `pieces` gives one cell's at a time, in the order of the parts.

        Cells with one model are neighbours. This may run in another process than `compute` did,
        and must not change the pieces.
        """
        return (result for (result,) in pieces)


class StudyInParts(Study):
    """A study that overrides `parts`, `compute` and `combine`.

    A sweep counts its parts, spreads them over cores and machines, and resumes from finished ones.
    """

    def compute(self, cells: Sequence[Cell], part: Part, threads: int) -> Iterable[Any]:
        raise NotImplementedError(f"{type(self).__name__} must define compute.")

    def run(self, cells: Sequence[Cell], threads: int) -> list[Result]:
        by_part = map_sharing_threads(
            lambda part, share: list(self.compute(cells, part, share)),
            self.parts(cells[0]),
            threads,
        )
        return list(self.combine(cells, map(list, zip(*by_part, strict=True))))
