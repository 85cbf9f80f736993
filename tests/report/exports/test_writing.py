"""Each format is read by the package that it is meant for."""

import networkx as nx
import numpy as np
import pandas as pd
import pyagrum
import pydot
import pytest
from causallearn.utils.TXT2GeneralGraph import txt2generalgraph
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.data.tables import read_table
from edgewise.messages import InputError
from edgewise.report import exports
from edgewise.report.exports.names import escaper, unescape


def pairs(result):
    return set(zip(result.edges.source, result.edges.target, strict=True))


def unescaped(edges):
    return {(unescape(a), unescape(b)) for a, b in edges}


def written(result, format, folder, table=None):
    path = folder / f"graph.{format}"
    path.write_text(exports.to_text(result, format, table), "utf-8")
    return str(path)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["_", "x", "_x", "0041", "_x0020_", " ", "é", "😀", "\n"])))
def test_escaping_is_reversible(parts):
    assert unescape(escaper(r"[^\w]")("".join(parts))) == "".join(parts)


def test_networkx_keeps_attributes_and_has_undirected_edges_both_ways(causal):
    causal.edges.loc[5, "vote_pc"] = "forward"
    graph = exports.to_networkx(causal)
    assert set(graph.edges) == pairs(causal) | {("sport", "exercise")}
    assert "height" in graph
    assert graph["exercise"]["bmi"]["weight"] == -0.5
    assert "weight" not in graph["exercise"]["sport"]
    assert graph["sport"]["exercise"]["vote_pc"] == "backward"


def test_the_adjacency_frame_equals_networkxs(causal):
    expected = nx.to_pandas_adjacency(exports.to_networkx(causal), weight=None, dtype=int)
    pd.testing.assert_frame_equal(exports.to_adjacency(causal), expected)
    weighted = exports.to_adjacency(causal, weighted=True)
    assert (weighted.loc["exercise", "bmi"], weighted.loc["bmi", "exercise"]) == (-0.5, 0)


def test_networkx_reads_graphml(causal, layered, hostile, tmp_path):
    for result in (causal, layered):
        graph = nx.read_graphml(written(result, "graphml", tmp_path))
        assert nx.utils.edges_equal(
            graph.edges(data=True), exports.to_networkx(result).edges(data=True)
        )
    assert graph.nodes["Lep"]["module"] == 1
    assert unescaped(nx.read_graphml(written(hostile, "graphml", tmp_path)).edges) == pairs(hostile)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pydot_reads_dot(hostile, every_kind):
    (graph,) = pydot.graph_from_dot_data(exports.to_text(hostile, "dot"))
    ends = [(edge.get_source(), edge.get_destination()) for edge in graph.get_edges()]
    assert unescaped([end[1:-1].replace('\\"', '"') for end in e] for e in ends) == pairs(hostile)
    (graph,) = pydot.graph_from_dot_data(exports.to_text(every_kind, "dot"))
    tails = [(edge.get("dir"), edge.get("arrowtail")) for edge in graph.get_edges()]
    assert tails == [
        (None, None),
        ("none", None),
        *[("both", "normal")] * 2,
        *[("both", "odot")] * 2,
    ]


def test_causal_learn_reads_tetrads_text(hostile, every_kind, tmp_path):
    graph = txt2generalgraph(written(hostile, "tetrad", tmp_path))
    ends = [(e.get_node1().get_name(), e.get_node2().get_name()) for e in graph.get_graph_edges()]
    assert unescaped(ends) == pairs(hostile)
    every_kind.edges = every_kind.edges[every_kind.edges.kind != "two-way"]
    graph = txt2generalgraph(written(every_kind, "tetrad", tmp_path))
    expected = ["v0 --> v1", "v1 --- v2", "v3 <-> v4", "v4 o-> v5", "v5 o-o v6"]
    assert sorted(map(str, graph.get_graph_edges())) == expected


