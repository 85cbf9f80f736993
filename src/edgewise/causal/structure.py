"""One graph from one sample, by whichever route the options choose."""

from dataclasses import dataclass, field

import numpy as np

from edgewise.causal.committee.votes import Votes
from edgewise.causal.committee.voting import vote
from edgewise.causal.directing.curved_independence import RegressionTest
from edgewise.causal.directing.hidden import allow_for_hidden
from edgewise.causal.directing.orientation import agreeing, orient
from edgewise.causal.fitting import FittedDag, fit_dag
from edgewise.causal.links import Link
from edgewise.causal.neighbourhoods.find import find_neighbourhoods
from edgewise.causal.problem import CausalProblem
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.statistics.independence import DataTest, IndependenceTest
from edgewise.graphs.pdag import Edge
from edgewise.messages import Note
from edgewise.runtime.executor import Runtime

# The most subsets of one size that are tried, to separate the ends of one edge.
_TRIES = 200
# Given a variable that is in a smaller share of the rows, a test is too weak to remove an edge.
_SCARCE = 0.25


@dataclass(frozen=True)
class Structure:
    """The best graph, with every arrow that it implies."""

    links: list[Link]
    votes: Votes | None
    fit: FittedDag | None = None  # None if the votes were not reconciled
    notes: list[Note] = field(default_factory=list)
    # Neighbours that the published count left apart, with their best share of the votes.
    dropped: dict[Edge, float] = field(default_factory=dict)


def learn_structure(problem: CausalProblem, runtime: Runtime) -> Structure:
    """Neighbourhoods, the committee's votes, and the search that starts from them."""
    sample, constraints, options = problem.sample, problem.constraints, problem.options
    if not options.reconciles:
        return _from_votes(problem, runtime)
    with runtime.stage("finding neighbourhoods"):
        neighbourhoods = find_neighbourhoods(sample, constraints, options, runtime)
    with runtime.stage("voting"):
        votes = vote(sample, neighbourhoods, constraints, options, runtime)
    del neighbourhoods
    with runtime.stage("reconciling the votes"):
        fit = fit_dag(problem, runtime, order=votes.order(), arcs=votes.arcs())
    with runtime.stage("looking for hidden causes" if options.hidden else "directing edges"):
        links = links_of(fit, problem)
    return Structure(links, votes, fit if options.hidden else agreeing(fit, links))


def links_of(fit: FittedDag, problem: CausalProblem) -> list[Link]:
    """The DAG's edges, directed as far as anything settles them."""
    sample, options, model = problem.sample, problem.options, fit.score.model
    if not options.hidden:
        return orient(fit, problem.shaped)
    test: IndependenceTest = DataTest(sample, model.runtime, options.alpha, tries=_TRIES)
    if isinstance(model, RegressionModel):
        test = RegressionTest(test, fit.score, options.alpha)
    scarce = np.flatnonzero((sample.codes >= 0).mean(axis=1) < _SCARCE).tolist()
    return allow_for_hidden(fit.graph, test, problem.constraints, unusable=scarce)


def _from_votes(problem: CausalProblem, runtime: Runtime) -> Structure:
    """The committee's or one member's graph as it stands."""
    from edgewise.causal.paper import without_reconciliation

    constraints = problem.constraints
    verdict = without_reconciliation(
        problem.sample, constraints, problem.options, runtime, targets=problem.targets
    )
    links = [
        Link(a, b, "directed", "votes" if constraints.allows(b, a) else "knowledge")
        for a, b in verdict.graph.directed()
    ]
    kind = "two-way" if verdict.two_way else "undirected"
    links += [Link(a, b, kind) for a, b in verdict.graph.undirected()]
    return Structure(links, verdict.votes, notes=verdict.notes, dropped=verdict.dropped)
