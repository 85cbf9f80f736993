"""Credible sets: the variants that together hold an edge's cause with a probability of 95%.

Each is the single-effect posterior over the variants linked to the edge's own, once the target's
other associations are taken out (Wang, Sarkar, Carbonetto and Stephens, 2020).
"""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

from edgewise.arrays import Floats, Ints
from edgewise.layers.evidence.associations import Associations, Pairing, bands_of
from edgewise.layers.evidence.multiplicity import statistics_of
from edgewise.layers.scans.products import paired
from edgewise.runtime.executor import Runtime

COVERAGE = 0.95
_EDGES_PER_TASK = 256


def credible_sets(
    pairing: Pairing,
    found: Associations,
    sources: Ints,
    targets: Ints,
    linked: pd.DataFrame,
    runtime: Runtime,
) -> pd.DataFrame:
    """Rows of `edge`, `variant` and `probability`, the likeliest first. Edges go by source."""
    alone = _without_others(pairing, found, sources, targets)
    edges = pd.DataFrame({"edge": np.arange(len(sources)), "lead": sources})
    own = edges.assign(other=sources)
    pairs = pd.concat([own, edges.merge(linked[["lead", "other"]])]).sort_values(
        "edge", kind="stable"
    )
    edge, variant = pairs["edge"].to_numpy(), pairs["other"].to_numpy()
    r = np.empty(len(edge))

    def correlate(first: int) -> None:
        part = slice(*np.searchsorted(edge, [first, first + _EDGES_PER_TASK]))
        distinct, slots = np.unique(variant[part], return_inverse=True)
        r[part] = paired(pairing.rows(distinct), slots, alone, edge[part])

    runtime.map(correlate, range(0, len(sources), _EDGES_PER_TASK))
    logs = pairing.log_bayes_factors(statistics_of(r, pairing.adjustment.freedom))
    logs += np.log(found.search.weights[bands_of(pairing.near, variant, targets[edge])])
    odds = np.exp(logs - np.maximum.reduceat(logs, np.searchsorted(edge, edges["edge"]))[edge])
    probability = odds / np.bincount(edge, odds)[edge]
    order = np.lexsort((-probability.round(9), edge))
    edge, variant, probability = edge[order], variant[order], probability[order]
    before = np.cumsum(probability) - probability - edge
    # Variants that the data cannot tell apart are in or out together.
    least = np.full(len(sources), np.inf)
    np.minimum.at(least, edge[before < COVERAGE], probability[before < COVERAGE])
    kept = (probability >= least[edge] * (1 - 1e-6)) | (variant == sources[edge])
    return pd.DataFrame(
        {"edge": edge[kept], "variant": variant[kept], "probability": probability[kept]}
    )


def _without_others(pairing: Pairing, found: Associations, sources: Ints, targets: Ints) -> Floats:
    """For each edge, its target less the joint effects of its associations at other loci."""
    alone = pairing.targets[targets]
    if len(found.sources):
        distinct, slots = np.unique(found.sources, return_inverse=True)
        rows, count = pairing.rows(distinct), len(slots)
        member = sp.csr_array(
            (np.ones(count), (np.arange(count), found.targets)), (count, len(pairing.targets))
        )
        one, other = (member @ member.T).nonzero()
        gram = sp.csc_array((paired(rows, slots[one], rows, slots[other]), (one, other)))
        effects = spsolve(gram, paired(rows, slots, pairing.targets, found.targets))
        edge, term = member.T.tocsr()[targets].nonzero()
        apart = found.sources[term] != sources[edge]
        # Without a refit, an edge may name another variant of the association's locus.
        is_own = np.bincount(edge[~apart], minlength=len(sources)) > 0
        edge, term = (each[apart & is_own[edge]] for each in (edge, term))
        alone -= sp.csr_array((effects[term], (edge, slots[term])), (len(alone), len(rows))) @ rows
    return np.asarray(alone / np.maximum(np.linalg.norm(alone, axis=1, keepdims=True), 1e-12))
