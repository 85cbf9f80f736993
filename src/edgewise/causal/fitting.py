"""From a sample to the best DAG found: which scores are searched, and in what order.

A quick score comes first: tables if every variable has levels, and otherwise linear regressions.
If its graph shows that the table needs more, the search goes on under the full regressions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from edgewise.arrays import Ints
from edgewise.causal.lists import lengths
from edgewise.causal.prior import Prior, edge_prior
from edgewise.causal.problem import CausalProblem
from edgewise.causal.scores.choice import needs_tables, with_orders_checked
from edgewise.causal.scores.departures import departs
from edgewise.causal.scores.dirichlet import Dirichlet
from edgewise.causal.scores.gaussian import Gaussian
from edgewise.causal.scores.model import ModelKind
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.scores.score import Score
from edgewise.causal.scores.sloped import SlopedTable
from edgewise.causal.search.candidates import Candidates
from edgewise.causal.search.search import Search, SearchState, start
from edgewise.causal.statistics.clustering import excess_dependence
from edgewise.causal.statistics.sample import Sample
from edgewise.graphs.pdag import Edge, Pdag
from edgewise.runtime.executor import Arrays, Runtime

_MOST_ROUNDS = 5
# New draws of the missing cells always change something, so that is no sign of progress.
_ROUNDS_WITH_DRAWS = 3
# The first draws blur every effect, and extra edges make up for it unless they cost more.
_FIRST_DRAWS_COSTS = (2.0, 1.0, 1.0)
_SETTLING_DRAWS = 2
_FIRST_GUESS = 0.25  # of the effort, where the regressions are sure to follow


@dataclass(frozen=True)
class FittedDag:
    """The best DAG found, with the objective that it was found under."""

    search: Search
    progress: SearchState

    @property
    def parents(self) -> Ints:
        return self.progress.parents

    @property
    def score(self) -> Score:
        """It knows each family's model, and through that the family's scale and terms."""
        return self.search.score

    @cached_property
    def graph(self) -> Pdag:
        children, places = np.nonzero(self.parents >= 0)
        edges = zip(self.parents[children, places].tolist(), children.tolist(), strict=True)
        return Pdag(len(self.parents), edges)


def fit_dag(
    problem: CausalProblem,
    runtime: Runtime,
    *,
    order: Ints | None = None,
    arcs: Sequence[Edge] | Ints = (),
    model: ModelKind | None = None,
) -> FittedDag:
    """Search from `order` and those of `arcs` that agree with it, under `model` if one is given."""
    sample, effort = problem.sample, problem.options.effort
    model = model or (Gaussian if problem.linear else None)
    fit = _first_graph(problem, runtime, order, arcs, model)
    tables = model is None and needs_tables(fit.score.model, fit.parents)
    if model or (tables and sample.discrete):
        return _on_all_rows(problem, _rounds(fit, effort))
    if sample.levels.any():
        return _under_regressions(problem, _starts(problem, fit, tables), tables)
    fit = _rounds(fit, effort)
    assert isinstance(fit.score.model, Gaussian)
    is_linear = not departs(fit.score.model, fit.parents, problem.constraints.exogenous)
    return fit if is_linear else _under_regressions(problem, [fit], tables)


def refitted(fit: FittedDag, rows: Ints, pool: Ints, rng: np.random.Generator) -> FittedDag:
    """The best DAG among the candidates in `pool` on some of the rows, under the same objective."""
    model = fit.score.model
    part = model.like(model.sample.resample(rows), model.thresholds, model.runtime)
    search = replace(fit.search, score=Score(part, fit.score.specialists), rng=rng)
    return FittedDag(search, search.improve(fit.progress.afresh(), 0, pool))


def _first_graph(
    problem: CausalProblem,
    runtime: Runtime,
    order: Ints | None,
    arcs: Sequence[Edge] | Ints,
    model: ModelKind | None,
) -> FittedDag:
    """A descent under a quick score, and the prior that its graph suggests."""
    sample, rng = problem.sample, np.random.default_rng(problem.options.seed)
    model = model or (Dirichlet if sample.discrete else Gaussian)
    score = Score(model(_pilot(sample, model).hot_deck(rng), problem.thresholds, runtime))
    candidates = Candidates(problem.constraints, score.model)
    progress = start(candidates, rng.permutation(len(sample)) if order is None else order, arcs)
    fit = _sketch(FittedDag(Search(score, _prior(problem, 0), candidates, rng), progress))
    return _with_prior(problem, fit, lengths(fit.parents).sum())


def _starts(problem: CausalProblem, fit: FittedDag, tables: bool) -> list[FittedDag]:
    """The linear score misses interactions, and the tables' graph is poor if numbers are causes."""
    if problem.sample.discrete:
        fit = _under(fit, Gaussian, problem.sample)
    starts = [_from_tables(problem, fit)] if tables else []
    return [*starts, _rounds(fit, problem.options.effort * _FIRST_GUESS, 1)]


def _under_regressions(problem: CausalProblem, starts: list[FittedDag], tables: bool) -> FittedDag:
    """The best graph from any of the starts. The first sets the prior and the orders of scales."""
    starts[-1].score.model.sample.release()
    specialists = (Dirichlet, SlopedTable) if tables else ()
    fit = _under(starts[0], RegressionModel, _pilot(problem.sample, RegressionModel), specialists)
    strict = replace(fit.search, prior=_prior(problem, 0))
    fit = _with_prior(problem, fit, lengths(strict.pruned(fit.progress)).sum())
    search = replace(fit.search, score=with_orders_checked(fit.score, fit.parents))
    fit = _rounds(FittedDag(search, fit.progress), problem.options.effort)
    for other in starts[1:]:
        rival = _rounds(FittedDag(fit.search, other.progress.afresh()), problem.options.effort)
        # Both are judged on the last draws of the missing cells.
        fit = max(FittedDag(rival.search, fit.progress), rival, key=_objective)
    return _on_all_rows(problem, fit)


