"""What the adjustment absorbed: each factor's loadings, what acts on it, and what it acts on."""

import numpy as np
import pandas as pd

from edgewise.arrays import Array
from edgewise.layers.adjustment.record import Term
from edgewise.layers.evidence.multiplicity import p_values, q_values, statistics_of
from edgewise.layers.results.listing import Listing, joined, stacked

_FACTOR_COLUMNS = ["factor", "layer", "variance_explained", "variables", "sources", "targets"]
_LINK_COLUMNS = ["source", "target", "source_layer", "target_layer", "weight", "p_value", "q_value"]
_NAMES_IN_CELL = 10


def factor_names(term: Term, count: int) -> Array:
    own = ["depth"] if term.kind == "depth" else [f"factor{k + 1}" for k in range(count)]
    return np.array([f"{term.layer}:{name}" for name in own], object)


def factor_tables(listing: Listing) -> dict[str, pd.DataFrame]:
    """`factors`; and if there are any, their `loadings` and `factor_edges`."""
    factors, loadings, links = [], [], []
    for name, block in listing.cohort.blocks.items():
        if not block.scores or block.scaling is None:
            continue
        variables = np.arange(block.size)
        slopes = block.adjustment.split(block.scaling.coefficients[1:] / block.scaling.scales)
        terms = [Term(scores.kind, name) for scores in block.scores]
        own = np.vstack([slopes[term] for term in terms])
        own /= np.sqrt(1 + np.square(own).sum(axis=0))
        names = np.concatenate([factor_names(term, len(slopes[term])) for term in terms])
        labels = listing.names(name, variables)
        largest = np.argsort(-np.abs(own), axis=1, kind="stable")[:, :_NAMES_IN_CELL]
        columns = {"factor": names, "layer": name, "variance_explained": np.mean(own**2, axis=1)}
        factors.append(pd.DataFrame(columns | {"variables": [*map(", ".join, labels[largest])]}))
        columns = {"variable": labels, "layer": name}
        loadings.append(pd.DataFrame(columns | dict(zip(names, own.round(3), strict=True))))
        if listing.mapper.has_factors(name):
            links += [_causes(listing, parent, name) for parent in block.parents]
            links += [_effects(listing, name, child.name) for child in listing.model.children(name)]
    table, edges = stacked(factors, _FACTOR_COLUMNS), stacked(links, _LINK_COLUMNS)
    if table.empty:
        return {"factors": table}
    edges = edges.sort_values("p_value", kind="stable", ignore_index=True)
    for column, end, other in ("sources", "target", "source"), ("targets", "source", "target"):
        owners = pd.Index(table["factor"]).get_indexer(pd.Index(edges[end]))
        others = edges[other].to_numpy()[owners >= 0]
        table[column] = joined(owners[owners >= 0], others, len(table), _NAMES_IN_CELL)
    return {
        "factors": table,
        "loadings": pd.concat(loadings, ignore_index=True),
        "factor_edges": edges,
    }


def _causes(listing: Listing, parent: str, name: str) -> pd.DataFrame:
    found, term = listing.mapper.associations(parent, name, "factors"), Term("factors", name)
    names = factor_names(term, listing.cohort.blocks[name].adjustment.blocks[term].shape[1])
    p = p_values(found.statistics)
    ends = listing.names(parent, found.sources), names[found.targets], parent, name
    columns = (*ends, found.correlations, p, np.maximum(found.q_values, p))
    return pd.DataFrame(dict(zip(_LINK_COLUMNS, columns, strict=True)))


def _effects(listing: Listing, name: str, child: str) -> pd.DataFrame:
    """Each factor's partial correlation with each of the child's variables, given the others."""
    block, samples = listing.cohort.blocks[child], listing.cohort.having(name, child)
    own, term = block.adjustment.on(samples), Term("factors", name)
    adjustment = own.without_factors(set(listing.cohort.blocks) - {name})
    values = block.values(np.arange(block.size), samples, adjustment)
    scores, rows = (adjustment.unit_residuals(each) for each in (own.blocks[term].T, values))
    inverse, products = np.linalg.pinv(scores @ scores.T), scores @ rows.T
    slopes = inverse @ products
    alone = slopes / np.sqrt(np.maximum(inverse.diagonal(), 1e-12))[:, None]
    r = alone / np.sqrt(np.maximum(1 - np.sum(slopes * products, axis=0) + alone**2, 1e-12))
    p = p_values(statistics_of(r.ravel(), own.freedom + 1))
    q = q_values(p * len(p))
    found = q <= listing.options.fdr
    factors, targets = np.divmod(np.flatnonzero(found), block.size)
    ends = factor_names(term, len(scores))[factors], listing.names(child, targets), name, child
    return pd.DataFrame(
        dict(zip(_LINK_COLUMNS, (*ends, r.ravel()[found], p[found], q[found]), strict=True))
    )
