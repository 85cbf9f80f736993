"""The result of a layers run: its edges, nodes, tables, details and notes."""

from typing import Any

import numpy as np
import pandas as pd

from edgewise.layers.fitting import Chain
from edgewise.layers.missing.em import MOST_STEPS
from edgewise.layers.model.modules import NO_MODULE
from edgewise.layers.options import LayersOptions
from edgewise.layers.pathways.directions import directions
from edgewise.layers.pathways.factors import factor_tables
from edgewise.layers.pathways.hotspots import hotspots
from edgewise.layers.pathways.paths import loci_and_paths
from edgewise.layers.pathways.profiles import profiles
from edgewise.layers.results.edges import EDGE_COLUMNS, SET_COLUMNS, layer_edges, proxies
from edgewise.layers.results.listing import Listing, stacked
from edgewise.layers.study.cohort import Cohort
from edgewise.messages import Note, listed
from edgewise.result import Result

TABLES = (
    *("loci", "paths", "factors", "loadings", "factor_edges", "hotspots", "credible_sets"),
    *("associations", "proxies", "oriented", "penalty_path", "convergence"),
)
_ASSUMPTIONS = [
    "The order of the layers is yours: the data do not show that one layer acts on another.",
    "Effects are linear, and the noise is roughly normal after any transformation.",
    "Samples are independent, but for the relatives that genotypes or a kinship table show.",
    "Whether a value is missing depends only on values that were measured.",
    "An unmeasured cause of a few variables, too narrow to be a factor, appears as edges.",
]


def describe(listing: Listing) -> Result:
    cohort, chain, options = listing.cohort, listing.chain, listing.options
    with listing.runtime.stage("listing the edges"):
        frames, sets = zip(*(layer_edges(listing, name) for name in chain.selected), strict=True)
        edges = stacked(list(frames), EDGE_COLUMNS + ["confidence"] * bool(options.bootstrap))
        edges = edges.astype({"cis": "boolean", "few_carriers": "boolean"})
    with listing.runtime.stage("tracing the paths"):
        tables = dict(zip(["loci", "paths"], loci_and_paths(listing), strict=True))
        tables |= factor_tables(listing)
        if listing.linked:
            tables["hotspots"] = hotspots(listing)
            tables["associations"] = profiles(listing)
            tables["credible_sets"] = stacked([each for own in sets for each in own], SET_COLUMNS)
            tables["proxies"] = _proxies(listing)
    if options.orient:
        with listing.runtime.stage("orienting"):
            tables["oriented"] = directions(listing)
    paths = [_path(chain, name) for name in chain.selected]
    tables |= {
        "penalty_path": pd.concat(paths, ignore_index=True),
        "convergence": _convergence(chain),
    }
    details = {
        "layers": [_summary(cohort, chain, name) for name in cohort.blocks],
        "covariates": list(dict.fromkeys(term.covariate for term in cohort.terms)),
        "assumptions": list(_ASSUMPTIONS),
    }
    notes = [
        *cohort.notes,
        *_cis(listing),
        *_duplicates(tables.get("proxies")),
        *_missing(cohort, chain),
    ]
    notes += _unfinished(chain, options)
    if options.orient and not listing.linked:
        notes.append(Note("orient", "No edge was directed, since that takes a layer of genotypes."))
    nodes = pd.concat([_nodes(listing, name) for name in cohort.blocks], ignore_index=True)
    nodes["position"] = nodes["position"].convert_dtypes()
    return Result("layers", nodes, edges, notes, tables, details)


def _nodes(listing: Listing, name: str) -> pd.DataFrame:
    layer, module = listing.model.layers[name], listing.modules(name)
    nodes = pd.DataFrame(
        {
            "name": listing.names(name, listing.kept[name]),
            "type": "genotype" if layer.genotypes else "continuous",
            "layer": name,
            "module": pd.arrays.IntegerArray(module.astype(np.int64), module == NO_MODULE),
            **listing.locations(name, listing.kept[name]),
            "twin_of": None,
        },
        index=layer.names,
    )
    if layer.refitted is None:
        nodes = nodes.iloc[listing.places(name, listing.chain.with_edges(name))]
    twins = listing.cohort.blocks[name].layer.twins
    copies = [copy for copy, partner in twins.items() if partner in nodes.index]
    partners = nodes.loc[[twins[copy] for copy in copies]]
    taken = (
        {each for other in listing.model.layers.values() for each in other.names} if copies else ()
    )
    renamed = [f"{name}:{copy}" if copy in taken else copy for copy in copies]
    added = partners.assign(
        name=renamed, twin_of=partners["name"], chromosome=None, position=np.nan
    )
    return pd.concat([nodes, added]) if copies else nodes


def _cis(listing: Listing) -> list[Note]:
    notes = []
    for (source, target), near in listing.cohort.near.items():
        family = listing.cohort.blocks[target].parents.index(source) + 1
        weights = listing.chain.hypotheses[target].families[family].search.weights
        window, nearest = map(_distance, (listing.cis_window(source, target) or 0, near.limits[0]))
        message = (
            f"{target}: an edge from {source} counts as cis within {window}. Near pairs need less "
            f"evidence: those within {nearest} weigh {weights[0]:,.0f} times as much as far ones."
        )
        notes.append(Note("cis", message))
    return notes


