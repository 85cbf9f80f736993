import numpy as np
import pytest

import edgewise as ew
from edgewise.messages import InputError
from tests.layers.studies import calls, frames, kinds, pairs

N, Q = 250, 200
TRUE = {(f"s{j}", f"g{j}") for j in range(20)} | {(f"g{j}", f"g{j + 1}") for j in range(20, 40, 2)}


def study(rng):
    x, y = calls(rng, N, 300), rng.standard_normal((N, Q))
    y[:, :20] += x[:, :20]
    y[:, 21:40:2] += y[:, 20:40:2]
    return x, y


def found(chain):
    return [layer["factors"] for layer in chain.network.result.details["layers"]][-1]


def test_batches_are_found_and_leave_the_true_edges():
    rng = np.random.default_rng(0)
    x, y = study(rng)
    layers = frames(snps=x, genes=y + 0.5 * rng.normal(size=(N, 3)) @ rng.normal(size=(3, Q)))
    chain = ew.learn_layers(layers)
    assert found(chain) == 3
    assert len(pairs(chain) ^ TRUE) <= 3
    assert len(ew.learn_layers(layers, factors=0).edges) > 150
    assert found(ew.learn_layers(layers, factors={"genes": 5})) == 5


def long_chain(rng):
    y = rng.standard_normal((N, Q))
    for j in range(1, Q):
        y[:, j] = 0.95 * y[:, j - 1] + 0.3 * y[:, j]
    return y


@pytest.mark.parametrize(
    "values",
    [
        lambda rng: rng.standard_normal((N, Q)),
        long_chain,
        lambda rng: (
            rng.standard_normal((N, Q)) + 2 * rng.standard_normal((N, 20)).repeat(10, axis=1)
        ),
        lambda rng: rng.standard_normal((N, 25)) + rng.standard_normal((N, 1)),
    ],
    ids=["noise", "a long chain", "tight modules", "a small layer"],
)
def test_what_is_no_factor(values):
    assert found(ew.learn_layers(frames(genes=values(np.random.default_rng(0))))) == 0


def test_what_a_factor_absorbs_is_reported():
    rng = np.random.default_rng(1)
    x, y = study(rng)
    regulator, loadings = x[:, 100] + 0.7 * rng.normal(size=N), np.r_[np.zeros(100), np.ones(100)]
    traits = rng.standard_normal((N, 2)) + np.outer(regulator, [0, 1])
    chain = ew.learn_layers(frames(snps=x, genes=y + np.outer(regulator, loadings), traits=traits))
    tables = chain.network.tables
    assert tables["factors"][["factor", "sources", "targets"]].to_numpy().tolist() == [
        ["genes:factor1", "s100", "t1"]
    ]
    assert np.corrcoef(tables["loadings"]["genes:factor1"], loadings)[0, 1] > 0.95
    hotspot = tables["hotspots"].iloc[0]
    assert (len(tables["hotspots"]), hotspot.source) == (1, "s100")
    assert 95 <= hotspot.targets <= 101
    totals = chain.effects("s100", "genes").set_index("target").total_effect
    assert totals[[f"g{j}" for j in range(100, 200)]].mean() == pytest.approx(1, abs=0.15)


def counts(rng, y, depth):
    return rng.poisson(depth[:, None] * np.exp(np.linspace(4, 7, Q) + 0.3 * y))


def test_counts_give_the_same_edges_at_any_depth():
    rng = np.random.default_rng(2)
    x, y = study(rng)
    chain = ew.learn_layers(frames(snps=x, genes=counts(rng, y, np.exp(rng.normal(0, 0.5, N)))))
    assert "depth" in kinds(chain.network)
    assert len(pairs(chain) ^ TRUE) <= 3


def test_rating_scales_have_no_depth():
    rng = np.random.default_rng(0)
    answers = (3 + rng.normal(size=(N, 30)) + rng.normal(size=(N, 1))).round().clip(0, 6)
    assert "depth" not in kinds(ew.learn_layers(frames(items=answers)).network)


@pytest.mark.parametrize("estimate", [None, "refitted"])
def test_new_samples_have_their_own_depth_and_factors(estimate, tmp_path):
    rng = np.random.default_rng(3)
    x, y = study(rng)
    trait = y[:, :1] + 0.5 * rng.standard_normal((N, 1))
    y += 0.6 * rng.normal(size=(N, 2)) @ rng.normal(size=(2, Q))
    layers = frames(snps=x, genes=counts(rng, y, np.exp(rng.normal(0, 0.5, N))), traits=trait)
    ew.learn_layers({name: frame[:180] for name, frame in layers.items()}, output=tmp_path / "fit")
    chain, new = ew.load(tmp_path / "fit"), {name: frame[180:] for name, frame in layers.items()}
    usual, deep = (
        chain.predict({"genes": new["genes"] * k}, "traits", estimate=estimate) for k in (1, 2)
    )
    assert usual.t0.corr(new["traits"].t0) > 0.8
    assert (usual - deep).abs().t0.median() < 0.1
    means, deviations = chain.predict(
        {"snps": new["snps"]}, "genes", return_std=True, estimate=estimate
    )
    assert ((new["genes"] - means).abs() < 1.96 * deviations).mean().mean() == pytest.approx(
        0.95, abs=0.03
    )


def test_factors_that_cannot_be_had_are_refused():
    layers = frames(genes=np.random.default_rng(0).standard_normal((N, 10)))
    for factors, message in [(3, "LAYER=NUMBER"), ({"genes": 10}, "room for 9"), (1.5, "whole")]:
        with pytest.raises(InputError, match=message):
            ew.learn_layers(layers, factors=factors)


@pytest.mark.parametrize(
    ("snps", "genes", "covariates"),
    [
        ("counts_snps.csv", "counts_raw_depth.tsv", None),
        ("batch_snps.csv", "batch_genes.csv", "batch_numbered.csv"),
    ],
)
def test_files_from_the_field_give_their_six_edges(shared, snps, genes, covariates):
    folder = shared / "inputs" / "field"
    layers = {"snps": folder / snps, "genes": folder / genes}
    edges = pairs(ew.learn_layers(layers, covariates and folder / covariates))
    assert edges == {(f"rs10{k}", f"GENE{k}") for k in range(1, 5)} | {
        ("GENE5", "GENE6"),
        ("GENE7", "GENE8"),
    }
