"""Effects that are no straight lines, from the table to the result, under every option."""

import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from tests.causal.studies import drawn, learned, reasons

SHAPES = {
    ("a", "u"): "non-monotone",
    ("b", "product"): "interaction",
    ("c", "product"): "interaction",
    ("d", "spread"): "spread",
    ("e", "saturating"): "monotone",
    ("f", "modified"): "interaction",
    ("group", "modified"): "interaction",
}


def study(rows=2000, others=0, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 6 + others)))
    frame.columns = [*"abcdef", *(f"other{number}" for number in range(others))]
    frame["group"] = rng.choice(list("xyz"), rows)
    noise = rng.normal(size=(5, rows))
    return frame.assign(
        u=frame.a**2 + noise[0],
        product=frame.b * frame.c + noise[1],
        spread=np.exp(0.6 * np.tanh(frame.d)) * noise[2],
        saturating=2 * np.tanh(2 * frame.e) + noise[3],
        modified=frame.f * frame.group.map({"x": -1, "y": 0, "z": 1}) + noise[4],
    )


def pairs(edges):
    return {frozenset(edge[:2]) for edge in drawn(edges)}


def test_each_edge_has_its_shape_and_a_sign_only_if_that_holds():
    result = learned(study())
    edges = result.edges.set_index(["source", "target"])
    assert edges["shape"].to_dict() == SHAPES
    assert set(edges["kind"]) == {"directed"}
    assert edges["weight"].dropna().index.tolist() == [("e", "saturating")]
    assert edges["weight"].max() > 0.7
    assert {reasons(result)[arrow] for arrow in ("a>u", "d>spread", "e>saturating")} == {"shape"}


def test_a_curve_is_in_the_columns_own_units():
    frame = study().assign(a=lambda f: 10 * f.a + 50, u=lambda f: 3 * f.u)
    curve = learned(frame, arrows="all").tables["curves"].query("source == 'a'")
    assert curve["y"].to_numpy() == pytest.approx(3 * ((curve["x"] - 50) / 10) ** 2, abs=0.6)


def test_a_u_across_five_bands_is_found_with_its_risks():
    rng = np.random.default_rng(0)
    band, risks = rng.integers(5, size=5000), np.array([0.52, 0.15, 0.08, 0.14, 0.5])
    frame = pd.DataFrame({"bmi": band + 1, "death": (rng.random(5000) < risks[band]) * 1})
    result = learned(frame.assign(age=rng.normal(size=5000)))
    (edge,) = result.edges.itertuples()
    assert (edge.shape, np.isnan(edge.weight)) == ("non-monotone", True)
    assert result.tables["curves"]["y"].to_numpy() == pytest.approx(risks, abs=0.04)


def test_shapes_are_found_through_missing_cells():
    frame = study(3000)
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1)
    assert pairs(learned(frame, arrows="all").edges) == set(map(frozenset, SHAPES))


@pytest.mark.parametrize("target", ["u", "a", "product", "spread"])
def test_shapes_are_found_around_a_target_in_a_wide_table(target):
    roles = learned(study(others=150), targets=(target,), depth=1, arrows="all").details["targets"]
    found = {name for role in ("causes", "effects", "undecided") for name in roles[target][role]}
    assert found == {end for pair in SHAPES if target in pair for end in pair} - {target}


def test_tests_for_hidden_causes_keep_an_edge_that_is_all_bend():
    frame = study()[["a", "b"]]
    noise = np.random.default_rng(1).normal(size=(2, len(frame)))
    frame = frame.assign(b=frame.a + frame.b, y=lambda f: f.a**2 + f.b + noise[0])
    assert len(learned(frame, hidden=True, arrows="all").edges) == 3


def test_a_bend_is_found_across_time():
    x, noise = np.random.default_rng(0).normal(size=(2, 1500))
    frame = pd.DataFrame({"x": x, "y": np.roll(x, 1) ** 2 + noise})
    (edge,) = learned(frame, lags=2).edges.itertuples()
    assert (edge.source, edge.target, edge.shape) == ("x[t-1]", "y", "non-monotone")


def test_the_weight_is_on_the_scale_that_was_fitted():
    a, noise = np.random.default_rng(0).gamma(1, size=(2, 5000))
    frame = pd.DataFrame({"a": a, "b": a + noise / 2})
    result = learned(frame)
    (edge,) = result.edges.itertuples()
    assert edge.weight == pytest.approx(frame.corr().iloc[0, 1], abs=0.002)
    assert (edge.shape, result.nodes["scale"].dropna().tolist()) == ("linear", ["raw"])


def test_numbered_levels_lose_their_order_only_if_the_data_show_none():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 3000))
    region = (np.outer(x, [0, 2, -2, 1, -1]) + np.outer(y, [2, 0, 0, -2, 1])) + rng.gumbel(
        size=(3000, 5)
    )
    rating = np.digitize(-x + rng.normal(size=3000), [-1.5, -0.5, 0.5, 1.5])
    frame = pd.DataFrame({"x": x, "y": y, "region": region.argmax(axis=1), "rating": rating})
    result = learned(frame, arrows="all")
    types = result.nodes.set_index("name")["type"]
    assert (types["region"], types["rating"]) == ("categorical", "ordinal")
    signed = result.edges.dropna(subset="weight")
    assert (pairs(signed), signed["weight"].max() < -0.5) == ({frozenset(("x", "rating"))}, True)


@pytest.mark.parametrize("name", ["likert_numbers", "likert_words", "likert_independent"])
def test_rating_scales_give_their_edges_with_signs(shared, name):
    edges = ew.learn_causal(shared / "inputs" / "field" / f"{name}.csv").edges
    signs = {(e.source, e.target): np.sign(e.weight) for e in edges.itertuples()}
    survey = {
        ("workload", "stress"): 1,
        ("support", "stress"): -1,
        ("stress", "sleep"): -1,
        ("sleep", "mood"): 1,
    }
    assert signs == ({} if name == "likert_independent" else survey)


def test_a_cause_with_a_detection_limit_lets_no_edge_past_it():
    rng = np.random.default_rng(0)
    age, bmi, *noise = rng.normal(size=(4, 500))
    level = 0.5 * age + 0.5 * bmi + 0.7 * noise[0]
    crp = np.exp(level).clip(0.45).round(2)
    frame = pd.DataFrame({"age": age, "bmi": bmi, "crp": crp, "sbp": level + noise[1]})
    assert set(reasons(learned(frame, arrows="all"))) == {"age>crp", "bmi>crp", "crp>sbp"}
