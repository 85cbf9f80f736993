import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.messages import InputError
from tests.layers.studies import CHAIN_EDGES, calls, chain, fit, kinds, layer, pairs

N, Q = 150, 300
NOISE = {
    "heavy tails": lambda rng: rng.standard_t(2, (N, Q)),
    "counts": lambda rng: rng.poisson(np.exp(rng.normal(2, 1.5, (N, Q)))),
    "mostly zeros": lambda rng: rng.poisson(0.05, (N, Q)),
    "spikes": lambda rng: np.where(rng.random((N, Q)) < 0.01, 50, rng.standard_normal((N, Q))),
    "bad samples": lambda rng: (
        rng.standard_normal((N, Q)) * np.r_[[10] * 3, [1] * (N - 3)][:, None]
    ),
}


@pytest.mark.parametrize("kind", NOISE)
def test_rare_variants_and_awkward_noise_invent_no_edges(kind):
    rng = np.random.default_rng(0)
    rare = rng.binomial(2, rng.uniform(0.002, 0.05, 2000), (N, 2000)).astype(np.int8)
    result = fit(layer("x", rare), layer("y", NOISE[kind](rng).astype(float)))[1]
    assert len(result.edges) <= Q / 100
    assert "rare" in kinds(result)


def test_the_frequency_filter_can_be_overruled():
    x, y, _ = chain(2000)
    x[:, 5] = np.arange(2000) < 30
    y[:, 4] += 3 * x[:, 5]
    assert ("x5", "y4") not in pairs(fit(layer("x", x), layer("y", y))[1])
    assert ("x5", "y4") in pairs(fit(layer("x", x), layer("y", y), min_maf=0)[1])


@pytest.mark.parametrize("transform", ["auto", "log", "rank"])
def test_skewed_values_give_the_edges_of_their_logs(transform):
    x, y, _ = chain(500)
    result = fit(layer("x", x), layer("y", np.exp(y)), transform=transform)[1]
    assert pairs(result) == {edge for edge in CHAIN_EDGES if edge[1][0] == "y"}
    assert "transform" in kinds(result)


def test_one_outlier_neither_hides_an_edge_nor_makes_one():
    x, y, z = chain(300)
    y[0, 1] = y[0, 4] = y[0, 5] = 1e4
    result = fit(layer("x", x), layer("y", y), layer("z", z))[1]
    assert pairs(result) >= CHAIN_EDGES
    assert not {"y4", "y5"} & {name for edge in pairs(result) for name in edge}


def test_normal_values_are_left_alone_and_logs_need_positive_ones():
    layers = [layer("y", chain(300)[1])]
    assert not fit(*layers)[0].layers["y"].units.curves
    with pytest.raises(InputError, match="negative values in y0"):
        fit(*layers, transform="log")


def populations(rng, frequencies, samples=300):
    group = np.arange(samples) % len(frequencies)
    shifts = rng.standard_normal((len(frequencies), Q))
    x = rng.binomial(2, frequencies[group]).astype(np.int8)
    return x, shifts[group] + rng.standard_normal((samples, Q))


@pytest.mark.parametrize(
    "frequencies",
    [
        lambda rng: rng.uniform(0.2, 0.8, 3000) + rng.normal(0, 0.04, (2, 3000)),
        lambda rng: rng.uniform(0.1, 0.9, (2, 200)),
        lambda rng: rng.uniform(0.1, 0.9, (3, 1000)),
        lambda rng: np.repeat([[0.2], [0.8]], 500, axis=1),
    ],
)
def test_populations_with_shifted_means_give_no_edges(frequencies):
    rng = np.random.default_rng(0)
    x, y = populations(rng, frequencies(rng))
    result = fit(layer("x", x), layer("y", y))[1]
    assert len(result.edges) <= Q / 100
    assert "population structure" in kinds(result)


def test_the_correction_can_be_overruled_and_serves_prediction():
    rng = np.random.default_rng(0)
    x, y = populations(rng, rng.uniform(0.1, 0.9, (2, 300)))
    x, y = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y[:, :30]).add_prefix("y")
    train = {"x": x[:200], "y": y[:200]}
    assert len(ew.learn_layers(train, ancestry_components=0).network.edges) > 10
    predicted = ew.learn_layers(train).predict({"x": x[200:]}, "y")
    assert np.mean((predicted.to_numpy() - y[200:].to_numpy()) ** 2) < 1.1


@pytest.mark.parametrize("shuffled", [False, True])
def test_an_f2_cross_keeps_its_eqtls(shuffled):
    rng = np.random.default_rng(0)
    crossings = rng.random((2, 200, 19, 40)) < np.r_[0.5, [0.02] * 39]
    x = (np.cumsum(crossings, axis=3) % 2).sum(axis=0).reshape(200, -1).astype(np.int8)
    y = rng.standard_normal((200, 19)) + 1.5 * x[:, 20::40]
    result = fit(layer("x", rng.permutation(x, axis=1) if shuffled else x), layer("y", y))[1]
    assert "population structure" not in kinds(result)
    assert set(result.edges["target"]) == {f"y{j}" for j in range(19)}
    assert len(result.edges) <= 22


def linked_study():
    """x1 and x2 are close to x0, the cause of y0. x3 is only loosely linked to it."""
    x, y, _ = chain(300)
    rng = np.random.default_rng(1)
    for snp, share in (1, 0.02), (2, 0.03), (3, 0.3):
        x[:, snp] = np.where(rng.random(300) < share, x[:, snp], x[:, 0])
    y[:, 4] += 0.42 * x[:, 10]
    return x, y


def test_proxies_are_the_variants_at_the_stated_r2():
    x, y = linked_study()
    result = fit(layer("x", x), layer("y", y))[1]
    edge = result.edges[(result.edges["target"] == "y0")].iloc[0]
    assert {edge["source"], *edge["proxies"].split(", ")} == {"x0", "x1", "x2"}
    r = pd.DataFrame(x).add_prefix("x").corr()
    for source, proxy, value in result.tables["proxies"].to_numpy():
        assert value == pytest.approx(r.loc[source, proxy], abs=1e-4)


def test_selection_frequency_is_per_locus():
    x, y = linked_study()
    by_locus, by_snp = (
        fit(layer("x", x), layer("y", y), bootstrap=30, proxy_r2=r2)[1].edges.set_index("target")
        for r2 in (0.8, 1)
    )
    assert by_locus["confidence"]["y0"] == by_locus["confidence"]["y2"] == 1
    assert by_snp["confidence"]["y0"] < 0.95
    assert 0.3 < by_locus["confidence"]["y4"] < 1


def test_a_cis_window_finds_weaker_eqtls_and_few_false_ones():
    rng = np.random.default_rng(0)
    x, y = calls(rng, 150, 4000), rng.standard_normal((150, 200))
    y[:, :100] += 0.5 * x[:, :2000:20]
    snps, genes = layer("x", x), layer("y", y)
    snps.variables = snps.variables.assign(chromosome="chr1", position=np.arange(4000) * 1000)
    genes.variables = genes.variables.assign(chromosome="1", position=np.arange(200) * 20_000)
    true = {(f"x{20 * j}", f"y{j}") for j in range(100)}
    plain = pairs(fit(layer("x", x), layer("y", y))[1])
    favoured = pairs(fit(snps, genes, cis_window=10_000)[1])
    assert len(favoured & true) > len(plain & true) + 20
    assert len(favoured - true) < 0.15 * len(favoured)
    with pytest.raises(InputError, match="positions"):
        fit(layer("x", x), layer("y", y), cis_window=10_000)
