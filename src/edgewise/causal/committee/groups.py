"""Split a crowded neighbourhood into groups that the members can afford.

A member's work grows steeply with the edges among the neighbours, and those edges shield the
triples from which it could tell a direction. A hub whose neighbours are not joined stays whole.
"""

import numpy as np

from edgewise.arrays import Ints
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import IndependenceTest


def grouped(
    test: IndependenceTest, variables: Ints, neighbours: Ints, most_joined: int, whole: int = 0
) -> tuple[Ints, Ints]:
    """For each group, the row that it is from, and a padded row of its places there.

    Neighbours fill a group in their order until over `most_joined` pairs in it would be dependent
    both alone and given the variable. Up to `whole` neighbours are one group in any case.
    """
    present = neighbours >= 0
    counts = present.sum(axis=1)
    group = np.zeros(neighbours.shape, np.int64)
    large = np.flatnonzero((counts > whole) & (counts * (counts - 1) // 2 > most_joined))
    first, joined = np.zeros((2, len(large)), np.int64)  # of each row's open group
    for place in range(1, neighbours.shape[1] if len(large) else 0):
        row, other = np.nonzero((np.arange(place) >= first[:, None]) & present[large, place, None])
        own = large[row]
        found = test.separate(
            neighbours[own, other], neighbours[own, place], variables[own, None], range(2)
        )
        joined += np.bincount(row[~found.separated], minlength=len(large))
        full = joined > most_joined
        first[full], joined[full] = place, 0
        group[large, place] = group[large, place - 1] + full
    rows, places = np.nonzero(present)
    keys = rows * neighbours.shape[1] + group[rows, places]
    _, starts, number = np.unique(keys, return_index=True, return_inverse=True)
    seats = np.arange(len(keys)) - starts[number]
    table = np.full((len(starts), seats.max(initial=-1) + 1), NOBODY, np.int64)
    table[number, seats] = places
    return rows[starts], table
