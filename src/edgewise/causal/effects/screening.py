"""Quick linear fits that say which covariates matter to an effect."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.special import chdtrc, ndtri

from edgewise.arrays import Floats
from edgewise.causal.columns import orthonormal
from edgewise.causal.effects.regression import with_constant
from edgewise.causal.effects.study import Study
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.terms import at_means, main_terms, stacked
from edgewise.data.table import Column

# About this many covariates that do not matter pass the screen for each end.
_FALSE_PASSES = 5
# The p-value above which a variable passes for unrelated to others.
_UNRELATED = 0.001


class ConfounderScreen:
    """The study's cause and outcome beside the main terms of some columns, filled by means."""

    def __init__(self, study: Study, columns: dict[str, Column]) -> None:
        self._study, self._columns = study, columns
        self._outcomes = np.array(list(study.plain_outcomes.values()))
        self._made: dict[str, Floats] = {}

    def affordable(self, names: Sequence[str], favoured: Collection[str]) -> list[str]:
        """All the covariates if the rows can bear them, and else those that predict either end."""
        sizes = [len(self._terms(name)) for name in names]
        if sum(sizes) <= self._study.budget:
            return list(names)
        terms, owners = self._stack(names), np.repeat(np.arange(len(names)), sizes)
        exposure = self._study.exposure
        passed = [found for row in exposure for found in self._forward(row, exposure[:0], terms)]
        passed += [found for row in self._outcomes for found in self._forward(row, exposure, terms)]
        ranked = [names[owners[term]] for _, term in sorted(passed, reverse=True)]
        kept, size = [], 0
        for name in dict.fromkeys([*ranked, *(name for name in names if name in favoured)]):
            # A predictor with many levels is still cheaper to bear than its bias.
            room = len(self._study.rows) // 3 if size < self._study.budget else 0
            if size + len(self._terms(name)) <= max(room, self._study.budget):
                kept.append(name)
                size += len(self._terms(name))
        return sorted(kept)

    def follows_outcome(self, name: str, apart: Sequence[str]) -> bool:
        """Whether the outcome explains its tie to the cause, and leaves none to these others."""
        terms, exposure = self._terms(name), self._study.exposure

        def tie(others: Floats, given: Floats) -> float:
            """The χ² of their partial correlations."""
            correlations = _beyond(terms, given) @ _beyond(others, given).T
            return float(np.sum(correlations**2)) * len(self._study.rows)

        if tie(exposure, exposure[:0]) - tie(exposure, self._outcomes) < THRESHOLDS.explained_away:
            return False
        others = np.vstack([exposure, self._stack(apart)])
        return bool(chdtrc(len(terms) * len(others), tie(others, self._outcomes)) > _UNRELATED)

    def shifts(self, undecided: Sequence[str], settled: Sequence[str]) -> dict[str, float]:
        """By how many standard errors adjusting for each moves the estimate (Gelbach 2016).

        Only those that matter are given, the largest first.
        """
        exposure = self._study.exposure
        short = with_constant(exposure, self._stack(settled))
        further = self._stack(undecided)
        full = np.vstack([short, further])
        covariance = np.linalg.pinv(full @ full.T, hermitian=True)
        coefficients = self._outcomes @ full.T @ covariance
        noise = (self._outcomes - coefficients @ full).std(axis=1)
        causes = slice(1, 1 + len(exposure))
        inverse = np.linalg.pinv(short @ short.T, hermitian=True)[causes]
        imbalances = inverse @ (short @ further.T) / np.sqrt(np.diag(inverse[:, causes]))[:, None]
        effects = coefficients[:, len(short) :] / np.maximum(noise, 1e-300)[:, None]
        moves = -(effects[:, None] * imbalances).reshape(-1, len(further))
        moves = moves[np.abs(moves).sum(axis=1).argmax()]
        owners = np.repeat(np.arange(len(undecided)), [len(self._terms(n)) for n in undecided])
        shifts = np.bincount(owners, moves, len(undecided))
        order = np.argsort(np.abs(shifts), kind="stable")
        ups, downs = (np.cumsum(np.maximum(sign * shifts[order], 0)) for sign in (1, -1))
        matter = np.where(shifts[order] > 0, ups, downs) > THRESHOLDS.negligible_shift
        return {undecided[at]: float(shifts[at]) for at in order[matter][::-1]}

    def _terms(self, name: str) -> Floats:
        if name not in self._made:
            self._made[name] = at_means(main_terms(*self._study.columns([self._columns[name]])))
        return self._made[name]

    def _stack(self, names: Sequence[str]) -> Floats:
        return stacked(map(self._terms, names), len(self._study.rows))

    def _forward(self, values: Floats, given: Floats, terms: Floats) -> Iterator[tuple[float, int]]:
        """Forward selection: each term that enters, with its z."""
        threshold = -ndtri(min(0.1, _FALSE_PASSES / 2 / len(terms)))
        basis = orthonormal(with_constant(given))
        residuals = values - values @ basis.T @ basis
        norms = np.einsum("ij,ij->i", terms, terms) - ((terms @ basis.T) ** 2).sum(axis=1)
        for _ in range(self._study.budget):
            noise = np.sqrt(residuals @ residuals / max(len(values) - len(basis), 1)) or 1
            z = np.abs(terms @ residuals) / np.sqrt(np.where(norms > 1e-6, norms, np.inf)) / noise
            best = int(z.argmax())
            if z[best] < threshold:
                return
            yield float(z[best]), best
            direction = terms[best] - basis @ terms[best] @ basis
            direction /= np.linalg.norm(direction)
            basis = np.vstack([basis, direction])
            residuals = residuals - (residuals @ direction) * direction
            norms -= (terms @ direction) ** 2


def _beyond(block: Floats, given: Floats) -> Floats:
    """Orthonormal rows that span what a constant and the given terms leave of a block."""
    basis = orthonormal(with_constant(given))
    return orthonormal(block - block @ basis.T @ basis)
