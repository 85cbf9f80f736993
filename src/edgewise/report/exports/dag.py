"""One DAG from a learned class, for the tools that take nothing else."""

import warnings

from edgewise.graphs.equivalence import consistent_extension
from edgewise.graphs.order import find_cycle, topological_order
from edgewise.graphs.pdag import Pdag
from edgewise.messages import InputError
from edgewise.report.exports.records import triples
from edgewise.report.kinds import HIDDEN_CAUSE
from edgewise.result import Result

_OTHER_FORMATS = "Export it as graphml, dot, dagitty or tetrad."


def parents_in_dag(result: Result) -> dict[str, list[str]]:
    """Each variable's parents, with causes first. Undecided edges follow the best graph."""
    names = result.nodes["name"].tolist()
    graph = _class_of(result, names)
    if cycle := find_cycle(graph):
        path = " → ".join(names[node] for node in [*cycle, cycle[0]])
        raise InputError(f"This graph is no DAG: it has the cycle {path}. {_OTHER_FORMATS}")
    dag = consistent_extension(graph)
    if dag is None:
        warnings.warn(
            "No DAG has exactly this graph's colliders, so the one exported has more.", stacklevel=2
        )
        turn = {node: k for k, node in enumerate(topological_order(graph))}
        dag = graph.copy()
        for ends in graph.undirected():
            dag.direct(*sorted(ends, key=turn.__getitem__))
    return {
        names[node]: [names[parent] for parent in sorted(dag.parents[node])]
        for node in topological_order(dag)
    }


def _class_of(result: Result, names: list[str]) -> Pdag:
    number = {name: node for node, name in enumerate(names)}
    graph = Pdag(len(names))
    for source, target, kind in triples(result):
        if kind in HIDDEN_CAUSE:
            raise InputError(
                f"A DAG cannot show that {source!r} and {target!r} may have a hidden common "
                f"cause. {_OTHER_FORMATS}"
            )
        if kind == "undirected" and result.engine == "layers":
            raise InputError(f"Edges within a layer have no place in a DAG. {_OTHER_FORMATS}")
        (graph.direct if kind == "directed" else graph.join)(number[source], number[target])
    if (best := result.tables.get("best_graph")) is not None:
        for source, target in zip(best["source"], best["target"], strict=True):
            graph.direct(number[source], number[target])
    return graph
