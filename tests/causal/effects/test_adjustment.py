"""What is adjusted for, given knowledge and a graph that may be wrong."""

import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from tests.causal.effects.studies import asked, coin, confounded, drawn, holds, said
from tests.causal.studies import autoregression, linear

MODEL = {"i>x": 0.8, "c>x": 0.7, "x>m": 0.6, "m>y": 0.5, "x>y": 0.4, "c>y": -0.9, "p>y": 0.5}
MODEL |= {"y>d": 0.8}
TOTAL = 0.4 + 0.6 * 0.5


def test_the_causes_of_both_ends_are_adjusted_for_and_their_effects_are_not():
    effect = ew.learn_causal(linear(MODEL, 5000)).effect("X", "y")
    assert effect.adjustment == ("c", "i", "p")
    assert effect.identified
    assert holds(effect, TOTAL)


@pytest.mark.parametrize("edges", ["", "a>y b>y", "y>x y>a y>b", "x?a x?b y?a"])
def test_no_missing_edge_or_learned_arrow_makes_the_answer_zero(edges):
    effect = drawn(confounded(), edges).effect("x", "y")
    assert effect.adjustment == ("a", "b")
    assert holds(effect, 0.5)
    assert ("against-the-graph" in said(effect)) == ("y>x" in edges)


def test_undecided_variables_give_an_answer_each_way_and_are_named():
    frame = linear(MODEL, 5000).drop(columns="i")
    effect = drawn(frame, "c-x x-m m-y c-y x-y p>y y-d").effect("x", "y")
    answers = dict(zip(effect.estimates["adjustment"], effect.estimates["estimate"], strict=True))
    assert not effect.identified
    assert set(effect.undecided) == {"c", "m"}
    assert set(answers) == {("c", "m", "p"), ("p",), ("c", "p"), ("m", "p")}
    assert answers["c", "p"] == pytest.approx(TOTAL, abs=0.05)
    assert effect.estimate == pytest.approx(0.4, abs=0.05)
    assert effect.range == (min(answers.values()), max(answers.values()))
    assert effect.interval[0] < effect.range[0] < effect.range[1] < effect.interval[1]
    assert "not adjusted for m" in str(effect)


@pytest.mark.parametrize(
    "knowledge",
    [
        ew.Knowledge(tiers=[["c", "i", "p"], "x", "*"]),
        ew.Knowledge(tiers=[["c", "i", "p"], "x", ["m", "y"]]),
        ew.Knowledge(tiers=[["c", "i", "p"], "*"], required=["x->m"]),
        ew.Knowledge(forbidden=["*->c", "*->i", "*->p"], required=["x->m", "y->d"]),
    ],
)
def test_knowledge_outranks_the_graph(knowledge):
    network = drawn(linear(MODEL, 3000), "x>c x>i m>x m>y x>y y>d", knowledge=knowledge)
    effect = network.effect("x", "y")
    assert (effect.adjustment, effect.identified) == (("c", "i", "p"), True)
    with pytest.raises(ew.InputError, match="Your knowledge says that x cannot act on c"):
        network.effect("x", "c")


def test_a_note_gives_the_answer_for_the_case_that_a_sure_arrow_is_wrong():
    frame = confounded()
    effect = drawn(frame, "x>a a>y b>y").effect("x", "y")
    assert effect.adjustment == ("b",)
    assert f"would be {asked(frame).estimate:+.3f}" in said(effect)["learned-arrows"]


def test_no_learned_arrow_makes_age_an_effect():
    effect = drawn(confounded().rename(columns={"a": "Age"}), "x>Age Age>y b>y").effect("x", "y")
    assert (effect.adjustment, effect.identified) == (("Age", "b"), True)


def test_a_forbidden_edge_leaves_the_paths_through_others():
    frame = linear({"x>m": 0.8, "m>y": 0.5})
    assert holds(asked(frame, {"knowledge": ew.Knowledge(forbidden=["x->y", "*->x"])}), 0.4)


