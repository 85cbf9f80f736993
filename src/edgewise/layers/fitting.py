"""From a cohort to each layer's two estimates: the penalised one, and the refit of its edges."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Ints
from edgewise.data.layer import ArrayMatrix
from edgewise.layers.evidence.associations import Associations, bands_of
from edgewise.layers.evidence.judging import Evidence, Family, Hypotheses, judge
from edgewise.layers.evidence.mapping import Mapper
from edgewise.layers.evidence.multiplicity import Multiplicity
from edgewise.layers.layer_data import LayerData
from edgewise.layers.missing.em import Estimate, begin, settle
from edgewise.layers.missing.expectation import Expected
from edgewise.layers.missing.panel import Panel, assemble
from edgewise.layers.model import record
from edgewise.layers.options import LayersOptions
from edgewise.layers.problem import Fit, Penalties, Sparse, Weights
from edgewise.layers.refitting.refit import refit
from edgewise.layers.selection.first_pass import Selected, fixed_penalties, rescaled, select
from edgewise.layers.selection.path import ROUGH
from edgewise.layers.solvers import solve
from edgewise.layers.study.cohort import Cohort
from edgewise.runtime.executor import Runtime

_PRUNING_ROUNDS = 4


@dataclass(frozen=True)
class Chain:
    """What was fitted. `selected` is for the layers whose edges are reported."""

    panel: Panel
    selected: dict[str, Selected]
    shrunk: Estimate
    refitted: Estimate
    hypotheses: dict[str, Hypotheses]
    evidence: dict[str, Evidence]

    def edges(self, source: str, target: str) -> tuple[Ints, Ints]:
        """From one layer to another or inside one, as places in the cohort's layers."""
        evidence = self.evidence[target]
        own = evidence.family == (target, *self.panel.parts[target].parents).index(source)
        return evidence.sources[own], evidence.targets[own]

    def weights(self, name: str, estimate: str, kept: Mapping[str, Ints]) -> record.Parameters:
        """With a row of Θ for each of the parents' `kept` variables."""
        fit = (self.refitted if estimate == "refitted" else self.shrunk).fits[name]
        weights, thetas = self.panel.weights(name, fit), {}
        for parent, theta in weights.thetas.items():
            rows, cells = (
                np.searchsorted(kept[parent], self.panel.parts[parent].variables),
                theta.tocoo(),
            )
            shape = len(kept[parent]), theta.shape[1]
            thetas[parent] = sp.csr_array((cells.data, (rows[cells.row], cells.col)), shape)
        return record.Parameters(weights.precision, thetas)

    def with_edges(self, layer: str) -> Ints:
        """The variables that are the source of an edge into another layer."""
        parts = self.panel.parts.items()
        sources = [self.edges(layer, name)[0] for name, part in parts if layer in part.parents]
        return np.unique(np.concatenate([np.empty(0, np.int64), *sources]))


def fit_chain(mapper: Mapper, options: LayersOptions, runtime: Runtime) -> Chain:
    cohort = mapper.cohort
    panel, selected, helpers = first_pass(mapper, options, runtime)
    modelled = helpers | selected
    with runtime.stage("inferring what is missing"):
        fits = {name: standard_fit(cohort, panel, name, modelled[name]) for name in modelled}
        penalties = em_penalties(panel, modelled)
        step = partial(penalised_step, penalties, options, runtime)
        shrunk = settle(begin(panel, fits), penalties, step, runtime, each=False)
    hypotheses = {name: _hypotheses(mapper, panel, name, options) for name in modelled}
    with runtime.stage("weighing the edges"):
        if options.refit:
            given = fixed_penalties(options, list(selected))
            proposed = {
                name: hypotheses[name].with_mapped(
                    fit, only_proposed=name in given and not np.isnan(given[name][1])
                )
                for name, fit in shrunk.fits.items()
            }
            refitted, evidence = _refit(
                replace(shrunk, fits=proposed), hypotheses, options, runtime
            )
            # Of the E-steps, only the means are needed from here on.
            means = replace(refitted.expected, values=np.empty((0, 0)), spreads=[])
            shrunk, refitted = (replace(each, expected=means) for each in (shrunk, refitted))
            return Chain(panel, selected, shrunk, refitted, hypotheses, evidence)
        evidence = {}
        for name in selected:
            statistics = shrunk.expected.statistics(name, panel.parts[name].complete)
            evidence[name] = judge(
                statistics, shrunk.fits[name], hypotheses[name], runtime, keep_all=True
            )[1]
        return Chain(panel, selected, shrunk, shrunk, hypotheses, evidence)


