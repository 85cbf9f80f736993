"""The estimators against statsmodels and lifelines."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.datasets import load_rossi
from statsmodels.treatment.treatment_effects import TreatmentEffect

import edgewise as ew
from edgewise.causal.effects.groups import Weighting
from edgewise.causal.effects.measures import e_value
from edgewise.causal.effects.outcome import Covariates
from edgewise.causal.effects.overlap import Propensities
from edgewise.causal.effects.sampling import Sampling
from edgewise.causal.statistics.scales import standardised
from edgewise.causal.survival.cox import cox_coefficients
from tests.causal.effects.studies import asked, coin, confounded


def first(effect):
    return effect.estimates.iloc[0]


def group_means(frame, weights, *, treated=False, logistic=False, modified=True):
    terms, sampling = frame[["a", "b"]].to_numpy().T, Sampling(weights / weights.mean())
    covariates = Covariates(terms, terms if modified else terms[:0])
    propensities = Propensities.fit(frame["x"].to_numpy(), covariates, sampling)
    weighting = Weighting(propensities, covariates, sampling, treated)
    return weighting.means(frame["y"].to_numpy(float), logistic=logistic)


def test_augmented_weighting_agrees_with_statsmodels():
    frame = confounded()
    frame["y"] += frame["x"] * frame["a"] + 0.3 * frame["a"] ** 2
    selection = smf.logit("x ~ a + b", frame).fit(disp=0)
    theirs = TreatmentEffect(smf.ols("y ~ a + b", frame), frame["x"], results_select=selection)
    theirs = theirs.aipw()
    means, influences = group_means(frame, np.ones(len(frame)))
    assert [means[1] - means[0], *means] == pytest.approx(theirs.effect, abs=1e-3)
    assert np.linalg.norm(influences[1] - influences[0]) == pytest.approx(theirs.sd[0], rel=0.02)


@pytest.mark.parametrize("treated", [False, True])
@pytest.mark.parametrize("logistic", [False, True])
def test_a_rows_influence_is_the_derivative_by_its_weight_although_both_models_are_wrong(
    treated, logistic
):
    frame = confounded(4000)
    frame["x"] = coin(0.4 * frame["a"] + 0.3 * frame["b"] ** 2, np.random.default_rng(1))
    frame["y"] += frame["b"] ** 2 + frame["x"] * frame["a"]
    frame["y"] = frame["y"] > 1 if logistic else frame["y"]
    settings = {"treated": treated, "logistic": logistic, "modified": False}
    means, influences = group_means(frame, np.ones(4000), **settings)
    for row in range(8):
        moved = group_means(frame, 1 + 0.1 * (np.arange(4000) == row), **settings)[0]
        assert (moved - means) / 0.1 == pytest.approx(influences[:, row], rel=0.02, abs=2e-6)


def test_the_crude_difference_has_welchs_standard_error():
    frame = confounded(200)
    theirs = smf.ols("y ~ x", frame).fit(cov_type="HC2")
    effect = asked(frame, adjust=[])
    assert effect.crude == effect.estimate == pytest.approx(theirs.params["x"])
    assert first(effect)["std_error"] == pytest.approx(theirs.bse["x"])


def test_the_ratios_of_a_two_by_two_table():
    frame = confounded().assign(y=lambda f: np.where(f["y"] > 1, "yes", "no"))
    theirs = sm.stats.Table2x2(pd.crosstab(frame["x"], frame["y"]).to_numpy()[::-1, ::-1])
    row = first(asked(frame, adjust=[]))
    for ours, value, interval in (
        ("risk_ratio", theirs.riskratio, theirs.riskratio_confint()),
        ("odds_ratio", theirs.oddsratio, theirs.oddsratio_confint()),
    ):
        found = row[[ours, f"{ours}_low", f"{ours}_high"]].tolist()
        assert found == pytest.approx([value, *interval], rel=1e-3)
    assert row["mean"] == pytest.approx((frame["y"][frame["x"] == 1] == "yes").mean())
    assert row["e_value_limit"] == e_value(row["risk_ratio_low"])


def test_the_e_value_is_the_confounding_whose_bound_reaches_the_ratio():
    for ratio in (1.0, 1.3, 3.9):
        strength = e_value(ratio)
        assert strength**2 / (2 * strength - 1) == pytest.approx(ratio)
        assert e_value(1 / ratio) == pytest.approx(strength)


def test_slopes_agree_with_least_squares_and_with_a_logits_marginal_effect():
    frame = confounded(4000).assign(x=lambda f: 10 * (f["x"] + f["a"]), a=lambda f: f["b"] > 0)
    frame = frame.drop(columns="b").astype(float)
    theirs = smf.ols("y ~ x * center(a)", frame).fit(cov_type="HC2")
    assert first(asked(frame))[["estimate", "std_error"]].tolist() == pytest.approx(
        [theirs.params["x"], theirs.bse["x"]], rel=0.01
    )
    frame["y"] = (frame["y"] > 0.5) * 1
    theirs = smf.logit("y ~ x", frame).fit(disp=0, cov_type="HC0").get_margeff()
    assert asked(frame).crude == pytest.approx(theirs.margeff[0], rel=1e-3)


def test_survey_weights_agree_with_weighted_least_squares():
    frame = confounded().assign(w=lambda f: np.exp(f["a"] / 2))
    theirs = smf.wls("y ~ x", frame, weights=frame["w"]).fit(cov_type="HC2")
    row = first(asked(frame, {"sample_weights": "w"}, adjust=[]))
    assert row[["estimate", "std_error"]].tolist() == pytest.approx(
        [theirs.params["x"], theirs.bse["x"]], rel=1e-4
    )


def test_a_trial_of_clusters_agrees_with_the_comparison_of_their_means():
    rng = np.random.default_rng(0)
    who = np.arange(40).repeat(10)
    y = rng.normal(size=40)[who] + rng.normal(size=400)
    frame = pd.DataFrame({"who": who, "x": who % 3 == 0, "y": y}).astype(float)
    theirs = smf.ols("y ~ x", frame.groupby("who").mean()).fit(cov_type="HC3")
    row = first(asked(frame, {"cluster": "who"}))
    assert row[["estimate", "std_error"]].tolist() == pytest.approx(
        [theirs.params["x"], theirs.bse["x"]], rel=1e-4
    )


def test_a_dose_within_clusters_agrees_with_fixed_effects():
    rng = np.random.default_rng(0)
    who = rng.integers(60, size=600)
    shared = rng.normal(size=60)[who]
    x = shared + rng.normal(size=600)
    frame = pd.DataFrame({"who": who, "x": x, "y": 2 * shared + 0.3 * x + rng.normal(size=600)})
    inner = frame - frame.groupby("who").transform("mean")
    theirs = smf.ols("y ~ x - 1", inner[["x", "y"]]).fit("pinv", "cluster", {"groups": who})
    row = first(asked(frame, {"cluster": "who"}))
    assert row[["estimate", "std_error"]].tolist() == pytest.approx(
        [theirs.params["x"], theirs.bse["x"]], rel=3e-3
    )


def test_coxs_coefficients_agree_with_lifelines():
    rng = np.random.default_rng(0)
    terms = standardised(rng.normal(size=(3, 3000)))
    event, end = rng.exponential(np.exp(-terms[0] + 0.3 * terms[1])), rng.exponential(2, 3000)
    frame = pd.DataFrame(terms.T, columns=list("abc")).assign(
        time=np.minimum(event, end),
        event=event < end,
        w=rng.integers(1, 4, 3000),
        s=np.sign(terms[2]),
    )
    theirs = CoxPHFitter().fit(frame, "time", "event", weights_col="w", strata="s").params_
    given = (frame[name].to_numpy() for name in ("time", "event", "w", "s"))
    assert cox_coefficients(terms, *given) == pytest.approx(theirs.to_numpy(), abs=2e-3)


def test_the_crude_risks_are_kaplan_and_meiers_with_greenwoods_error():
    frame = load_rossi()
    lost = np.random.default_rng(0).integers(5, 90, len(frame))
    frame = frame.assign(
        arrest=frame["arrest"] * (frame["week"] <= lost), week=np.minimum(frame["week"], lost)
    )
    network = ew.learn_causal(frame, survival="week,arrest")
    row = first(network.effect("fin", "arrest", adjust=[], horizon=45))
    risks, variance = [], 0
    for _, arm in frame.groupby("fin"):
        fit = KaplanMeierFitter().fit(arm["week"], arm["arrest"])
        steps = fit.event_table.loc[:45]
        risks.append(1 - fit.predict(45))
        sums = steps["observed"] / steps["at_risk"] / (steps["at_risk"] - steps["observed"])
        variance += fit.predict(45) ** 2 * sums.sum()
    assert row[["reference_mean", "mean"]].tolist() == pytest.approx(risks)
    assert row["std_error"] == pytest.approx(np.sqrt(variance), rel=0.02)
