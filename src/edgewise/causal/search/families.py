"""A variable's best parents among the candidates that precede it, by grow and shrink."""

import numpy as np

from edgewise.causal.scores.score import (
    NO_ESTIMATE,
    UNKNOWN,
    cached,
    estimate_key,
    evaluate,
    parent_key,
)
from edgewise.causal.search.state import TOLERANCE, Walk
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import lowest_bit


@kernel(helper=True, allocates=False)
def earlier(walk: Walk, child: int) -> int:
    """The mask of the candidates that precede `child`."""
    position, candidates = walk.graph.position, walk.space.candidates[child]
    mask = 0
    for place in range(len(candidates)):
        if candidates[place] < 0:
            break
        mask |= int(position[np.uint64(candidates[place])] < position[child]) << place
    return mask


@kernel(helper=True, allocates=False)
def best_toggle(walk: Walk, child: int, parents: int, choices: int) -> tuple[int, float]:
    """The best of the sets that differ from `parents` by one of `choices`, and its score.

    With no choices, it is `parents` itself.
    """
    candidates, costs = walk.space.candidates[child], walk.space.costs[child]
    key, cost, rest = 0, 0.0, parents
    while rest:
        place = np.uint64(lowest_bit(rest))
        key ^= parent_key(candidates[place])
        cost += costs[place]
        rest &= rest - 1
    if not choices:
        return parents, _score(walk, child, parents, key) - cost
    enough = np.inf
    if walk.scorer.estimates:
        enough = _score(walk, child, parents, key) - cost + TOLERANCE
        choices = _promising(walk, child, parents, key, choices)
    best, best_score = parents, UNKNOWN
    while choices:
        place = np.uint64(
            _likeliest(walk, choices) if walk.scorer.estimates else lowest_bit(choices)
        )
        if best_score > enough and walk.promise[place] < NO_ESTIMATE / 2:
            break
        bit = 1 << int(place)
        score = _score(walk, child, parents ^ bit, key ^ parent_key(candidates[place])) - cost
        score += costs[place] if parents & bit else -costs[place]
        if score > best_score + TOLERANCE:
            best, best_score = parents ^ bit, score
        choices ^= bit
    return best, best_score


@kernel(helper=True, allocates=False, inline=True)
def _score(walk: Walk, child: int, parents: int, key: int) -> float:
    score = cached(walk.scorer.cache, child, key)
    return _compute(walk, child, parents, key) if score == UNKNOWN else score


@kernel(helper=True, allocates=False)
def _compute(walk: Walk, child: int, parents: int, key: int) -> float:
    candidates, members = walk.space.candidates[child], walk.scorer.query.members
    size, rest = 0, parents
    while rest:
        members[size] = candidates[lowest_bit(rest)]
        size += 1
        rest &= rest - 1
    count = size
    for place in range(len(candidates) if walk.scorer.estimates else 0):
        members[count] = candidates[place]
        count += candidates[place] >= 0 and not parents >> place & 1
    return evaluate(walk.scorer, child, size, count, key)


@kernel(helper=True, allocates=False)
def _promising(walk: Walk, child: int, parents: int, key: int, choices: int) -> int:
    """The choices whose estimated gain outweighs the prior. It notes by how much."""
    candidates, query = walk.space.candidates[child], walk.scorer.query
    kept, fresh = 0, False
    while choices:
        place = lowest_bit(choices)
        gain = cached(walk.scorer.cache, child, key ^ estimate_key(candidates[place]))
        if gain == UNKNOWN:
            if not fresh:
                _compute(walk, child, parents, key)
            fresh = True
            for index in range(query.sizes[2]):
                if query.members[index] == candidates[place]:
                    gain = query.gains[index]
        cost = walk.space.costs[child, place]
        walk.promise[place] = gain + cost if parents >> place & 1 else gain - cost
        kept |= int(walk.promise[place] > 0) << place
        choices &= choices - 1
    return kept


@kernel(helper=True, allocates=False)
def _likeliest(walk: Walk, choices: int) -> int:
    best = lowest_bit(choices)
    while choices:
        if walk.promise[lowest_bit(choices)] > walk.promise[best]:
            best = lowest_bit(choices)
        choices &= choices - 1
    return best


@kernel(helper=True, allocates=False)
def grow_shrink(walk: Walk, child: int, parents: int, allowed: int) -> tuple[int, float]:
    """From `parents`, add or drop the one of `allowed` that gains most, while any does."""
    free = allowed & ~walk.space.required[child]
    parents, score = best_toggle(walk, child, parents, free & 0)
    while free:
        toggled, toggled_score = best_toggle(walk, child, parents, free)
        if toggled_score <= score + TOLERANCE:
            break
        parents, score = toggled, toggled_score
    return parents, score


@kernel(helper=True, allocates=False)
def translate(walk: Walk, mask: int, owner: int, child: int) -> int:
    """The variables of one of `owner`'s masks, as far as they are candidates of `child`."""
    own, theirs = walk.space.candidates[child], walk.space.candidates[owner]
    translated = 0
    while mask:
        variable = theirs[lowest_bit(mask)]
        for place in range(len(own)):
            translated |= int(own[place] == variable) << place
        mask &= mask - 1
    return translated
