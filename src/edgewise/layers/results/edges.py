"""A fitted layer's rows of the edge table, and the credible sets of those from variants."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.evidence.fine_mapping import credible_sets
from edgewise.layers.model.record import Parameters
from edgewise.layers.pathways.totals import Regression
from edgewise.layers.results.listing import Listing, joined, stacked
from edgewise.layers.selection.bootstrap import RIVAL_R2, Rivals, at, frequencies
from edgewise.layers.thresholds import THRESHOLDS

EDGE_COLUMNS = [
    *("source", "target", "kind", "weight", "source_layer", "target_layer", "shrunk_weight"),
    *("direct_effect", "total_effect", "allele", "proxies", "std_error", "p_value", "q_value"),
    *("total_std_error", "marginal_effect", "cis", "credible_set", "few_carriers"),
]
SET_COLUMNS = ["source", "target", "variant", "probability"]
_PROXIES_IN_CELL = 50


def proxies(listing: Listing, layer: str, least: float | None = None) -> pd.DataFrame:
    linked = listing.linked[layer]
    close = linked["r"] ** 2 >= (least or listing.options.proxy_r2) - 1e-4
    return linked[close & linked["lead"].isin(listing.chain.with_edges(layer))]


def layer_edges(listing: Listing, name: str) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The edges inside a layer, then those from each parent; and their credible sets."""
    evidence, frames, sets = listing.chain.evidence[name], [], []
    for family, source in enumerate((name, *listing.cohort.blocks[name].parents)):
        own = evidence.family == family
        frame = _frame(listing, source, name, evidence.errors[own])
        frames.append(frame.assign(p_value=evidence.p_values[own], q_value=evidence.q_values[own]))
        if family and len(frame) and source in listing.linked:
            sets.append(_add_variants(frames[-1], listing, source, name))
    edges = stacked(frames, EDGE_COLUMNS)
    if listing.options.bootstrap and len(edges):
        with listing.runtime.stage(f"resampling {name}"):
            edges["confidence"] = _confidence(listing, name)
    return edges, sets


def _frame(listing: Listing, source: str, target: str, errors: Floats) -> pd.DataFrame:
    layer, (sources, targets) = listing.model.layers[target], listing.chain.edges(source, target)
    parent, rows = None if source == target else source, listing.places(source, sources)
    weight = _weight(layer.weights("refitted"), parent, rows, targets)
    frame = pd.DataFrame(
        {
            "source": listing.names(source, sources),
            "target": listing.names(target, targets),
            "kind": "directed" if parent else "undirected",
            "weight": weight,
            "source_layer": source,
            "target_layer": target,
            "shrunk_weight": _weight(layer.weights("shrunk"), parent, rows, targets),
        }
    )
    if parent is None or not len(rows):
        # A partial correlation is the geometric mean of its two regressions' coefficients.
        return frame.assign(std_error=errors * np.sqrt(np.maximum(1 - weight**2, 0)))
    units = listing.spans(target, targets) / listing.spans(source, sources)
    totals = layer.totals[parent]
    found = totals.find(rows, targets)
    return frame.assign(
        direct_effect=weight * units,
        std_error=errors * units,
        total_effect=np.r_[totals.effects, np.nan][found] * units,
        total_std_error=np.r_[totals.errors, np.nan][found] * units,
        cis=listing.in_cis(source, target, sources, targets),
    )


def _add_variants(frame: pd.DataFrame, listing: Listing, source: str, target: str) -> pd.DataFrame:
    """Add the columns that only a variant's edge has, and return the credible sets."""
    (sources, targets), block = listing.chain.edges(source, target), listing.cohort.blocks[source]
    variables, mapper = block.layer.variables, listing.mapper
    if "allele" in variables:
        frame["allele"] = variables["allele"].to_numpy()[sources]
    leads, lead = np.unique(sources, return_inverse=True)
    near = proxies(listing, source)
    near = near[near["lead"].isin(leads)]
    owners, names = np.searchsorted(leads, near["lead"]), variables.index[near["other"]].to_numpy()
    frame["proxies"] = np.array(joined(owners, names, len(leads), _PROXIES_IN_CELL), object)[lead]
    plain = Regression.of(listing.cohort, source, target, leads)
    units = listing.spans(target, targets) / listing.spans(source, sources)
    frame["marginal_effect"] = plain.marginal(lead, targets)[0] * units
    frame["few_carriers"] = (plain.carriers() < THRESHOLDS.few_carriers)[lead]
    pairing, found = mapper.pairing(source, target), mapper.associations(source, target)
    sets = credible_sets(pairing, found, sources, targets, listing.linked[source], listing.runtime)
    edge, names = sets["edge"].to_numpy(), listing.names(source, sets["variant"].to_numpy())
    frame["credible_set"] = joined(edge, names, len(frame))
    ends = frame[["source", "target"]].iloc[edge]
    return ends.assign(variant=names, probability=sets["probability"].to_numpy().round(4))


def _weight(weights: Parameters, parent: str | None, rows: Ints, columns: Ints) -> Floats:
    """A partial correlation inside a layer, and a standardised coefficient into it."""
    diagonal = weights.precision.diagonal()
    if parent is None:
        entries = at(weights.precision, rows, columns)
        return np.asarray(0 - entries / np.sqrt(diagonal[rows] * diagonal[columns]))
    return np.asarray(0 - at(weights.thetas[parent], rows, columns) / diagonal[columns])


def _confidence(listing: Listing, name: str) -> Floats:
    cohort, chain, options = listing.cohort, listing.chain, listing.options
    rivals = {}
    for parent in listing.linked.keys() & set(cohort.blocks[name].parents):
        size = cohort.blocks[parent].size
        rivals[parent] = Rivals(
            *(
                sp.eye_array(size, format="csr")
                + sp.csr_array((np.ones(len(pairs)), (pairs["lead"], pairs["other"])), (size, size))
                for pairs in (proxies(listing, parent, RIVAL_R2), proxies(listing, parent))
            )
        )
    return frequencies(cohort, chain, name, rivals, options, listing.runtime)