def layer_data(
    cohort: Cohort,
    name: str,
    pools: Mapping[str, Ints],
    mapped: Mapping[str, Associations],
    options: LayersOptions,
) -> LayerData:
    """What a layer is fitted on. Of a parent in `pools`, only those variables are inputs, and from
    one in `mapped` only those pairs may be edges. With a cis window, near pairs cost less."""
    samples, block = cohort.complete(name), cohort.blocks[name]
    adjustment = block.adjustment.on(samples)
    inputs, listed, closed, unlisted = [], [], [np.empty(0, bool)], 0
    for parent in block.parents:
        matrix, size = cohort.blocks[parent].on(samples), cohort.blocks[parent].size
        variables = pools.get(parent, np.arange(size))
        inputs.append(ArrayMatrix(matrix.read(variables)) if parent in pools else matrix)
        weights = sp.csr_array((len(variables), block.size))
        if (found := mapped.get(parent)) is not None:
            cells = np.searchsorted(variables, found.sources), found.targets
            thresholds = found.search.thresholds(options.fdr * block.size)
            bands = bands_of(cohort.near.get((parent, name)), found.sources, found.targets)
            weights = sp.csr_array(
                (np.sqrt((thresholds[bands] + 1) / (thresholds[-1] + 1)), cells), weights.shape
            )
        elif options.cis_window is not None and (near := cohort.near.get((parent, name))):
            weights = near.penalty_weights(variables)
        listed.append(weights)
        closed.append(np.full(len(variables), parent in mapped))
        unlisted += size - len(variables)
    return LayerData(
        adjustment.whitened(block.on(samples)),
        tuple(map(adjustment.whitened, inputs)),
        adjustment.covariates,
        sp.vstack(listed, "csr") if any(each.nnz for each in listed) else None,
        np.flatnonzero(np.concatenate(closed)),
        unlisted,
    )


def first_pass(
    mapper: Mapper, options: LayersOptions, runtime: Runtime
) -> tuple[Panel, dict[str, Selected], dict[str, Selected]]:
    """Each layer on its complete samples. An incomplete first layer gets a network, to fill it.

    A scan finds which variants move which outputs, so the penalised fit needs no other pairs.
    """
    cohort = mapper.cohort
    fitted = [name for name, block in cohort.blocks.items() if block.fitted]
    selected, inputs = {}, {}
    for name, fixed in fixed_penalties(options, fitted).items():
        parents = cohort.blocks[name].parents
        mapped = {
            parent: mapper.associations(parent, name)
            for parent in parents
            if options.refit and cohort.blocks[parent].layer.genotypes
        }
        pools = {parent: np.unique(found.sources) for parent, found in mapped.items()}
        data = layer_data(cohort, name, pools, mapped, options)
        # With missing values among its outputs, EM is sure to fit the layer again.
        rough = np.isnan(cohort.blocks[name].layer.matrix.read(slice(None))).any()
        tol = max(ROUGH, options.tol) if rough else options.tol
        with runtime.stage(f"fitting {name}"):
            selected[name] = select(data, fixed, tol, options, runtime)
        used = zip(parents, data.split(selected[name].inputs), strict=True)
        inputs[name] = [pools[parent][own] if parent in pools else own for parent, own in used]
    panel = assemble(cohort, inputs)
    helpers = {}
    for name, part in panel.parts.items():
        if name not in selected and panel.missing(name).any():
            values = ArrayMatrix(panel.values[part.rows, part.present])
            data = LayerData(values, (), part.adjustment.design[part.present])
            by_bic = replace(options, selection="ebic")
            helpers[name] = select(data, np.full(2, np.nan), ROUGH, by_bic, runtime)
    return panel, selected, helpers


