"""Loci with many targets, whether a factor absorbed them or not, and their likeliest mediators."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import pdtrc

from edgewise.arrays import Ints
from edgewise.layers.adjustment.record import Term
from edgewise.layers.evidence.associations import Pairing
from edgewise.layers.evidence.multiplicity import correlations_at, credit
from edgewise.layers.pathways.factors import factor_names
from edgewise.layers.results.listing import Listing, stacked
from edgewise.layers.thresholds import THRESHOLDS

HOTSPOT_COLUMNS = [
    *("source", "layer", "chromosome", "position", "targets", "factors", "candidates"),
    "target_names",
]
_CANDIDATES = 10


def hotspots(listing: Listing) -> pd.DataFrame:
    rows = [
        row
        for name, block in listing.cohort.blocks.items()
        for parent in block.parents
        if parent in listing.linked and block.size >= THRESHOLDS.hotspot_targets
        for row in _Hotspots(listing, parent, name).rows()
    ]
    table = stacked([pd.DataFrame(rows)], HOTSPOT_COLUMNS)
    return table.sort_values("targets", ascending=False, kind="stable", ignore_index=True)


class _Hotspots:
    """A target counts if the locus moves it given the factors or, where the locus acts on a
    factor, without them."""

    def __init__(self, listing: Listing, source: str, target: str) -> None:
        self.listing, self.source, self.target = listing, source, target
        self.found = found = listing.mapper.associations(source, target)
        self.far = listing.in_cis(source, target, found.sources, found.targets) != 1
        self.on_factors = listing.mapper.known(source, target, "factors")
        self.least = found.search.thresholds(
            listing.options.fdr * float(credit(len(found.sources)))
        )[-1]

    def rows(self) -> Iterator[dict[str, Any]]:
        listing, source, target = self.listing, self.source, self.target
        views: list[Pairing] = []
        leads: list[int] = []
        for variants in self._loci():
            if not views:
                views = [
                    listing.mapper.pairing(source, target, view) for view in ("adjusted", "plain")
                ]
            factors = self._factors(variants)
            own = views[: 1 + bool(len(factors))]
            r = np.stack([view.rows(variants) @ view.targets.T for view in own])
            least = correlations_at(self.least, np.array([view.adjustment.freedom for view in own]))
            passing = np.abs(r) >= least[:, None, None]
            best = int(np.sum(r**2 * passing.any(axis=1, keepdims=True), axis=(0, 2)).argmax())
            moved = passing[:, best].max(axis=0)
            moved[self.found.targets[self.far & np.isin(self.found.sources, variants)]] = True
            lead = variants[[best]]
            near = (
                listing.in_cis(source, target, lead.repeat(len(moved)), np.arange(len(moved))) == 1
            )
            targets = np.flatnonzero(moved & ~near)
            targets = targets[np.argsort(-np.abs(r[:, best, targets]).max(axis=0), kind="stable")]
            # The shoulder of a strong locus climbs to its peak, which is listed already.
            seen = np.square(views[1].rows(np.array(leads, int)) @ views[1].rows(lead)[0])
            if len(targets) < THRESHOLDS.hotspot_targets or (seen > THRESHOLDS.locus_r2).any():
                continue
            leads.append(lead[0])
            ranked = _mediators(own[-1], lead, np.flatnonzero(near), targets)
            yield {
                "source": listing.names(source, lead)[0],
                "layer": target,
                **{key: each[0] for key, each in listing.locations(source, lead).items()},
                "targets": len(targets),
                "factors": ", ".join(factors) or None,
                "candidates": ", ".join(listing.names(target, ranked)) or None,
                "target_names": ", ".join(listing.names(target, targets)),
            }

    def _loci(self) -> Iterator[Ints]:
        """The variants of each locus that acts on a factor, and then of each crowded one."""
        listing, size = self.listing, self.listing.cohort.blocks[self.source].size
        linked = listing.linked[self.source]
        close = linked[linked["r"] ** 2 >= THRESHOLDS.locus_r2]
        loci = sp.csr_array((np.ones(len(close)), (close["lead"], close["other"])), (size, size))
        counts, spent = (
            np.bincount(self.found.sources[self.far], minlength=size),
            np.zeros(size, bool),
        )
        leads = np.flatnonzero(counts)
        crowds = (counts + loci @ counts)[leads]
        # By chance, a locus holds its share of all the associations.
        widths = 1 + np.diff(loci.indptr)[leads]
        chance = pdtrc(crowds - 1, counts.sum() * widths / size) * size / widths
        crowded = (crowds >= THRESHOLDS.hotspot_targets) & (chance < listing.options.fdr)
        leads = leads[crowded][np.argsort(-crowds[crowded], kind="stable")]
        if self.on_factors is not None:
            leads = np.r_[self.on_factors.sources[np.argsort(self.on_factors.expected)], leads]
        for lead in leads.tolist():
            if not spent[lead]:
                spent[variants := listing.locus(self.source, lead)] = True
                yield variants

    def _factors(self, variants: Ints) -> list[str]:
        if self.on_factors is None:
            return []
        own = np.unique(self.on_factors.targets[np.isin(self.on_factors.sources, variants)])
        return list(factor_names(Term("factors", self.target), own.max(initial=0) + 1)[own])


def _mediators(view: Pairing, lead: Ints, near: Ints, targets: Ints) -> Ints:
    """The genes in cis that the locus moves, by how well each goes with the targets given the
    locus, in the direction that mediation would give."""
    variant = view.rows(lead)[0]
    r = view.targets @ variant
    near = near[np.abs(r[near]) > correlations_at(np.array(4.0), view.adjustment.freedom)]
    genes, moved = (
        (view.targets[each] - r[each, None] * variant)
        * (np.sign(r[each]) / np.sqrt(np.maximum(1 - r[each] ** 2, 1e-12)))[:, None]
        for each in (near, targets)
    )
    # A gene that the locus hardly moves is sooner one of its targets than their cause.
    scores = genes @ moved.mean(axis=0) * np.abs(r[near])
    return np.asarray(near[np.argsort(-scores, kind="stable")][:_CANDIDATES])
