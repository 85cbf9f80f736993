import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.causal.engine import learn
from edgewise.causal.knowledge import Knowledge
from edgewise.causal.options import CausalOptions
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from edgewise.runtime.executor import Runtime
from edgewise.simulate.networks import lucas, random_network
from tests.causal.studies import drawn, learned, linear, reasons

STUDY = {"a>c": 0.7, "b>c": -0.6, "c>d": 0.8, "d>e": 0.5, "e>f": 0.6, "g>h": 0.5}


def test_each_direction_has_its_reason():
    result = learned(linear(STUDY))
    assert reasons(result) == {
        "a>c": "collider",
        "b>c": "collider",
        "c>d": "propagation",
        "d>e": "propagation",
        "e>f": "propagation",
    }
    assert ("g", "h", "undirected") in drawn(result.edges)
    assert (
        reasons(learned(linear(STUDY), knowledge=Knowledge(tiers=["h", "g"])))["h>g"] == "knowledge"
    )
    assert "Every common cause" in result.details["assumptions"][0]
    assert json.loads(json.dumps(result.details)) == result.details


def test_a_target_gets_its_roles_and_the_graph_to_its_depth():
    result = learned(linear(STUDY), targets=("A",), depth=1)
    assert drawn(result.edges) == {("a", "c", "directed")}
    roles = {"causes": [], "effects": ["c"], "undecided": [], "blanket": ["b", "c"]}
    assert result.details["targets"] == {"a": roles}
    assert result.nodes["name"].tolist() == ["a", "b", "c"]


def test_a_table_without_edges_has_the_usual_columns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    empty, full = (learned(data, bootstrap=2).edges for data in (frame, linear(STUDY)))
    assert empty.empty
    assert list(empty.columns) == list(full.columns)


def test_twins_stay_in_the_result_and_only_categorical_ones_get_an_edge():
    frame = lucas().data
    frame["size"] = np.random.default_rng(0).normal(size=len(frame))
    plain = learned(frame)
    frame = frame.assign(Smoking_never=1 - frame["Smoking"], size_cm=frame["size"] * 100)
    result = learned(frame)
    twins = result.nodes.dropna(subset="twin_of")
    assert twins[["name", "twin_of"]].to_numpy().tolist() == [
        ["Smoking_never", "Smoking"],
        ["size_cm", "size"],
    ]
    assert drawn(result.edges) - drawn(plain.edges) == {("Smoking", "Smoking_never", "undirected")}
    assert result.edges["weight"].iloc[-1] == pytest.approx(-1)
    apart = Knowledge(tiers=["Smoking*"], closed=[1])
    assert drawn(learned(frame, knowledge=apart).edges) == drawn(plain.edges)


@pytest.mark.parametrize("kind", ["categorical", "nongaussian", "mixed"])
def test_the_order_of_rows_and_columns_units_and_labels_change_nothing(kind):
    frame = random_network(kind, 12, 800, seed=3).data
    other = frame.sample(frac=1, random_state=0).iloc[:, ::-1].copy()
    for name in other:
        numeric = other[name].dtype.kind == "f"
        relabel = {"s0": "z", "s1": "b", "s2": "k", "s3": "a"}
        other[name] = other[name] * 1e3 + 7 if numeric else other[name].astype(str).map(relabel)
    first, second = learned(frame, bootstrap=5), learned(other, threads=2, bootstrap=5)
    pd.testing.assert_frame_equal(first.edges, second.edges)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from(["categorical", "nongaussian", "mixed"]),
    mode=st.sampled_from(["whole", "target", "hidden", "bootstrap", "paper", "pc", "ges"]),
)
def test_knowledge_is_never_violated(seed, kind, mode):
    frame = random_network(kind, 9, 400, seed=seed).data
    rng = np.random.default_rng(seed)
    names = rng.permutation(frame.columns).tolist()
    tier = dict(zip(names[:6], [0, 0, 1, 1, 2, 2], strict=True))
    required = [(names[0], names[3]), (names[6], names[2]), (names[3], names[7])]
    forbidden = {tuple(rng.choice(names, 2, replace=False).tolist()) for _ in range(15)}
    forbidden -= set(required)
    tiers = [names[:2], names[2:4], names[4:6]]
    knowledge = Knowledge(tiers=tiers, closed=[1], forbidden=sorted(forbidden), required=required)
    forbidden |= {(a, b) for a in tier for b in tier if tier[b] < tier[a] or tier[b] == 0}
    extra = {
        "whole": {},
        "target": {"targets": (names[3],), "depth": 2},
        "hidden": {"hidden": True},
        "bootstrap": {"bootstrap": 3},
        "paper": {"preset": "paper"},
    }.get(mode, {"method": mode})
    result = learned(frame, knowledge=knowledge, **extra)
    edges = drawn(result.tables.get("consensus", result.edges))
    for source, target, how in edges:
        assert how == "bidirected" or (source, target) not in forbidden
        assert how in ("directed", "partial", "bidirected") or (target, source) not in forbidden
    for edge in required:
        assert (*edge, "directed") in edges or (mode == "target" and names[3] not in edge)


def test_hidden_causes_are_found_in_a_sample():
    weights = {"a>b": 0.8, "u>b": 0.9, "u>c": 0.9, "d>c": 0.8, "c>e": 0.7}
    frame = linear(weights, 4000, seed=2).drop(columns="u")
    result = learned(frame, hidden=True)
    assert drawn(result.edges) == {
        ("a", "b", "partial"),
        ("b", "c", "bidirected"),
        ("d", "c", "partial"),
        ("c", "e", "directed"),
    }
    assert not any("Every common cause" in text for text in result.details["assumptions"])
    roles = learned(frame, hidden=True, targets=("c",)).details["targets"]["c"]
    assert (roles["confounded"], roles["effects"], roles["undecided"]) == (["b"], ["e"], ["d"])
    assert roles["blanket"] == ["a", "b", "d", "e"]


def test_an_unknown_target_is_an_error():
    with pytest.raises(InputError, match="no column named 'z'"):
        learned(linear(STUDY), targets=("z",))


def test_a_table_that_cannot_fit_is_refused_with_an_amount_that_lets_it_in():
    table = read_table(pd.DataFrame(np.random.default_rng(0).normal(size=(50, 300))))
    with (
        Runtime(memory="10MB") as runtime,
        pytest.raises(InputError, match="GB of memory") as error,
    ):
        learn(table, CausalOptions(), runtime)
    with Runtime(memory=re.search(r"[\d.]+ GB", str(error.value))[0]) as runtime:
        assert learn(table, CausalOptions(), runtime).edges.empty


def test_a_depth_beyond_the_graph_ends_with_it():
    frame = linear(STUDY).join(pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 60))))
    assert len(learned(frame, targets=("a",), depth=10**9, arrows="all").edges) == 5


def test_rare_levels_that_meet_by_chance_are_no_copies():
    frame = pd.DataFrame(np.random.default_rng(0).random((50, 200)) < 0.03).add_prefix("v")
    assert frame.loc[:, frame.any()].T.duplicated().sum() > 10
    assert learned(frame, arrows="all").edges.empty
