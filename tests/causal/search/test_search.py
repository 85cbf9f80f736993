from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.causal.constraints import constrain
from edgewise.causal.fitting import fit_dag
from edgewise.causal.options import CausalOptions
from edgewise.causal.problem import CausalProblem
from edgewise.causal.scores.model import FamilyModel
from edgewise.graphs.equivalence import cpdag
from edgewise.graphs.order import find_cycle
from edgewise.runtime.executor import Runtime
from edgewise.simulate.networks import random_network
from tests.causal.samples import encoded, fitted

KINDS = ("gaussian", "categorical", "mixed")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_a_small_graph_is_the_best_of_all(runtime, kind, seed):
    fit = fitted(random_network(kind, 6, 800, seed=seed).data, runtime, effort=4)
    scores = {
        (child, frozenset(parents)): fit.score.of(np.array([child]), np.array([[*parents, -1]]))[0]
        - fit.search.prior.cost * size
        for child in range(6)
        for size in range(6)
        for parents in combinations(set(range(6)) - {child}, size)
    }
    best = {
        (child, allowed): max(s for (c, p), s in scores.items() if c == child and p <= allowed)
        for child, allowed in scores
    }
    optimum = max(
        sum(best[child, frozenset(order[:place])] for place, child in enumerate(order))
        for order in permutations(range(6))
    )
    assert (
        sum(scores[v, frozenset(own)] for v, own in enumerate(fit.graph.parents)) > optimum - 1e-3
    )


class Poisson(FamilyModel):
    """The example of docs/architecture.md."""

    name = "Poisson"

    def score(self, child, parents):
        from sklearn.linear_model import PoissonRegressor

        x = np.column_stack([np.log1p(self.sample.raw(parent)) for parent in parents])
        y = self.sample.raw(child)
        rates = PoissonRegressor(alpha=0, solver="newton-cholesky").fit(x, y).predict(x)
        gain = y @ np.log(rates / y.mean()) - rates.sum() + y.sum()
        return gain - len(parents) * np.log(len(y)) / 2


@pytest.mark.parametrize("threads", [1, 2])
def test_a_new_score_needs_no_change_to_the_search(threads):
    rng = np.random.default_rng(0)
    a, b, e = rng.poisson(8, (3, 400))
    frame = pd.DataFrame({"a": a, "b": b, "c": rng.poisson((1 + a) * (1 + b) / 10), "e": e})
    with Runtime(threads=threads) as runtime:
        fit = fit_dag(CausalProblem(encoded(frame, runtime), constrain(4)), runtime, model=Poisson)
    assert fit.score.owner(2, np.array([0, 1])).name == "Poisson"
    assert set(cpdag(fit.graph).directed()) == {(0, 2), (1, 2)}


def test_a_fault_in_a_new_score_is_raised(runtime):
    class Faulty(FamilyModel):
        def score(self, child, parents):
            raise ZeroDivisionError

    sample = encoded(random_network("gaussian", 4, 50, seed=0).data, runtime)
    with pytest.raises(ZeroDivisionError):
        fit_dag(CausalProblem(sample, constrain(4)), runtime, model=Faulty)


@settings(max_examples=15)
@given(st.sampled_from(KINDS), st.integers(0, 10**6))
def test_constraints_hold_from_any_start(kind, seed):
    rng, runtime = np.random.default_rng(seed), Runtime(threads=1)
    sample = encoded(random_network(kind, 10, 300, seed=seed).data, runtime)
    order = rng.permutation(len(sample)).tolist()
    pairs = [tuple(pair) for pair in rng.permutation(list(combinations(order, 2))).tolist()]
    constraints = constrain(
        len(sample),
        tiers=[order[:3], order[6:]],
        exogenous=order[:1],
        required=pairs[:4],
        forbidden=pairs[4:10],
    )
    backwards = [(b, a) for a, b in pairs]
    dag = fit_dag(
        CausalProblem(sample, constraints, CausalOptions()),
        runtime,
        order=np.array(order[::-1]),
        arcs=backwards,
    ).graph
    assert find_cycle(dag) is None
    assert set(pairs[:4]) <= set(dag.directed())
    assert all(constraints.allows(*edge) for edge in dag.directed())
