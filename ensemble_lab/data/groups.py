"""The groups of a table without time: rows that must stay on one side of every split."""

import numpy as np
import pandas as pd

from ensemble_lab.data.checks.identifiers import check_entities
from ensemble_lab.data.copies import copy_codes
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import quoted
from ensemble_lab.errors import InputError, counted


def find_groups(
    X: pd.DataFrame,
    target: pd.Series,
    y: np.ndarray,
    table: pd.DataFrame,
    options: Options,
    notes: list[str],
) -> np.ndarray | None:
    """Each row's group: its entity, joined with its copies. None if all rows are independent.

    `y` is the encoded `target`, and `table` holds all the file's columns.
    """
    table = table if len(table) == len(X) else table.loc[X.index]
    if options.entity:
        return _entities(X, y, table[options.entity], notes)
    group = copy_codes(X, y)
    originals = np.arange(len(y)) if group is None else np.unique(group, return_index=True)[1]
    check_entities(table, list(X), target, originals, options)
    if group is not None:
        notes.append(
            f"{len(originals):,} groups: {len(y) - len(originals):,} rows repeat an earlier one, "
            "more than chance explains. Copies stay on one side of every split."
        )
    return group


def _entities(X: pd.DataFrame, y: np.ndarray, entity: pd.Series, notes: list[str]) -> np.ndarray:
    # Rows without a name might all be one entity's, so they form one group.
    group = pd.factorize(entity, use_na_sentinel=False)[0]
    distinct = ~X.assign(**{" y": y, " group": group}).duplicated().to_numpy()
    copies = copy_codes(X[distinct], y[distinct])
    joined = ""
    if copies is not None:
        group = _connected(group[distinct], copies)[group]
        joined = " Entities that share a copy of a row are one group."
    sizes = np.bincount(group)
    if len(sizes) < 2:
        raise InputError(
            f"All rows are one group of {quoted(entity.name)}, so none can be held out.{joined} "
            "Leave dataset.entity out, or name another column."
        )
    notes.append(
        f"{len(sizes):,} groups by {quoted(entity.name)}, the largest of "
        f"{counted(sizes.max(), 'row')}. Each stays on one side of every split.{joined}"
    )
    if unnamed := entity.isna().sum():
        notes.append(
            f"One group holds the {counted(unnamed, 'row')} without {quoted(entity.name)}."
        )
    return group


def _connected(entity: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """A code for each entity, shared by those that copies link."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    holders = entity[np.unique(copies, return_index=True)[1]][copies]
    links = coo_array((np.ones(len(entity)), (entity, holders)), shape=(entity.max() + 1,) * 2)
    return connected_components(links, directed=False)[1].astype(np.int64)
