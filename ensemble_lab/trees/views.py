r"""Read smaller trees off a grown one.

A view of a tree is a node map and a value table. The map takes each node to the node in which its
rows end when the tree is cut short, and the table gives the forecast of each node. A row is
therefore routed once, to its leaf, however many views are read. `max_depth`, `min_samples_split`
and `cp` choose the map, and `shrinkage` the table.

    tree        0            node map of max_depth=1:  0 1 2 1 1
               / \           node map of the whole:    0 1 2 3 4
              1   2
             / \
            3   4
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ensemble_lab.compiled import kernel, read_only
from ensemble_lab.trees.pruning import prune

if TYPE_CHECKING:
    from ensemble_lab.trees.nodes import Tree

NO_LIMIT = 2**31 - 1
_BLOCK = 256  # Rows whose lines of the node map stay in the fastest cache.


class TreeView(NamedTuple):
    """The options that can be applied to a tree after it has grown. By default none is."""

    max_depth: int = NO_LIMIT
    min_samples_split: int = 2
    cp: float = 0.0
    shrinkage: float = 0.0


WHOLE = TreeView()


def loosest(views: Iterable[TreeView]) -> TreeView:
    """The options with which to grow a tree, so that all of `views` can be read off it."""
    depths, splits, cps, _ = zip(*views, strict=True)
    return TreeView(max(depths), min(splits), min(cps))


def node_maps(tree: Tree, views: tuple[TreeView, ...]) -> np.ndarray:
    """The node that stands for each node in each view: (nodes, views)."""
    maps = np.empty((len(tree.left), len(views)), dtype=np.uint32)
    depths = np.array([view.max_depth for view in views], dtype=np.int32)
    splits = np.array([view.min_samples_split for view in views], dtype=np.int32)
    _map_nodes(tree.left, tree.depth, tree.n_rows, depths, splits, maps)
    for column, view in enumerate(views):
        if view.cp:
            maps[:, column] = prune(tree, maps[:, column].copy(), view.cp)
    return maps


def value_tables(tree: Tree, shrinkages: np.ndarray) -> np.ndarray:
    """Each node's forecast under each amount of hierarchical shrinkage: (nodes, amounts, width).

    The step from a node's value to its child's is divided by 1 + shrinkage / N, where N is the
    node's weight in training rows of mean weight (Agarwal, Tan, Ronen, Singh and Yu, 2022).
    """
    if shrinkages.tolist() == [0]:
        return tree.value[:, None]
    tables = np.empty((len(tree.value), len(shrinkages), tree.value.shape[1]))
    _shrink(tree.left, tree.value, tree.weight / tree.row_weight, shrinkages, tables)
    return tables.clip(0, 1, out=tables) if tree.n_classes else tables


def count_leaves(tree: Tree, views: tuple[TreeView, ...]) -> np.ndarray:
    """The number of leaves in each view."""
    layout = _layout(views)
    n_nodes = np.zeros(len(layout.cuts), dtype=np.int64)
    _count_kept(node_maps(tree, layout.cuts), n_nodes)
    return (n_nodes[layout.map_of] + 1) // 2


class ViewReader:
    """Turns the leaves that rows reach into their forecasts under several views of one tree."""

    def __init__(self, tree: Tree, views: tuple[TreeView, ...]) -> None:
        self.layout = layout = _layout(views)
        self.tables = read_only(value_tables(tree, layout.shrinkages))
        self.maps = None if views == (WHOLE,) else node_maps(tree, layout.cuts)

    def __call__(self, leaves: np.ndarray) -> np.ndarray:
        """(views, width, rows)."""
        map_of, table_of = self.layout.map_of, self.layout.table_of
        forecasts = np.empty((len(map_of), self.tables.shape[2], len(leaves)))
        leaves = np.ascontiguousarray(leaves)
        if self.maps is None:
            _look_up_leaves(self.tables, leaves, forecasts[0])
        else:
            _look_up(self.maps, map_of, self.tables, table_of, leaves, forecasts)
        return forecasts


class _Layout(NamedTuple):
    """The distinct node maps and value tables of some views, and which of each a view reads."""

    cuts: tuple[TreeView, ...]
    map_of: np.ndarray
    shrinkages: np.ndarray
    table_of: np.ndarray


@lru_cache(maxsize=8)
def _layout(views: tuple[TreeView, ...]) -> _Layout:
    cuts: dict[TreeView, int] = {}
    map_of = [cuts.setdefault(view._replace(shrinkage=0.0), len(cuts)) for view in views]
    shrinkages, table_of = np.unique([float(view.shrinkage) for view in views], return_inverse=True)
    return _Layout(tuple(cuts), np.array(map_of), shrinkages, table_of)


@kernel()
def _map_nodes(
    left: np.ndarray,
    depth: np.ndarray,
    n_rows: np.ndarray,
    max_depth: np.ndarray,
    min_samples_split: np.ndarray,
    maps: np.ndarray,
) -> None:
    """A child stands for itself if the view splits its parent, and otherwise follows the parent.

    Depth only grows and rows only dwindle along a path, so a node that may split is in the view.
    """
    for view in range(maps.shape[1]):
        maps[0, view] = 0
    for node in range(len(left)):
        child = left[node]
        if child:
            own_depth, own_rows = depth[node], n_rows[node]
            for view in range(maps.shape[1]):
                splits = (own_depth < max_depth[view]) & (own_rows >= min_samples_split[view])
                parent = maps[node, view]
                maps[child, view] = child if splits else parent
                maps[child + 1, view] = child + 1 if splits else parent


@kernel()
def _count_kept(maps: np.ndarray, counts: np.ndarray) -> None:
    for node in range(len(maps)):
        for view in range(len(counts)):
            counts[view] += maps[node, view] == node


@kernel()
def _shrink(
    left: np.ndarray, value: np.ndarray, size: np.ndarray, amounts: np.ndarray, tables: np.ndarray
) -> None:
    for table in range(len(amounts)):
        for label in range(value.shape[1]):
            tables[0, table, label] = value[0, label]
    for node in range(len(left)):
        child = left[node]
        for table in range(len(amounts) if child else 0):
            kept = size[node] / (size[node] + amounts[table])
            for label in range(value.shape[1]):
                for side in (np.intp(child), child + 1):
                    step = value[side, label] - value[node, label]
                    shrunk = tables[node, table, label] + step * kept
                    tables[side, table, label] = shrunk if amounts[table] else value[side, label]


@kernel()
def _look_up(
    maps: np.ndarray,
    map_of: np.ndarray,
    tables: np.ndarray,
    table_of: np.ndarray,
    leaves: np.ndarray,
    out: np.ndarray,
) -> None:
    for start in range(0, len(leaves), _BLOCK):
        block = leaves[start : start + _BLOCK]
        for view in range(len(out)):
            node_of = maps[:, map_of[view]]
            for label in range(tables.shape[2]):
                value_of, forecasts = tables[:, table_of[view], label], out[view, label, start:]
                for row in range(len(block)):
                    forecasts[row] = value_of[node_of[block[row]]]


@kernel()
def _look_up_leaves(tables: np.ndarray, leaves: np.ndarray, out: np.ndarray) -> None:
    """`_look_up` for the whole tree, which needs no map."""
    for start in range(0, len(leaves), _BLOCK):
        block = leaves[start : start + _BLOCK]
        for label in range(len(out)):
            value_of, forecasts = tables[:, 0, label], out[label, start:]
            for row in range(len(block)):
                forecasts[row] = value_of[block[row]]
