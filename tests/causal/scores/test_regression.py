"""Each likelihood against statsmodels or least squares, and the terms that each effect takes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from edgewise.causal.interventions import Interventions
from edgewise.causal.scores.regression import basis
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.scores.regression.noise import marginal_non_normality
from edgewise.causal.scores.regression.terms import line_cost
from edgewise.causal.thresholds import CausalThresholds
from tests.causal.oracle import score
from tests.causal.samples import encoded, sample_of

ROWS = 3000


@pytest.fixture
def draws():
    return np.random.default_rng(0).normal(size=(4, ROWS))


def model_of(runtime, a, b, y):
    frame = pd.DataFrame({"a": a, "b": b, "y": y})
    return RegressionModel(encoded(frame, runtime), CausalThresholds(), runtime)


def test_a_line_with_normal_noise_scores_its_bic(runtime, draws):
    a, b, noise, _ = draws
    y = a - 0.5 * b + noise
    fit = sm.OLS(y, sm.add_constant(np.c_[a, b])).fit()
    expected = -ROWS / 2 * np.log(1 - fit.rsquared) - np.log(ROWS)
    assert score(model_of(runtime, a, b, y), 2, [0, 1]) == pytest.approx(expected, abs=0.1)


def test_rows_in_which_the_child_was_set_do_not_count(runtime, draws):
    a, b, noise, other = draws
    was_set = np.arange(ROWS) % 3 == 0
    y = np.where(was_set, 1.5 * other, a - 0.5 * b + noise)
    design = Interventions(was_set * 1, (frozenset(), frozenset({2})))
    model = RegressionModel(
        sample_of(pd.DataFrame(np.c_[a, b, y]), runtime, design), CausalThresholds(), runtime
    )
    fit = sm.OLS(y[~was_set], sm.add_constant(np.c_[a, b][~was_set])).fit()
    expected = -fit.nobs / 2 * np.log(1 - fit.rsquared) - np.log(fit.nobs)
    assert score(model, 2, [0, 1]) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("levels", [2, 4])
def test_a_category_scores_as_a_multinomial_logit(runtime, draws, levels):
    a, b, *_ = draws
    rng = np.random.default_rng(1)
    utility = np.c_[a, b, np.ones(ROWS)] @ rng.normal(0, 0.7, (3, levels))
    y = (utility + rng.gumbel(size=utility.shape)).argmax(axis=1)
    fit = sm.MNLogit(y, sm.add_constant(np.c_[a, b])).fit(disp=False)
    expected = fit.llf - fit.llnull - 2 * line_cost(levels - 1, ROWS)
    found = score(model_of(runtime, a, b, np.array(list("wxyz"))[y]), 2, [0, 1])
    assert found == pytest.approx(expected, abs=0.6)


def test_a_rating_scores_as_an_ordered_probit(runtime, draws):
    a, b, noise, _ = draws
    y = np.digitize(a - 0.5 * b + noise, [-1.5, 0, 0.4, 2])
    fit = OrderedModel(y, np.c_[a, b], distr="probit").fit(method="bfgs", disp=False)
    expected = fit.llf - fit.llnull - np.log(ROWS)
    assert score(model_of(runtime, a, b, y), 2, [0, 1]) == pytest.approx(expected, abs=1)


def test_a_detection_limit_is_censored(runtime, draws):
    """The hidden slope, in units of the noise, comes back whole. Least squares gives 0.56."""
    a, b, noise, _ = draws
    y = np.maximum(0.6 * a + 0.8 * noise, 0.3)
    family = model_of(runtime, a, b, y).family(2, np.array([0]))
    (line,) = family.terms
    assert family.kind == basis.ORDINAL
    assert family.values[line.coefficients] * np.exp(family.values[0]) == pytest.approx(
        0.75, abs=0.05
    )


EFFECTS = {
    "line": (lambda a, b, e: a + b + e, set(), basis.RAW),
    "skewed noise": (lambda a, b, e: a + b + np.abs(e), set(), basis.RAW),
    "bend": (lambda a, b, e: np.abs(a) + b + e, {basis.BEND}, basis.RAW),
    "product": (lambda a, b, e: a * b + e, {basis.PRODUCT}, basis.RAW),
    "spread": (lambda a, b, e: b + np.exp(np.tanh(a) / 2) * e, {basis.SPREAD}, basis.RAW),
    "log": (lambda a, b, e: np.exp((a + b + e) / 2), set(), basis.LOG),
    "ranks": (lambda a, b, e: (a + b + e) ** 3, set(), basis.RANKS),
}


@pytest.mark.parametrize("effect", EFFECTS)
def test_a_family_takes_just_the_terms_and_the_scale_that_it_has(runtime, draws, effect):
    function, terms, scale = EFFECTS[effect]
    model = model_of(runtime, *draws[:2], function(*draws[:3]))
    family = model.family(2, np.array([0, 1]))
    assert {term.kind for term in family.terms} - {basis.LINE} == terms
    assert model.basis.scales[2, family.scale] == scale


@pytest.mark.parametrize("law", [stats.laplace, stats.t(4), stats.gamma(3), stats.uniform])
def test_the_evidence_against_normal_noise_nears_the_divergence(law):
    values = stats.zscore(law.rvs(size=50_000, random_state=0))
    divergence = stats.norm(scale=law.std()).entropy() - law.entropy()
    assert marginal_non_normality(values) / len(values) == pytest.approx(divergence, rel=0.15)


def test_normal_noise_gives_next_to_no_evidence():
    samples = np.random.default_rng(0).normal(size=(200, 500))
    assert np.mean([marginal_non_normality(stats.zscore(own)) > 1 for own in samples]) <= 0.01


def test_missing_cells_are_drawn_along_a_bend(runtime, draws):
    a, b, noise, other = draws
    y, lost = a**2 + 0.3 * noise, other > 1
    rng = np.random.default_rng(0)
    sample = encoded(pd.DataFrame({"a": np.where(lost, np.nan, a), "b": b, "y": y}), runtime)
    model = RegressionModel(sample.hot_deck(rng), CausalThresholds(), runtime)
    for _ in range(5):
        model = model.redrawn(np.array([[-1], [-1], [0]]), rng)
    rows = model.sample.drawn(0)
    assert len(rows) == lost.sum()
    assert np.std(model.sample.raw(2)[rows] - model.sample.raw(0)[rows] ** 2) < 0.5  # At first, 2.
