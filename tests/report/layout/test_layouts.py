from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from edgewise.report.layout.causal_order import by_causal_order
from edgewise.report.layout.columns import by_layer
from edgewise.report.layout.stress import by_distance
from edgewise.report.layout.tiers import Tiers

HEIGHT = 24.0


def assert_no_overlap(drawing):
    for (a, (xa, ya)), (b, (xb, yb)) in combinations(drawing.centres.items(), 2):
        apart = (drawing.widths[a] + drawing.widths[b]) / 2
        assert abs(xa - xb) >= apart or abs(ya - yb) >= drawing.height


def test_a_tree_is_drawn_without_a_crossing():
    tree = nx.bfs_tree(nx.random_labeled_tree(60, seed=1), 0)
    tiers = Tiers(nx.shortest_path_length(tree, 0), dict(enumerate(tree.edges)))
    place = tiers.place(dict.fromkeys(tree, 40))
    for (a, b), (c, d) in combinations(tree.edges, 2):
        if tiers.rank[a] == tiers.rank[c]:
            assert (place[a] - place[c]) * (place[b] - place[d]) >= 0


def drawn(layout, seed):
    """A graph of several parts, with boxes of many widths."""
    graph, rng = nx.gnm_random_graph(40, 36, seed=seed), np.random.default_rng(seed)
    widths, links = {node: rng.uniform(30, 160) for node in graph}, dict(enumerate(graph.edges))
    more = {by_causal_order: [set(links)], by_layer: [{n: n % 3 for n in graph}, list("abc")]}
    return layout(widths, HEIGHT, links, *more.get(layout, [])), links


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("layout", [by_causal_order, by_distance, by_layer])
def test_boxes_stay_apart_and_edges_end_on_their_borders(layout, seed):
    drawing, links = drawn(layout, seed)
    assert len(drawing.centres) == 40
    assert_no_overlap(drawing)
    for edge, ends in links.items():
        route = drawing.route(edge, *ends)
        for node, point in zip(ends, (route[0], route[-1]), strict=True):
            offset = np.abs(np.subtract(point, drawing.centres[node]))
            assert max(2 * offset / [drawing.widths[node], HEIGHT]) == pytest.approx(1)


def test_distances_on_the_page_follow_those_in_a_grid():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6))
    centres = by_distance(dict.fromkeys(graph, 26.0), HEIGHT, dict(enumerate(graph.edges))).centres
    steps = dict(nx.shortest_path_length(graph))
    pairs = [
        (steps[a][b], np.hypot(*np.subtract(centres[a], centres[b])))
        for a, b in combinations(graph, 2)
    ]
    assert np.corrcoef(np.transpose(pairs))[0, 1] > 0.95
