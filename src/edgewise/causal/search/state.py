"""What the search walks on: an order of the variables, and each one's best earlier parents.

An order is a real number per variable, so that moving one variable touches no other. A set of
parents is a mask, in which bit k stands for the child's k-th candidate.
"""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.lists import lengths
from edgewise.causal.scores.score import Scorer
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import lowest_bit, scramble

# Smaller gains are rounding: graphs of one equivalence class differ by less.
TOLERANCE = 1e-4


class Space(NamedTuple):
    """The arrows that one round may use. Read-only, so threads share it."""

    candidates: Ints  # variables × candidates, padded with −1
    required: Ints  # per variable, the mask of the parents that it must have
    # Rows first_link[v] to first_link[v + 1] − 1 of `links` list the variables that v may be joined
    # to, each as: the other, the other's bit in v's masks, and v's bit in the other's (0 for none).
    links: Ints
    first_link: Ints
    costs: Floats  # of each candidate as a parent
    widest_turn: int  # An edge whose two ends have more parents than this is not turned.
    notable: float  # A move that gains less is kept, but is no reason to search on.


class OrderedDag(NamedTuple):
    position: Floats
    parents: Ints
    score: Floats  # of each family, less the cost of its edges

    def copy(self) -> "OrderedDag":
        return OrderedDag(self.position.copy(), self.parents.copy(), self.score.copy())


class Nodes(NamedTuple):
    """A queue that holds each variable at most once."""

    items: Ints
    held: Bools
    ends: Ints  # how many have been taken, and how many put; zeros when it is empty


class Walk(NamedTuple):
    """One thread's search."""

    space: Space
    scorer: Scorer
    graph: OrderedDag
    touched: Nodes  # the variables that the move in hand has changed
    before: OrderedDag  # what they were
    queue: Nodes  # those that may have a better place
    gain: Floats  # of the move in hand
    random: Ints
    # Room for short lists.
    promise: Floats  # per candidate, the estimated gain of adding or dropping it
    group: Ints  # the variables that a perturbation moves
    line: Ints  # a variable's links, in order
    places: Floats
    steps: Ints  # per link passed: the parents of the variable that slides, and of the other
    step_scores: Floats


def leading_masks(lists: Ints) -> Ints:
    """The masks of these lists, if each stands at the head of its variable's candidates."""
    return np.asarray((1 << lengths(lists)) - 1)


def new_space(
    candidates: Ints, required: Ints, costs: Floats, widest_turn: int, notable: float
) -> Space:
    """With a `widest_turn` of 0, no variable can move in it."""
    size = len(candidates)
    children, places = np.nonzero((candidates >= 0) & (widest_turn > 0))
    parents = candidates[children, places]
    ends = np.concatenate([children * size + parents, parents * size + children])
    pairs, link = np.unique(ends, return_inverse=True)
    links = np.zeros((len(pairs), 3), np.int64)
    links[:, 0] = pairs % size
    links[link[: len(places)], 1] = links[link[len(places) :], 2] = 1 << places
    first_link = np.searchsorted(pairs, np.arange(size + 1) * size)
    return Space(candidates, required, links, first_link, costs, widest_turn, notable)


def new_walk(space: Space, scorer: Scorer, graph: OrderedDag) -> Walk:
    size = len(space.candidates)

    def nodes() -> Nodes:
        return Nodes(np.zeros(size, np.int64), np.zeros(size, bool), np.zeros(2, np.int64))

    return Walk(
        space,
        scorer,
        graph,
        touched=nodes(),
        before=graph.copy(),
        queue=nodes(),
        gain=np.zeros(1),
        random=np.zeros(1, np.int64),
        promise=np.zeros(64),
        group=np.empty(64, np.int64),
        line=np.empty(size, np.int64),
        places=np.empty(size),
        steps=np.empty((size, 2), np.int64),
        step_scores=np.empty((size, 2)),
    )


@kernel(helper=True, allocates=False)
def put(nodes: Nodes, node: int) -> None:
    if not nodes.held[node]:
        nodes.held[node] = True
        nodes.items[nodes.ends[1] % len(nodes.items)] = node
        nodes.ends[1] += 1


@kernel(helper=True, allocates=False)
def take(nodes: Nodes) -> int:
    """The variable that has waited longest."""
    node = nodes.items[nodes.ends[0] % len(nodes.items)]
    nodes.ends[0] += 1
    if nodes.ends[0] == nodes.ends[1]:
        nodes.ends[0] = nodes.ends[1] = 0
    nodes.held[node] = False
    return int(node)


@kernel(helper=True, allocates=False)
def uniform(walk: Walk) -> float:
    """A random number between 0 and 1."""
    walk.random[0] = scramble(walk.random[0], 1)
    return float((walk.random[0] + 0.5) / 2.0**48)


@kernel(helper=True, allocates=False)
def remember(walk: Walk, node: int) -> None:
    """Call before changing a variable, so that the change can be undone."""
    if not walk.touched.held[node]:
        put(walk.touched, node)
        copy_node(walk.graph, walk.before, node)


@kernel(helper=True, allocates=False)
def copy_node(source: OrderedDag, target: OrderedDag, node: int) -> None:
    target.position[node] = source.position[node]
    target.parents[node] = source.parents[node]
    target.score[node] = source.score[node]


@kernel(helper=True, allocates=False)
def set_parents(walk: Walk, child: int, parents: int, score: float, wake: bool) -> None:
    """With `wake`, queue both ends of every edge that this adds or removes."""
    changed = walk.graph.parents[child] ^ parents
    if changed or score != walk.graph.score[child]:
        remember(walk, child)
        walk.gain[0] += score - walk.graph.score[child]
        walk.graph.parents[child] = parents
        walk.graph.score[child] = score
    while changed and wake:
        put(walk.queue, child)
        put(walk.queue, walk.space.candidates[child, lowest_bit(changed)])
        changed &= changed - 1
