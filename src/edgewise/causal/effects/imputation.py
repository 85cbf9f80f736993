"""Multiple imputation of the covariates' terms, by chained regressions.

A category is drawn from a multinomial logit. A number, its bends and its products are each imputed
as just another variable (von Hippel 2009): the draws need not be possible values, but they keep the
moments that the regressions on them read.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.effects.regression import regress
from edgewise.causal.terms import at_means

_BURN_IN, _THINNING = 6, 2
# The precision of the prior on a logit's standardised terms, its constant included.
_RIDGE = 0.25


def imputations(
    terms: Floats,
    categories: Sequence[Ints],
    known: Floats,
    groups: Ints,
    count: int,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Completed copies of the terms.

    `categories` lists the indicators of each category among them. `known` holds the other
    predictors, a constant first. Each group of rows has its own regressions.
    """
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    bounds = np.array([at_means(terms).min(axis=1), at_means(terms).max(axis=1)])
    chains = [_Chain(terms[:, rows], categories, bounds, known[:, rows], rng) for rows in members]
    for number in range(count):
        completed = np.empty_like(terms)
        for rows, chain in zip(members, chains, strict=True):
            completed[:, rows] = chain.advance(_THINNING if number else _BURN_IN)
        yield completed


class _Chain:
    """It holds rows × (terms, then known predictors), and their Gram matrix."""

    def __init__(
        self,
        terms: Floats,
        categories: Sequence[Ints],
        bounds: Floats,
        known: Floats,
        rng: np.random.Generator,
    ) -> None:
        self._count, self._rng = len(terms), rng
        self._rows = np.ascontiguousarray(np.vstack([at_means(terms), known]).T)
        self._gram = self._rows.T @ self._rows
        lacking = np.isnan(terms)
        waiting = np.asarray(lacking.any(axis=1))
        self._categories = []
        for block in (block for block in categories if waiting[block].any()):
            # What is missing whenever the category is, as its products are, is drawn after it.
            follows = waiting & lacking[:, lacking[block[0]]].all(axis=1)
            predictors = np.r_[len(terms) : len(self._gram), np.flatnonzero(~follows)]
            self._categories.append(
                _Category(block, lacking[block[0]], predictors, bounds[:, block])
            )
            waiting[block] = False
        patterns: dict[bytes, list[int]] = {}
        for at in np.flatnonzero(waiting).tolist():
            patterns.setdefault(lacking[at].tobytes(), []).append(at)
        # The other terms that are missing together, with the rows that lack them.
        self._numbers = [(np.array(b), np.flatnonzero(lacking[b[0]])) for b in patterns.values()]

    def advance(self, sweeps: int) -> Floats:
        """A single block does not depend on its last draw, so one sweep is enough."""
        for _ in range(sweeps if len(self._numbers) + len(self._categories) > 1 else 1):
            for category in self._categories:
                drawn = category.draw(self._rows, self._rng)
                self._put(category.block, np.flatnonzero(category.lacking), drawn)
            for block, lacking in self._numbers:
                self._put(block, lacking, self._draw(block, lacking))
        return self._rows[:, : self._count].T

    def _put(self, block: Ints, lacking: Ints, drawn: Floats) -> None:
        rows = self._rows[lacking]
        self._gram[block] -= rows[:, block].T @ rows
        rows[:, block] = drawn
        self._gram[block] += drawn.T @ rows
        self._gram[:, block] = self._gram[block].T
        self._rows[np.ix_(lacking, block)] = drawn

    def _draw(self, block: Ints, lacking: Ints) -> Floats:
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
        return np.asarray(rows @ coefficients + noise)


class _Category:
    """A logit of each level against the commonest, which follows the other terms' draws."""

    def __init__(self, block: Ints, lacking: Bools, predictors: Ints, bounds: Floats) -> None:
        self.block, self.lacking = block, lacking
        self._predictors, self._bounds = predictors, bounds
        # For each level but the commonest: its rows' weights, the coefficients, their covariance.
        self._fits: dict[int, tuple[Floats, Floats, Floats]] = {}

    def draw(self, rows: Floats, rng: np.random.Generator) -> Floats:
        levels = (rows[:, self.block] > 0) @ np.arange(1, len(self.block) + 1)
        if not self._fits:
            self._fit(rows, levels)
        linear = np.zeros((len(self.block) + 1, int(self.lacking.sum())))
        padded, unseen = np.zeros(rows.shape[1]), rows[self.lacking][:, self._predictors]
        for level, (weights, coefficients, covariance) in self._fits.items():
            padded[self._predictors] = coefficients
            residuals = weights * ((levels == level) - expit(rows @ padded))
            gradient = (residuals @ rows)[self._predictors] - _RIDGE * coefficients
            step = covariance @ gradient
            # One Newton step at the first fit's curvature, no longer than that can be trusted for.
            coefficients += step / max(1.0, np.sqrt(gradient @ step / len(step)))
            noise = np.linalg.cholesky(covariance) @ rng.normal(size=len(step))
            linear[level] = unseen @ (coefficients + noise)
        drawn = (linear + rng.gumbel(size=linear.shape)).argmax(axis=0)
        is_level = drawn[:, None] == np.arange(1, len(linear))
        return np.asarray(np.where(is_level, self._bounds[1], self._bounds[0]))

    def _fit(self, rows: Floats, levels: Ints) -> None:
        commonest = int(np.bincount(levels[~self.lacking], minlength=1).argmax())
        terms = rows[:, self._predictors].T
        for level in range(len(self.block) + 1):
            if level != commonest:
                weights = np.isin(levels, (level, commonest)) * ~self.lacking * 1.0
                chosen = (levels == level) * 1.0
                fit = regress(terms, chosen, weights, logistic=True, free=0, shrinkage=_RIDGE)
                self._fits[level] = weights, fit.coefficients, fit.covariance
