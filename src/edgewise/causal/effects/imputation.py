"""Multiple imputation of the covariates' terms, by chained linear regressions.

A bend or an indicator is imputed as just another variable (von Hippel 2009). The draws need not be
possible values, but they keep the moments that the regressions on them read.
"""

from collections.abc import Iterator

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.terms import at_means

_BURN_IN, _THINNING = 6, 2


def imputations(
    terms: Floats, known: Floats, groups: Ints, count: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """Completed copies of the terms, or the terms themselves if they are complete.

    `known` holds the other predictors: a constant, the cause and the outcome. Each group of rows
    has its own regressions.
    """
    if not np.isnan(terms).any():
        yield terms
        return
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    chains = [_Chain(terms[:, rows], known[:, rows], rng) for rows in members]
    for number in range(count):
        completed = np.empty_like(terms)
        for rows, chain in zip(members, chains, strict=True):
            completed[:, rows] = chain.advance(_THINNING if number else _BURN_IN)
        yield completed


class _Chain:
    def __init__(self, terms: Floats, known: Floats, rng: np.random.Generator) -> None:
        self._count, self._rng = len(terms), rng
        self._rows = np.ascontiguousarray(np.vstack([at_means(terms), known]).T)
        self._gram = self._rows.T @ self._rows
        patterns: dict[bytes, list[int]] = {}
        for at, lacking in enumerate(np.isnan(terms)):
            if lacking.any():
                patterns.setdefault(lacking.tobytes(), []).append(at)
        # The terms that are missing together, with the rows that lack them.
        self._blocks = [
            (np.array(block), np.flatnonzero(np.isnan(terms[block[0]])))
            for block in patterns.values()
        ]

    def advance(self, sweeps: int) -> Floats:
        """A single block does not depend on its last draw, so one sweep is enough."""
        for _ in range(sweeps if len(self._blocks) > 1 else 1):
            for block, lacking in self._blocks:
                self._draw(block, lacking)
        return self._rows[:, : self._count].T

    def _draw(self, block: Ints, lacking: Ints) -> None:
        """From the posterior predictive distribution, under a weak conjugate prior."""
        rows = self._rows[lacking]
        gram = self._gram - rows.T @ rows
        others = np.setdiff1d(np.arange(len(gram)), block)
        root = np.linalg.cholesky(gram[np.ix_(others, others)] + np.eye(len(others)))
        explained = np.linalg.solve(root, gram[np.ix_(others, block)])
        sizes, axes = np.linalg.eigh(gram[np.ix_(block, block)] - explained.T @ explained)
        freedom = max(len(self._rows) - len(rows) - len(others), 3)
        scale = (axes * np.sqrt(np.maximum(sizes, 0) / self._rng.chisquare(freedom, len(block)))).T
        drawn = np.linalg.solve(root.T, explained + self._rng.normal(size=explained.shape) @ scale)
        coefficients = np.zeros((len(gram), len(block)))
        coefficients[others] = drawn
        noise = self._rng.normal(size=(len(rows), len(block))) @ scale
        rows[:, block] = rows @ coefficients + noise
        self._rows[lacking] = rows
        self._gram = gram + rows.T @ rows