def _from_tables(problem: CausalProblem, fit: FittedDag) -> FittedDag:
    """The best DAG of the variables with levels alone, and after them the numbers."""
    has_levels, order = problem.sample.levels > 0, np.argsort(fit.progress.position, stable=True)
    nodes = np.flatnonzero(has_levels)
    levels = replace(problem, targets=()).within(nodes.tolist())
    inner = fit_dag(
        replace(levels, sample=_pilot(levels.sample, Dirichlet)),
        fit.score.model.runtime,
        order=np.searchsorted(nodes, order[has_levels[order]]),
        model=Dirichlet,
    )
    arcs = [(nodes[a], nodes[b]) for a, b in inner.graph.directed()]
    arcs += [(a, b) for b in np.flatnonzero(~has_levels).tolist() for a in fit.graph.neighbours(b)]
    order = np.r_[
        nodes[np.argsort(inner.progress.position, stable=True)], order[~has_levels[order]]
    ]
    return FittedDag(fit.search, start(fit.search.candidates, order, arcs))


def _objective(fit: FittedDag) -> float:
    scores = fit.score.of(np.arange(len(fit.parents)), fit.parents)
    return float(scores.sum() - fit.search.prior.costs(fit.parents)[fit.parents >= 0].sum())


def _prior(problem: CausalProblem, edges: float) -> Prior:
    """A region of a wider table has that table's odds, at its own number of edges per variable."""
    size = len(problem.sample)
    among = problem.among or size
    return edge_prior(
        edges * among / size, among, excess_dependence(problem.sample), problem.thresholds
    )


def _with_prior(problem: CausalProblem, fit: FittedDag, edges: int) -> FittedDag:
    """The prior is fitted to the edges that held at an empty graph's cost, as noise does not."""
    return FittedDag(replace(fit.search, prior=_prior(problem, edges)), fit.progress)


def _pilot(sample: Sample, model: ModelKind) -> Sample:
    """Where scores take time per row, a long table is first searched on a part of its rows."""
    rows = getattr(model, "pilot_rows", sample.rows)
    return sample.resample(sample.spaced(rows)) if sample.rows >= 3 * rows else sample


def _under(
    fit: FittedDag, model: ModelKind, sample: Sample, specialists: tuple[ModelKind, ...] = ()
) -> FittedDag:
    """The same graph under a new score, with nothing tried yet and the missing cells drawn."""
    search, old = fit.search, fit.score.model
    score = Score(model(sample.hot_deck(search.rng), old.thresholds, old.runtime), specialists)
    fit = FittedDag(replace(search, score=score), fit.progress.afresh())
    for _ in range(_SETTLING_DRAWS):
        fit = _redrawn(fit)
    return fit


def _on_all_rows(problem: CausalProblem, fit: FittedDag) -> FittedDag:
    """After a pilot, moves are spent only where the further rows change the graph."""
    sample = problem.sample
    if fit.score.model.sample.rows == sample.rows:
        return fit
    whole = _under(fit, fit.score.model.like, sample, fit.score.specialists)
    search = replace(whole.search, settled=fit.parents)
    if problem.candidates is not None:
        return FittedDag(whole.search, search.improve(whole.progress, 0, problem.candidates))
    whole = _rounds(FittedDag(search, whole.progress._replace(failures=fit.progress.failures)), 1.0)
    return FittedDag(replace(whole.search, settled=None), whole.progress)


def _redrawn(fit: FittedDag) -> FittedDag:
    if not fit.score.model.sample.donors:
        return fit
    score = fit.score.redrawn(fit.parents, fit.search.rng)
    return FittedDag(replace(fit.search, score=score), fit.progress)


def _sketch(fit: FittedDag) -> FittedDag:
    """A first graph, by descent alone."""
    prior = fit.search.prior
    for multiplier in _FIRST_DRAWS_COSTS if fit.score.model.sample.donors else (1.0,):
        search = replace(fit.search, prior=replace(prior, cost=multiplier * prior.cost))
        fit = _redrawn(FittedDag(fit.search, search.improve(fit.progress, 0)))
    return fit


def _rounds(fit: FittedDag, effort: float, most: int = _MOST_ROUNDS) -> FittedDag:
    """Try distant parents, descend and perturb, while that gains. Each round is a checkpoint."""
    runtime, rng = fit.score.model.runtime, fit.search.rng
    if fit.score.model.sample.donors:
        most = min(most, _ROUNDS_WITH_DRAWS)
    for number in range(math.ceil(most * max(1, math.sqrt(effort)))):
        fit = _redrawn(fit) if number else fit
        outcome = runtime.remember("a round of the search", partial(_round, fit, effort))
        rng.bit_generator.state = np.random.PCG64(int(outcome["seed"])).state
        fit = FittedDag(fit.search, SearchState(*(outcome[field] for field in SearchState._fields)))
        if fit.progress.exhausted.all():
            break
    return fit


def _round(fit: FittedDag, effort: float) -> Arrays:
    search = fit.search
    progress = search.improve(search.try_distant(fit.progress), effort)
    return progress._asdict() | {"seed": np.array(search.rng.integers(1 << 62))}
