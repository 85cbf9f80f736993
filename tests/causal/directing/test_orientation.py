import numpy as np
import pandas as pd
import pytest

from edgewise.causal.constraints import constrain
from edgewise.causal.directing.orientation import orient
from edgewise.causal.fitting import FittedDag, fit_dag
from edgewise.causal.interventions import Interventions
from edgewise.causal.links import as_pdag
from edgewise.causal.lists import padded
from edgewise.causal.problem import CausalProblem
from edgewise.causal.statistics.sample import encode
from edgewise.data.table import Column
from edgewise.graphs.pdag import Pdag
from edgewise.messages import InputError
from tests.causal.studies import drawn, learned, linear, reasons
from tests.graphs.truths import common_to, equivalent_dags, random_dag

CHAIN = {"a>b": 0.8, "b>c": 0.7, "c>d": 0.8}


def skeleton_after(dag, fixed):
    return Pdag(len(dag), undirected=[(a, b) for a, b in dag.directed() if b not in fixed])


def fitted_as(dag, sample, runtime):
    fit = fit_dag(CausalProblem(sample, constrain(len(dag))), runtime)
    parents = padded([sorted(own) for own in dag.parents])
    return FittedDag(fit.search, fit.progress._replace(parents=parents))


def test_the_interventional_class_is_exact(runtime):
    """Equivalent DAGs stay so if each experiment leaves them the same skeleton."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        dag = random_dag(seed, 6)
        regimes = [frozenset(rng.choice(6, size, replace=False).tolist()) for size in (0, 1, 2)]
        columns = [
            Column(f"x{n}", "categorical", rng.integers(2, size=60), ("a", "b")) for n in range(6)
        ]
        sample = encode(columns, runtime, Interventions(np.arange(60) % 3, tuple(regimes)))
        members = [
            member
            for member in equivalent_dags(dag)
            if all(skeleton_after(member, fixed) == skeleton_after(dag, fixed) for fixed in regimes)
        ]
        assert as_pdag(6, orient(fitted_as(dag, sample, runtime), ())) == common_to(members)


def experiment(label):
    parts = [linear(CHAIN).assign(arm=0), linear(CHAIN, 500, 1, fixed=["b"]).assign(arm=label)]
    return pd.concat(parts, ignore_index=True).astype({"arm": type(label)})


@pytest.mark.parametrize("label", ["b", "B", 2])
def test_an_intervention_directs_what_observation_cannot(label):
    expected = {"a>b": "intervention", "b>c": "intervention", "c>d": "propagation"}
    assert reasons(learned(experiment(label), intervention="ARM")) == expected
    assert reasons(learned(experiment(label), intervention="arm", targets=("c",))) == expected
    assert not reasons(learned(linear(CHAIN)))


def test_a_row_may_set_several_variables():
    parts = [linear(CHAIN), linear(CHAIN, 800, 1, fixed=["b", "c"]).assign(arm="b; c")]
    result = learned(pd.concat(parts, ignore_index=True), intervention="arm")
    assert reasons(result) == {"a>b": "intervention", "b>c": "propagation", "c>d": "intervention"}


@pytest.mark.parametrize(("label", "message"), [("bb", "holds 'bb'"), (9, "only 5 columns")])
def test_an_intervention_on_no_variable_is_an_error(label, message):
    with pytest.raises(InputError, match=message):
        learned(experiment(label), intervention="arm")


@pytest.mark.parametrize("noise", ["random", "laplace", "exponential"])
def test_non_gaussian_noise_directs_a_chain_and_a_triangle(noise):
    weights = {"d>b": 0.7, "b>a": 0.6, "z>y": 0.7, "z>x": -0.6, "y>x": 0.5}
    result = learned(linear(weights, 3000, noise=noise), arrows="all")
    assert set(reasons(result)) == set(weights)
    assert reasons(result)["z>y"] == "non-gaussian"
    assert set(result.edges["shape"]) == {"linear"}


@pytest.mark.parametrize("bend", [np.positive, np.exp, np.cbrt, np.tanh])
@pytest.mark.parametrize("bent", ["a", "b", "ab"])
def test_gaussian_data_on_any_scale_gain_no_direction(bend, bent):
    weights = {f"a{k}>b{k}": weight for k, weight in enumerate(np.linspace(0.2, 1.2, 8))}
    frame = linear(weights, 1500).apply(lambda c: bend(c) if c.name[0] in bent else c)
    edges = drawn(learned(frame, arrows="all").edges)
    assert edges >= {(*arrow.split(">"), "undirected") for arrow in weights}


def test_a_hidden_cause_with_non_gaussian_noise_gains_no_direction():
    frame = linear({"u>a": 1.0, "u>b": 0.6}, 5000, noise="exponential").drop(columns="u")
    assert drawn(learned(frame).edges) == {("a", "b", "undirected")}


@pytest.mark.parametrize("fault", ["floor", "counts", "outliers"])
def test_a_floor_counts_or_outliers_gain_no_direction(fault):
    weights = {f"a{k}>b{k}": weight for k, weight in enumerate(np.linspace(0.15, 0.5, 8))}
    frame = linear(weights, 10_000)
    rng = np.random.default_rng(0)
    spoil = {
        "floor": lambda values: values.clip(-0.5),
        "counts": lambda values: rng.poisson(np.exp(1 + 0.4 * values)),
        "outliers": lambda values: values * np.where(rng.random(len(values)) < 0.005, 10, 1),
    }[fault]
    assert not reasons(
        learned(frame.apply(lambda c: spoil(c) if c.name[0] == "b" else c), arrows="all")
    )
