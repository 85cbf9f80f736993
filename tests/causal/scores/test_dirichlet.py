import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, logsumexp

from edgewise.causal.scores.conjunctions import best_conjunctions
from edgewise.causal.scores.dirichlet import Dirichlet
from edgewise.causal.scores.model import IMPOSSIBLE
from edgewise.causal.thresholds import CausalThresholds
from tests.causal.oracle import score
from tests.causal.samples import FAMILIES, chain, labels, sample_of


def tables(frame, runtime, design=None):
    return Dirichlet(sample_of(frame, runtime, design), CausalThresholds(), runtime)


def evidence(table, prior):
    """The Dirichlet-multinomial's, for each of the priors along the first axes."""
    cells = gammaln(table + prior[..., None, :]) - gammaln(prior[..., None, :])
    strength = prior.sum(axis=-1)[..., None]
    totals = gammaln(table.sum(axis=1) + strength) - gammaln(strength)
    return cells.sum(axis=(-1, -2)) - totals.sum(axis=-1)


def hierarchical(table):
    """The mixture, with the shared distribution integrated out by importance sampling."""
    levels, rng = table.shape[1], np.random.default_rng(0)
    parts = [evidence(table, np.full(levels, strength / levels)) for strength in (0.15, 1.2)]
    shared = rng.dirichlet(np.ones(levels), 60_000)
    parts += [logsumexp(evidence(table, s * shared)) - np.log(len(shared)) for s in (6, 60)]
    return logsumexp(parts) - np.log(4)


@pytest.mark.parametrize(("rows", "set_some"), [(300, False), (22_000, True)])
def test_a_score_is_near_the_marginal_likelihood_of_the_hierarchical_prior(runtime, rows, set_some):
    frame, design = chain(rows, 0)
    design = design if set_some else None
    model = tables(frame, runtime, design)
    for child, parents in (*FAMILIES[:2], (1, [0, 3]), (2, [1])):
        data = frame[~design.rows_set(child)] if design else frame
        table = pd.crosstab(data.groupby(parents).ngroup(), data[child]).to_numpy()
        gain = hierarchical(table) - hierarchical(table.sum(axis=0)[None])
        assert score(model, child, parents) == pytest.approx(gain, abs=1.5)


@pytest.mark.parametrize("levels", [2, 5, 8])
def test_parents_that_are_noise_gain_nothing_however_many_they_are(runtime, levels):
    """Over the prior's margins a Bayes factor has mean 1. The Occam factor is good to 0.5."""
    rng = np.random.default_rng(0)
    margins = rng.dirichlet(np.ones(levels), 40)
    model = tables(labels([rng.choice(levels, 300, p=margin) for margin in margins]), runtime)
    for size in range(1, 5):
        gains = [score(model, child, range(child + 1, child + 1 + size)) for child in range(30)]
        assert np.mean(gains) < 0.5


def test_causes_that_act_only_together_pay_for_two_distributions(runtime):
    rng = np.random.default_rng(0)
    causes = rng.integers(2, size=(6, 3000))
    together = causes.all(axis=0)
    effect = rng.random(3000) < np.where(together, 0.9, 0.2)
    table = pd.crosstab(together, effect).to_numpy()
    expected = evidence(table, np.full(2, 0.5)) - np.log(4 * 64) - hierarchical(table.sum(0)[None])
    found = score(tables(labels([*causes, effect]), runtime), 6, range(6))
    assert found == pytest.approx(expected, abs=1)


def test_a_table_too_large_to_count_is_impossible(runtime):
    model = tables(labels(np.random.default_rng(0).integers(20, size=(4, 500))), runtime)
    assert score(model, 0, [1, 2, 3]) == IMPOSSIBLE


def test_the_beam_finds_a_conjunction_of_four_among_a_hundred(runtime):
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(100, 4000))
    codes[0] = rng.random(4000) < np.where(
        codes[[7, 30, 55]].all(axis=0) & (codes[90] == 0), 0.6, 0.2
    )
    counts, pool = sample_of(labels(codes), runtime).counts, np.arange(1, 100)[None]
    found = best_conjunctions(counts, np.array([0]), pool, np.array([0]), 8, runtime)[0]
    assert {7, 30, 55, 90} <= set(found)