def test_the_users_own_set_is_used_as_it_is():
    network = ew.learn_causal(
        linear(MODEL, 5000), knowledge=ew.Knowledge(tiers=["*", "x", ["m", "y", "d"]])
    )
    direct = network.effect("x", "y", adjust="M, c")
    assert direct.adjustment == ("c", "m")
    assert holds(direct, 0.4)
    assert "adjusted-for-effects" in said(direct)
    with pytest.raises(ew.InputError, match="Leave y out"):
        network.effect("x", "y", adjust=["y"])


def test_a_cause_outside_a_targets_graph_can_be_asked_about():
    frame = linear({"c>x": 0.8, "x>m": 0.8, "m>n": 0.8, "n>y": 0.8, "c>n": 0.8}, 5000)
    network = ew.learn_causal(frame, "y", depth=1, knowledge=ew.Knowledge(tiers=["c", "*"]))
    assert "x" not in set(network.nodes["name"])
    effect = network.effect("x", "y")
    assert effect.adjustment == ("c",)
    assert holds(effect, 0.8**3)


def bodies(rows=3000):
    rng = np.random.default_rng(0)
    height = rng.normal(1.7, 0.09, rows)
    weight = (height**2 * rng.normal(26, 3.5, rows)).round(1)
    y = 0.05 * weight - 6 * height + rng.normal(size=rows)
    forms = {"bmi": (weight / height**2).round(1), "band": np.digitize(weight, [60, 75, 90])}
    forms |= {"pounds": (weight * 2.20462).round(1), "log_weight": np.log(weight).round(4)}
    return pd.DataFrame({"height": height.round(3), "weight": weight, "y": y} | forms)


@pytest.mark.parametrize("keep", [(), ("weight", "height", "bmi", "band", "pounds", "log_weight")])
@pytest.mark.parametrize("tiers", [["*", "weight", "y"], ["height", "*"]])
def test_no_function_of_the_cause_is_adjusted_for(keep, tiers):
    network = ew.learn_causal(bodies(), keep=keep, knowledge=ew.Knowledge(tiers=tiers))
    effect = network.effect("weight", "y")
    assert effect.adjustment == ("height",)
    assert holds(effect, 0.05)
    for name in ("bmi", "band", "pounds"):
        with pytest.raises(ew.InputError, match=f"Leave {name} out"):
            network.effect("weight", "y", adjust=["height", name])


def test_no_function_of_the_outcome_is_adjusted_for():
    frame = confounded().assign(high=lambda f: f["y"] > 1, change=lambda f: f["y"] - f["a"])
    effect = asked(frame, {"keep": ["high", "change", "y", "a"]})
    assert effect.adjustment == ("a", "b")
    assert holds(effect, 0.5)


def test_a_sum_and_a_copy_can_be_asked_about():
    frame = confounded()
    rng = np.random.default_rng(1)
    items = {f"item{n}": frame["y"] + rng.normal(size=2000) for n in range(3)}
    frame = frame.drop(columns="y").assign(**items, total=sum(items.values()))
    network = ew.learn_causal(
        frame.assign(z=np.where(frame["x"], "yes", "no")),
        knowledge=ew.Knowledge(tiers=[["a", "b"], "*"]),
    )
    for cause in ("x", "z"):
        effect = network.effect(cause, "total")
        assert effect.adjustment == ("a", "b")
        assert holds(effect, 1.5)
    with pytest.raises(ew.InputError, match="in another form"):
        network.effect("x", "z")


@pytest.mark.parametrize("target", [None, "bmi"])
def test_a_ratio_and_its_bands_can_be_asked_about(target):
    frame = bodies().drop(columns=["pounds", "log_weight"])
    frame["y"] = 0.2 * frame["bmi"] + np.random.default_rng(1).normal(size=len(frame))
    network = ew.learn_causal(frame, target, knowledge=ew.Knowledge(tiers=["height", "*"]))
    effect = network.effect("bmi", "y")
    assert effect.adjustment == ("height",)
    assert holds(effect, 0.2)
    assert network.effect("band", "y").adjustment == ("height",)


