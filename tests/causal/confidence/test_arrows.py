import shlex

import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.causal.knowledge import Knowledge
from edgewise.simulate.networks import random_network
from tests.causal.studies import drawn, learned, linear

# The collider at c rests on an edge that few resamples find.
FAINT = {"age>c": 0.8, "b>c": 0.2, "c>d": 0.7, "x>z": 0.8, "y>z": 0.8}


@pytest.fixture(scope="module")
def faint():
    return next(
        frame
        for frame in (linear(FAINT, 300, seed) for seed in range(30))
        if ("b", "c", "directed") in drawn(learned(frame, arrows="all").edges)
        and learned(frame).edges["confidence"].min() < 0.3
    )


def test_arrows_that_rest_on_a_faint_edge_are_left_undecided(faint):
    stable, every = learned(faint).edges, learned(faint, arrows="all").edges
    assert set(every["kind"]) == {"directed"}
    assert "confidence" not in every
    assert drawn(stable[stable["kind"] == "directed"]) == {
        ("x", "z", "directed"),
        ("y", "z", "directed"),
    }
    open_ = stable[stable["kind"] == "undirected"]
    assert open_["reason"].isna().all()
    assert (open_["direction_confidence"] >= open_["confidence"] / 2).all()


def test_knowledge_always_directs_but_a_rare_edge_makes_no_cause(faint):
    known = Knowledge(tiers=[["age", "b"], ["c"], ["d"]])
    result = learned(faint, knowledge=known, targets=("c",))
    assert set(result.edges["kind"]) == {"directed"}
    roles = result.details["targets"]["c"]
    assert (roles["causes"], roles["effects"], roles["undecided"]) == (["age"], ["d"], ["b"])
    assert "advice" not in result.details


def test_the_advice_names_what_would_settle_most_and_flags_that_work(faint):
    advice = learned(faint).details["advice"]
    assert (advice["undecided"], advice["variables"]) == (3, ["c"])
    assert shlex.split(advice["flags"]) == ["--tier", "age", "--tier", "*"]


def test_what_needs_a_dag_gets_the_best_graph(faint):
    assert set(ew.learn_causal(faint).to_dag().edges) == {tuple(a.split(">")) for a in FAINT}


@pytest.mark.parametrize("kind", ["gaussian", "categorical", "mixed"])
def test_the_default_keeps_most_right_arrows_and_few_wrong_ones(kind):
    right = {"all": 0, "stable": 0}
    wrong = 0
    for seed in range(5, 9):
        study = random_network(kind, 20, 2000, seed=seed)
        truth = {(a, b, "directed") for a, b in study.truth.to_numpy()}
        for arrows in right:
            edges = learned(study.data, arrows=arrows).edges
            found = drawn(edges[edges["kind"] == "directed"])
            right[arrows] += len(found & truth)
        wrong += len(found - truth)
    assert right["stable"] >= 0.85 * right["all"] > 30
    assert wrong <= 1


def test_what_a_targets_past_acts_on_is_its_effect():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 60))).add_prefix("other")
    frame["flow"] = rng.normal(size=600)
    frame["fish"] = np.roll(frame["flow"], 1) + rng.normal(size=600)
    for columns in (["flow", "fish", "other0"], frame.columns):
        result = learned(frame[columns], lags=2, targets=("flow",))
        assert drawn(result.edges) == {("flow[t-1]", "fish", "directed")}
        assert result.details["targets"]["flow"]["effects"] == ["fish"]


def visits(seed):
    """Six traits of 60 people, each seen 12 times. Only the dose acts, on the response."""
    rng = np.random.default_rng(seed)
    who = np.arange(60).repeat(12)
    frame = pd.DataFrame(rng.normal(size=(60, 6))[who] + 0.5 * rng.normal(size=(720, 6)))
    dose = rng.normal(size=720)
    return frame.add_prefix("trait").assign(
        person=[f"p{n}" for n in who], dose=dose, response=0.4 * dose + rng.normal(size=720)
    )


def test_rows_of_one_person_make_no_edges_in_any_order():
    found = [ew.learn_causal(visits(seed), cluster="person").edges for seed in range(8)]
    assert sum(len(edges) - 1 for edges in found) <= 1
    assert all("dose" in {*edges["source"], *edges["target"]} for edges in found)
    shuffled = ew.learn_causal(visits(0).sample(frac=1, random_state=0), cluster="person")
    pd.testing.assert_frame_equal(shuffled.edges, found[0])


def test_survey_weights_undo_an_edge_that_sampling_made():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 20_000))
    chance = np.where(a + b > 1, 0.8, 0.1)
    frame = pd.DataFrame({"a": a, "b": b, "c": c + a, "w": 1 / chance})[rng.random(20_000) < chance]
    unweighted = ew.learn_causal(frame.drop(columns="w"), arrows="all").edges
    weighted = ew.learn_causal(frame, sample_weights="w", arrows="all").edges
    assert (len(unweighted), drawn(weighted)) == (2, {("a", "c", "undirected")})
