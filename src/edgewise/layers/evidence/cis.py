"""Which variables lie near which, and how much likelier an edge is for that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.evidence.multiplicity import Multiplicity
from edgewise.layers.problem import Sparse
from edgewise.layers.spans import places_in
from edgewise.layers.thresholds import THRESHOLDS

# Bands reach so many typical gaps between variants. That serves any units, genome and density.
_REACHES = 2.0 ** np.arange(9)
_EM_STEPS = 15


@dataclass(frozen=True, eq=False)
class CisBands:
    """Sources and targets on one axis for all chromosomes, with NaN where the place is unknown.

    Band b holds the pairs no further apart than limits[b]. The band after the last holds the rest.
    """

    sources: Floats
    targets: Floats
    limits: Floats

    @classmethod
    def of(cls, sources: pd.DataFrame, targets: pd.DataFrame, window: float | None) -> Self | None:
        """None if no pair is near. A `window` is the widest band."""
        if not all("position" in frame and "chromosome" in frame for frame in (sources, targets)):
            return None
        chromosomes, positions = _places([sources, targets])
        count, length = len(sources), np.ptp(np.nan_to_num(positions))
        spans = pd.Series(positions[:count]).groupby(chromosomes[:count]).agg(["min", "max"])
        gap = (spans["max"] - spans["min"]).sum() / count
        limits = np.unique(np.minimum(max(gap, 1e-6 * length) * _REACHES, window or length))
        if window is not None:
            limits = np.union1d(limits, window)
        spacing = length + 2 * limits[-1] + 1
        axis = np.where(chromosomes >= 0, chromosomes * spacing + positions, np.nan)
        near = cls(axis[:count], axis[count:], limits)
        return near if near.counts[:-1].any() else None

    @cached_property
    def counts(self) -> Floats:
        """The pairs in each band."""
        ordered, known = np.sort(self.sources), self.targets[~np.isnan(self.targets)]
        first, last = _within(ordered, known, self.limits[:, None])
        everything = len(self.sources) * len(self.targets)
        return np.asarray(np.diff(np.r_[0.0, (last - first).sum(axis=1), everything]))

    def bands(self, sources: Ints, targets: Ints) -> Ints:
        return np.searchsorted(self.limits, np.abs(self.sources[sources] - self.targets[targets]))

    def pairs(self, sources: Ints | slice, targets: Ints) -> tuple[Ints, Ints]:
        """Those within the widest band, as places in the two lists."""
        order, own = np.argsort(self.targets[targets]), self.sources[sources]
        first, last = _within(self.targets[targets][order], own, self.limits[-1])
        counts = np.where(np.isnan(own), 0, last - first)
        places = places_in(first, counts)
        return np.repeat(np.arange(len(own)), counts), order[places]

    def even_search(self) -> Multiplicity:
        """With as much of the error rate for the near pairs as for all the rest."""
        near, far = self.counts[:-1].sum(), self.counts[-1]
        return Multiplicity(self.counts, np.r_[np.full(len(self.limits), max(far / near, 1)), 1])

    def penalty_weights(self, sources: Ints) -> Sparse:
        """What multiplies the penalty of each near pair: the ratio of the thresholds, as z."""
        targets = np.arange(len(self.targets))
        thresholds = self.even_search().thresholds(len(targets) / 100)
        cells = self.pairs(sources, targets)
        weights = np.full(len(cells[0]), np.sqrt(thresholds[0] / thresholds[-1]))
        return sp.csr_array((weights, cells), (len(sources), len(targets)))

    def learned_weights(self, sources: Ints, targets: Ints, log_factors: Floats) -> Floats:
        """Each band's rate of effects over the last one's, by EM (Veyrieras et al., 2008).

        These are the pairs with a sizeable Bayes factor. A target has one effect or none.
        """
        bands, largest = self.bands(sources, targets), np.zeros(len(self.targets))
        np.maximum.at(largest, targets, log_factors)
        factors, none = np.exp(log_factors - largest[targets]), np.exp(-largest)
        rates = np.full(len(self.counts), 0.1 / len(self.sources))
        for _ in range(_EM_STEPS):
            odds = rates[bands] * factors
            shares = odds / (none + np.bincount(targets, odds, len(none)))[targets]
            found = np.bincount(bands, shares, len(rates))
            # One effect's worth of prior at the overall rate keeps chance from making a band.
            rates = (found + 1) / (self.counts + self.counts.sum() / (found.sum() + 1))
        rates = np.maximum.accumulate(rates[::-1])[::-1]
        return np.asarray(rates / rates[-1])

    def window(self, weights: Floats) -> float:
        """How far cis reaches: while effects are enriched, or else as far as the bands do."""
        enriched = np.flatnonzero(weights[:-1] >= THRESHOLDS.cis_enrichment)
        return float(self.limits[enriched[-1] if len(enriched) else -1])


def _within(ordered: Floats, centres: Floats, reach: Floats) -> tuple[Ints, Ints]:
    first = np.searchsorted(ordered, centres - reach)
    return first, np.searchsorted(ordered, centres + reach, side="right")


def _places(frames: Sequence[pd.DataFrame]) -> tuple[Floats, Floats]:
    """A number for each variable's chromosome, with or without "chr", or -1; and its position."""
    codes, names = pd.factorize(
        np.concatenate([each["chromosome"].to_numpy(object) for each in frames])
    )
    bare = pd.factorize(np.array([str(name).lower().removeprefix("chr") for name in names]))[0]
    positions = [each["position"].to_numpy(np.float64, na_value=np.nan) for each in frames]
    return np.r_[bare, -1.0][codes], np.concatenate(positions)
