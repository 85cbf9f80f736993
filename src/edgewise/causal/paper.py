"""Answers without the reconciliation: the published procedure, the committee, or one member."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from edgewise.causal.committee.votes import Votes
from edgewise.causal.committee.voting import vote
from edgewise.causal.constraints import Constraints
from edgewise.causal.members.alone import on_whole_table
from edgewise.causal.neighbourhoods.find import Neighbourhoods, find_neighbourhoods
from edgewise.causal.neighbourhoods.plan import plan_for
from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.sample import Sample
from edgewise.graphs.order import arrows_on_shortest_cycles, find_cycle
from edgewise.graphs.pdag import Edge, Pdag
from edgewise.messages import Note, listed
from edgewise.runtime.executor import Runtime


@dataclass(frozen=True)
class Verdict:
    graph: Pdag  # That of a whole committee can have directed cycles; one member's cannot.
    two_way: bool  # whether its undirected edges are pairs of opposite arrows
    votes: Votes | None
    notes: list[Note] = field(default_factory=list)
    # The neighbours that the published count left apart, with their best share of the votes.
    dropped: dict[Edge, float] = field(default_factory=dict)


def without_reconciliation(
    sample: Sample,
    constraints: Constraints,
    options: CausalOptions,
    runtime: Runtime,
    targets: Sequence[int] = (),
) -> Verdict:
    """EPC is defined on neighbourhoods, so it is the same in either scope."""
    method = options.method
    if method is not None and method not in ("committee", "epc") and options.scope == "global":
        with runtime.stage(f"running {method}"):
            graph = on_whole_table(method, sample, constraints, options, runtime)
        return Verdict(_without_cycles(graph, constraints), False, None)
    with runtime.stage("finding neighbourhoods"):
        if targets:
            plan = plan_for(options, len(sample))
            found = Neighbourhoods(sample, constraints, plan, runtime, whole=False)
            found.explore(targets, max(options.depth, 2), runtime)  # A blanket is two steps deep.
        else:
            found = find_neighbourhoods(sample, constraints, options, runtime)
    with runtime.stage("voting"):
        votes = vote(sample, found, constraints, options, runtime)
    as_published = options.preset == "paper" and method is None
    graph = votes.published_graph() if as_published else votes.graph()
    for cause, effect in constraints.required_edges():
        graph.direct(cause, effect)
    if method == "committee":
        return Verdict(graph, False, votes, list(_cycle_notes(graph, sample.names)))
    if not as_published:
        return Verdict(_without_cycles(graph, constraints), False, votes)
    dropped = {
        pair: share
        for pair, share in votes.published_support().items()
        if not graph.adjacent(*pair)
    }
    notes = [*_cycle_notes(graph, sample.names), *_dropped_notes(dropped, sample.names)]
    return Verdict(graph, True, votes, notes, dropped)


def _without_cycles(graph: Pdag, constraints: Constraints) -> Pdag:
    """Undirect the arrows that contradict each other, on the shortest cycles first.

    Where knowledge leaves every edge of a cycle only one direction, an edge has to go.
    """
    while arrows := arrows_on_shortest_cycles(graph, lambda a, b: constraints.allows(b, a)):
        for arrow in arrows:
            graph.join(*arrow)
    while arrows := arrows_on_shortest_cycles(graph, lambda a, b: not constraints.requires(a, b)):
        graph.remove(*arrows[0])
    return graph


def _cycle_notes(graph: Pdag, names: Sequence[str]) -> Iterator[Note]:
    """A note for each cycle, until every other one shares an arrow with one that is named."""
    rest = graph.copy()
    while cycle := find_cycle(rest):
        for arrow in pairwise([*cycle, cycle[0]]):
            rest.remove(*arrow)
        named = tuple(names[node] for node in cycle)
        message = (
            f"The arrows {' → '.join((*named, named[0]))} form a cycle, so at least one is wrong. "
            "Votes alone resolve no conflicts between neighbourhoods."
        )
        yield Note("cycle", message, named)


def _dropped_notes(dropped: dict[Edge, float], names: Sequence[str]) -> Iterator[Note]:
    pairs = sorted(dropped, key=lambda pair: -dropped[pair])
    if pairs:
        links = listed((f"{names[a]} – {names[b]} ({dropped[a, b]:.0%})" for a, b in pairs), 20)
        message = (
            "These neighbours have no edge, because no direction won enough of the votes "
            f"(the best share is in brackets): {links}."
        )
        yield Note("no-majority", message, tuple(names[n] for n in sorted(set().union(*pairs))))