def test_dagitty_and_bnlearn_are_written_as_their_grammars_ask(result_of):
    result = result_of([("a", "b:c", "directed", 1), ("d", "a", "undirected", 1)])
    result.details["targets"] = {"d": {}}
    dagitty = 'pdag {\n"a"\n"b:c"\n"d" [outcome]\n"a" -> "b:c"\n"d" -- "a"\n}\n'
    assert exports.to_text(result, "dagitty") == dagitty
    assert exports.to_text(result, "bnlearn") == "[a][b_x003A_c|a][d|a]\n"


def test_a_dag_of_the_class_has_no_new_collider(result_of):
    star = [(leaf, "z", "undirected", 1) for leaf in "abc"]
    dag = exports.to_dag(result_of([*star, ("z", "y", "directed", 1), ("x", "y", "directed", 1)]))
    assert nx.is_directed_acyclic_graph(dag)
    assert dag.number_of_edges() == 5
    assert list(nx.dag.v_structures(dag)) in ([("x", "y", "z")], [("z", "y", "x")])


def test_a_graph_that_stands_for_no_dag_says_so(result_of, every_kind, layered):
    with pytest.warns(UserWarning, match="colliders"):
        dag = exports.to_dag(result_of([(*e, "undirected", 1) for e in ("ab", "bc", "cd", "da")]))
    assert nx.is_directed_acyclic_graph(dag)
    cycle = result_of([(*ends, "directed", 1) for ends in ("ab", "bc", "ca")])
    for result, why in ((cycle, "a → b → c → a"), (every_kind, "hidden"), (layered, "layer")):
        with pytest.raises(InputError, match=why):
            exports.to_text(result, "bnlearn")


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    a, b = rng.choice(["no", "yes"], 6000), rng.choice(["<5", "5 to 9", "table"], 6000)
    odds = 0.1 + 0.3 * (a == "yes") + 0.5 * (b == "<5")
    frame = pd.DataFrame({"=a": a, "2 b": b, "c": np.where(rng.random(6000) < odds, "1", "0")})
    frame.loc[:500, "=a"] = None
    return frame


def test_pyagrum_reads_bif_with_the_datas_frequencies(result_of, survey, tmp_path):
    result = result_of([("=a", "c", "directed", 1), ("2 b", "c", "directed", 1)])
    net = pyagrum.loadBN(written(result, "bif", tmp_path, read_table(survey)))
    name = {unescape(each): each for each in net.names()}
    for (a, b), rows in survey.groupby(["=a", "2 b"]):
        level = {unescape(each): each for each in net.variable(name["2 b"]).labels()}[b]
        fitted = net.cpt("c")[{name["=a"]: a, name["2 b"]: level, "c": "1"}]
        assert fitted == pytest.approx((rows.c == "1").mean(), abs=1e-3)


def test_bif_leaves_out_the_rows_in_which_a_variable_was_set(result_of, survey, tmp_path):
    natural = (survey.c[3000:] == "1").mean()
    survey.loc[:2999, ["c", "set"]] = "1", "c"
    result = result_of([], ["c"], details={"design": {"intervention": "set"}})
    net = pyagrum.loadBN(written(result, "bif", tmp_path, read_table(survey, design=("set",))))
    assert net.cpt("c")[{"c": "1"}] == pytest.approx(natural, abs=1e-3)


def test_bif_escapes_what_pgmpy_would_take_for_a_table(result_of, survey):
    table = read_table(survey.rename(columns={"c": "vegetable1"}))
    assert "variable vege_x0074_able1 {" in exports.to_text(
        result_of([], ["vegetable1"]), "bif", table
    )


def test_bif_refuses_continuous_variables(result_of, survey):
    survey["bmi"] = np.random.default_rng(0).normal(size=len(survey))
    with pytest.raises(InputError, match="continuous: bmi"):
        exports.to_text(result_of([("bmi", "c", "directed", 1)]), "bif", read_table(survey))


def test_a_misspelt_format_gets_a_suggestion(causal):
    with pytest.raises(InputError, match="Did you mean 'dagitty'"):
        exports.to_text(causal, "daggity")


def test_dagitty_reserves_node_and_graph(result_of):
    text = exports.to_text(result_of([("node", "graph", "directed", 1)]), "dagitty")
    assert '"_x006E_ode" -> "_x0067_raph"' in text
