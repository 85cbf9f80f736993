"""Which sources move each target, directly or not: forward selection over whole scans.

Each round scans what the earlier picks leave of a target, so linked sources make one finding. A
finding's p-value is given the stronger ones. Nothing here looks at a target's neighbours.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.data.layer import Matrix
from edgewise.layers.adjustment.ancestry import spaced
from edgewise.layers.adjustment.record import Adjustment
from edgewise.layers.evidence.cis import CisBands
from edgewise.layers.evidence.multiplicity import (
    Multiplicity,
    clumping,
    correlations_at,
    p_values,
    q_values,
    statistics_at,
    statistics_of,
)
from edgewise.layers.evidence.regressions import CONCENTRATED, USUAL
from edgewise.layers.evidence.scan import Scanner
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

_MOST_ROUNDS = 30
_CANDIDATES, _TARGETS_PER_TASK = 24, 256
# A scan leaves the earlier picks in its sources, so it understates a correlation a little.
_SLACK = 0.9
# Near pairs with a smaller statistic say nothing of where effects lie.
_TELLING = 3.0


class Pairing(NamedTuple):
    """Sources as they are stored, and targets as residuals of length 1, on the same samples."""

    sources: Matrix
    targets: Floats
    adjustment: Adjustment
    genotypes: bool
    near: CisBands | None = None

    def rows(self, sources: Ints) -> Floats:
        return self.adjustment.unit_residuals(self.sources.read(sources))

    def log_bayes_factors(self, statistics: Floats) -> Floats:
        """Wakefield's, under a normal prior on the effect."""
        ratio = self.adjustment.freedom * THRESHOLDS.effect_size**2
        return np.asarray(statistics / 2 * ratio / (1 + ratio) - np.log1p(ratio) / 2)


@dataclass(frozen=True)
class Associations:
    """By target, in the order found. `expected` is the number of chance findings as strong."""

    sources: Ints
    targets: Ints
    correlations: Floats
    statistics: Floats
    expected: Floats
    search: Multiplicity

    @property
    def q_values(self) -> Floats:
        return q_values(self.expected)

    def only(self, kept: Ints | Bools) -> "Associations":
        numbers = self.correlations[kept], self.statistics[kept], self.expected[kept]
        return Associations(self.sources[kept], self.targets[kept], *numbers, self.search)


def bands_of(near: CisBands | None, sources: Ints, targets: Ints) -> Ints:
    return np.zeros(len(sources), np.intp) if near is None else near.bands(sources, targets)


def associate(pairing: Pairing, fdr: float, runtime: Runtime) -> Associations:
    """Those that a false discovery rate of `fdr` admits."""
    near, adjustment, count = pairing.near, pairing.adjustment, len(pairing.targets)
    pairs = near.counts if near else np.array([pairing.sources.shape[0] * count], np.float64)
    search = Multiplicity(pairs, np.ones(len(pairs)))
    if pairing.genotypes:
        search = replace(search, clumping=clumping(pairing.sources, adjustment))
    # The most chance findings that the rate can come to allow.
    allowed = fdr * (2 * count + 20)
    inflation, residuals = inflation_of(pairing), pairing.targets.copy()
    scanner = Scanner(pairing.sources, adjustment, near)
    picks, active = np.empty((4, 0)), np.arange(count)
    for step in range(_MOST_ROUNDS):
        needed = search.thresholds(allowed)
        taken = np.bincount(picks[1].astype(np.intp), minlength=count).astype(np.float64)
        floors, near_floors = (
            _SLACK * correlations_at(least * inflation, adjustment.freedom - taken)[active]
            for least in (needed[-1], needed[0] if step else _TELLING)
        )
        sources, targets, sizes = scanner.scan(
            residuals[active], active, floors, near_floors, runtime
        )
        statistics = statistics_of(sizes, adjustment.freedom) / inflation[targets]
        if near is not None and not step:
            weights = near.learned_weights(sources, targets, pairing.log_bayes_factors(statistics))
            search = replace(search, weights=weights)
            needed = search.thresholds(allowed)
        excess = statistics - needed[bands_of(near, sources, targets)]
        best = _best_few(targets, sources, excess, statistics > _SLACK**2 * (statistics - excess))
        pick = partial(
            _pick, pairing, picks, sources[best], targets[best], needed, inflation, residuals
        )
        offered = np.unique(targets[best])
        tasks = np.array_split(offered, range(_TARGETS_PER_TASK, len(offered), _TARGETS_PER_TASK))
        if not len(offered) or not (new := np.hstack(runtime.map(pick, tasks))).size:
            break
        picks, active = np.hstack([picks, new]), np.unique(new[1].astype(np.intp))
    return _admitted(picks[:, np.argsort(picks[1], kind="stable")], search, pairing, fdr)