def test_one_level_of_a_one_hot_group_can_be_asked_about():
    rng = np.random.default_rng(0)
    arm = rng.integers(3, size=900)
    frame = pd.get_dummies(pd.DataFrame({"arm": np.array(list("abc"))[arm]}), dtype=int)
    effect = ew.learn_causal(frame.assign(y=rng.normal(arm == 1))).effect("arm_b", "y")
    assert holds(effect, 1)


def test_an_age_limit_that_decides_the_treatment_is_compared_at_the_limit():
    rng = np.random.default_rng(0)
    age = rng.uniform(40, 90, 4000)
    frame = pd.DataFrame(
        {"age": age, "x": age > 65, "y": age / 10 + (age > 65) + rng.normal(size=4000)}
    )
    effect = asked(frame)
    assert (effect.adjustment, effect.estimand) == (("age",), "overlap")
    assert holds(effect, 1)


def test_rows_in_which_a_mediator_was_set_are_left_out():
    parts = [linear(MODEL, 3000), linear(MODEL, 3000, 1, fixed=["m"]).assign(arm="m")]
    effect = ew.learn_causal(pd.concat(parts, ignore_index=True), intervention="arm").effect(
        "x", "y"
    )
    assert effect.rows == 3000
    assert holds(effect, TOTAL)


def test_a_lagged_cause_is_adjusted_for_the_past_and_not_for_what_followed():
    network = ew.learn_causal(autoregression(4000), lags=2)
    effect = network.effect("x[t-2]", "z")
    assert "x[t-3]" in effect.adjustment
    assert not {"x[t-1]", "y", "y[t-1]"} & set(effect.adjustment)
    assert holds(effect, -0.35)
    assert holds(network.effect("x[t-1]", "x"), 0.6)
    with pytest.raises(ew.InputError, match="without a lag"):
        network.effect("x", "z[t-1]")
    with pytest.raises(ew.InputError, match="only as far as"):
        network.effect("x[t-3]", "z")


def test_with_hidden_causes_only_an_unconfounded_effect_is_measured():
    weights = {"a>b": 0.8, "u>b": 0.9, "u>c": 0.9, "d>c": 0.8, "c>e": 0.7}
    network = ew.learn_causal(linear(weights, 4000, seed=2).drop(columns="u"), hidden=True)
    assert network.effect("c", "e").estimate == pytest.approx(0.7, abs=0.04)
    for cause, outcome in ("bc", "ab"):
        doubtful = network.effect(cause, outcome)
        assert not doubtful.identified
        assert np.isnan(doubtful.estimate)
        assert str(doubtful).startswith("Adjusted association")
    assert network.effect("a", "b", adjust=[]).estimate == pytest.approx(0.8, abs=0.06)


def test_questions_without_an_answer_are_errors():
    frame = confounded().assign(
        id=np.arange(2000), x2=coin(np.zeros(2000), np.random.default_rng(1))
    )
    network = ew.learn_causal(frame)
    apart = frame.assign(x=frame["x"][:1000], y=frame["y"][1000:])
    for arguments, settings, message in [
        (("x", "X"), {}, "same variable"),
        (("q", "y"), {}, "no column named 'q'"),
        (("id", "y"), {}, r"not a variable in this table \(identifier"),
        (("x", "y", apart), {}, "only 0 rows have both"),
        (("x", "y", frame.drop(columns="a")), {}, "lacks a, which the graph has"),
        (("x", "y"), {"reference": "2"}, "no level of x"),
        (("a", "y"), {"reference": 99}, "within the range of a"),
        (("a", "y"), {"estimand": "treated"}, "needs a cause with levels"),
        (("x", "y"), {"estimand": "some"}, "one of all, treated"),
        (("x", "y"), {"horizon": -1}, "above 0"),
    ]:
        with pytest.raises(ew.InputError, match=message):
            network.effect(*arguments, **settings)
