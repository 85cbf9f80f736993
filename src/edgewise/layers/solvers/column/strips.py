"""The order of a sweep: strips of sixteen outputs, in groups that no working edge joins."""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Ints
from edgewise.runtime.jit import kernel
from edgewise.runtime.vectors import WIDTH

# Each pair of strips in a group costs a little, and more of them keep more threads busy.
_MOST_IN_GROUP = 12
# A smaller Σ stays in the cache of one core, which sharing it would spoil.
FEWEST_TO_GROUP = 1200


class Schedule(NamedTuple):
    """The tasks of a sweep. For each group: each strip's rows of Σ, and then each one's columns."""

    strips: Ints  # the place of each task's first output
    writes_columns: Ints
    gates: Ints  # the first task of its phase
    ends: Ints  # and the first of the next


def schedule(size: int, places: Ints, neighbours: Ints) -> Schedule:
    """For a block with working edges between these places, which are listed both ways."""
    count = -(-size // WIDTH)
    joined = np.zeros((count, count), bool)
    joined[places // WIDTH, neighbours // WIDTH] = True
    groups = _colours(joined, _MOST_IN_GROUP if size >= FEWEST_TO_GROUP else 1)
    phases = np.concatenate([2 * groups, 2 * groups + 1])
    order = np.argsort(phases, stable=True)
    phases = phases[order]
    gates, ends = np.searchsorted(phases, phases), np.searchsorted(phases, phases + 1)
    return Schedule(order % count * WIDTH, phases % 2, gates, ends)


@kernel
def _colours(joined: Ints, most: int) -> Ints:
    """Give each strip the first colour that no neighbour has, and fewer than `most` others."""
    count = len(joined)
    colours, sizes = np.zeros(count, np.int64), np.zeros(count, np.int64)
    barred = np.zeros(count, np.int64)
    for strip in range(count):
        for other in range(strip):
            if joined[strip, other]:
                barred[colours[other]] = strip + 1
        while barred[colours[strip]] > strip or sizes[colours[strip]] == most:
            colours[strip] += 1
        sizes[colours[strip]] += 1
    return colours
