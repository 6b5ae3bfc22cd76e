r"""Read smaller trees off a grown one.

A view of a tree is a node map and a value table. The map takes each node to the node in which its
rows end when the tree is cut short, and the table gives the forecast of each node. A row is
therefore routed once, to its leaf, however many views are read.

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


WHOLE = TreeView()


def loosest(views: Iterable[TreeView]) -> TreeView:
    """The options with which to grow a tree, so that all of `views` can be read off it."""
    depths, splits, cps = zip(*views, strict=True)
    return TreeView(max(depths), min(splits), min(cps))


def node_maps(tree: Tree, views: tuple[TreeView, ...]) -> np.ndarray:
    """The node that stands for each node in each view: (nodes, views)."""
    maps = np.empty((len(tree.left), len(views)), dtype=np.uint32)
    limits = _limits(views)
    _map_nodes(tree.left, tree.depth, tree.n_rows, limits[0], limits[1], maps)
    for column, view in enumerate(views):
        if view.cp:
            maps[:, column] = prune(tree, maps[:, column].copy(), view.cp)
    return maps


def count_leaves(tree: Tree, views: tuple[TreeView, ...]) -> np.ndarray:
    """The number of leaves in each view."""
    n_nodes = np.zeros(len(views), dtype=np.int64)
    _count_kept(node_maps(tree, views), n_nodes)
    return (n_nodes + 1) // 2


class ViewReader:
    """Turns the leaves that rows reach into their forecasts under several views of one tree."""

    def __init__(self, tree: Tree, views: tuple[TreeView, ...]) -> None:
        self.values = tree.value
        self.maps = None if views == (WHOLE,) else node_maps(tree, views)

    def __call__(self, leaves: np.ndarray) -> np.ndarray:
        """(views, width, rows)."""
        if self.maps is None:
            return np.ascontiguousarray(self.values.take(leaves, axis=0).T)[None]
        forecasts = np.empty((self.maps.shape[1], self.values.shape[1], len(leaves)))
        _look_up(self.maps, read_only(self.values), np.ascontiguousarray(leaves), forecasts)
        return forecasts


@lru_cache(maxsize=8)
def _limits(views: tuple[TreeView, ...]) -> np.ndarray:
    depths = [view.max_depth for view in views]
    return np.array([depths, [view.min_samples_split for view in views]], dtype=np.int32)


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
def _look_up(maps: np.ndarray, values: np.ndarray, leaves: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, len(leaves), _BLOCK):
        block = leaves[start : start + _BLOCK]
        for view in range(len(out)):
            for label in range(values.shape[1]):
                forecasts = out[view, label, start:]
                for row in range(len(block)):
                    forecasts[row] = values[maps[block[row], view], label]
