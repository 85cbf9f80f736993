"""PC (Spirtes et al. 2000), in the order-independent form of Colombo and Maathuis (2014)."""

from functools import partial

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.causal.members.meek import orient_all
from edgewise.causal.members.panel import MemberPanel, both_ways
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import IndependenceTest
from edgewise.runtime.executor import Runtime

_TASK_CELLS = 1 << 19


def pc(
    test: IndependenceTest, panel: MemberPanel, most_given: int, runtime: Runtime | None = None
) -> Bools:
    """The arcs of each row's CPDAG. With a runtime, its threads share the tests."""
    adjacent = both_ways(panel.pairs())
    separators: list[Ints] = [np.empty((0, 4), np.int64)]
    for size in range(min(most_given, panel.nodes.shape[1] - 2) + 1):
        doubtful = adjacent & ~both_ways(panel.required) & (adjacent.sum(axis=2) > size)[:, :, None]
        edges = np.argwhere(doubtful if size else np.triu(doubtful))
        if not len(edges):
            break
        step = max(1, _TASK_CELLS // (panel.nodes.shape[1] if size else 1))
        tasks = [edges[start : start + step] for start in range(0, len(edges), step)]
        thin = partial(_separate, test, panel.nodes, adjacent.copy(), size)
        for removed, given in runtime.map(thin, tasks) if runtime else map(thin, tasks):
            row, a, b = removed.T
            adjacent[row, a, b] = adjacent[row, b, a] = False
            separators.append(given)
    arcs = adjacent & both_ways(panel.allowed)
    heads = _colliders(arcs, both_ways(panel.pairs()) & ~adjacent, np.vstack(separators))
    orient_all(arcs, heads, panel.allowed)
    return arcs


def _separate(
    test: IndependenceTest, nodes: Ints, adjacent: Bools, size: int, edges: Ints
) -> tuple[Ints, Ints]:
    """The edges (row, a, b) that `size` of a's neighbours separate, and those as (row, a, b, c)."""
    row, a, b = edges.T
    pools = np.where(adjacent[row, a], nodes[row], NOBODY) if size else edges[:, :0]
    found = test.separate(nodes[row, a], nodes[row, b], pools, range(size, size + 1), thorough=True)
    removed, pools, given = (
        edges[found.separated],
        pools[found.separated],
        found.given[found.separated],
    )
    edge, place = np.nonzero((pools[:, :, None] == given[:, None, :]).any(axis=2))
    return removed, np.column_stack([removed[edge], place])


def _colliders(arcs: Bools, separated: Bools, separators: Ints) -> Bools:
    """The arrows a → c for which some a – c – b has a and b separated without c."""
    edges = np.argwhere(arcs)
    edge, b = np.nonzero(arcs[edges[:, 0], edges[:, 2]] & separated[edges[:, 0], edges[:, 1]])
    row, a, c = edges[edge].T
    shape = (*arcs.shape, arcs.shape[2])
    known = np.ravel_multi_index(tuple(separators.T), shape)
    triples = np.array([np.ravel_multi_index((row, *ends, c), shape) for ends in ((a, b), (b, a))])
    collider = ~np.isin(triples, known).any(axis=0)
    heads = np.zeros_like(arcs)
    heads[row[collider], a[collider], c[collider]] = True
    return heads