def _admitted(picks: Floats, search: Multiplicity, pairing: Pairing, fdr: float) -> Associations:
    """In two stages (Benjamini, Krieger and Yekutieli, 2006): a target that has an effect in cis
    cannot have a false first one there. A further one has a lower weight."""
    sources, targets = picks[:2].astype(np.int64)
    bands, enriched = (
        bands_of(pairing.near, sources, targets),
        search.weights >= THRESHOLDS.cis_enrichment,
    )
    in_cis = np.flatnonzero(enriched[bands])
    firsts = in_cis[np.unique(targets[in_cis], return_index=True)[1]]
    statistics, further = picks[3].copy(), np.setdiff1d(in_cis, firsts)
    statistics[further] = statistics_at(p_values(statistics[further]) / THRESHOLDS.further_cis)

    def ranked(search: Multiplicity) -> Associations:
        expected = search.expected(statistics, bands)
        for _ in range(np.bincount(targets).max(initial=0)):  # None outranks the picks it rests on.
            expected[1:] = np.maximum(expected[1:], expected[:-1] * (targets[1:] == targets[:-1]))
        return Associations(sources, targets, picks[2], picks[3], expected, search)

    found = ranked(search)
    if pairing.near is not None:
        placed = np.count_nonzero(~np.isnan(pairing.near.targets))
        spent = (1 - fdr) * np.count_nonzero(found.q_values[firsts] <= fdr) / placed
        left = 1 - enriched * spent * (1 - THRESHOLDS.further_cis)
        found = ranked(replace(search, pairs=search.pairs * left))
    return found.only(found.q_values <= fdr)


def inflation_of(pairing: Pairing) -> Floats:
    """By how much relatives, and samples that are noisier than others, swell chance statistics."""
    sources = np.square(pairing.rows(spaced(pairing.sources.shape[0], 200))).mean(axis=0)
    shared = len(sources) * np.square(pairing.targets).mean(axis=0) @ sources
    return np.asarray(pairing.adjustment.inflation(pairing.targets) * max(shared / USUAL, 1))


def _best_few(targets: Ints, sources: Ints, scores: Floats, eligible: Bools) -> Ints:
    """Each target's best candidates, sorted by target and then by source."""
    order = np.flatnonzero(eligible)
    order = order[np.lexsort((sources[order], -scores[order], targets[order]))]
    rank = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    order = order[rank < _CANDIDATES]
    return np.asarray(order[np.lexsort((sources[order], targets[order]))])


def _pick(
    pairing: Pairing,
    earlier: Floats,
    sources: Ints,
    targets: Ints,
    needed: Floats,
    inflation: Floats,
    residuals: Floats,
    chosen: Ints,
) -> Floats:
    """Rows of source, target, correlation and statistic for these targets' new picks."""
    old, own = earlier[:2, np.isin(earlier[1], chosen)].astype(np.int64), np.isin(targets, chosen)
    sources, targets = np.r_[old[0], sources[own]], np.r_[old[1], targets[own]]
    needs = needed[bands_of(pairing.near, sources, targets)]
    needs[: old.shape[1]] = -np.inf
    order = np.argsort(targets, kind="stable")
    sources, targets, needs = sources[order], targets[order], needs[order]
    distinct, slots = np.unique(sources, return_inverse=True)
    starts, found = np.r_[np.searchsorted(targets, chosen), len(targets)], np.zeros((3, len(slots)))
    freedom = float(pairing.adjustment.freedom)
    _forward(
        pairing.rows(distinct), slots, starts, chosen, needs, inflation, freedom, residuals, found
    )
    new = np.flatnonzero((found[0] > 0) & np.isfinite(needs))
    new = new[np.argsort(found[0, new], kind="stable")]
    return np.vstack([sources[new], targets[new], found[1:, new]])


@kernel(fastmath=True)
def _forward(
    rows: Floats,
    slots: Ints,
    starts: Ints,
    targets: Ints,
    needs: Floats,
    inflation: Floats,
    freedom: float,
    residuals: Floats,
    found: Floats,
) -> None:
    """Take each target's candidates while one has the statistic that it needs; first those that
    need −∞. `found` gets a pick's turn, correlation and statistic. Residuals keep length 1."""
    n = rows.shape[1]
    for k in range(len(targets)):
        first, size, y = starts[k], starts[k + 1] - starts[k], residuals[targets[k]]
        left = np.empty((size, n))
        for a in range(size):
            for t in range(n):
                left[a, t] = rows[slots[first + a], t]
        for turn in range(min(size, int(freedom / 4))):
            best, most, r_best, statistic_best, length = -1, 0.0, 0.0, 0.0, 1.0
            for a in range(size):
                product, square, fourth = 0.0, 0.0, 0.0
                for t in range(n):
                    term = left[a, t] * y[t]
                    product += term
                    square += left[a, t] * left[a, t]
                    fourth += term * term
                if square > 0.05:
                    r2 = min(product * product / square, 1 - 1e-12)
                    swell = max(n * fourth / square / (1 + 2 * r2) / CONCENTRATED, 1.0)
                    statistic = -(freedom - turn - 1.5) * math.log1p(-r2)
                    statistic /= swell * inflation[targets[k]]
                    # Of equal candidates the first is taken, whatever rounding makes of them.
                    if statistic - needs[first + a] > most * (1 + 1e-9):
                        best, most, length = a, statistic - needs[first + a], math.sqrt(square)
                        r_best, statistic_best = product / length, statistic
            if best < 0:
                break
            at = first + best
            found[0, at], found[1, at], found[2, at] = turn + 1, r_best, statistic_best
            unit, rest = np.empty(n), math.sqrt(max(1 - r_best * r_best, 1e-12))
            for t in range(n):
                unit[t] = left[best, t] / length
                y[t] = (y[t] - r_best * unit[t]) / rest
            for a in range(size):
                along = 0.0
                for t in range(n):
                    along += left[a, t] * unit[t]
                for t in range(n):
                    left[a, t] -= along * unit[t]
