"""Greedy equivalence search (Chickering 2002) with BIC: a forward phase, then a backward one.

Both of its operators on x and y come down to a clique C among y's undirected neighbours, and the
gain of x as a parent of y beside Pa(y) and C. With NA those neighbours that are adjacent to x,
Insert(x, y, T) has C = NA ∪ T, and Delete(x, y, H) has C = NA ∖ H.
"""

import math
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.members.meek import list_neighbours, orient
from edgewise.causal.members.panel import MemberPanel, both_ways
from edgewise.causal.statistics.independence import DataTest
from edgewise.causal.statistics.independence_kernels import Tester, bic_gain
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference

_TIE = 1e-5
# With more edges among the k neighbours that may join C, it grows greedily: k tests, not 2^k.
_MOST_EDGES = 10


class _Room(NamedTuple):
    # The best gain of an operator on (x, y), valid or not; infinite where it must be found anew.
    bound: Floats
    # For each row: the skeleton, and the arcs before the last operator.
    adjacent: Bools
    before: Bools
    heads: Bools
    start: Ints
    near: Ints
    family: Ints  # Pa(y) and C, as variables
    clique: Ints  # C, as places
    free: Ints  # the places that may join C
    chosen: Ints  # C of the best operator so far, and in the last entry its size
    seen: Bools
    queue: Ints


def ges(test: DataTest, panel: MemberPanel) -> Bools:
    """The arcs of each row's CPDAG."""
    arcs, width = panel.required.copy(), panel.nodes.shape[1]
    family, clique, free, chosen, queue, start = np.zeros((6, width + 1), np.int64)
    room = _Room(
        bound=np.full((width, width), math.inf),
        adjacent=np.ascontiguousarray(both_ways(arcs)),
        before=arcs.copy(),
        heads=np.empty((width, width), bool),
        start=start,
        near=np.empty(width * width, np.int64),
        family=family,
        clique=clique,
        free=free,
        chosen=chosen,
        seen=np.empty(width, bool),
        queue=queue,
    )
    phase = 0
    while phase < 2 * len(arcs):
        phase = _advance(test.tester(), panel, room, arcs, phase, test.tests_per_call)
    return arcs


@kernel(allocates=False)
def _advance(
    tester: Tester, panel: MemberPanel, room: _Room, graphs: Bools, start: int, work: int
) -> int:
    """Go on from a phase (two for each row) until the work is spent; return the phase reached."""
    test, own, bound = by_reference(tester), by_reference(room), room.bound
    for phase in range(start, 2 * len(graphs)):
        row, forward = phase // 2, phase % 2 == 0
        arcs, size, allowed = graphs[row], panel.sizes[row], panel.allowed[row]
        adjacent = room.adjacent[row]
        list_neighbours(adjacent, size, room.start, room.near)
        while True:
            best, source, target = 0.0, -1, -1
            for y in range(size):
                for x in range(size):
                    if bound[y, x] <= best + _TIE:
                        continue
                    if forward:
                        possible = allowed[x, y] and not adjacent[y, x]
                    else:
                        possible = arcs[x, y] and not panel.required[row, x, y]
                    if not possible:
                        bound[y, x] = 0.0
                        continue
                    if work < 0:
                        return phase
                    work -= bound[y, x] == math.inf
                    gain = _best_operator(test, own, arcs, panel.nodes[row], size, x, y, best)
                    if gain > best:
                        best, source, target = gain, x, y
            if source < 0:
                break
            _apply(own, arcs, size, source, target)
            adjacent[source, target] = adjacent[target, source] = forward
            _complete(own, arcs, adjacent, allowed, size)
            _forget(own, arcs, room.before[row], size, source, target)
            work -= size * size // 50
        for y in range(size):
            for x in range(size):
                bound[y, x] = math.inf
    return 2 * len(graphs)


