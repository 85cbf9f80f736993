from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.causal.constraints import constrain
from edgewise.causal.directing.hidden import allow_for_hidden
from edgewise.causal.links import as_pag
from edgewise.graphs.order import ancestors, find_cycle, topological_order
from edgewise.graphs.pag import ARROW, CIRCLE, TAIL, Pag
from edgewise.graphs.pdag import Pdag
from edgewise.graphs.separation import d_connected, d_separated
from tests.causal.oracle import Oracle
from tests.causal.studies import drawn, learned
from tests.graphs.truths import as_networkx, linear_model, random_dag


def oracle_pag(dag, observed, seed=0, constraints=None, order=None):
    """Start from the sparsest DAG in a random order of the first `observed` nodes."""
    order = order or np.random.default_rng(seed).permutation(observed).tolist()
    start = Pdag(observed)
    for place, node in enumerate(order):
        for other in order[:place]:
            if not d_separated(dag, other, node, set(order[:place]) - {other}):
                start.direct(other, node)
    links = allow_for_hidden(
        start,
        Oracle(dag),
        constraints or constrain(observed),
        most_given=observed,
        tests_per_node=np.inf,
    )
    return as_pag(observed, links)


def confounded_dag(seed, observed=8, hidden=3):
    rng = np.random.default_rng(seed)
    arrows = list(random_dag(seed, observed, 2.2).directed())
    for cause in range(observed, observed + hidden):
        arrows += [(cause, int(effect)) for effect in rng.choice(observed, 2, replace=False)]
    return Pdag(observed + hidden, arrows)


def test_the_pag_has_the_true_skeleton_and_only_true_marks():
    for seed in range(50):
        dag = confounded_dag(seed)
        pag = oracle_pag(dag, 8, seed)
        for a, b in combinations(range(8), 2):
            past = (ancestors(dag, [a, b]) & set(range(8))) - {a, b}
            assert pag.adjacent(a, b) != d_separated(dag, a, b, past)
        for a in range(8):
            for b, mark in pag.marks[a].items():
                assert mark in (CIRCLE, TAIL if b in ancestors(dag, [a]) else ARROW)


def test_the_pag_does_not_depend_on_the_dag_that_it_starts_from():
    for seed in range(15):
        dag = confounded_dag(seed)
        assert oracle_pag(dag, 8, 1).marks == oracle_pag(dag, 8, 2).marks


def equivalent_mags(pag, dag):
    """Every way to replace the circles that gives an ancestral graph with the DAG's separations."""
    size = len(pag)
    seen = set(range(size))
    subsets = [set(s) for count in range(size - 1) for s in combinations(seen, count)]
    truth = [(n, s, d_connected(dag, n, s) & seen) for s in subsets for n in seen - s]
    ways = {"partial": [0, 2], "unknown": [0, 1, 2], "directed": [0], "bidirected": [2]}
    edges = list(pag.edges())
    for choice in product(*(ways[kind] for *_, kind in edges)):
        mag, full = Pag(size), Pdag(size + len(edges))
        for hidden, ((a, b, _), way) in enumerate(zip(edges, choice, strict=True), size):
            mag.put(*[(a, b, "directed"), (b, a, "directed"), (a, b, "bidirected")][way])
            for arrow in [[(a, b)], [(b, a)], [(hidden, a), (hidden, b)]][way]:
                full.direct(*arrow)
        heads = ((a, b) for a in seen for b in mag.marks[a] if mag.points(a, b))
        ancestral = not find_cycle(full) and all(b not in ancestors(full, [a]) for a, b in heads)
        if ancestral and all(d_connected(full, n, s) & seen == joined for n, s, joined in truth):
            yield mag


def is_exact(pag, dag):
    """Whether a mark is a circle just where the equivalent MAGs differ."""
    mags = list(equivalent_mags(pag, dag))
    return all(
        {mag.marks[a][b] for mag in mags} == ({TAIL, ARROW} if mark is CIRCLE else {mark})
        for a, ends in enumerate(pag.marks)
        for b, mark in ends.items()
    )


def test_the_pag_leaves_open_only_what_the_class_does():
    for seed in range(12):
        dag = confounded_dag(seed, 5, 1)
        assert is_exact(oracle_pag(dag, 5, seed), dag)


@pytest.mark.parametrize("seed", range(20))
def test_the_pag_equals_causal_learns(seed):
    """On a few graphs causal-learn's rules for tails go wrong. Enumeration then decides."""
    from causallearn.search.ConstraintBased.FCI import fci

    dag = confounded_dag(seed)
    data = np.random.default_rng(0).normal(size=(20, 8))
    peer, _ = fci(data, "d_separation", true_dag=as_networkx(dag), show_progress=False)
    code = {TAIL: -1, ARROW: 1, CIRCLE: 2}
    ours = np.zeros((8, 8), int)
    pag = oracle_pag(dag, 8, seed)
    for a, ends in enumerate(pag.marks):
        for b, mark in ends.items():
            ours[b, a] = code[mark]
    assert (np.abs(ours) > 0).tolist() == (np.abs(peer.graph) > 0).tolist()
    assert (ours == code[ARROW]).tolist() == (peer.graph == code[ARROW]).tolist()
    assert ours.tolist() == peer.graph.tolist() or is_exact(pag, dag)


