"""Runs of consecutive places, as in the rows of a sparse matrix."""

import numpy as np

from edgewise.arrays import Ints


def places_in(starts: Ints, counts: Ints) -> Ints:
    """All the places in the runs that have these starts and lengths, run after run."""
    offsets = np.repeat(starts - np.cumsum(counts) + counts, counts)
    return np.asarray(np.arange(len(offsets)) + offsets)
