"""Iterated local search: perturb the order near a variable, descend, and undo it if that lost."""

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.search.descent import descend, push, settle
from edgewise.causal.search.distant import choose_afresh
from edgewise.causal.search.families import best_toggle
from edgewise.causal.search.state import (
    TOLERANCE,
    Walk,
    copy_node,
    put,
    take,
    uniform,
)
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference, lowest_bit

# What `explore` does to a variable before it descends. The last three are the perturbations.
SETTLE, REINSERT, AFRESH, TUCK, SHUFFLE, JUMP = range(6)
_SHARES = (0.5, 0.3, 0.2)
_SHUFFLED = 8
_TUCKED = 32


def draw_perturbations(
    nodes: Ints, edges: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Kinds, variables and details: one at random for each of `nodes`, and a tuck per edge."""
    kinds = TUCK + np.searchsorted(np.cumsum(_SHARES[:-1]), rng.random(len(nodes)))
    return (
        np.concatenate([kinds, np.full(len(edges), TUCK)]),
        np.concatenate([nodes, edges[:, 0]]),
        np.concatenate([np.full(len(nodes), -1), edges[:, 1]]),
    )


@kernel(allocates=False)
def explore(walk: Walk, moves: Ints, keep: bool, gains: Floats, changed: Bools) -> None:
    """Make each move (kind, variable, seed, detail) and note its gain.

    The detail is a tuck's other variable, or −1 for any, or a mask of parents to force in.
    With `keep`, a move that loses nothing stays, and `changed` marks where a notable gain was.
    """
    own = by_reference(walk)
    for index in range(len(moves)):
        kind, node = moves[index, 0], moves[index, 1]
        own.random[0] = moves[index, 2]
        if kind in (SETTLE, AFRESH):  # These come first, and so find the scores.
            parents = own.graph.parents[node]
            own.graph.score[node] = best_toggle(own, node, parents, parents & 0)[1]
        if kind <= REINSERT:
            settle(own, node, kind == REINSERT)
            if kind == REINSERT:
                put(own.queue, node)
        elif kind == AFRESH:
            choose_afresh(own, node, moves[index, 3])
        elif kind == TUCK:
            _tuck(own, node, moves[index, 3])
        elif kind == SHUFFLE:
            _shuffle(own, node)
        else:
            _jump(own, node)
        descend(own)
        gains[index] = gain = own.gain[0]
        own.gain[0] = 0.0
        while own.touched.ends[1]:
            other = take(own.touched)
            if not keep or gain < -TOLERANCE:
                copy_node(own.before, own.graph, other)
            elif gain > own.space.notable and own.graph.parents[other] != own.before.parents[other]:
                changed[other] = True


@kernel(helper=True, allocates=False)
def _tuck(walk: Walk, node: int, other: int) -> None:
    """Of the two, put the later first, along with its ancestors (Lam, Andrews and Ramsey 2022)."""
    position, group = walk.graph.position, walk.group
    if other < 0:
        other = _pick(walk, node, uniform(walk) < 0.5)
    if position[other] == position[node]:
        return
    early, late = (node, other) if position[node] < position[other] else (other, node)
    group[0], size, done = late, 1, 0
    while done < size:
        parents = walk.graph.parents[group[done]]
        while parents:
            parent = walk.space.candidates[group[done], lowest_bit(parents)]
            if position[parent] > position[early] and size < _TUCKED:
                size = _add(group, size, parent)
            parents &= parents - 1
        done += 1
    # Shrinking their distances from `early` keeps the group's own order.
    origin, span = position[early], position[late] - position[early]
    while size:
        first = 0
        for index in range(size):
            if position[group[index]] < position[group[first]]:
                first = index
        push(walk, group[first], origin - 1e-4 * (1.001 - (position[group[first]] - origin) / span))
        size -= 1
        group[first] = group[size]


@kernel(helper=True, allocates=False)
def _shuffle(walk: Walk, node: int) -> None:
    """Deal out the places of a few connected variables at random."""
    position, group = walk.graph.position, walk.group
    group[0], size = node, 1
    for _ in range(2 + int(uniform(walk) * _SHUFFLED)):
        size = _add(group, size, _pick(walk, group[int(uniform(walk) * size)], size > 0))
    for index in range(1, size):
        a, b = group[index], group[int(uniform(walk) * (index + 1))]
        place = position[a]
        push(walk, a, position[b] + 1e-9)
        push(walk, b, place + 1e-9)


@kernel(helper=True, allocates=False)
def _jump(walk: Walk, node: int) -> None:
    """Put `node` before, or after, everything that it is linked to."""
    links, position = walk.space.links, walk.graph.position
    side = 1.0 if uniform(walk) < 0.5 else -1.0
    furthest = side * position[node]
    for link in range(walk.space.first_link[node], walk.space.first_link[node + 1]):
        furthest = max(furthest, side * position[links[link, 0]])
    push(walk, node, side * (furthest + 1e-3 * uniform(walk)))


@kernel(helper=True, allocates=False)
def _pick(walk: Walk, node: int, adjacent: bool) -> int:
    """A random neighbour if `adjacent`, and otherwise any linked variable; or `node` itself."""
    links, parents = walk.space.links, walk.graph.parents
    chosen, seen = node, 0
    for link in range(walk.space.first_link[node], walk.space.first_link[node + 1]):
        other = links[link, 0]
        if not adjacent or links[link, 1] & parents[node] or links[link, 2] & parents[other]:
            seen += 1
            if uniform(walk) * seen < 1:
                chosen = other
    return chosen


@kernel(helper=True, allocates=False)
def _add(group: Ints, size: int, node: int) -> int:
    for index in range(size):
        if group[index] == node:
            return size
    group[size] = node
    return size + 1
