"""Descent: take one variable out of the order and put it back at its best place.

This is the move of BOSS (Andrews et al. 2023), with the warm starts of FLOP (Wienöbst et al. 2025).
When a variable passes another, only those two families can change. If the two were joined, the
edge turns, and each needs no new parents but the other's (Shachter's arc reversal).
"""

import numpy as np

from edgewise.arrays import Ints
from edgewise.causal.search.families import best_toggle, earlier, grow_shrink, translate
from edgewise.causal.search.state import (
    TOLERANCE,
    Walk,
    remember,
    set_parents,
    take,
    uniform,
)
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import bit_count

# A variable slides no further once it has lost this much. Only a perturbation gets further.
_SLACK = 10.0


@kernel(helper=True, allocates=False)
def descend(walk: Walk) -> None:
    """Reinsert the queued variables, until none is left or a perturbation is just undone."""
    returned = False
    while walk.queue.ends[1]:
        node = take(walk.queue)
        if not returned:
            fallen = walk.gain[0] < -TOLERANCE
            if walk.gain[0] > TOLERANCE:
                settle(walk, node, not returned)
            reinsert(walk, node)
            returned = fallen and abs(walk.gain[0]) < TOLERANCE


@kernel(helper=True, allocates=False)
def settle(walk: Walk, node: int, wake: bool) -> None:
    """Choose the node's parents among all the candidates that precede it."""
    allowed = earlier(walk, node)
    parents, score = grow_shrink(walk, node, walk.graph.parents[node] & allowed, allowed)
    set_parents(walk, node, parents, score, wake and score > walk.graph.score[node] + TOLERANCE)


@kernel(helper=True, allocates=False)
def reinsert(walk: Walk, node: int) -> None:
    """Move `node` to its best place. Among equally good places it goes to a random one."""
    line, here = _line_up(walk, node)
    best, best_gain, ties = here, 0.0, 1
    for direction in range(-1, 2, 2):
        stop = _slide(walk, node, line, here, len(line) * (direction > 0), _SLACK)
        gain = 0.0
        for there in range(here + direction, stop + direction, direction):
            step = there - (direction > 0)
            gain += walk.step_scores[step, 1] - walk.graph.score[walk.space.links[line[step], 0]]
            total = gain + walk.step_scores[step, 0] - walk.graph.score[node]
            if total > best_gain + TOLERANCE:
                best, best_gain, ties = there, total, 1
            elif total > best_gain - TOLERANCE / 8:
                ties += 1
                if uniform(walk) * ties < 1:
                    best = there
    links, position = walk.space.links, walk.graph.position
    low = position[links[line[best - 1], 0]] if best else -1e9
    high = position[links[line[best], 0]] if best < len(line) else 1e9
    low, high = max(low, min(high, position[node]) - 1), min(high, max(low, position[node]) + 1)
    place = low + (high - low) * uniform(walk)
    if low < place < high:
        _adopt(walk, node, line, here, best, place, best_gain > 0)


@kernel(helper=True, allocates=False)
def push(walk: Walk, node: int, place: float) -> None:
    """Move `node` to `place` whatever it costs, unless that would turn a required edge."""
    line, here = _line_up(walk, node)
    there = 0
    for link in line:
        other = walk.graph.position[walk.space.links[link, 0]]
        if other == place:
            return
        there += other < place
    if _slide(walk, node, line, here, there, np.inf) == there:
        _adopt(walk, node, line, here, there, place, there != here)


@kernel(helper=True, allocates=False)
def _line_up(walk: Walk, node: int) -> tuple[Ints, int]:
    """The node's links in the order of their other ends, and how many of those precede it."""
    links, position, first = walk.space.links, walk.graph.position, walk.space.first_link[node]
    line = walk.line[: walk.space.first_link[node + 1] - first]
    places = walk.places[: len(line)]
    here = 0
    for index in range(len(line)):
        places[index] = position[links[first + index, 0]]
        here += places[index] < position[node]
    for index in range(len(line)):
        rank = 0
        for other in range(len(line)):
            rank += (places[other] < places[index]) | (
                (places[other] == places[index]) & (other < index)
            )
        line[rank] = first + index
    return line, here


@kernel(helper=True, allocates=False)
def _slide(walk: Walk, node: int, line: Ints, here: int, there: int, slack: float) -> int:
    """Pass the others one by one, and note both families after each step.

    Returns where it ends: `there`, before an edge that may not turn, or once `slack` is lost.
    """
    graph, links, required = walk.graph, walk.space.links, walk.space.required
    parents, score, allowed = graph.parents[node], graph.score[node], earlier(walk, node)
    forward = there > here
    while here != there and slack > 0:
        step = here if forward else here - 1
        other, its_bit, own_bit = links[line[step], 0], links[line[step], 1], links[line[step], 2]
        if its_bit & required[node] or own_bit & required[other]:
            break
        theirs, their_score = graph.parents[other], graph.score[other]
        joined = its_bit & parents or own_bit & theirs
        if joined and bit_count(parents) + bit_count(theirs) > walk.space.widest_turn:
            break
        allowed ^= its_bit
        slack -= score + their_score
        if joined:
            mine = translate(walk, theirs, other, node) & allowed
            yours = translate(walk, parents, node, other) & earlier(walk, other)
            parents, score = _turn(walk, node, parents ^ its_bit, mine)
            theirs, their_score = _turn(walk, other, theirs ^ own_bit, yours)
        elif forward and its_bit:
            parents, score = _offer(walk, node, parents, score, its_bit, allowed)
        elif not forward and own_bit:
            theirs, their_score = _offer(walk, other, theirs, their_score, own_bit, own_bit)
        slack += score + their_score
        walk.steps[step, 0], walk.step_scores[step, 0] = parents, score
        walk.steps[step, 1], walk.step_scores[step, 1] = theirs, their_score
        here += 1 if forward else -1
    return here


@kernel(helper=True, allocates=False)
def _offer(
    walk: Walk, child: int, parents: int, score: float, bit: int, allowed: int
) -> tuple[int, float]:
    """The family once one more candidate precedes the child. Nothing changes unless that gains.

    `allowed` holds the candidates that precede it now, though not yet in the graph's order.
    """
    if best_toggle(walk, child, parents, bit)[1] <= score + TOLERANCE:
        return parents, score
    return grow_shrink(walk, child, parents | bit, allowed | earlier(walk, child))


@kernel(helper=True, allocates=False)
def _turn(walk: Walk, child: int, parents: int, inherited: int) -> tuple[int, float]:
    """The family of one end of an edge that has turned, given what it may inherit."""
    start = parents | inherited if walk.scorer.prunes else parents
    return grow_shrink(walk, child, start, parents | inherited)


@kernel(helper=True, allocates=False)
def _adopt(
    walk: Walk, node: int, line: Ints, here: int, there: int, place: float, wake: bool
) -> None:
    """Put `node` at `place`, just before line[there], with the families that `_slide` noted."""
    remember(walk, node)
    walk.graph.position[node] = place
    for step in range(min(here, there), max(here, there)):
        other = walk.space.links[line[step], 0]
        set_parents(walk, other, walk.steps[step, 1], walk.step_scores[step, 1], wake)
    if there != here:
        last = there - (there > here)
        set_parents(walk, node, walk.steps[last, 0], walk.step_scores[last, 0], wake)
