"""Distant parents: any non-descendant may be tried, wherever it stands in the order.

Descent sees only a few candidates, and adds them one at a time. This step tries many more, and
forces in sets that act only together.
"""

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.lists import compacted
from edgewise.causal.scores.model import FamilyModel
from edgewise.causal.search.candidates import MOST_CANDIDATES
from edgewise.causal.search.families import grow_shrink
from edgewise.causal.search.state import TOLERANCE, Walk, set_parents
from edgewise.runtime.jit import kernel


def distant_candidates(
    model: FamilyModel, children: Ints, parents: Ints, ranked: Ints, position: Floats
) -> tuple[Ints, Ints]:
    """Each variable's non-descendants to force in beside its parents, and those to try."""
    order = np.argsort(position)
    pools = np.where(_are_descendants(parents, order, ranked), -1, ranked)
    found = model.joint_causes(
        children, parents, compacted(np.hstack([parents, pools]), max(ranked.shape[1], 1))
    )
    joint = np.full((len(parents), found.shape[1]), -1)
    joint[children] = found
    joint[_are_descendants(parents, order, joint)] = -1
    return joint, compacted(np.hstack([parents, pools]), min(model.distant, MOST_CANDIDATES))


def _are_descendants(parents: Ints, order: Ints, lists: Ints) -> Bools:
    """Whether each variable in each row of `lists` descends from that row's own."""
    size = len(parents)
    below = [1 << node for node in range(size)]
    listed = parents.tolist()
    for node in order[::-1].tolist():
        for parent in listed[node]:
            if parent >= 0:
                below[parent] |= below[node]
    packed = b"".join(bits.to_bytes(size // 8 + 1, "little") for bits in below)
    table = np.frombuffer(packed, np.uint8).reshape(size, -1)
    return np.asarray(np.take_along_axis(table, lists >> 3, 1) >> (lists & 7) & 1, bool)


def closes_cycle(parents: Ints, child: int, family: Ints) -> bool:
    """Whether `child` is an ancestor of one of `family`."""
    seen = np.zeros(len(parents) + 1, bool)
    seen[-1] = True  # the padding
    frontier = family
    while len(frontier := np.unique(frontier[~seen[frontier]])):
        seen[frontier] = True
        frontier = parents[frontier].ravel()
    return bool(seen[child])


@kernel(helper=True, allocates=False)
def choose_afresh(walk: Walk, child: int, forced: int) -> None:
    """Grow the parents among all the candidates; also force some in, and prune. Keep the better."""
    candidates, parents = walk.space.candidates[child], walk.graph.parents[child]
    everything = 0
    for place in range(len(candidates)):
        everything |= int(candidates[place] >= 0) << place
    best, best_score = grow_shrink(walk, child, parents, everything)
    pruned, pruned_score = grow_shrink(walk, child, forced, forced)
    if pruned_score > best_score + TOLERANCE:
        best, best_score = pruned, pruned_score
    set_parents(walk, child, best, best_score, False)
