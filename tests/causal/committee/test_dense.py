"""Tables in which everything depends on everything, and votes that contradict each other."""

import os
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.causal.committee.groups import grouped
from edgewise.causal.constraints import constrain
from edgewise.causal.members.panel import new_panel
from edgewise.causal.members.pc import pc
from edgewise.causal.neighbourhoods.plan import NeighbourhoodPlan
from edgewise.causal.neighbourhoods.rationing import Rationed
from edgewise.causal.options import CausalOptions
from edgewise.causal.paper import without_reconciliation
from edgewise.causal.statistics.independence import DataTest
from edgewise.graphs.order import arrows_on_shortest_cycles
from edgewise.graphs.pdag import Pdag
from edgewise.runtime.executor import Runtime
from edgewise.simulate.networks import random_network
from tests.causal.members.samples import sample_of
from tests.causal.oracle import Oracle
from tests.graphs.truths import as_networkx


def one_factor(rows, columns=30, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("q")


def verdict_on(frame, constraints=None, threads=1, **settings):
    sample = sample_of(frame)
    with Runtime(threads=threads) as runtime:
        constraints = constraints or constrain(len(sample))
        return without_reconciliation(sample, constraints, CausalOptions(**settings), runtime)


def test_pc_on_a_complete_graph_asks_few_of_its_exponentially_many_tests():
    oracle = Oracle(Pdag(21, [(20, item) for item in range(20)]))
    panel = new_panel(np.arange(20)[None], constrain(20))
    assert pc(Rationed(oracle, NeighbourhoodPlan.budget), panel, most_given=18).sum() == 20 * 19
    assert oracle.asked < 100_000  # of 100 million


def test_a_rationed_search_finds_the_mediators_at_the_far_end_of_a_crowded_pool():
    values = np.random.default_rng(1).normal(size=(3000, 44))
    values[:, 2:42] += 0.3 * values[:, :1]
    values[:, 42:] += values[:, :1]
    values[:, 1] += values[:, 42] + values[:, 43]
    frame = pd.DataFrame(values, columns=[f"x{number:02}" for number in range(44)])
    with Runtime(threads=1) as runtime:
        test = Rationed(DataTest(sample_of(frame), runtime, 0.01), NeighbourhoodPlan.budget)
    found = test.separate(np.array([0]), np.array([1]), np.arange(44)[None], range(4))
    assert found.separated[0]
    assert set(found.given[0].tolist()) == {42, 43, -1}


def test_a_clique_is_split_and_a_hub_stays_whole():
    spokes = [(0, child) for child in range(1, 6)] + [(parent, 0) for parent in range(6, 11)]
    oracle = Oracle(Pdag(22, [*spokes, *combinations(range(11, 22), 2)]))
    neighbours = np.array([range(1, 11), range(12, 22)])
    rows, places = grouped(oracle, np.array([0, 11]), neighbours, most_joined=6)
    assert rows.tolist() == [0, 1, 1, 1]
    groups = [own[own >= 0].tolist() for own in places]
    assert groups == [list(range(10)), [0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


@pytest.mark.parametrize("method", ["ges", "pc", "committee"])
def test_one_factor_joins_every_pair_on_any_number_of_threads(method):
    frame = one_factor(20_000, 18)
    one, two = (verdict_on(frame, threads=threads, method=method) for threads in (1, 2))
    assert len(list(one.graph.undirected())) == 18 * 17 // 2
    assert one.graph == two.graph
    assert one.votes is None or (one.votes.calls == two.votes.calls).all()


@pytest.mark.parametrize("scope", ["global", "local"])
@pytest.mark.parametrize("kind", ["gaussian", "categorical", "one factor"])
def test_pc_returns_no_directed_cycle(kind, scope):
    for seed in range(25):
        if kind == "one factor":
            frame = one_factor(300, 12, seed)
        else:
            frame = random_network(kind, 15, 200, degree=4, seed=seed).data
        graph = verdict_on(frame, method="pc", scope=scope).graph
        assert nx.is_directed_acyclic_graph(as_networkx(graph))


def test_conflicting_colliders_from_the_field_make_no_cycle():
    path = Path(os.environ.get("EDGEWISE_SHARED", "")) / "inputs/field/pc_cycle.csv"
    if not path.exists():
        pytest.skip("needs EDGEWISE_SHARED")
    edges = ew.learn_causal(path, method="pc").edges
    arrows = edges[edges.kind == "directed"]
    assert len(arrows)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(zip(arrows.source, arrows.target, strict=True)))


def test_a_cycle_that_knowledge_would_force_loses_an_edge():
    constraints = constrain(3, required=[(0, 1), (1, 2)], forbidden=[(0, 2)])
    graph = verdict_on(one_factor(500, 3), constraints, method="pc").graph
    assert graph == Pdag(3, [(0, 1), (1, 2)])


def test_the_shortest_cycles_are_those_of_networkx():
    for seed in range(40):
        peer = nx.gnp_random_graph(9, 0.2, seed, directed=True)
        graph = Pdag(9, peer.edges)
        cycles = list(nx.simple_cycles(as_networkx(graph)))
        least = min(map(len, cycles), default=0)
        arrows = {(c[i - 1], c[i]) for c in cycles if len(c) == least for i in range(least)}
        assert arrows_on_shortest_cycles(graph, lambda a, b: True) == sorted(arrows)


def test_the_published_procedure_names_its_cycles_and_what_it_dropped():
    cycles = dropped = 0
    for seed in range(12):
        frame = random_network("gaussian", 15, 400, degree=4, seed=seed).data
        verdict, names = verdict_on(frame, preset="paper"), sorted(frame)
        graph, votes = verdict.graph, verdict.votes
        named = [note.variables for note in verdict.notes if note.kind == "cycle"]
        assert bool(named) != nx.is_directed_acyclic_graph(as_networkx(graph))
        for cycle in ([names.index(name) for name in note] for note in named):
            assert all(cycle[i - 1] in graph.parents[node] for i, node in enumerate(cycle))
        pairs = {tuple(sorted(pair)) for pair in np.c_[votes.variables, votes.neighbours].tolist()}
        assert set(verdict.dropped) == {pair for pair in pairs if not graph.adjacent(*pair)}
        assert all(share <= 0.5 for share in verdict.dropped.values())
        assert bool(verdict.dropped) == any(note.kind == "no-majority" for note in verdict.notes)
        cycles, dropped = cycles + len(named), dropped + len(verdict.dropped)
    assert cycles
    assert dropped
