"""A run folder, read back."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from ensemble_lab.errors import InputError
from ensemble_lab.runs.columns import study_and_dataset
from ensemble_lab.runs.manifest import Damaged, read_manifest
from ensemble_lab.runs.predictions import PREDICTIONS, PredictionsReader
from ensemble_lab.runs.results import Predictions, Result, Score
from ensemble_lab.runs.source import decode
from ensemble_lab.runs.tables import LazyTables


class Run:
    """The contents of a run folder. Each part is read when it is first used.

    Attributes
    ----------
    keys
        The names of the parameter columns.
    notes
        Distinct sentences from the studies, which a report must show.
    dataset
        The table that `run` was given, if any. The folder does not keep it.
    """

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder = folder
        self.manifest = manifest
        self.dataset: Any = None
        self.keys: list[str] = manifest["keys"]
        self.notes: list[str] = manifest["notes"]

    def __repr__(self) -> str:
        return f"<Run of {self.manifest['cells']['total']:,} cells in {self.folder}>"

    @cached_property
    def results(self) -> pd.DataFrame:
        """One row per cell, fold, partition and metric."""
        return self._read("results.parquet")

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One row per cell: its parameters, `status`, `error` and the `seconds` of its fit."""
        return self._read("cells.parquet")

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """The studies' further tables by name, each with a `cell` column."""
        return LazyTables(
            self.manifest["tables"], lambda name: self._read(f"tables/{name}.parquet")
        )

    def table_file(self, name: str) -> str:
        """The name of the file in `tables/` to show a reader: a large table has no CSV."""
        return f"{name}.csv" if (self.folder / f"tables/{name}.csv").exists() else f"{name}.parquet"

    def table_head(self, name: str, rows: int) -> tuple[pd.DataFrame, int]:
        """The first `rows` of a table and its length, without reading the rest."""
        with self._reading(f"tables/{name}.parquet") as path, pq.ParquetFile(path) as file:
            first = next(
                file.iter_batches(rows, use_threads=False), file.schema_arrow.empty_table()
            )
            return first.to_pandas(), file.metadata.num_rows

    @property
    def figures(self) -> dict[str, Path]:
        """The PNG file of each figure, by name."""
        return {path.stem: path for path in sorted((self.folder / "figures").glob("*.png"))}

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row per cell, fold and test row.

        `row` is the file's row number or the DataFrame's index label, and `date` and `entity` are
        that row's. For classes, `y` is a position in the list of classes, and `forecast` is the
        positive class's probability; with more than two classes, `forecast` is the likeliest one,
        and `probability_0`, `probability_1`, ... follow.
        """
        frames = [
            _long(cell, fold) for cell in self.cells["cell"] for fold in self.fold_predictions(cell)
        ]
        if not frames:
            return pd.DataFrame(columns=["cell", "fold", "row", "y", "forecast"])
        return pd.concat(frames, ignore_index=True)

    def fold_predictions(self, cell: str) -> list[Predictions]:
        """The test predictions of one cell, fold by fold; none if its study makes none."""
        return list(self._predictions.folds(cell))

    def cell_results(self, cells: Container[str] | None = None) -> Iterator[tuple[str, Result]]:
        """Each finished cell's id and result, or only those of `cells`."""
        done = self.cells["cell"][self.cells["status"] == "done"]
        if not (wanted := [cell for cell in done if cells is None or cell in cells]):
            return
        scores = self.results[list(Score._fields)].to_numpy()
        positions = self.results.groupby("cell").indices
        tables = {
            name: dict(iter(table.drop(columns="cell").groupby(table["cell"])))
            for name, table in self.tables.items()
        }
        notes = self._notes_by_subject()
        for cell in wanted:
            result = Result(
                scores=[Score(*scores[row]) for row in positions.get(cell, ())],
                tables={name: parts[cell] for name, parts in tables.items() if cell in parts},
                predictions=self._predictions.folds(cell),
                notes=notes[study_and_dataset(self.manifest["configs"][cell])],
            )
            yield cell, result

    def _notes_by_subject(self) -> dict[str, list[str]]:
        """The notes of each study and dataset. Format 1 does not say whose they are."""
        if "noted" not in self.manifest:
            return defaultdict(lambda: self.notes)
        notes = defaultdict(list)
        for note, cells in self.manifest["noted"].items():
            for cell in cells:
                notes[study_and_dataset(self.manifest["configs"][cell])].append(note)
        return notes

    @cached_property
    def _predictions(self) -> PredictionsReader:
        return PredictionsReader(self.folder / PREDICTIONS)

    def _read(self, name: str) -> pd.DataFrame:
        with self._reading(name) as path:
            return pd.read_parquet(path, use_threads=False)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.folder / name
        except (FileNotFoundError, ValueError):
            raise Damaged(self.folder / name) from None


def _long(cell: str, fold: Predictions) -> pd.DataFrame:
    columns = {"cell": cell, "fold": fold.fold, "row": fold.row}
    columns |= {name: decode(values) for name, values in fold.source.items()} | {"y": fold.y}
    if fold.forecast.ndim == 1:
        columns["forecast"] = fold.forecast
    elif fold.forecast.shape[1] == 2:
        columns["forecast"] = fold.forecast[:, 1]
    else:
        columns["forecast"] = fold.forecast.argmax(axis=1)
        columns |= {f"probability_{k}": column for k, column in enumerate(fold.forecast.T)}
    extras = {name: getattr(fold, name) for name in ("weight", "path")}
    return pd.DataFrame(columns | {k: v for k, v in extras.items() if v is not None})


def load(folder: str | Path) -> Run:
    """Read the run in `folder`. Nothing in a run folder is executed, so any may be loaded."""
    folder = Path(folder).expanduser().absolute()
    manifest = read_manifest(folder)
    if manifest["status"] == "started":
        raise InputError(
            f"{folder} has no results yet; `ensemble-lab report` on it collects what has finished."
        )
    return Run(folder, manifest)
