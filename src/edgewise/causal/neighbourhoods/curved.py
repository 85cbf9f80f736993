"""Neighbours that a linear test misses: those joined by a bend, a spread or a product."""

from collections.abc import Collection

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.scores.products import best_products
from edgewise.causal.statistics.sample import Sample
from edgewise.runtime.executor import Runtime

_ROWS = 10_000
_MOST = 3  # for each variable and each way of being joined
_LEVEL = 0.01
_BAND = 1024


def curved_neighbours(sample: Sample, nodes: Collection[int], runtime: Runtime) -> set[int]:
    """The variables whose size predicts a node's value or size, or whose value predicts its size.

    A false one only widens the search. Tests on tables see every shape, so those need none.
    """
    from scipy.special import chdtri

    if sample.discrete or not nodes:
        return set()
    moments = sample.moments(runtime, products=False)
    values = moments.values.take(sample.spaced(_ROWS), axis=1)
    owner = np.repeat(np.arange(len(sample)), sample.widths)
    own = np.flatnonzero(np.isin(owner, list(nodes)))
    lines = values[own].astype(np.float32)
    left = np.vstack([lines, _sizes(lines)])

    def against(start: int) -> Floats:
        right = values[start : start + _BAND].astype(np.float32)
        on_sizes, on_lines = left @ _sizes(right).T, left @ right.T
        # Sizes correlate by about the square of their lines' correlation, which is no news.
        on_sizes[len(own) :] -= on_lines[: len(own)] ** 2 / values.shape[1]
        return np.vstack([on_sizes, on_lines[len(own) :]]) ** 2

    statistics = np.hstack(runtime.map(against, range(0, len(values), _BAND))) / values.shape[1]
    statistics[np.arange(len(statistics)), np.tile(own, 3)] = 0
    best = np.argsort(-statistics, axis=1, stable=True)
    clear = np.take_along_axis(statistics, best[:, :_MOST], 1) > chdtri(1, _LEVEL / len(values))
    # A product's factors show in the size of their effect, if faintly.
    pools = best[len(own) : 2 * len(own), :16]
    factors, places = np.unique(pools, return_inverse=True)
    pairs, joint = best_products(values[factors].astype(np.float32), lines, places, runtime)
    pairs = factors[pairs[joint > chdtri(1, _LEVEL / len(values) ** 2)]]
    return set(owner[np.r_[best[:, :_MOST][clear], pairs.ravel()]].tolist())


def _sizes(lines: Floats) -> Floats:
    """An even function of each line, standardised, and without what the line itself tells."""
    sizes = np.sqrt(1 + lines * lines)
    sizes -= sizes.mean(axis=1, keepdims=True)
    sizes -= lines * (np.vecdot(sizes, lines) / (np.vecdot(lines, lines) + 1e-9))[:, None]
    return np.asarray(sizes / (sizes.std(axis=1, keepdims=True) + 1e-3))