def _hypotheses(mapper: Mapper, panel: Panel, name: str, options: LayersOptions) -> Hypotheses:
    cohort, part = mapper.cohort, panel.parts[name]
    q = len(part.variables)
    families = [Family(Multiplicity.among(q * (q - 1) / 2), inflation=mapper.inflation(name))]
    family, variable = np.zeros((2, len(part.inputs)), np.int64)
    for number, parent in enumerate(part.parents, 1):
        near, source = cohort.near.get((parent, name)), panel.parts[parent]
        if cohort.blocks[parent].layer.genotypes:
            mapped = mapper.associations(parent, name)
            families.append(Family(mapped.search, near, mapped if options.refit else None))
        else:
            plain = Multiplicity.among(q * cohort.blocks[parent].size)
            families.append(Family(near.even_search() if near else plain, near))
        own = (source.rows.start <= part.inputs) & (part.inputs < source.rows.stop)
        family[own], variable[own] = number, source.variables[part.inputs[own] - source.rows.start]
    return Hypotheses(families, family, variable, options.fdr)


def standard_fit(cohort: Cohort, panel: Panel, name: str, selected: Selected) -> Fit:
    """The first pass's fit in the panel's units. Only genotypes were not yet in them."""
    scales = np.ones(len(panel.values))
    for parent in panel.parts[name].parents:
        if cohort.blocks[parent].scaling is None:
            scales[panel.parts[parent].rows] = panel.parts[parent].scaling.scales
    inputs, outputs = panel.parts[name].inputs, len(panel.parts[name].variables)
    return rescaled(selected.fit, np.arange(len(inputs)), scales[inputs], np.ones(outputs))


def em_penalties(panel: Panel, selected: Mapping[str, Selected]) -> dict[str, Penalties]:
    """For the layers with something missing: the chosen penalties, per measured value.

    A layer may have only the edges that its measured values proposed. Otherwise the filled-in
    ones would explain a SNP's direct effect on a trait by inventing an eQTL.
    """
    penalties = {}
    for name, chosen in selected.items():
        part = panel.parts[name]
        if panel.missing(name).any() or (part.active != part.complete).any():
            measured = ~np.isnan(panel.values[part.rows, part.complete])
            alphas = (chosen.alphas * measured.mean(axis=0).sum() / part.active.sum()).tolist()
            within = _only(chosen.fit.precision, Weights())
            between = _only(chosen.fit.theta, chosen.weights)
            penalties[name] = Penalties(alphas[0], alphas[1], within, between)
    return penalties


def _only(support: Sparse, weights: Weights) -> Weights:
    rows, columns = support.nonzero()
    entries = sp.csr_array((weights.times(1, rows, columns), (rows, columns)), support.shape)
    return Weights(entries=entries, default=np.inf)


def penalised_step(
    penalties: Mapping[str, Penalties],
    options: LayersOptions,
    runtime: Runtime,
    expected: Expected,
    name: str,
    last: Fit,
) -> Fit:
    problem = expected.problem(name, runtime)
    return solve(
        problem,
        penalties[name],
        tol=options.tol,
        solver=options.solver,
        start=last,
        runtime=runtime,
    )


def _refit(
    estimate: Estimate,
    hypotheses: Mapping[str, Hypotheses],
    options: LayersOptions,
    runtime: Runtime,
) -> tuple[Estimate, dict[str, Evidence]]:
    """Prune and refit, and again while better filled-in values show further edges to be false.

    Edges are judged on the samples that have the layer and its parents, and weighed on all.
    """
    panel = estimate.expected.panel
    kept: dict[str, Evidence] = {}

    def step(expected: Expected, name: str, last: Fit) -> Fit:
        return refit(expected.statistics(name, panel.parts[name].active), last, options.tol)

    for _ in range(_PRUNING_ROUNDS):
        changed = {}
        for name, fit in estimate.fits.items():
            if name not in kept or panel.missing(name).any():
                statistics = estimate.expected.statistics(name, panel.parts[name].complete)
                first = name not in kept
                pruned, evidence = judge(
                    statistics, fit, hypotheses[name], runtime, provisional=first
                )
                if first or len(evidence.sources) < len(kept[name].sources):
                    changed[name] = pruned
                kept[name] = evidence
        if not changed:
            break
        estimate = replace(estimate, fits=estimate.fits | changed)
        estimate = settle(estimate, changed, step, runtime, each=True)
    return estimate, kept
