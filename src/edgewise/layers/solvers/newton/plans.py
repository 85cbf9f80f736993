"""How the outputs are split: into independent parts, and a large part into blocks."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import isqrt

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from edgewise.arrays import Floats, Ints
from edgewise.layers.problem import Penalties, Problem, TooLargeError
from edgewise.layers.solvers.newton.part import Entries, Plan, Subnetwork

# Small components share a part, so that each step has enough to do.
SHARED_SIZE = 256

_NARROWEST = 8

# Gets a part's outputs, its candidates numbered by place among them, the samples and the memory.
Planner = Callable[[Ints, Entries, Entries, int, int], Plan]


def split(
    problem: Problem,
    penalties: Penalties,
    pairs: Entries,
    links: Entries,
    planner: Planner,
    memory: int,
) -> Iterator[Subnetwork]:
    graph = sp.coo_array((np.ones(len(pairs.rows)), pairs[:2]), (problem.q, problem.q))
    owner = _packed(connected_components(graph, directed=False)[1])
    groups = (
        _grouped(owner[outputs], owner.max() + 1)
        for outputs in (np.arange(problem.q), pairs.rows, links.columns)
    )
    place = np.empty(problem.q, np.int64)
    # Outputs, means, drives and the scans' state are each as large as Y.
    memory = max(memory - 16 * problem.outputs.nbytes, memory // 2)

    def renumbered(members: Ints, pairs: Entries, links: Entries) -> tuple[Entries, Entries]:
        place[members] = np.arange(len(members))
        ends = place[pairs.rows], place[pairs.columns]
        lower = Entries(np.maximum(*ends), np.minimum(*ends), pairs.values)
        return lower, links._replace(columns=place[links.columns])

    for members, own_pairs, own_links in zip(*groups, strict=True):
        own = pairs.take(own_pairs), links.take(own_links)
        plan = planner(members, *renumbered(members, *own), problem.outputs.shape[1], memory)
        yield Subnetwork(problem, penalties, plan, *renumbered(plan.members, *own))


def one_block(members: Ints, pairs: Entries, links: Entries, samples: int, memory: int) -> Plan:
    """All of Σ and Ψ at once, in float32."""
    if (needed := 10 * len(members) ** 2) > memory:
        raise TooLargeError(
            f"This solver needs {needed / 1e9:.2g} GB or more for {len(members):,} connected "
            "outputs. Allow more memory, or use the block solver."
        )
    return Plan(members, [0, len(members)], np.zeros(len(members), np.int64))


def within_memory(members: Ints, pairs: Entries, links: Entries, samples: int, memory: int) -> Plan:
    """A third of the memory holds a block's rows of Σ and Ψ, or else its Schur complement."""
    width = min(memory // (24 * len(members)), isqrt(memory // 200))
    if width < min(_NARROWEST, len(members)):
        raise TooLargeError(
            f"The block solver needs {24 * len(members) * _NARROWEST / 1e6:.3g} MB or more for "
            f"{len(members):,} connected outputs. Allow more memory."
        )
    return clustered(members, pairs, links, width, max(memory // (128 * samples), 1))


def clustered(members: Ints, pairs: Entries, links: Entries, width: int, most_inputs: int) -> Plan:
    """Blocks of at most `width` outputs for Λ, and of about `most_inputs` inputs for Θ.

    An edge of Λ between blocks costs a row of Σ computed again, and an input that two blocks of Θ
    share is read twice. So Λ's blocks cluster its graph, and Θ's the graph of ΘᵀΘ.
    """
    size = len(members)
    block = _clusters(
        size, pairs.rows, pairs.columns, -(-size * 21 // (20 * width)) if size > width else 1
    )
    order = np.argsort(block, kind="stable")
    ends = np.cumsum(np.bincount(block)).tolist()
    # METIS balances its clusters only roughly.
    cuts = [cut for start, stop in pairwise([0, *ends]) for cut in range(start, stop, width)]
    # Of each input's clique in ΘᵀΘ, a path is enough to keep its outputs together.
    inputs, outputs, _ = links.take(np.lexsort((links.columns, links.rows)))
    shared = np.flatnonzero(inputs[1:] == inputs[:-1])
    count = min(-(-(len(inputs) - len(shared)) // most_inputs), size)
    loads = np.bincount(outputs, minlength=size)
    theta_block = _clusters(size, outputs[shared], outputs[shared + 1], count, loads)
    return Plan(members[order], [*cuts, size], theta_block[order])


def _clusters(size: int, first: Ints, second: Ints, count: int, loads: Ints | None = None) -> Ints:
    if count < 2:
        return np.zeros(size, np.int64)
    apart = first != second
    graph = sp.csr_array(
        (np.ones(apart.sum(), np.int64), (first[apart], second[apart])), (size, size)
    )
    graph = graph + graph.T
    try:
        import pymetis
    except ImportError:  # It has no wheel for Windows or ARM Linux.
        return _banded(graph, count, np.ones(size) if loads is None else loads + 1.0)
    found = pymetis.part_graph(
        count,
        pymetis.CSRAdjacency(graph.indptr, graph.indices),
        vweights=None if loads is None else loads + 1,
        eweights=graph.data if graph.nnz else None,
        recursive=True,
        options=pymetis.Options(seed=0),
    )
    return np.asarray(found.vertex_part, np.int64)


def _banded(graph: sp.csr_array, count: int, loads: Floats) -> Ints:
    """Equal loads along the Cuthill–McKee order, which keeps neighbours near each other."""
    order = reverse_cuthill_mckee(graph, symmetric_mode=True)
    cluster = np.empty(len(order), np.int64)
    cluster[order] = (np.cumsum(loads[order]) - loads[order]) * count // loads.sum()
    return cluster


def _packed(component: Ints) -> Ints:
    """Each output's part, with the largest first."""
    sizes = np.bincount(component)
    order = np.argsort(-sizes, kind="stable")
    starts = np.cumsum(sizes[order]) - sizes[order]
    part = np.empty_like(order)
    part[order] = np.unique(starts // SHARED_SIZE, return_inverse=True)[1]
    return part[component]


def _grouped(labels: Ints, count: int) -> list[Ints]:
    ends = np.cumsum(np.bincount(labels, minlength=count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
