"""Each step of the search by itself, on a linear score."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from edgewise.causal.constraints import constrain
from edgewise.causal.lists import padded
from edgewise.causal.prior import Prior
from edgewise.causal.scores.gaussian import Gaussian
from edgewise.causal.scores.score import Score
from edgewise.causal.search.candidates import Candidates
from edgewise.causal.search.distant import closes_cycle
from edgewise.causal.search.search import Search, start
from edgewise.causal.thresholds import CausalThresholds
from edgewise.simulate.networks import random_network
from tests.causal.samples import encoded


def search_of(frame, runtime, **knowledge):
    model = Gaussian(encoded(frame, runtime), CausalThresholds(), runtime)
    candidates = Candidates(constrain(frame.shape[1], **knowledge), model)
    prior = Prior(3.0, np.zeros(frame.shape[1]))
    return Search(Score(model), prior, candidates, np.random.default_rng(0))


def arrows(progress):
    return {(a, b) for b, own in enumerate(progress.parents.tolist()) for a in own if a >= 0}


def objective(search, parents):
    scores = search.score.of(np.arange(len(parents)), parents)
    return scores.sum() - search.prior.cost * np.sum(parents >= 0)


def collider():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 2000))
    return pd.DataFrame({"a": a, "b": b, "c": a + b + noise})


def test_descent_finds_a_collider_from_the_worst_order(runtime):
    search = search_of(collider(), runtime)
    found = search.improve(start(search.candidates, np.array([2, 0, 1]), ()), 0)
    assert arrows(found) == {(0, 2), (1, 2)}


def test_settled_variables_move_only_where_an_edge_changes(runtime):
    search, triangle = search_of(collider(), runtime), [(2, 0), (2, 1), (0, 1)]
    whole, part = (start(search.candidates, np.array([2, 0, 1]), triangle[:k]) for k in (3, 2))
    assert arrows(replace(search, settled=whole.parents).improve(whole, 0)) == set(triangle)
    assert arrows(replace(search, settled=part.parents).improve(part, 0)) == {(0, 2), (1, 2)}


@pytest.mark.parametrize("seed", range(5))
def test_no_step_loses_or_breaks_the_order(runtime, seed):
    search = search_of(random_network("gaussian", 25, 300, degree=5, seed=seed).data, runtime)
    progress = start(search.candidates, np.random.default_rng(seed).permutation(25), ())
    steps = lambda p: search.improve(p, 0), search.try_distant, lambda p: search.improve(p, 2)
    for step in steps:
        before, progress = objective(search, progress.parents), step(progress)
        assert objective(search, progress.parents) > before - 1e-2
        assert all(progress.position[a] < progress.position[b] for a, b in arrows(progress))


def test_a_parent_that_shows_only_given_another_becomes_a_candidate(runtime):
    values = np.random.default_rng(0).normal(size=(200, 1000))
    values[1] += values[2]
    values[0] += values[1] - values[2]
    frame = pd.DataFrame(values.T).rename(columns="v{:03}".format)
    parents = np.full((200, 1), -1)
    parents[0] = 1
    free, barred = search_of(frame, runtime), search_of(frame, runtime, forbidden=[(2, 0)])
    assert free.candidates.choose(free.score.model, parents)[0, :2].tolist() == [1, 2]
    assert 2 not in barred.candidates.choose(barred.score.model, parents)[0]


@pytest.mark.parametrize("seed", range(3))
def test_cycles_are_those_that_networkx_finds(seed):
    dag = nx.DiGraph(nx.gnm_random_graph(12, 18, seed=seed).edges)
    dag.add_nodes_from(range(12))
    parents = padded([list(dag.pred[node]) for node in range(12)])
    for child, parent in np.ndindex(12, 12):
        assert closes_cycle(parents, child, np.array([parent])) == nx.has_path(dag, child, parent)
