"""Each trait's loci, and the mediators that explain them.

A mediator g of a locus s and a trait t must beat the rival accounts (Schadt et al., 2005; Millstein
et al., 2009):

- linkage: g's variant explains t about as well as t's own best one does;
- pleiotropy: g and t are related given both variants, and more closely than s and t are;
- reverse causation: s and g are related given t, and more closely than s and t are;
- confounding: the mediated effect has the total's sign, and does not clearly exceed it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.evidence.mapping import View
from edgewise.layers.evidence.multiplicity import p_values, q_values, statistics_of
from edgewise.layers.pathways.routes import Routes
from edgewise.layers.pathways.totals import Regression
from edgewise.layers.results.listing import Listing, stacked
from edgewise.layers.thresholds import THRESHOLDS

PATH_COLUMNS = [
    *("source", "mediator", "target", "effect", "module", "weight", "p_value", "q_value"),
    *("share", "share_low", "share_high", "total_effect", "locus", "route"),
]
LOCUS_COLUMNS = [
    *("target", "source", "chromosome", "position", "effect", "std_error", "p_value", "q_value"),
    "mediators",
]


class _Candidate(NamedTuple):
    """`locus` and `eqtl` are places among the trait's and the mediator's associations."""

    locus: int
    eqtl: int
    source: int
    route: str | None


def loci_and_paths(listing: Listing) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Over every three layers in a row. Loci go by trait, and paths from the strongest down."""
    triples = listing.cohort.triples()
    paths = stacked([_paths(listing, *triple) for triple in triples], PATH_COLUMNS)
    paths = paths.sort_values("weight", key=abs, ascending=False, kind="stable", ignore_index=True)
    ends = dict.fromkeys((first, last) for first, _, last in triples)
    views: tuple[View, ...] = ("adjusted", "sums")
    loci = [_loci(listing, *pair, view, paths) for pair in ends for view in views]
    return stacked(loci, LOCUS_COLUMNS), paths


def _loci(listing: Listing, first: str, last: str, view: View, paths: pd.DataFrame) -> pd.DataFrame:
    """Of the traits, or of their sums. A sum's mediators are those of its parts."""
    if (found := listing.mapper.known(first, last, view)) is None:
        return pd.DataFrame()
    block, plain = (
        listing.cohort.blocks[last],
        Regression.of(listing.cohort, first, last, found.sources),
    )
    traits = listing.names(last, np.arange(block.size))
    if view == "sums":
        names, summing = np.array([*block.sums()], object), block.summing()
        units: Floats = np.ones(len(names))
        measured = summing**2 @ plain.measured / np.square(summing).sum(axis=1)
        plain = replace(plain, targets=summing @ plain.targets, measured=measured)
        parts = [traits[own] for own, _ in block.sums().values()]
    else:
        names, units, parts = traits, listing.spans(last, np.arange(block.size)), [*traits[:, None]]
    slopes, errors = plain.marginal(np.arange(len(found.sources)), found.targets)
    units = units[found.targets] / listing.spans(first, found.sources)
    mediators: list[str | None] = [None] * len(slopes)
    mediated = set(paths["target"])
    for at, (lead, trait) in enumerate(zip(found.sources, found.targets, strict=True)):
        if not mediated.isdisjoint(parts[trait]):
            leads = listing.names(
                first, listing.locus(first, lead)[: None if view == "sums" else 1]
            )
            own = paths["target"].isin(parts[trait]) & paths["locus"].isin(leads)
            mediators[at] = ", ".join(paths["mediator"][own].unique()) or None
    p = p_values(found.statistics)
    return pd.DataFrame(
        {
            "target": names[found.targets],
            "source": listing.names(first, found.sources),
            **listing.locations(first, found.sources),
            "effect": slopes * units,
            "std_error": errors * units,
            "p_value": p,
            "q_value": np.maximum(found.q_values, p),
            "mediators": mediators,
        }
    )


def _candidates(listing: Listing, first: str, middle: str, last: str) -> Iterator[_Candidate]:
    """Each variable of the middle layer that a trait's locus moves."""
    loci, eqtls = (listing.mapper.associations(first, each) for each in (last, middle))
    routes = Routes(listing, first, middle, last)
    for locus, (lead, trait) in enumerate(zip(loci.sources, loci.targets, strict=True)):
        variants = listing.locus(first, lead)
        near = np.flatnonzero(np.isin(eqtls.sources, variants))
        for eqtl in near[np.unique(eqtls.targets[near], return_index=True)[1]].tolist():
            source, route = routes.through(variants, eqtls.targets[eqtl], trait)
            yield _Candidate(locus, eqtl, eqtls.sources[eqtl] if route is None else source, route)


