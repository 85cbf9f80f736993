"""Graphs from resamples of the rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from edgewise.arrays import Ints
from edgewise.causal.confidence.frequencies import Frequencies, tally
from edgewise.causal.fitting import FittedDag, refitted
from edgewise.causal.links import KINDS, Link
from edgewise.causal.memory import room_for_runs
from edgewise.causal.problem import CausalProblem
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.structure import Structure, learn_structure, links_of
from edgewise.runtime.executor import Arrays, Runtime

RESAMPLES = 20
# Where a score takes this much work, or the table is this wide, half as many are made.
_COSTLY, _WIDE = 2_000_000, 100
_BATCH = 10  # resamples between checkpoints


def resampled(problem: CausalProblem, found: Structure, runtime: Runtime) -> Frequencies:
    """Under regressions, or with `bootstrap`, each resample is learned just as the table was.

    Under tables or linear models, a descent from the best graph tells as much, far sooner.
    """
    shaped = frozenset(link[:2] for link in found.links if link.reason == "shape")
    problem = replace(problem, shaped=shaped)
    if problem.options.hidden:
        alpha = problem.options.alpha * problem.thresholds.retest_level
        problem = replace(problem, options=replace(problem.options, alpha=alpha))
    if problem.options.bootstrap:
        return _tallied(_relearned(problem, problem.options.bootstrap, runtime))
    assert found.fit
    model = found.fit.score.model
    pool = found.fit.search.candidates.choose(model, found.fit.parents)
    count = RESAMPLES // 2 if model.work >= _COSTLY or len(problem.sample) > _WIDE else RESAMPLES
    if model.estimates:
        return _tallied(_relearned(replace(problem, candidates=pool), count, runtime))
    return _tallied(_descended(problem, found.fit, pool, count, runtime))


def _relearned(problem: CausalProblem, count: int, runtime: Runtime) -> list[Arrays]:
    name = "bootstrap"
    if runtime.processes > 1 or room_for_runs(problem.sample, runtime):
        return runtime.spread(_learned, problem, range(count), label="resampling", checkpoint=name)
    return [runtime.remember(name, partial(_learned, problem, n, runtime)) for n in range(count)]


def _descended(
    problem: CausalProblem, fit: FittedDag, pool: Ints, count: int, runtime: Runtime
) -> list[Arrays]:
    run = runtime.map if room_for_runs(problem.sample, runtime) else map

    def descended(number: int) -> Ints:
        rng = np.random.default_rng([problem.options.seed, number])
        rows, part = resampled_rows(problem.sample, rng), problem
        if problem.options.hidden:
            part = replace(problem, sample=problem.sample.resample(rows))
        return _coded(links_of(refitted(fit, rows, pool, rng), part))["links"]

    def batch(numbers: range) -> Arrays:
        return dict(zip(map(str, numbers), run(descended, numbers), strict=True))

    batches = [range(count)[start : start + _BATCH] for start in range(0, count, _BATCH)]
    done = [runtime.remember("resamples", partial(batch, numbers)) for numbers in batches]
    return [{"links": links} for part in done for links in part.values()]


def resampled_rows(sample: Sample, rng: np.random.Generator) -> Ints:
    """Rows, or whole clusters, drawn with replacement. One that is drawn twice counts once.

    Repeated rows look like dependence, and fill the graph with false edges (Steck and Jaakkola
    2003; De Bin et al. 2016).
    """
    units = np.arange(sample.rows) if sample.clusters is None else sample.clusters
    count = units.max() + 1
    return np.flatnonzero(np.bincount(rng.integers(count, size=count), minlength=count)[units])


def _learned(problem: CausalProblem, number: int, runtime: Runtime | None = None) -> Arrays:
    rng = np.random.default_rng([problem.options.seed, number])
    sample = problem.sample.resample(resampled_rows(problem.sample, rng))
    options = replace(problem.options, seed=int(rng.integers(2**31)))
    resampled = replace(problem, sample=sample, options=options)
    return _coded(learn_structure(resampled, runtime or Runtime(threads=1)).links)


def _coded(links: list[Link]) -> Arrays:
    coded = [(link.source, link.target, KINDS.index(link.kind)) for link in links]
    return {"links": np.array(coded, dtype=np.int32).reshape(-1, 3)}


def _tallied(graphs: list[Arrays]) -> Frequencies:
    return tally([[Link(a, b, KINDS[k]) for a, b, k in one["links"].tolist()] for one in graphs])
