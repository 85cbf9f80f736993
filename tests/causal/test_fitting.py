"""From a sample to its best DAG, through whichever scores it needs."""

import numpy as np
import pandas as pd
import pytest

from edgewise.causal.scores.gaussian import Gaussian
from edgewise.causal.search.search import Search
from edgewise.graphs.equivalence import cpdag
from edgewise.graphs.pdag import Pdag
from edgewise.runtime import checkpoints
from edgewise.runtime.executor import Runtime
from edgewise.simulate.networks import random_network
from tests.causal.networks import COLUMNS, independent, interacting, with_measurements
from tests.causal.samples import fitted

KINDS = ("gaussian", "categorical", "mixed")


def learned(frame, runtime):
    return fitted(frame, runtime).graph


def errors(frame, truth, runtime):
    """The number of pairs on which the learned and the true equivalence classes differ."""
    number = {name: node for node, name in enumerate(sorted(frame))}
    true = cpdag(Pdag(len(number), [(number[a], number[b]) for a, b in truth.to_numpy()]))
    found = cpdag(learned(frame, runtime))
    marks = [
        {*g.directed(), *g.undirected(), *((b, a) for a, b in g.undirected())}
        for g in (true, found)
    ]
    return len({frozenset(pair) for pair in marks[0] ^ marks[1]})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_simulated_network_is_recovered(runtime, kind, missing):
    network = random_network(kind, 30, 4000, seed=4)
    frame = network.data.mask(np.random.default_rng(0).random(network.data.shape) < missing)
    assert errors(frame, network.truth, runtime) <= 0.15 * len(network.truth)


@pytest.mark.parametrize("transform", [np.exp, np.tanh, lambda x: x**3])
def test_monotone_transforms_cost_no_edges(runtime, transform):
    network = random_network("gaussian", 30, 2000, seed=5)
    frame = network.data / network.data.std()
    frame.iloc[:, ::2] = transform(frame.iloc[:, ::2])
    assert errors(frame, network.truth, runtime) <= errors(network.data, network.truth, runtime) + 1


def test_a_column_that_its_noise_skews_is_not_ranked(runtime):
    a, b, c = np.random.default_rng(0).gamma(0.3, size=(3, 5000))
    frame = pd.DataFrame({"a": a, "b": a + b / 2, "c": a + b / 2 + c / 2})
    assert learned(frame, runtime).neighbours(0) == {1}


def test_shared_curvature_makes_no_edges(runtime):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 20_000))
    effects = {f"y{i}": a + b + 0.25 * a**2 + 0.3 * rng.normal(size=len(a)) for i in range(4)}
    dag = learned(pd.DataFrame({"a": a, "b": b} | effects), runtime)
    assert set(dag.directed()) == {(cause, effect) for cause in (0, 1) for effect in range(2, 6)}


def test_parents_that_act_only_together_are_found(runtime):
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(30, 2000))
    codes[0] = codes[11] ^ codes[23] ^ (rng.random(2000) < 0.2)
    dag = learned(pd.DataFrame(codes.T.astype(bool)).rename(columns="v{:02}".format), runtime)
    assert {node for edge in dag.directed() for node in edge} == {0, 11, 23}


@pytest.mark.parametrize("missing", [0, 0.05])
def test_a_long_mixed_table_is_recovered_through_its_pilot(runtime, missing):
    frame, edges = interacting(12, 95_000, 0, continuous=0.3)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < missing)
    assert errors(frame, pd.DataFrame(edges), runtime) <= 2


def test_many_faint_parents_are_found(runtime):
    rng = np.random.default_rng(0)
    causes = rng.integers(3, size=(7, 7000))
    effects = [
        rng.logistic(size=7000) < 0.25 * rng.choice([-1, 1], 7) @ (causes - 1) for _ in range(4)
    ]
    frame = pd.DataFrame(np.vstack([causes, effects]).T).map("abc".__getitem__)
    dag = learned(frame.rename(columns="v{:02}".format), runtime)
    assert {tuple(sorted(e)) for e in dag.directed()} == {
        (a, b) for a in range(7) for b in range(7, 11)
    }


def test_a_long_table_gives_edges_too_faint_for_its_pilot(runtime):
    rng = np.random.default_rng(0)
    a = rng.random(400_000) < 0.5
    frame = pd.DataFrame({"a": a, "b": rng.random(len(a)) < 0.5 + 0.012 * a})
    assert learned(frame, runtime).adjacent(0, 1)


def test_a_resumed_search_repeats_no_round_and_ends_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL", 0)
    monkeypatch.setattr(checkpoints, "_SECONDS_PER_FILE", 0)
    frame = random_network("mixed", 30, 300, degree=5, seed=1).data
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2)
    step, calls = Search.try_distant, []

    def run(folder, stop_at=None):
        def counted(self, progress):
            calls.append(None)
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            return step(self, progress)

        calls.clear()
        monkeypatch.setattr(Search, "try_distant", counted)
        with Runtime(threads=1) as runtime:
            runtime.checkpoints = checkpoints.Checkpoints(tmp_path / folder, "run")
            return learned(frame, runtime), len(calls)

    whole, rounds = run("whole")
    with pytest.raises(KeyboardInterrupt):
        run("cut", stop_at=2)
    assert run("cut") == (whole, rounds - 1)


def test_one_short_scale_among_categories_is_counted(runtime):
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(8, 2000))
    codes[0] = codes[1] ^ codes[2] ^ (rng.random(2000) < 0.2)
    frame = pd.DataFrame(codes.T.astype(bool)).rename(columns="v{:02}".format)
    frame["visits"] = rng.integers(9, size=2000) * 1.5 + 3 * codes[7]
    dag = learned(frame, runtime)
    assert {node for edge in dag.directed() for node in edge} == {0, 1, 2, 7, 8}


@pytest.mark.parametrize("missing", [0, 0.1])
def test_categories_beside_measurements_keep_their_interactions(runtime, missing):
    wrong = edges = 0
    for seed in range(4):
        network = random_network("categorical", 25, 3000, seed=seed)
        wider, truth = with_measurements(network.data, network.truth.to_numpy(), 3, seed)
        wider = wider.mask(np.random.default_rng(seed).random(wider.shape) < missing)
        wrong, edges = wrong + errors(wider, pd.DataFrame(truth), runtime), edges + len(truth)
    assert wrong < 0.15 * edges


def test_independent_columns_of_every_type_stay_apart(runtime):
    shapes = [(50, 5), (50, 40), (300, 7), (250, 30), (2000, 10)]
    counts = [
        len(list(learned(independent(kind, *shape, seed=1), runtime).directed()))
        for kind in (*COLUMNS, "all types")
        for shape in shapes
    ]
    assert np.mean(np.array(counts) > 0) <= 0.05
    assert max(counts) <= 2


@pytest.mark.parametrize("rows", [12, 40, 1000])
def test_two_hundred_independent_columns_stay_apart(runtime, rows):
    assert len(list(learned(independent("all types", rows, 200, seed=1), runtime).directed())) <= 2


def test_a_line_stays_with_the_linear_model_and_levels_with_tables(runtime):
    names = {
        kind: fitted(random_network(kind, 20, 2000, seed=1).data, runtime).score.model.name
        for kind in (*KINDS, "nongaussian")
    }
    assert list(names.values()) == ["linear", "table", "regression", "regression"]


def test_a_long_linear_table_keeps_the_linear_model(runtime):
    frame = random_network("gaussian", 8, 150_000, seed=0).data
    assert isinstance(fitted(frame, runtime).score.model, Gaussian)