def test_a_hidden_cause_between_two_colliders_is_drawn_both_ways():
    dag = Pdag(6, [(0, 1), (5, 1), (5, 2), (3, 2), (2, 4)])
    assert list(oracle_pag(dag, 5).edges()) == [
        (0, 1, "partial"),
        (1, 2, "bidirected"),
        (2, 4, "directed"),
        (3, 2, "partial"),
    ]


def test_knowledge_marks_the_ends_and_is_propagated():
    chain = Pdag(3, [(0, 1), (1, 2)])
    tiered = oracle_pag(chain, 3, constraints=constrain(3, tiers=[[0], [1]]))
    assert list(tiered.edges()) == [(0, 1, "partial"), (1, 2, "directed")]
    required = oracle_pag(chain, 3, constraints=constrain(3, required=[(0, 1)]))
    assert list(required.edges()) == [(0, 1, "directed"), (1, 2, "directed")]


def true_tiers(dag, observed):
    order = [node for node in topological_order(dag) if node < observed]
    return order, [part.tolist() for part in np.array_split(order, 3)]


def test_with_true_knowledge_every_mark_is_true():
    for seed in range(40):
        dag = confounded_dag(seed)
        order, tiers = true_tiers(dag, 8)
        pag = oracle_pag(dag, 8, constraints=constrain(8, tiers=tiers), order=order)
        for a in range(8):
            for b, mark in pag.marks[a].items():
                assert mark in (CIRCLE, TAIL if b in ancestors(dag, [a]) else ARROW)


def test_an_edge_that_knowledge_bars_is_no_independence():
    """0 and 2 share a hidden cause, as do 1 and 2. The search may not join 0 and 2."""
    truth = Pdag(5, [(0, 1), (3, 0), (3, 2), (4, 1), (4, 2)])
    constraints = constrain(3, tiers=[[0], [1], [2]], next_only=[0])
    links = allow_for_hidden(Pdag(3, [(0, 1), (1, 2)]), Oracle(truth), constraints)
    assert [link[:3] for link in links] == [(0, 1, "partial"), (1, 2, "partial")]


def test_no_rule_builds_on_a_forbidden_edge_whose_source_may_act_through_others():
    """1 acts on 3 through 2 alone, and 0 acts on 1. Nothing shows that 1 acts on 0."""
    truth = Pdag(5, [(0, 1), (1, 2), (2, 3), (4, 2), (4, 3)])
    pag = oracle_pag(truth, 4, constraints=constrain(4, forbidden=[(1, 3)]), order=[0, 1, 2, 3])
    assert pag.points(3, 1)
    assert not pag.points(1, 0)


@pytest.mark.parametrize("weight", [0.12, 0.2, 0.6])
def test_tiers_certify_no_effect_where_a_hidden_cause_is_all(weight):
    knowledge, kinds = ew.Knowledge(tiers=[["z1", "z2"], ["x"], ["y"]]), []
    for seed in range(12):
        z1, z2, u, x, y = np.random.default_rng(seed).normal(size=(5, 1500))
        columns = {"z1": z1, "z2": z2, "x": x + weight * (z1 + z2) + 0.8 * u, "y": y + 0.8 * u}
        edges = learned(pd.DataFrame(columns), hidden=True, knowledge=knowledge).edges
        kinds += [kind for a, b, kind in drawn(edges) if (a, b) == ("x", "y")]
    assert len(kinds) == 12
    assert set(kinds) <= ({"bidirected"} if weight > 0.5 else {"bidirected", "partial"})


def test_plain_arrows_from_samples_with_true_tiers_are_right():
    right = []
    for seed in range(30):
        dag = confounded_dag(seed, 12, 4)
        noise = np.random.default_rng(seed).normal(size=(2000, 16))
        frame = pd.DataFrame((noise @ linear_model(dag, seed)[1])[:, :12]).add_prefix("x")
        tiers = [[f"x{node}" for node in tier] for tier in true_tiers(dag, 12)[1]]
        edges = learned(frame, hidden=True, knowledge=ew.Knowledge(tiers=tiers)).edges
        arrows = [(int(a[1:]), int(b[1:])) for a, b, kind in drawn(edges) if kind == "directed"]
        right += [a in ancestors(dag, [b]) for a, b in arrows]
    assert len(right) > 80
    assert np.mean(right) > 0.96


def test_a_complete_graph_takes_a_few_tests_for_each_edge():
    oracle = Oracle(Pdag(21, [(20, item) for item in range(20)]))
    links = allow_for_hidden(Pdag(20, combinations(range(20), 2)), oracle, constrain(20))
    assert [link.kind for link in links] == ["unknown"] * 190
    assert oracle.asked < 10 * 190