def _distance(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _path(chain: Chain, name: str) -> pd.DataFrame:
    selected = chain.selected[name]
    within, between, edges_within, edges_between, criterion = selected.points.T
    return pd.DataFrame(
        {
            "layer": name,
            "alpha_within": within,
            "alpha_between": between if chain.panel.parts[name].parents else np.nan,
            "edges_within": edges_within.astype(int),
            "edges_between": edges_between.astype(int),
            "criterion": criterion,
            "chosen": np.arange(len(within)) == selected.best,
        }
    )


def _convergence(chain: Chain) -> pd.DataFrame:
    rows = [
        (name, iteration, subgradient)
        for name in chain.selected
        for iteration, (_, subgradient) in enumerate(chain.shrunk.fits[name].history, 1)
    ]
    return pd.DataFrame(rows, columns=["layer", "iteration", "subgradient"])


def _proxies(listing: Listing) -> pd.DataFrame:
    frames = []
    for name in listing.linked:
        names, near = listing.cohort.blocks[name].layer.variables.index, proxies(listing, name)
        leads = listing.names(name, near["lead"].to_numpy())
        frames.append(
            pd.DataFrame(
                {"source": leads, "proxy": names[near["other"]], "r": near["r"].to_numpy()}
            )
        )
    return pd.concat(frames, ignore_index=True)


def _summary(cohort: Cohort, chain: Chain, name: str) -> dict[str, Any]:
    block, part = cohort.blocks[name], chain.panel.parts[name]
    summary: dict[str, Any] = {
        "name": name,
        "parents": list(block.parents),
        "variables": block.size,
        "samples": int(block.present.sum()),
        **dict.fromkeys(["samples_fitted", "alpha_within", "alpha_between"]),
        **dict.fromkeys(["subgradient", "converged"]),
        "factors": sum(scores.width for scores in block.scores if scores.kind == "factors"),
        "relatedness": related.share if (related := block.adjustment.relatedness) else None,
    }
    if children := [each.active for each in chain.panel.parts.values() if name in each.parents]:
        summary["samples_fitted"] = int((np.any(children, axis=0) & block.present).sum())
    if name in chain.selected:
        within, between = chain.selected[name].alphas.tolist()
        fits = chain.shrunk.fits[name], chain.refitted.fits[name]
        summary |= {
            "samples_fitted": int(part.active.sum()),
            "alpha_within": within,
            "alpha_between": between if block.parents else None,
            "subgradient": max(float(fit.subgradient) for fit in fits),
            "converged": all(fit.converged for fit in fits),
        }
    return summary


def _duplicates(table: pd.DataFrame | None) -> list[Note]:
    if table is None or not len(same := table[table["r"].abs() == 1]):
        return []
    pairs = [
        f"{proxy} with {source}{' (opposite sign)' * (r < 0)}"
        for source, proxy, r in same.to_numpy().tolist()
    ]
    message = f"Variants with the same calls are reported together, as proxies: {listed(pairs)}."
    return [Note("duplicates", message, tuple(same["proxy"][:10_000]))]


def _missing(cohort: Cohort, chain: Chain) -> list[Note]:
    notes, panel = [], chain.panel
    for name, part in panel.parts.items():
        hidden = int((part.active & ~part.present).sum())
        if hidden:
            message = (
                f"{name}: {part.active.sum():,} samples are used, {hidden:,} of them through "
                "EM, as they lack this layer. Its edges rest on the "
                f"{part.complete.sum():,} that have it."
            )
            notes.append(Note("EM", message))
        if name in chain.selected and (unused := int((part.present & ~part.active).sum())):
            message = f"{name}: its fit leaves out {unused:,} samples that lack an earlier layer."
            notes.append(Note("samples", message))
        missing = np.isnan(panel.values[part.rows])[:, part.present].sum(axis=1)
        if cells := int(missing.sum()):
            message = (
                f"{name}: {cells:,} missing cells take their conditional expectation, with its "
                "variance. No sample is dropped for them."
            )
            incomplete = cohort.blocks[name].layer.variables.index[np.flatnonzero(missing)]
            notes.append(Note("missing", message, tuple(incomplete)))
    return notes


def _unfinished(chain: Chain, options: LayersOptions) -> list[Note]:
    notes = [
        Note(
            "convergence",
            f"{name}: the {kind} did not converge. It stopped at a relative subgradient of "
            f"{estimate.fits[name].subgradient:.1e}, and the tolerance is {options.tol:g}.",
        )
        for name in chain.selected
        for kind, estimate in [("penalised fit", chain.shrunk), ("refit", chain.refitted)]
        if not estimate.fits[name].converged
    ]
    if not (chain.shrunk.settled and chain.refitted.settled):
        message = f"EM did not converge: missing values still moved after {MOST_STEPS} steps."
        notes.append(Note("convergence", message))
    return notes
