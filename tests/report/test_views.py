import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.report import views
from edgewise.report.indexed import IndexedGraph
from edgewise.report.names import box_texts
from tests.report.layout.test_layouts import assert_no_overlap
from tests.report.random_results import causal_result, layers_result


def overview(result):
    graph = IndexedGraph(result)
    return graph, views.overview(result, graph)


@pytest.mark.parametrize("seed", range(6))
def test_causes_come_before_effects_and_nothing_overlaps(seed):
    graph, view = overview(causal_result(10 + 12 * seed, 12 + 20 * seed, seed))
    assert len(view.edges) == len(graph.source)
    assert_no_overlap(view.drawing)
    for a, b in map(graph.ends, view.edges):
        axis = ("right", "down").index(view.drawing.flow[a])
        assert view.drawing.centres[a][axis] < view.drawing.centres[b][axis]


@pytest.mark.parametrize("seed", range(4))
def test_an_undirected_graph_has_no_overlap(seed):
    result = causal_result(60, 30 + 50 * seed, seed)
    result.edges["kind"] = "undirected"
    assert_no_overlap(overview(result)[1].drawing)


def test_a_cycle_is_drawn_too(result_of):
    _, view = overview(result_of([(a, b, "directed", 1) for a, b in ("ab", "bc", "ca")]))
    assert len(view.edges) == 3
    assert_no_overlap(view.drawing)


def test_a_large_graph_opens_on_a_connected_part_around_its_target():
    result = causal_result(2000, 4000)
    target = result.edges.source[0]
    result.details["targets"] = {target: {}}
    graph, view = overview(result)
    assert set(graph.edges_at(graph.number[target]).tolist()) <= set(view.edges)
    assert len(view.drawing.centres) == views.PART_NODES
    assert nx.is_connected(nx.Graph(map(graph.ends, view.edges)))


def test_layers_stand_in_columns_in_their_order():
    graph, view = overview(layers_result(5000))
    columns = {(graph.layer[node], x) for node, (x, _) in view.drawing.centres.items()}
    assert [layer for layer, _ in sorted(columns, key=lambda column: column[1])] == [0, 1, 2]
    assert_no_overlap(view.drawing)


def test_a_large_module_is_drawn_by_its_own_edges():
    result = layers_result(50_000)
    members = views.modules(result)[0]
    view = views.of_module(IndexedGraph(result), members)
    assert view.edges
    assert set(view.drawing.centres) <= set(members)


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_boxes_of_several_lines_do_not_overlap(kind):
    result = causal_result(30, 45)
    result.edges["kind"] = kind
    result.nodes["label"] = "How often have you been bothered by feeling tired or by poor sleep"
    drawing = overview(result)[1].drawing
    assert drawing.height > 50
    assert_no_overlap(drawing)


@given(st.lists(st.text("ab", min_size=1, max_size=40), unique=True), st.integers(0, 30))
def test_different_names_keep_different_labels_in_short_lines(middles, words):
    texts = box_texts([f"{'so long ' * words}{middle}{' and on' * words}" for middle in middles])
    assert len(set(texts)) == len(middles)
    assert all(len(line) <= 29 for text in texts for line in text.splitlines())
