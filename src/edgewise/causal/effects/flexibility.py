"""The bends and products that the covariates need.

A term joins both models if either the cause or the outcome asks for it. One that neither asks for
biases the estimate only by the product of two small errors (Belloni, Chernozhukov and Hansen 2014).
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.special import chdtrc

from edgewise.arrays import Bools, Floats
from edgewise.causal.effects.regression import WorkingModel
from edgewise.causal.effects.sampling import Sampling
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.terms import at_means, stacked

_ROUNDS = 3


def further_terms(
    mains: Sequence[Floats],
    bends: Sequence[Iterator[Floats]],
    models: Callable[[Floats], list[WorkingModel]],
    sampling: Sampling,
    budget: int,
) -> list[Floats]:
    """At most `budget` terms, in blocks. `models` fits the cause and the outcome with some more."""
    rows = len(sampling)
    waiting = {at: block for at, finer in enumerate(bends) for block in islice(finer, 1)}
    factors = stacked(mains, rows)
    owner = np.repeat(np.arange(len(mains)), [len(block) for block in mains])
    open_pairs = owner[:, None] < owner
    chosen: list[Floats] = []
    for _ in range(_ROUNDS):
        fits = models(at_means(stacked(chosen, rows)))
        p_values = {
            at: min(fit.p_value(at_means(block), sampling) for fit in fits)
            for at, block in waiting.items()
        }
        found = []
        for at in sorted(p_values, key=p_values.__getitem__):
            if p_values[at] < THRESHOLDS.bend_level:
                found.append(waiting.pop(at))
                waiting.update(zip([at], bends[at], strict=False))
        for a, b in _products(at_means(factors), open_pairs, fits, sampling):
            open_pairs[a, b] = False
            product = factors[a] * factors[b]
            found.append((product - np.nanmean(product))[None])
        count = len(chosen)
        for block in found:
            if len(block) <= budget:
                chosen.append(block)
                budget -= len(block)
        if len(chosen) == count:
            break
    return chosen


def _products(
    factors: Floats, open_pairs: Bools, fits: list[WorkingModel], sampling: Sampling
) -> list[tuple[int, int]]:
    """The pairs whose product some model lacks, the clearest first."""
    level = THRESHOLDS.product_level / max(int(open_pairs.sum()), 1)
    statistics = np.zeros(open_pairs.shape)
    squares = factors * factors
    for fit in fits:
        scores = fit.weights * fit.residuals
        variances = (squares * scores**2) @ squares.T
        statistics = np.maximum(
            statistics, ((factors * scores) @ factors.T) ** 2 / (variances + 1e-300)
        )
    pairs = np.argwhere(open_pairs & (chdtrc(1, statistics) < level))
    pairs = pairs[np.argsort(-statistics[tuple(pairs.T)], kind="stable")]
    return [
        (a, b)
        for a, b in pairs.tolist()
        if sampling.clusters is None
        or min(fit.p_value((factors[a] * factors[b])[None], sampling) for fit in fits) < level
    ]
