from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given

from edgewise.layers.model.moral import MoralGraph
from edgewise.layers.model.record import ChainModel, FittedLayer, Parameters
from edgewise.layers.model.units import Units
from edgewise.messages import InputError
from tests.layers.model.chains import Dense, graphs, random_chain, seeds


@given(seeds, graphs)
def test_the_moral_graph_is_the_support_of_the_joint_precision(seed, graph):
    model = random_chain(seed, graph, density=0.2)
    dense, moral = Dense(model), MoralGraph(model)
    linked = dense.covariance * 0 + abs(np.linalg.inv(dense.covariance)) > 1e-11
    pairs = {pair for pair in combinations(dense.names, 2) if linked.loc[pair]}
    assert set(zip(moral.edges.source, moral.edges.target, strict=True)) == pairs
    married = moral.edges[moral.edges.married]
    in_families = {pair for family in moral.families for pair in combinations(family, 2)}
    assert set(zip(married.source, married.target, strict=True)) <= in_families <= pairs
    assert moral.neighbours("y1") == [name for name in linked.index[linked["y1"]] if name != "y1"]


@given(seeds, graphs)
def test_independence_is_a_zero_partial_correlation(seed, graph):
    model = random_chain(seed, graph, density=0.2)
    dense, moral, rng = Dense(model), MoralGraph(model), np.random.default_rng(seed)
    for _ in range(10):
        a, b, *cut = rng.permutation(dense.names)[: rng.integers(2, 8)].tolist()
        covariance = dense.conditional([a, b], pd.Series(0.0, cut))[1]
        assert moral.independent(a, b, cut) == (abs(covariance[0, 1]) < 1e-12)


def conditioned_pair(theta):
    def layer(name, size, weights):
        variables = pd.DataFrame(index=[f"{name}{k}" for k in range(size)])
        return FittedLayer(
            name, variables, Units(np.zeros(size), np.ones(size)), False, weights, weights
        )

    p, q = theta.shape
    weights = Parameters(sp.eye_array(q, format="csr"), {"x": sp.csr_array(theta)})
    return ChainModel({"x": layer("x", p, None), "y": layer("y", q, weights)})


def test_only_answers_that_depend_on_the_first_network_ask_for_it():
    moral = MoralGraph(conditioned_pair(np.array([[1.0, 0], [1, 0], [0, 1]])))
    assert moral.independent("y0", "y1", "x2")
    assert moral.independent("y0", "y1", "x")
    assert not moral.independent("x0", "x1", "y0")
    for query in (lambda: moral.independent("y0", "y1"), lambda: moral.neighbours("x0")):
        with pytest.raises(InputError, match="--fit-root"):
            query()
    with pytest.raises(InputError, match="once: y0"):
        moral.independent("y0", "y1", "y")


def test_a_huge_family_is_queried_without_listing_its_pairs():
    moral = MoralGraph(conditioned_pair(np.ones((50_000, 1))))
    assert not moral.independent("x0", "x49999", "y0")
    assert len(moral.families[0]) == 50_000
    with pytest.raises(InputError, match="1,249,975,000 pairs"):
        len(moral.edges)
