"""`tables/`: the studies' further tables, joined over the cells without all being in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ensemble_lab.runs.columns import write_csv
from ensemble_lab.runs.manifest import replacing

# A table with more values than this is written in batches, and only as Parquet.
LARGE_TABLE = 2_000_000
_SMALL_TABLE = 1_000  # A cell's table with fewer is not worth a file while it waits.


class TablesWriter:
    """Takes each cell's tables in any order. What is too much for memory waits in `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._values = scratch, 0
        self._cells: dict[str, list[str]] = {}
        # A table that waits in a file leaves its first row here, which tells its types.
        self._held: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
        self._waiting: dict[tuple[str, str], Path] = {}

    def add(self, cell: str, tables: Mapping[str, pd.DataFrame]) -> None:
        """Keep the tables of one cell."""
        self._cells[cell] = list(tables)
        for name, table in tables.items():
            self._values += table.size
            if self._values > LARGE_TABLE and table.size > _SMALL_TABLE:
                self._waiting[name, cell] = self._scratch / str(len(self._waiting))
                table.to_pickle(self._waiting[name, cell])
                table = table.iloc[:1].copy()
            self._held[name][cell] = table

    def write(self, folder: Path, cells: Sequence[str]) -> list[str]:
        """Write each table with these `cells` in their order, and give the tables' names."""
        names = list(dict.fromkeys(name for cell in cells for name in self._cells[cell]))
        for name in names:
            (folder / "tables").mkdir(exist_ok=True)
            owners = [cell for cell in cells if cell in self._held[name]]
            batches = self._batches(name, owners)
            first = next(batches)
            if first.size <= LARGE_TABLE:
                write_table(_one_type_a_column(first), folder / "tables", name)
                continue
            sample = _joined({cell: self._held[name][cell].iloc[:1] for cell in owners})
            _write_large(chain([first], batches), sample, folder / "tables" / f"{name}.parquet")
            (folder / "tables" / f"{name}.csv").unlink(missing_ok=True)
        return names

    def _batches(self, name: str, cells: list[str]) -> Iterator[pd.DataFrame]:
        """The table in pieces, of which all but the last are large."""
        batch, rows, columns = {}, 0, {"cell"}
        for cell in cells:
            path = self._waiting.get((name, cell))
            batch[cell] = table = pd.read_pickle(path) if path else self._held[name][cell]
            rows += len(table)
            columns.update(table.columns.tolist())
            if rows * len(columns) > LARGE_TABLE:
                yield _joined(batch)
                batch, rows, columns = {}, 0, {"cell"}
        if batch:
            yield _joined(batch)


class LazyTables(Mapping[str, pd.DataFrame]):
    """A run's tables by name, each read when it is first used."""

    def __init__(self, names: list[str], read: Callable[[str], pd.DataFrame]) -> None:
        self._names, self._read = names, cache(read)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise KeyError(name)
        return self._read(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Tables {self._names}>"


def write_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    """Write `table` as Parquet and as CSV."""
    with replacing(folder / f"{name}.parquet") as path:
        table.to_parquet(path, index=False)
    with replacing(folder / f"{name}.csv") as path:
        write_csv(table, path)


def _write_large(batches: Iterator[pd.DataFrame], sample: pd.DataFrame, path: Path) -> None:
    """Write the batches with the columns and types of `sample`."""
    sample = _one_type_a_column(sample)
    schema = pa.Schema.from_pandas(sample, preserve_index=False)
    with replacing(path) as temporary, pq.ParquetWriter(temporary, schema) as writer:
        for batch in batches:
            typed = batch.reindex(columns=sample.columns).astype(sample.dtypes)
            writer.write_table(pa.Table.from_pandas(typed, schema, preserve_index=False))


def _joined(by_cell: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(by_cell.values(), ignore_index=True)
    table.insert(0, "cell", pd.Index(list(by_cell)).repeat(list(map(len, by_cell.values()))))
    return table


def _one_type_a_column(table: pd.DataFrame) -> pd.DataFrame:
    """Parquet needs that, and cells may disagree, as on dates and bar numbers."""
    return table.astype({name: "str" for name, kind in table.dtypes.items() if kind == "object"})
