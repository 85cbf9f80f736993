"""Each member against an oracle or an independent implementation."""

from functools import cache
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc as their_pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.ScoreBased.GES import ges as their_ges
from sklearn.metrics import mutual_info_score

import edgewise as ew
from edgewise.causal.constraints import constrain
from edgewise.causal.members.panel import new_panel
from edgewise.causal.members.pc import pc
from edgewise.causal.options import MEMBER_NAMES
from edgewise.graphs.compare import compare
from edgewise.graphs.equivalence import cpdag
from edgewise.graphs.order import find_cycle
from edgewise.graphs.pdag import Pdag
from edgewise.simulate.networks import lucas, random_network
from tests.causal.members.samples import edge_set, exact_frame
from tests.causal.oracle import Oracle
from tests.graphs.truths import equivalent_dags, random_dag


def arcs_of(graph):
    return {(a, b) for a in range(len(graph)) for b in graph.children[a] | graph.siblings[a]}


def learned(data, method, **settings):
    return edge_set(ew.learn_causal(data, method=method, **settings).edges)


def from_causal_learn(graph, names):
    """Its matrix has −1 at [a, b] for a tail at a."""
    return {(names[a], names[b]) for a, b in np.argwhere(graph.graph == -1)}


def skeleton(arcs):
    return set(map(frozenset, arcs))


@pytest.mark.parametrize("seed", range(40))
def test_with_an_oracle_pc_returns_the_class_and_uses_known_arrows(seed):
    dag = random_dag(seed, size=8, degree=3.5)
    known = list(dag.directed())[: 2 * (seed % 2)]
    panel = new_panel(np.arange(8)[None], constrain(8, required=known))
    arcs = pc(Oracle(dag), panel, most_given=8)[0]
    assert set(map(tuple, np.argwhere(arcs).tolist())) == arcs_of(cpdag(dag, known))


@pytest.mark.parametrize("seed", range(5))
def test_on_exact_covariances_the_compiled_pc_returns_the_class(seed):
    dag = random_dag(seed, size=9, degree=3)
    expected = {(f"x{a}", f"x{b}") for a, b in arcs_of(cpdag(dag))}
    assert learned(exact_frame(dag, seed), "pc", alpha=0.9999) == expected


@pytest.mark.parametrize("seed", range(4))
def test_pc_finds_causal_learns_skeleton(seed):
    for data, test in (
        (random_network("gaussian", 12, 1000, seed=seed).data, "fisherz"),
        (lucas(4000, seed=seed).data, "gsq"),
    ):
        theirs = their_pc(data.to_numpy(), 0.05, test, show_progress=False).G
        assert skeleton(learned(data, "pc")) == skeleton(from_causal_learn(theirs, data.columns))


def test_pc_finds_causal_learns_directions_on_a_long_sample():
    data = lucas(50_000).data
    theirs = their_pc(data.to_numpy(), 0.01, "gsq", show_progress=False).G
    assert learned(data, "pc", alpha=0.01) == from_causal_learn(theirs, data.columns)


@pytest.mark.parametrize("seed", range(8))
def test_ges_equals_causal_learns(seed):
    data = random_network("gaussian", 8, 1000, degree=3.5, seed=seed).data
    theirs = their_ges(data.to_numpy(), "local_score_BIC")["G"]
    assert learned(data, "ges") == from_causal_learn(theirs, data.columns)


def ges_by_definition(data):
    """Move to the best class that some member of this one reaches by one arrow more, then fewer."""
    size, codes = data.shape[1], data.apply(lambda column: pd.factorize(column)[0]).to_numpy()
    levels = codes.max(axis=0) + 1

    def n_log_n(nodes):
        counts = np.unique(codes[:, nodes] @ 10 ** np.array(nodes, int), return_counts=True)[1]
        return counts @ np.log(counts)

    @cache
    def bic(child, *parents):
        penalty = np.log(len(data)) / 2 * (levels[child] - 1) * levels[list(parents)].prod()
        return n_log_n([child, *parents]) - n_log_n(list(parents)) - penalty

    def score(dag):
        return sum(bic(child, *sorted(parents)) for child, parents in enumerate(dag.parents))

    dag = Pdag(size)
    for forward in (True, False):
        while True:
            moves = [
                Pdag(size, set(member.directed()) ^ {(a, b)})
                for member in equivalent_dags(dag)
                for a, b in permutations(range(size), 2)
                if (not member.adjacent(a, b) if forward else b in member.children[a])
            ]
            best = max([dag, *(move for move in moves if not find_cycle(move))], key=score)
            if score(best) <= score(dag) + 1e-6:
                break
            dag = best
    return {(data.columns[a], data.columns[b]) for a, b in arcs_of(cpdag(dag))}