def _paths(listing: Listing, first: str, middle: str, last: str) -> pd.DataFrame:
    cohort, fdr = listing.cohort, listing.options.fdr
    candidates = pd.DataFrame(_candidates(listing, first, middle, last), columns=_Candidate._fields)
    samples = cohort.having(first, middle, last)
    adjustment = cohort.blocks[last].adjustment.on(samples)
    if candidates.empty:
        return pd.DataFrame()
    loci, eqtls = (listing.mapper.associations(first, each) for each in (last, middle))
    locus, eqtl, sources = (candidates[key].to_numpy() for key in ("locus", "eqtl", "source"))
    leads, genes, traits = loci.sources[locus], eqtls.targets[eqtl], loci.targets[locus]
    variants, (own, lead) = _distinct(sources, leads)
    plain = Regression.of(cohort, first, last, variants)
    total, error = plain.marginal(own, traits)
    best = np.divide(*plain.marginal(lead, traits)) ** 2
    calls = plain.deviations[:, np.isin(cohort.having(first, last), samples)]
    gene, trait = (
        cohort.blocks[name].on(samples).read(variables)
        for name, variables in [(middle, genes), (last, traits)]
    )
    measured = np.mean(~np.isnan(gene + trait), axis=1)
    # Squares stand for dominance, which a gene would otherwise pass on as mediation.
    terms = [calls[own], gene, trait, calls[lead], calls[own] ** 2, calls[lead] ** 2]
    rows = np.stack([adjustment.residuals(each) for each in terms], axis=1)
    tests = _mediation(rows @ rows.swapaxes(1, 2), np.maximum(adjustment.freedom * measured, 7))
    effect, moved = tests.effect, p_values((total / error) ** 2)
    share = effect / total
    margin = 1.96 * tests.share_error(total)
    q = np.max([q_values(len(share) * tests.p), loci.q_values[locus], eqtls.q_values[eqtl]], 0)
    p = np.max([tests.p, moved, p_values(eqtls.statistics[eqtl])], axis=0)
    kept = (np.maximum(p, q) <= fdr) & tests.closest & (share > 0) & (share - margin < 1)
    kept &= (best - (total / error) ** 2 < THRESHOLDS.same_signal) & candidates[
        "route"
    ].notna().to_numpy()
    units = listing.spans(last, traits) / listing.spans(first, sources)
    table = pd.DataFrame(
        {
            "source": listing.names(first, sources),
            "mediator": listing.names(middle, genes),
            "target": listing.names(last, traits),
            "effect": effect * units,
            "module": listing.modules(middle)[genes],
            "weight": effect / plain.spreads[traits],
            "p_value": p,
            "q_value": np.maximum(p, q),
            "share": share,
            "share_low": share - margin,
            "share_high": share + margin,
            "total_effect": total * units,
            "locus": listing.names(first, leads),
            "route": candidates["route"],
        }
    )
    return table.iloc[np.flatnonzero(kept)]


def _distinct(*lists: Ints) -> tuple[Ints, list[Ints]]:
    distinct = np.unique(np.concatenate(lists))
    return distinct, [np.searchsorted(distinct, each) for each in lists]


class _Mediation(NamedTuple):
    """The mediated effect and the direct one, with their covariances; the larger p-value against
    pleiotropy and reverse causation; and whether the source and the trait are the weakest pair."""

    effect: Floats
    covariance: Floats
    p: Floats
    closest: Bools

    def share_error(self, total: Floats) -> Floats:
        """By the delta method."""
        share = self.effect / total
        slopes = np.stack([1 - share, -share], axis=1) / total[:, None]
        return np.asarray(np.sqrt(np.einsum("ea,eab,eb->e", slopes, self.covariance, slopes)))


def _mediation(grams: Floats, freedom: Floats) -> _Mediation:
    """Each Gram matrix is of a source, a gene, a trait, and what else a link must be given."""
    grams = grams + 1e-6 * np.eye(grams.shape[1]) * (grams[:, :1, :1] + 1e-6)
    three, whole = np.linalg.inv(grams[:, :3, :3]), np.linalg.inv(grams)
    linked = statistics_of(_correlation(whole, 1, 2), freedom - 4)
    forward = statistics_of(_correlation(three, 0, 1), freedom - 1)
    into, onward, across = (np.abs(_correlation(grams, *pair)) for pair in [(0, 1), (1, 2), (0, 2)])
    a, b = grams[:, 0, 1] / grams[:, 0, 0], -three[:, 1, 2] / three[:, 2, 2]
    a_variance = (grams[:, 1, 1] / grams[:, 0, 0] - a**2) / (freedom - 1)
    slopes = np.linalg.inv(grams[:, 1::-1, 1::-1]) / (three[:, 2, 2] * (freedom - 2))[:, None, None]
    scale = np.stack([a, np.ones(len(a))], axis=1)
    covariance = slopes * scale[:, :, None] * scale[:, None, :]
    covariance[:, 0, 0] += b**2 * a_variance
    p = p_values(np.minimum(linked, forward))
    return _Mediation(a * b, covariance, p, across < np.minimum(into, onward))


def _correlation(matrices: Floats, one: int, other: int) -> Floats:
    return np.asarray(
        matrices[:, one, other] / np.sqrt(matrices[:, one, one] * matrices[:, other, other])
    )
