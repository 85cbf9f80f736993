"""Which part of a graph to draw: all of a small one, and the telling parts of a large one."""

import heapq
from collections import Counter
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import pandas as pd

from edgewise.arrays import Ints
from edgewise.report.claims import route_of
from edgewise.report.indexed import IndexedGraph
from edgewise.report.layout.causal_order import by_causal_order
from edgewise.report.layout.columns import by_layer
from edgewise.report.layout.drawing import Drawing
from edgewise.report.layout.stress import by_distance
from edgewise.report.look import box_height
from edgewise.report.names import box_width
from edgewise.report.summary import strongest_paths
from edgewise.result import Result

# A graph is drawn whole up to this size, and a part of a larger one has PART_NODES.
WHOLE_NODES, WHOLE_EDGES = 100, 220
PART_NODES = 45
COLUMN_NODES = 18
_EDGES_PER_NODE = 1.8
_BRANCHES = 5
_LONE_NODES = 12


@dataclass(frozen=True)
class View:
    """Some edges, with the drawing of their nodes."""

    edges: list[int]
    drawing: Drawing
    # How many edges these were chosen from.
    total: int


def overview(result: Result, graph: IndexedGraph) -> View:
    """The picture that a report opens on."""
    edges = graph.strongest_first
    if len(graph.layer_names) > 1:
        paths = strongest_paths(result, COLUMN_NODES // 2)
        names = [name for path in paths for name in route_of(path, graph.number)]
        return _across_layers(graph, edges, [graph.number[n] for n in names if n in graph.number])
    joined = graph.nodes_of(edges)
    if len(joined) > WHOLE_NODES or len(edges) > WHOLE_EDGES:
        return _connected_part(graph, edges, graph.targets[:PART_NODES])
    if len(graph.names) - len(joined) <= _LONE_NODES:
        return draw(graph, list(range(len(graph.names))), edges)
    return draw(graph, sorted({*joined, *graph.targets}), edges)


def whole(graph: IndexedGraph) -> View:
    """Every edge."""
    return draw(graph, graph.nodes_of(graph.strongest_first), graph.strongest_first)


def inside_layer(graph: IndexedGraph, layer: int) -> View:
    """One layer's own network."""
    edges = graph.edges_among(np.flatnonzero(graph.layer == layer).tolist())
    joined = graph.nodes_of(edges)
    if len(joined) <= WHOLE_NODES and len(edges) <= WHOLE_EDGES:
        return draw(graph, joined, edges)
    return _connected_part(graph, edges, [])


def of_module(graph: IndexedGraph, members: list[int]) -> View:
    """A small module with what acts on it and what it acts on, or the core of a large one."""
    if len(members) > COLUMN_NODES:
        return _connected_part(graph, graph.edges_among(members), [])
    edges, ends = np.unique(np.concatenate([*map(graph.edges_at, members)]), return_counts=True)
    edges = edges[(ends == 2) | graph.between[edges]]
    edges = edges[np.argsort(-graph.strength[edges], kind="stable")]
    if graph.between[edges].any():
        return _across_layers(graph, edges, [])
    return _connected_part(graph, edges, [])


def around(graph: IndexedGraph, centres: list[int], depth: int) -> View:
    """The nodes within `depth` edges of the centres: the nearest and strongest, if too many."""
    reached_by: dict[int, int | None] = dict.fromkeys(centres)
    for _ in range(depth):
        for node in list(reached_by):
            for edge in graph.edges_at(node).tolist():
                reached_by.setdefault(sum(graph.ends(edge)) - node, edge)
    among = graph.edges_among(list(reached_by))
    nearest = dict(islice(reached_by.items(), WHOLE_NODES))
    return draw(graph, sorted(nearest), _joining(graph, nearest, among)[:WHOLE_EDGES], len(among))


def modules(result: Result) -> list[list[int]]:
    """The members of each module of several variables, the largest first."""
    if "module" not in result.nodes:
        return []
    keys = [key for key in ("layer", "module") if key in result.nodes]
    groups = result.nodes.groupby(keys, observed=True).indices
    members = (np.asarray(rows).tolist() for rows in groups.values() if len(rows) > 1)
    return sorted(members, key=len, reverse=True)


def draw(graph: IndexedGraph, nodes: list[int], edges: Ints, total: int = 0) -> View:
    """Lay the nodes out by layer if they span several, else by the arrows where those lead."""
    widths = {node: box_width(graph.texts[node]) for node in nodes}
    height = box_height(graph.texts[node] for node in nodes)
    links = {edge: graph.ends(edge) for edge in edges.tolist()}
    layer = {node: int(graph.layer[node]) for node in nodes}
    arrows = {edge for edge in links if graph.one_way[edge]}
    if len(set(layer.values())) > 1:
        drawing = by_layer(widths, height, links, layer, graph.layer_names)
    elif arrows and (not graph.layer_names or 2 * len(arrows) > len(links)):
        drawing = by_causal_order(widths, height, links, arrows)
    else:
        drawing = by_distance(widths, height, links)
    return View(list(links), drawing, total or len(links))


def _connected_part(graph: IndexedGraph, edges: Ints, centres: list[int]) -> View:
    """Grow outwards along strong edges. The strongest edges alone would be scattered pairs."""
    allowed = np.zeros(len(graph.source), bool)
    allowed[edges] = True
    ends = np.concatenate([graph.source[edges], graph.target[edges]])
    totals = np.bincount(ends, np.tile(graph.strength[edges], 2) + 1e-9)
    hubs = np.argsort(-totals, kind="stable")[: min(PART_NODES, np.count_nonzero(totals))]
    spare = [] if centres else hubs.tolist()[::-1]
    reached: dict[int, int | None] = {}
    tie = count()
    frontier: list[tuple[int, int, int, int | None]] = [(0, next(tie), c, None) for c in centres]
    while len(reached) < PART_NODES and (frontier or spare):
        steps, _, node, via = heapq.heappop(frontier) if frontier else (0, 0, spare.pop(), None)
        if node in reached:
            continue
        reached[node] = via
        onward = graph.edges_at(node)
        for edge in onward[allowed[onward]][: None if node in centres else _BRANCHES].tolist():
            heapq.heappush(frontier, (steps + 1, next(tie), sum(graph.ends(edge)) - node, edge))
    kept = _joining(graph, reached, edges)[: int(_EDGES_PER_NODE * PART_NODES)]
    return draw(graph, sorted({*centres, *graph.nodes_of(kept)}), kept, len(edges))


def _joining(graph: IndexedGraph, reached_by: dict[int, int | None], edges: Ints) -> Ints:
    """The edges by which nodes were reached, and then the others between those nodes."""
    tree = np.array([edge for edge in reached_by.values() if edge is not None], np.intp)
    return pd.unique(np.concatenate([tree, graph.edges_among(list(reached_by), edges)]))


def _across_layers(graph: IndexedGraph, edges: Ints, first: list[int]) -> View:
    """Fill each layer's column along strong edges between layers, from the last layer back."""
    joined = graph.nodes_of(edges)
    tallest = np.bincount(graph.layer[joined], minlength=1).max()
    if tallest <= 1.5 * COLUMN_NODES and len(edges) <= WHOLE_EDGES / 2:
        return draw(graph, joined, edges)
    chosen = set(first)
    filled = Counter(graph.layer[list(chosen)].tolist())

    def admit(candidates: Ints, most: float) -> None:
        for edge in candidates[: 20 * COLUMN_NODES].tolist():
            new = [node for node in graph.ends(edge) if node not in chosen]
            if all(filled[graph.layer[node]] < most for node in new):
                chosen.update(new)
                filled.update(graph.layer[new].tolist())

    between, within = edges[graph.between[edges]], edges[~graph.between[edges]]
    # Some of each column is kept for strong edges that lead to no later layer.
    for layer in reversed(range(len(graph.layer_names))):
        arriving = between[graph.layer[graph.target[between]] == layer]
        admit(arriving[np.isin(graph.target[arriving], list(chosen))], 0.7 * COLUMN_NODES)
        admit(arriving, 0.7 * COLUMN_NODES)
    admit(between, COLUMN_NODES)
    admit(within, COLUMN_NODES)
    nodes = sorted(chosen)
    kept = np.concatenate(
        [
            graph.edges_among(nodes, between)[: 4 * COLUMN_NODES],
            graph.edges_among(nodes, within)[: 2 * COLUMN_NODES],
        ]
    )
    return draw(graph, graph.nodes_of(kept), kept, len(edges))
