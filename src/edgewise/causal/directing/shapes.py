"""Directions that the shape of an effect settles.

With a bend, a product or an uneven spread, the model of one direction fits and that of the other
does not (Hoyer et al. 2009). But where neither fits, one is still preferred, and nearly as often
wrongly as rightly. So the preferred one must also pass a test of its fit.
"""

from collections.abc import Collection

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.fitting import FittedDag
from edgewise.causal.lists import padded
from edgewise.causal.scores.regression.basis import BEND, CONTINUOUS, LINE, NOMINAL
from edgewise.causal.scores.regression.family import FittedFamily
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.graphs.equivalence import apply_meek
from edgewise.graphs.pdag import Edge, Pdag

_BANDS = 5
_FEWEST_ROWS = 100


def orient_by_shape(graph: Pdag, fit: FittedDag, passed: Collection[Edge]) -> list[Edge]:
    """Direct edges in place, the clearest first, and return those that a shape itself settled.

    Each new arrow can free another edge of a confounder, so this repeats until nothing changes.
    The arrows in `passed` are not tested for their fit again.
    """
    dag, least = fit.graph, fit.score.model.thresholds.direction_gain
    settled: list[Edge] = []
    tried: set[tuple[int, ...]] = set()
    while True:
        cases = []
        for ends in graph.undirected():
            a, b = ends if ends[0] in dag.parents[ends[1]] else ends[::-1]
            given = graph.parents[a] | graph.parents[b] | (dag.parents[a] & dag.parents[b])
            cases.append((a, b, *sorted(given)))
        cases = [case for case in cases if case not in tried and _shaped(fit, *case[:2])]
        if not cases:
            return settled
        tried.update(cases)
        gains = _gains(fit, cases)
        for index in np.argsort(-gains.round(2), stable=True)[: np.sum(gains > least)]:
            a, b = cases[index][:2]
            if b in graph.siblings[a] and ((a, b) in passed or _fits(fit, a, b)):
                settled.append((a, b))
                graph.direct(a, b)
                apply_meek(graph, (a, b))


def _gains(fit: FittedDag, cases: list[tuple[int, ...]]) -> Floats:
    """For each (a, b, *given): the score of a → b less that of b → a."""
    families = [
        family
        for a, b, *given in cases
        for family in ([b, a, *given], [a, *given], [a, b, *given], [b, *given])
    ]
    table = np.pad(padded(families), ((0, 0), (0, 1)), constant_values=-1)
    return np.asarray(fit.score.of(table[:, 0], table[:, 1:]).reshape(-1, 4) @ [1, 1, -1, -1])


def _shaped(fit: FittedDag, cause: int, effect: int) -> FittedFamily | None:
    """The effect's regression, if it could tell the arrow from its reverse.

    A logit fits any category. A line between ordered variables, on whatever scales, is a Gaussian
    copula, which has no direction.
    """
    model, parents = fit.score.model, fit.parents[effect][fit.parents[effect] >= 0]
    if not isinstance(model, RegressionModel) or fit.score.owner(effect, parents) is not model:
        return None
    family = model.family(effect, parents)
    if family is None or family.kind == NOMINAL:
        return None
    has_shape = any(cause in term.variables and term.kind >= BEND for term in family.terms)
    is_mixture = family.kind == CONTINUOUS and model.sample.levels[cause] > 0
    return family if has_shape or is_mixture else None


def _fits(fit: FittedDag, cause: int, effect: int) -> bool:
    model, family = fit.score.model, _shaped(fit, cause, effect)
    assert family and isinstance(model, RegressionModel)
    rows = model.measured_rows(effect, cause)
    return (
        len(rows) >= _FEWEST_ROWS and _p_of_fit(family, cause, rows) >= model.thresholds.fit_level
    )


def _p_of_fit(family: FittedFamily, cause: int, rows: Ints) -> float:
    """By χ²: whether the noise is alike in each fifth of the cause."""
    from scipy.special import chdtrc, ndtr

    lower, upper = (ndtr(end[:, 0]) for end in family.bounds(family.linear(rows), rows[:, None]))
    # An interval's noise is drawn within it (Dunn and Smyth 1996).
    noise = lower + (upper - lower) * np.random.default_rng(0).random(len(rows))
    line = family.basis.columns[family.basis.spans[cause, LINE, 0], rows]
    table = np.bincount(_fifths(line) * _BANDS + _fifths(noise), minlength=_BANDS**2)
    table = table.reshape(_BANDS, _BANDS)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(rows)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(chdtrc(freedom, ((table - expected) ** 2 / expected).sum())) if freedom else 0.0


def _fifths(values: Floats) -> Ints:
    """By mid-ranks, so that equal values stay together."""
    _, index, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(((np.cumsum(sizes) - sizes / 2) * _BANDS // len(values)).astype(int)[index])