@kernel(helper=True, allocates=False)
def _best_operator(
    tester: Tester, room: _Room, arcs: Bools, nodes: Ints, size: int, x: int, y: int, best: float
) -> float:
    """The gain of the best valid operator on x and y if it beats `best`, and otherwise `best`."""
    family, clique, free, forward = room.family, room.clique, room.free, not arcs[x, y]
    parents = fixed = choices = 0
    room.bound[y, x] = 0.0
    for other in range(size):
        if other == x or not arcs[other, y]:
            continue
        if not arcs[y, other]:
            family[parents] = nodes[other]
            parents += 1
        elif forward != (arcs[other, x] or arcs[x, other]):
            free[choices] = other
            choices += 1
        elif forward:
            if not _joins(arcs, clique, fixed, other):
                return best
            clique[fixed] = other
            fixed += 1
    greedy = _is_crowded(arcs, free, choices)
    count, option, highest = fixed, 0, -math.inf
    while True:
        for place in range(count):
            family[parents + place] = nodes[clique[place]]
        gain = bic_gain(tester, nodes[x], nodes[y], family, parents + count)
        gain = 0.0 if math.isnan(gain) else gain if forward else -gain
        room.bound[y, x] = max(room.bound[y, x], gain)
        if gain > best + _TIE and (not forward or _blocks(room, arcs, size, count, x, y)):
            best, room.chosen[-1] = gain, count
            for place in range(count):
                room.chosen[place] = clique[place]
        if greedy:  # Keep the last neighbour only if it helped.
            count -= gain <= highest
            highest = max(highest, gain)
        # Step to the next clique, depth first.
        while option == choices or not _joins(arcs, clique, count, free[option]):
            if option == choices:
                if greedy or count == fixed:
                    return best
                count -= 1
                option = 0
                while free[option] != clique[count]:
                    option += 1
            option += 1
        clique[count] = free[option]
        count, option = count + 1, option + 1


@kernel(helper=True, allocates=False)
def _is_crowded(arcs: Bools, nodes: Ints, count: int) -> bool:
    edges = 0
    for a in range(count):
        for b in range(a):
            edges += arcs[nodes[a], nodes[b]] | arcs[nodes[b], nodes[a]]
        if edges > _MOST_EDGES:
            return True
    return False


@kernel(helper=True, allocates=False)
def _joins(arcs: Bools, clique: Ints, count: int, node: int) -> bool:
    joined = True
    for place in range(count):
        joined &= arcs[clique[place], node] | arcs[node, clique[place]]
    return joined


@kernel(helper=True, allocates=False)
def _blocks(room: _Room, arcs: Bools, size: int, count: int, x: int, y: int) -> bool:
    """Whether every semi-directed path from y to x meets the clique (Theorem 15)."""
    seen, queue = room.seen, room.queue
    for node in range(size):
        seen[node] = node == y
    for place in range(count):
        seen[room.clique[place]] = True
    queue[0], waiting = y, 1
    while waiting and not seen[x]:
        waiting -= 1
        here = queue[waiting]
        for node in room.near[room.start[here] : room.start[here + 1]]:
            if arcs[here, node] and not seen[node]:
                seen[node], queue[waiting] = True, node
                waiting += 1
    return not seen[x]


@kernel(helper=True, allocates=False)
def _apply(room: _Room, arcs: Bools, size: int, x: int, y: int) -> None:
    """Carry out the chosen operator."""
    in_clique, forward = room.seen, not arcs[x, y]
    for a in range(size):
        in_clique[a] = False
    for place in range(room.chosen[-1]):
        in_clique[room.chosen[place]] = True
    arcs[x, y], arcs[y, x] = forward, False
    for a in range(size):
        if arcs[a, y] and arcs[y, a] and in_clique[a] == forward != (arcs[a, x] or arcs[x, a]):
            if forward:  # a is in T
                arcs[y, a] = False
            else:  # a is in H
                arcs[a, y] = False
                arcs[a, x] &= not arcs[x, a]


@kernel(helper=True, allocates=False)
def _complete(room: _Room, arcs: Bools, adjacent: Bools, allowed: Bools, size: int) -> None:
    """Turn the graph into the CPDAG that has its skeleton and colliders."""
    start, near, heads = room.start, room.near, room.heads
    list_neighbours(adjacent, size, start, near)
    for c in range(size):
        for a in near[start[c] : start[c + 1]]:
            heads[a, c] = False
            for b in near[start[c] : start[c + 1]]:
                heads[a, c] |= not (arcs[c, a] or arcs[c, b] or adjacent[a, b] or a == b)
    orient(arcs, heads, allowed, size, start, near)


@kernel(helper=True, allocates=False)
def _forget(room: _Room, arcs: Bools, before: Bools, size: int, x: int, y: int) -> None:
    """Reset the bounds of each node whose edges changed, or whose NA and cliques may have."""
    start, near = room.start, room.near
    for a in range(size):
        stale = (a == x) | (a == y)
        for b in near[start[a] : start[a + 1]]:
            stale |= arcs[a, b] != before[a, b] or arcs[b, a] != before[b, a]
            stale |= ((b == x) | (b == y)) and arcs[a, b] and arcs[b, a]
        for b in range(size if stale else 0):
            room.bound[a, b] = math.inf
    for a in range(size):
        for b in near[start[a] : start[a + 1]]:
            before[a, b] = arcs[a, b]