@pytest.mark.parametrize("seed", range(12))
def test_ges_equals_a_search_through_every_member_of_each_class(seed):
    data = random_network("categorical", 6, 5000, levels=(2, 3), concentration=1, seed=seed).data
    assert learned(data, "ges") == ges_by_definition(data)


def test_missing_values_bring_ges_no_spurious_edges():
    rng, precisions = np.random.default_rng(0), []
    for seed in range(10):
        study = random_network("gaussian", 12, 3000, degree=2, seed=seed)
        incomplete = study.data.mask(rng.random(study.data.shape) < 0.05)
        precisions.append(compare(study.truth, learned(incomplete, "ges")).skeleton_precision)
    assert np.mean(precisions) > 0.9


@pytest.mark.parametrize("kind", ["categorical", "gaussian"])
def test_mwst_equals_networkxs_tree(kind):
    data = random_network(kind, 12, 800, seed=3).data
    weigh = mutual_info_score if kind == "categorical" else lambda a, b: abs(a.corr(b))
    graph = nx.Graph()
    graph.add_weighted_edges_from((a, b, weigh(data[a], data[b])) for a, b in combinations(data, 2))
    assert skeleton(learned(data, "mwst")) == skeleton(nx.maximum_spanning_tree(graph).edges)


@pytest.mark.parametrize("seed", range(3))
def test_lingam_equals_causal_learns_and_the_truth(seed):
    study = random_network("nongaussian", 7, 4000, seed=seed)
    matrix, names = DirectLiNGAM().fit(study.data.to_numpy()).adjacency_matrix_, study.data.columns
    theirs = {(names[b], names[a]) for a, b in np.argwhere(np.abs(matrix) > 0.1)}
    assert learned(study.data, "lingam") == theirs == set(map(tuple, study.truth.to_numpy()))


def test_k2_recovers_the_dag_when_the_tiers_give_its_order():
    study = lucas(20_000)
    knowledge = ew.Knowledge(tiers=[[name] for name in study.data])
    found = learned(study.data, "k2", knowledge=knowledge)
    assert found == set(map(tuple, study.truth.to_numpy()))


@pytest.mark.parametrize("scope", ["global", "local"])
@pytest.mark.parametrize("kind", ["categorical", "gaussian", "mixed"])
@pytest.mark.parametrize("method", MEMBER_NAMES)
def test_every_member_learns_and_obeys_knowledge(method, kind, scope):
    study = random_network(kind, 12, 1500, degree=2, seed=5)
    data = study.data.mask(np.random.default_rng(0).random(study.data.shape) < 0.02)
    free = ew.learn_causal(data, method=method, scope=scope).edges
    assert compare(study.truth, free).skeleton_f1 > 0.5
    names = sorted(data)
    early, late = names[:5], names[5:]
    forbidden, required = tuple(study.truth.iloc[-1]), (names[3], names[1])
    knowledge = ew.Knowledge(tiers=[early, late], forbidden=[forbidden], required=[required])
    arcs = learned(data, method, scope=scope, knowledge=knowledge)
    assert required in arcs
    assert not arcs & {forbidden, required[::-1], *((b, a) for a in early for b in late)}


def test_a_table_too_wide_for_a_member_is_refused():
    wide = pd.DataFrame(np.random.default_rng(0).standard_normal((30, 201))).add_prefix("x")
    with pytest.raises(ew.InputError, match="up to 200 variables"):
        ew.learn_causal(wide, method="lingam")
