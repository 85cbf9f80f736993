"""Estimates against a known truth, in studies where a plain regression is wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import edgewise as ew
from tests.causal.effects.studies import TIERS, asked, coin, confounded, holds, said


@pytest.mark.parametrize(
    "shape",
    [
        lambda a, b: 0.6 * a**2,
        lambda a, b: a * b,
        lambda a, b: 1.5 * (a > 0.5),
        lambda a, b: np.sin(2 * b),
    ],
)
@pytest.mark.parametrize("skew", [np.positive, np.exp])
def test_a_confounder_of_any_shape_is_adjusted_for(shape, skew):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 4000))
    x = coin(0.8 * shape(a, b) - 0.3, rng)
    y = shape(a, b) + 0.5 * x + rng.normal(size=4000)
    effect = asked(pd.DataFrame({"a": skew(a), "b": b, "x": x, "y": y}))
    assert holds(effect, 0.5)
    assert effect.crude > 0.7


@pytest.mark.parametrize("rows", [40, 300])
@pytest.mark.parametrize("kind", ["number", "risk", "dose", "gaps"])
def test_intervals_cover_the_truth_in_small_studies(rows, kind):
    def study(seed):
        frame = confounded(rows, seed)
        frame["y"] -= 0.5 * frame["x"]
        if kind == "gaps":
            frame.loc[::4, "a"] = np.nan
        if kind == "dose":
            frame["x"] += frame["b"] + np.random.default_rng(seed + 999).normal(size=rows)
        return frame.assign(y=frame["y"] > 0) if kind == "risk" else frame

    network = ew.learn_causal(study(0), knowledge=TIERS)
    intervals = [network.effect("x", "y", study(seed)).interval for seed in range(60)]
    assert np.mean([low < 0 < high for low, high in intervals]) >= 0.88


def test_the_estimand_says_whose_effect_it_is():
    frame = confounded(6000)
    frame["y"] += frame["x"] * frame["a"]
    everyone, treated = asked(frame), asked(frame, estimand="treated")
    assert (everyone.estimand, treated.estimand) == ("all", "treated")
    assert holds(everyone, 0.5)
    assert holds(treated, 0.5 + frame["a"][frame["x"] == 1].mean())
    assert treated.interval[0] > everyone.interval[1]
    assert (everyone.balance["before"].abs() > 0.3).all()
    assert (everyone.balance["after"].abs() < 0.05).all()


def test_rows_without_counterparts_are_not_extrapolated_to():
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 90, 4000)
    x = coin(np.where(age < 40, 0, -30), rng)
    y = np.maximum(age - 40, 0) ** 2 / 100 + x + rng.normal(size=4000)
    effect = asked(pd.DataFrame({"age": age, "x": x, "y": y}))
    assert holds(effect, 1)
    assert effect.estimand == "overlap"
    assert effect.rows == pytest.approx((age < 40).sum(), rel=0.15)
    assert effect.balance["mean_used"][0] == pytest.approx(30, abs=1.5)
    assert "the mean of age is" in said(effect)["overlap"]


def test_a_cause_that_its_confounders_decide_is_an_error():
    rng = np.random.default_rng(0)
    ward = rng.integers(4, size=500)
    frame = pd.DataFrame(
        {"ward": np.array(list("abcd"))[ward], "x": ward % 2, "y": rng.normal(ward)}
    )
    with pytest.raises(ew.InputError, match="hardly varies among rows that are alike in ward"):
        asked(frame)


def test_missing_confounders_are_imputed_whatever_the_order_of_rows_and_columns():
    frame = confounded(3000)
    whole = asked(frame)
    rng = np.random.default_rng(1)
    for name in "ab":
        frame.loc[coin(frame["y"] * (2 * frame["x"] - 1) - 1.5, rng) == 1, name] = np.nan
    frame.loc[:9, "y"] = np.nan
    effect = asked(frame)
    assert holds(effect, 0.5)
    assert not holds(asked(frame.dropna()), 0.5)
    assert np.ptp(effect.interval) > 1.05 * np.ptp(whole.interval)
    assert effect.rows == 2990
    assert "10 lack y" in said(effect)["rows-left-out"]
    shuffled = asked(frame.sample(frac=1, random_state=0).iloc[:, ::-1])
    assert shuffled.interval == pytest.approx(effect.interval, abs=1e-9)


def test_a_missing_category_is_imputed_as_one():
    rng = np.random.default_rng(0)
    group = rng.choice(3, 20_000, p=[0.1, 0.5, 0.4])
    risk = np.array([0, 2, -1])[group]
    x = coin(0.7 * risk, rng)
    y = risk + rng.normal(size=20_000)
    seen = pd.Series(np.array(list("abc"))[group]).mask(
        coin((y - 0.5) * (2 * x - 1) - 1.5, rng) == 1
    )
    assert holds(asked(pd.DataFrame({"group": seen, "x": x, "y": y})), 0)


def test_a_wide_table_is_screened_for_its_confounders():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 200))).add_prefix("n")
    effect = asked(confounded(300).join(noise))
    assert {"a", "b"} <= set(effect.adjustment)
    assert holds(effect, 0.5)
    assert "screened" in said(effect)


@pytest.mark.parametrize("sites", [4, 40, 1000])
def test_a_cluster_that_confounds_is_compared_within(sites):
    rng = np.random.default_rng(0)
    site = np.arange(2000) % sites
    quality = np.linspace(-1.5, 1.5, sites)[site]
    x = coin(quality, rng)
    y = 2 * quality + 0.5 * x + rng.normal(size=2000)
    effect = asked(pd.DataFrame({"site": site, "x": x, "y": y}), {"cluster": "site"})
    assert holds(effect, 0.5)
    assert np.ptp(effect.interval) < 0.35
    assert "compared within" in said(effect)["clusters"]


def test_a_dose_gets_a_slope_and_a_curve_in_the_datas_units():
    rng = np.random.default_rng(0)
    a = rng.normal(size=4000)
    x = a + rng.normal(size=4000)
    y = a + 0.5 * x + 0.2 * x**2 + rng.normal(size=4000)
    effect = asked(pd.DataFrame({"a": a, "x": 10 * x + 50, "y": 1000 * y}), reference=50)
    assert holds(effect, 50)
    steps = (effect.curve["dose"] - 50) / 10
    truth = 1000 * (0.5 * steps + 0.2 * steps**2)
    assert effect.curve["estimate"].to_numpy() == pytest.approx(truth, abs=160)
    assert effect.curve["estimate"][steps == 0].tolist() == [0]


def test_an_ordered_cause_gets_one_slope_and_a_mean_at_each_level():
    rng = np.random.default_rng(0)
    a, words = rng.normal(size=4000), np.array(["never", "weekly", "daily"])
    level = np.digitize(a + rng.normal(size=4000), [-0.6, 0.6])
    frame = pd.DataFrame({"a": a, "x": words[level], "y": a + 0.4 * level + rng.normal(size=4000)})
    effect = asked(frame, {"ordinal": {"x": words}})
    assert effect.estimates["change"].tolist() == ["per level"]
    assert holds(effect, 0.4)
    assert effect.curve["dose"].tolist() == words.tolist()
    assert effect.curve["mean"].tolist() == pytest.approx([0, 0.4, 0.8], abs=0.1)


@pytest.mark.parametrize(
    ("levels", "baseline"),
    [
        (["drug", "placebo"], "placebo"),
        (["Active", "Control group", "Boost"], "Control group"),
        (["current", "former", "never"], "never"),
        (["high", "low"], "low"),
        (["b", "a", "c"], "a"),
        (["no exercise", "exercise", "diet"], "no exercise"),
    ],
)
def test_the_reference_is_a_level_named_like_one(levels, baseline):
    rng = np.random.default_rng(0)
    code = rng.integers(len(levels), size=600)
    frame = pd.DataFrame({"x": np.array(levels)[code], "y": rng.normal(code)})
    means = frame.groupby("x")["y"].mean()
    for reference in (None, levels[0]):
        found = asked(frame, reference=reference).estimates
        base = reference or baseline
        expected = {f"{k} against {base}": m - means[base] for k, m in means.items() if k != base}
        assert dict(zip(found["change"], found["estimate"], strict=True)) == pytest.approx(expected)


def test_a_yes_or_no_outcome_gets_marginal_risks():
    rng = np.random.default_rng(0)
    a = rng.normal(size=20_000)
    x = coin(a, rng)
    risks = [expit(-2 + 1.5 * a + exposed * (0.5 + a)) for exposed in (0, 1)]
    ill = rng.random(20_000) < np.where(x, risks[1], risks[0])
    row = asked(pd.DataFrame({"a": a, "x": x, "y": np.where(ill, "high", "low")})).estimates.iloc[0]
    low, high = np.mean(risks, axis=1)
    assert row["level"] == "high"
    assert row[["reference_mean", "mean"]].tolist() == pytest.approx([low, high], abs=0.012)
    assert row["risk_ratio_low"] < high / low < row["risk_ratio_high"]


def test_a_small_group_without_events_is_no_sure_benefit():
    frame = pd.DataFrame({"x": np.arange(1020) < 20, "y": np.arange(1020) >= 920})
    effect = asked(frame)
    assert effect.estimate == pytest.approx(-0.1)
    assert effect.interval[1] > 0
    assert np.isnan(effect.estimates["risk_ratio"][0])


def test_a_rating_scale_is_a_dose_unless_its_levels_are_compared():
    rng = np.random.default_rng(0)
    x = rng.integers(1, 6, 1000)
    frame = pd.DataFrame({"x": x, "y": np.clip(x // 2 + rng.integers(1, 4, 1000), 1, 5)})
    assert asked(frame).estimates["estimate"].tolist() == pytest.approx(
        [np.polyfit(x, frame["y"], 1)[0]]
    )
    assert len(asked(frame, reference=3).estimates) == 4


def dropout(rows=6000):
    rng = np.random.default_rng(0)
    frail = rng.normal(size=rows)
    x = coin(0.5 * frail, rng)
    hazard = np.exp(0.8 * frail) / 6
    event, end = rng.exponential((1 + x) / hazard), rng.exponential(9 * np.exp(-frail * x))
    end = np.minimum(end, np.where(x, 5, 9))
    frame = pd.DataFrame({"frail": frail, "x": x, "t": np.minimum(event, end), "y": event <= end})
    return frame, lambda time: np.mean(np.exp(-hazard * time) - np.exp(-hazard * time / 2))


def test_a_censored_outcome_gets_a_risk_at_a_horizon_that_every_group_reaches():
    frame, truth = dropout()
    network = ew.learn_causal(frame, knowledge=TIERS, survival="t,y")
    for horizon in (None, 2):
        effect = network.effect("x", "y", horizon=horizon)
        assert effect.horizon == (horizon or 5)
        assert holds(effect, truth(effect.horizon))
    with pytest.raises(ew.InputError, match="horizon of at most 5"):
        network.effect("x", "y", horizon=6)
    with pytest.raises(ew.InputError, match="Ask about its event, y"):
        network.effect("x", "t")
    with pytest.raises(ew.InputError, match="needs a censored outcome"):
        network.effect("frail", "x", horizon=2)


def test_a_dose_on_a_censored_outcome():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    event, end = rng.exponential(4 * np.exp(-0.5 * x)), rng.exponential(8 * np.exp(-0.7 * x))
    frame = pd.DataFrame({"x": x, "t": np.minimum(event, end), "y": event <= end})
    effect = asked(frame, {"survival": "t,y"}, horizon=2)
    hazard = np.exp(0.5 * x) / 2
    assert holds(effect, np.mean(0.5 * hazard * np.exp(-hazard)))
