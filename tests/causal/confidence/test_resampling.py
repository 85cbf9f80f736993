import gc

import numpy as np
import pytest

import edgewise as ew
from edgewise.causal.confidence.frequencies import tally
from edgewise.causal.constraints import constrain
from edgewise.causal.links import Link
from edgewise.causal.scores.score import Score
from edgewise.simulate.networks import lucas, random_network
from tests.causal.studies import drawn, learned, linear


def test_strong_edges_are_sure_and_a_faint_one_is_not():
    result = learned(linear({"a>c": 0.8, "b>c": 0.8, "x>y": 0.16}, 600, seed=1), bootstrap=40)
    edges = result.edges.set_index(["source", "target"])
    assert edges.loc[[("a", "c"), ("b", "c")], "confidence"].tolist() == [1, 1]
    assert edges.loc[("a", "c"), "direction_confidence"] > 0.7
    seen = result.tables["frequencies"].set_index(["source", "target"])
    assert 0 < seen.loc[("x", "y"), "confidence"] < 0.9
    ways = seen[["forward", "backward", "undecided"]].sum(axis=1)
    assert ways.to_numpy() == pytest.approx(seen["confidence"])
    assert drawn(result.tables["consensus"]) >= {("a", "c", "directed"), ("b", "c", "directed")}


def test_the_weakest_arrow_of_a_cycle_is_left_undecided():
    cycle = [Link(0, 1, "directed"), Link(1, 2, "directed"), Link(2, 0, "directed")]
    graphs = [cycle[:2], cycle[:2], cycle[1:], cycle[1:], cycle[::2], cycle[::2], cycle[:2]]
    assert tally(graphs).consensus(constrain(3), "undirected") == [
        *cycle[:2],
        Link(0, 2, "undirected"),
    ]
    assert tally(graphs).consensus(constrain(3, forbidden=[(0, 2)]), "undirected") == cycle[:2]


@pytest.mark.parametrize(
    "extra", [{}, {"hidden": True}, {"preset": "paper"}, {"targets": ("rare",)}]
)
@pytest.mark.parametrize("mixed", [False, True])
def test_resamples_in_which_a_level_or_a_variance_vanishes_are_survived(mixed, extra):
    frame = lucas(300).data.assign(rare=np.arange(300) < 2)
    if mixed:
        frame["dose"] = np.r_[np.arange(1.0, 8.0), np.zeros(293)]
        frame["seen"] = np.r_[np.full(288, np.nan), np.arange(12.0)]
    result = learned(frame, bootstrap=25, **extra)
    assert result.edges["confidence"].between(0, 1).all()
    assert "targets" in extra or result.edges["confidence"].max() == 1


@pytest.mark.parametrize("hidden", [False, True])
def test_a_resample_frees_its_scores_without_the_garbage_collector(hidden):
    frame = random_network("mixed", 8, 300, seed=0).data
    ew.learn_causal(frame, hidden=hidden)  # A compilation leaves cycles of its own.
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is Score for each in gc.get_objects())
        ew.learn_causal(frame, hidden=hidden)
        assert sum(type(each) is Score for each in gc.get_objects()) <= before + 1
    finally:
        gc.enable()
