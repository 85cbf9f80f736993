import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import kstest

import edgewise as ew
from edgewise.layers.evidence.pruning import ExtendedBIC, prune
from tests.layers.studies import (
    CHAIN_EDGES,
    between,
    calls,
    chain,
    everything,
    fit,
    frames,
    layer,
    pairs,
    statistics,
)


def test_the_lassos_edges_past_a_mediator_are_dropped():
    layers = [layer(name, values) for name, values in zip("xyz", chain(400), strict=True)]
    alphas = {"alpha_within": 0.2, "alpha_between": 0.3}
    assert ("y0", "y2") in pairs(fit(*layers, refit=False, **alphas)[1])
    assert pairs(fit(*layers, **alphas)[1]) == CHAIN_EDGES


def test_of_two_near_copies_of_a_cause_one_stays(runtime):
    rng = np.random.default_rng(0)
    cause = rng.standard_normal((200, 1))
    x, y = cause + 0.1 * rng.standard_normal((200, 2)), cause + rng.standard_normal((200, 1))
    criterion = ExtendedBIC(np.array([0, 1e6]), 1)
    assert prune(statistics(y, x), everything(2, 1), criterion, runtime).edges.tolist() == [0, 1]


def test_prices_add_up_to_the_penalty():
    criterion, edges = ExtendedBIC(np.array([5000.0, 80_000.0]), 0.8), np.array([30, 7])
    steps = [criterion.penalty(99, edges) - criterion.penalty(99, edges - one) for one in np.eye(2)]
    np.testing.assert_allclose(steps, criterion.thresholds(99, edges))


def test_an_edges_evidence_is_that_of_least_squares():
    rng = np.random.default_rng(0)
    x, y = calls(rng, 80, 5), rng.standard_normal((80, 1))
    y = 7 * (y + 0.9 * x[:, :1])
    edge = ew.learn_layers(frames(snps=x, genes=y)).edges.iloc[0]
    peer = sm.OLS(y, sm.add_constant(x[:, 0])).fit()
    for column in "direct_effect", "total_effect", "marginal_effect":
        assert edge[column] == pytest.approx(peer.params[1], rel=1e-3)
    for column in "std_error", "total_std_error":
        assert edge[column] == pytest.approx(peer.bse[1], rel=1e-2)
    assert edge.p_value == pytest.approx(peer.pvalues[1], rel=0.05)


def test_p_values_are_uniform_where_there_is_no_edge():
    rng = np.random.default_rng(0)
    layers = frames(snps=calls(rng, 300, 30), genes=rng.standard_normal((300, 25)))
    chain = ew.learn_layers(layers, refit=False, alpha_within=1e-6, alpha_between=1e-6)
    for source in "snps", "genes":
        assert kstest(between(chain, source, "genes").p_value, "uniform").pvalue > 0.01


@pytest.mark.parametrize("fdr", [0.01, 0.05, 0.3])
def test_the_rate_decides_what_is_reported(fdr):
    rng = np.random.default_rng(1)
    x, y = calls(rng, 200, 400), rng.standard_normal((200, 300))
    y += 0.5 * x[:, :300]
    edges = between(ew.learn_layers(frames(snps=x, genes=y), fdr=fdr), "snps", "genes")
    assert fdr / 2 < edges.q_value.max() <= fdr
    assert (edges.p_value <= edges.q_value).all()
    assert np.mean(edges.source.str[1:] != edges.target.str[1:]) == pytest.approx(
        fdr, abs=0.02 + fdr / 4
    )


@pytest.mark.parametrize("parent", ["snps", "methylation"])
@pytest.mark.parametrize(("members", "r"), [(2, 0.99), (12, 0.8)])
def test_a_cause_of_several_close_outputs_is_kept(parent, members, r):
    rng = np.random.default_rng(2)
    x = calls(rng, 300, 200) if parent == "snps" else rng.standard_normal((300, 200))
    y = rng.standard_normal((300, 30))
    regulator = 0.6 * x[:, :1] / x[:, 0].std() + 0.8 * rng.standard_normal((300, 1))
    y[:, :members] = r**0.5 * regulator + (1 - r) ** 0.5 * y[:, :members]
    chain = ew.learn_layers(frames(**{parent: x, "genes": y}))
    assert set(between(chain, parent, "genes").source) == {f"{parent[0]}0"}
    assert {f"g{j}" for j in range(members)} <= set(chain.effects(parent, "genes").target)


@pytest.mark.parametrize("gamma", [0, 0.5])
def test_a_low_gamma_finds_nothing_in_noise(gamma):
    rng = np.random.default_rng(3)
    layers = frames(snps=calls(rng, 100, 2000), genes=rng.standard_normal((100, 100)))
    assert ew.learn_layers(layers, gamma=gamma).edges.empty
