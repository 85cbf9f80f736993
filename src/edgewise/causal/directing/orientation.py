"""From the best DAG to its equivalence class, with the reason for every arrow that remains."""

from collections.abc import Collection, Iterable

import numpy as np

from edgewise.causal.directing.nongaussian import orient_by_noise
from edgewise.causal.directing.shapes import orient_by_shape
from edgewise.causal.fitting import FittedDag
from edgewise.causal.links import Link, as_pdag
from edgewise.causal.lists import compacted, padded
from edgewise.causal.statistics.sample import Sample
from edgewise.graphs.equivalence import apply_meek, collider_edges
from edgewise.graphs.order import topological_order
from edgewise.graphs.pdag import Edge, Pdag

# An experiment with fewer rows is too small to settle a direction.
_FEWEST_SET_ROWS = 10


def orient(fit: FittedDag, shaped: Collection[Edge]) -> list[Link]:
    """Where several reasons hold, the one named is the first that settled the edge."""
    dag, model, constraints = fit.graph, fit.score.model, fit.search.candidates.constraints
    graph = Pdag(len(dag), undirected=dag.directed())
    reasons: dict[Edge, str] = {}

    def settle(edges: Iterable[Edge], reason: str) -> None:
        for source, target in edges:
            if target in graph.siblings[source]:
                graph.direct(source, target)
                reasons[source, target] = reason

    if constraints.active:
        settle((edge for edge in dag.directed() if constraints.exogenous[edge[0]]), "time")
        settle(((a, b) for a, b in dag.directed() if not constraints.allows(b, a)), "knowledge")
    settle(collider_edges(dag), "collider")
    apply_meek(graph)
    if cut := _cut_by_experiments(dag, model.sample):
        settle(cut, "intervention")
        apply_meek(graph)
    if model.tells_directions:
        reasons |= dict.fromkeys(
            orient_by_noise(graph, model.sample, model.runtime), "non-gaussian"
        )
        reasons |= dict.fromkeys(orient_by_shape(graph, fit, shaped), "shape")
    arrows = [Link(*e, "directed", reasons.get(e, "propagation")) for e in graph.directed()]
    return arrows + [Link(*edge, "undirected") for edge in graph.undirected()]


def agreeing(fit: FittedDag, links: Iterable[Link]) -> FittedDag:
    """The member of the DAG's class that has these arrows, and otherwise changes least."""
    dag, graph = fit.graph, as_pdag(len(fit.parents), links)
    if all(a in dag.parents[b] for a, b in graph.directed()):
        return fit
    for a, b in dag.directed():
        if b in graph.siblings[a]:
            graph.direct(a, b)
            apply_meek(graph, (a, b))
    parents = compacted(padded([sorted(own) for own in graph.parents]))
    position = np.argsort(topological_order(graph)).astype(float)
    return FittedDag(fit.search, fit.progress._replace(parents=parents, position=position))


def _cut_by_experiments(dag: Pdag, sample: Sample) -> list[Edge]:
    """The arrows of which some regime sets just one end (Hauser and Bühlmann 2012)."""
    if not sample.set_rows.any():
        return []
    regimes = [{(start, stop) for start, stop in spans} for spans in sample.set_rows.tolist()]
    return [
        (a, b)
        for a, b in dag.directed()
        if sum(stop - start for start, stop in regimes[a] ^ regimes[b]) >= _FEWEST_SET_ROWS
    ]
