"""How often each edge is selected again when the samples are drawn anew."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.data.layer import ArrayMatrix
from edgewise.layers.evidence.judging import Hypotheses, judge
from edgewise.layers.fitting import Chain, layer_data
from edgewise.layers.layer_data import LayerData
from edgewise.layers.options import LayersOptions
from edgewise.layers.problem import Problem, Sparse
from edgewise.layers.refitting.statistics import Statistics
from edgewise.layers.scans.products import paired
from edgewise.layers.selection.path import ROUGH
from edgewise.layers.solvers import solve
from edgewise.layers.study.cohort import Cohort
from edgewise.runtime.executor import Arrays, Runtime

# With more variables than this, a resample chooses among those in use and those linked to them.
ALL_INPUTS = 5000
RIVAL_R2 = 0.5


class Rivals(NamedTuple):
    """Variants × variants: those that may take one's place, and those that then count as it."""

    linked: Sparse
    proxies: Sparse


@dataclass(frozen=True)
class _Job:
    """`rivals` has a row for each edge from a parent, and a column for each input."""

    data: LayerData
    within: tuple[Ints, Ints]
    targets: Ints
    rivals: Rivals
    alphas: Floats
    hypotheses: Hypotheses
    counts: Ints
    options: LayersOptions
    memory: int


def frequencies(
    cohort: Cohort,
    chain: Chain,
    name: str,
    rivals: Mapping[str, Rivals],
    options: LayersOptions,
    runtime: Runtime,
) -> Floats:
    """Of the layer's edges in their order, at the penalties and thresholds of the whole sample."""
    evidence, hypotheses = chain.evidence[name], chain.hypotheses[name]
    pools, blocks = {}, [Rivals(sp.csr_array((0, 0)), sp.csr_array((0, 0)))]
    for family, parent in enumerate(cohort.blocks[name].parents, 1):
        size, sources = cohort.blocks[parent].size, evidence.sources[evidence.family == family]
        alone = sp.eye_array(size, format="csr")
        linked, proxies = (each[sources] for each in rivals.get(parent, (alone, alone)))
        in_use = np.union1d(hypotheses.variable[hypotheses.family == family], linked.indices)
        pools[parent] = pool = np.arange(size) if size <= ALL_INPUTS else in_use
        blocks.append(Rivals(linked[:, pool], proxies[:, pool]))
    data = layer_data(cohort, name, pools, {}, options)
    inputs = tuple(ArrayMatrix(matrix.read(slice(None))) for matrix in data.inputs)
    inside = evidence.family == 0
    job = _Job(
        replace(data, outputs=ArrayMatrix(data.outputs.read(slice(None))), inputs=inputs),
        (evidence.sources[inside], evidence.targets[inside]),
        evidence.targets[~inside],
        Rivals(*(sp.block_diag(each, "csr") for each in zip(*blocks, strict=True))),
        chain.selected[name].alphas,
        Hypotheses(
            [family._replace(mapped=None) for family in hypotheses.families],
            np.repeat(np.arange(len(pools)) + 1, np.array([*map(len, pools.values())], int)),
            np.concatenate([np.empty(0, np.int64), *pools.values()]),
            options.fdr,
        ),
        evidence.counts(len(hypotheses.families)),
        options,
        runtime.memory // runtime.threads,
    )
    draws = runtime.spread(
        _resample, job, range(options.bootstrap), label="resamples", checkpoint="bootstrap"
    )
    return np.asarray(np.mean([draw["found"] for draw in draws], axis=0))


def _resample(job: _Job, draw: int) -> Arrays:
    rng = np.random.default_rng([job.options.seed, draw])
    samples = np.sort(rng.integers(job.data.samples, size=job.data.samples))
    with Runtime(threads=1, memory=job.memory) as runtime:
        posed = job.data.on(samples).pose(runtime)
        problem, penalties = posed.problem, posed.penalties(job.alphas)
        fit = solve(problem, penalties, tol=ROUGH, solver=job.options.solver, runtime=runtime)
        if job.options.refit:
            fit = replace(fit, theta=abs(fit.theta) + _best_rivals(job, problem))
            statistics = Statistics.of(problem, fit.theta)
            fit = judge(statistics, fit, job.hypotheses, runtime, counts=job.counts)[0]
    # An input counts as chosen when the one that stands for its duplicates in this resample is.
    chosen = job.rivals.proxies @ abs(sp.csr_array(fit.theta))[problem.inputs.representative]
    found = [at(fit.precision, *job.within), at(chosen, np.arange(len(job.targets)), job.targets)]
    return {"found": np.concatenate(found) != 0}


def _best_rivals(job: _Job, problem: Problem) -> Sparse:
    """What a scan would propose at each edge's locus, which the penalty may be too high for."""
    edges, inputs = job.rivals.linked.nonzero()
    distinct, slots = np.unique(inputs, return_inverse=True)
    sizes = np.abs(
        paired(problem.inputs.rows(distinct), slots, problem.outputs, job.targets[edges])
    )
    order = np.lexsort((-sizes, edges))
    best = order[np.unique(edges[order], return_index=True)[1]]
    cells = problem.inputs.representative[inputs[best]], job.targets[edges[best]]
    return sp.csr_array((sizes[best], cells), (problem.p, problem.q))


def at(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    """A sparse matrix's entries at these pairs."""
    return np.asarray(sp.csr_array(matrix)[rows, columns]) if len(rows) else np.empty(0)
