"""Meek's (1995) rules on one matrix of arcs, for the kernels of PC and GES.

`graphs.equivalence` has the rules for large sparse graphs that change an arrow at a time, and needs
no compiler. The neighbours of a are near[start[a] : start[a + 1]].
"""

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.runtime.jit import kernel


def orient_all(arcs: Bools, heads: Bools, allowed: Bools) -> None:
    """`orient` for each row of a panel's skeletons."""
    start, near = np.empty(arcs.shape[1] + 1, np.int64), np.empty(arcs.sum() + 1, np.int64)
    _orient_all(arcs, heads, allowed, start, near)


@kernel(allocates=False)
def _orient_all(arcs: Bools, heads: Bools, allowed: Bools, start: Ints, near: Ints) -> None:
    for row in range(len(arcs)):
        list_neighbours(arcs[row], arcs.shape[1], start, near)
        orient(arcs[row], heads[row], allowed[row], arcs.shape[1], start, near)


@kernel(helper=True, allocates=False)
def list_neighbours(adjacent: Bools, size: int, start: Ints, near: Ints) -> None:
    count = start[0] = 0
    for a in range(size):
        for b in range(size):
            if adjacent[a, b]:
                near[count] = b
                count += 1
        start[a + 1] = count


@kernel(helper=True, allocates=False)
def orient(arcs: Bools, heads: Bools, allowed: Bools, size: int, start: Ints, near: Ints) -> None:
    """Direct the edges afresh: by the constraints, by the arrows in `heads`, and by the rules.

    The rules fire in rounds, and an edge that is asked to point both ways stays undirected, so
    the order of the variables does not matter. `heads` is overwritten.
    """
    for a in range(size):
        for edge in range(start[a], start[a + 1]):
            arcs[a, near[edge]] = allowed[a, near[edge]]
    changed = True
    while True:
        for a in range(size):
            for edge in range(start[a], start[a + 1]):
                b = near[edge]
                if heads[a, b] and not heads[b, a] and arcs[a, b] and arcs[b, a]:
                    arcs[b, a] = False
                    changed = True
        if not changed:
            return
        changed = False
        for a in range(size):
            own = near[start[a] : start[a + 1]]
            for b in own:
                heads[a, b] = arcs[a, b] and arcs[b, a] and _is_forced(arcs, a, b, own)


@kernel(helper=True, allocates=False)
def _is_forced(arcs: Bools, a: int, b: int, near_a: Ints) -> bool:
    for c in near_a:
        if not arcs[c, b]:
            if not arcs[a, c] and not arcs[b, c]:
                return True  # Rule 1: c → a – b
        elif arcs[a, c] and not arcs[b, c]:
            if not arcs[c, a]:
                return True  # Rule 2: a → c → b
            for d in near_a:
                beside = d != c and arcs[a, d] and arcs[d, a]
                if beside and not (arcs[b, d] or arcs[c, d]) and arcs[d, b] != arcs[d, c]:
                    return True  # Rule 3: c → b ← d, or rule 4: d → c → b
    return False
