from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import pearsonr

import edgewise as ew
from tests.layers.studies import between, calls, frames, linked_calls, pairs

N = 500


def study(kind, seed=0):
    """s5 acts on g0, but for `downstream`."""
    rng = np.random.default_rng(seed)
    x, y, t = linked_calls(rng, N, 30), rng.standard_normal((N, 12)), rng.standard_normal(N)
    y[:, 0] += 1.2 * x[:, 5] * (kind != "downstream")
    hidden = rng.standard_normal(N)
    t += {
        "mediated": 0.6 * y[:, 0],
        "half": 0.5 * y[:, 0] + 0.6 * x[:, 5],
        "pleiotropy": 0.8 * x[:, 5],
        "linkage": 0.8 * x[:, 8],
        "downstream": 0.9 * x[:, 5],
        "confounded": hidden,
        "dominance": 2.0 * (x[:, 5] > 0),
    }.get(kind, 0)
    y[:, 0] += {
        "reverse": t,
        "downstream": t,
        "confounded": hidden,
        "dominance": 3.0 * (x[:, 5] > 0),
    }.get(kind, 0)
    return frames(snps=x, genes=y, traits=t[:, None])


def test_a_mediator_is_found_once_with_its_route_and_its_share():
    chain = ew.learn_layers(study("mediated"))
    (path,), (locus,) = chain.paths().itertuples(), chain.network.tables["loci"].itertuples()
    assert (path.source, path.mediator, path.target, path.route) == (
        "s5",
        "g0",
        "t0",
        "s5 → g0 → t0",
    )
    assert path.effect == pytest.approx(0.72, abs=0.12)
    assert path.share_low < 1 < path.share_high
    assert path.p_value <= path.q_value < 1e-6
    assert (locus.source, locus.mediators) == (path.locus, "g0")


def test_the_interval_covers_a_share_of_one_half():
    paths = pd.concat([ew.learn_layers(study("half", seed)).paths() for seed in range(20)])
    assert len(paths) >= 17
    assert ((paths.share_low < 0.5) & (paths.share_high > 0.5)).mean() > 0.8
    assert (paths.share_high - paths.share_low).mean() < 0.35


@pytest.mark.parametrize(
    "kind", ["pleiotropy", "linkage", "downstream", "dominance", "reverse", "confounded"]
)
def test_a_rival_account_gives_no_path(kind):
    chain = ew.learn_layers(study(kind))
    loci = chain.network.tables["loci"]
    assert chain.paths().empty
    assert len(loci) == (kind not in ("reverse", "confounded"))
    assert loci.mediators.isna().all()


def test_every_step_of_a_route_is_an_edge():
    layers = study("reverse")
    snps, genes, traits = layers.values()
    genes["g0"] = 1.5 * snps.s5 + genes.g2.to_numpy()[::-1]
    genes["g1"] += genes.g0
    traits["t0"] += genes.g1
    chain = ew.learn_layers(layers)
    assert set(chain.paths().route) == {"s5 → g0 – g1 → t0"}
    assert set(pairwise(["s5", "g0", "g1", "t0"])) <= pairs(chain)


def test_genotypes_are_a_parent_of_traits_unless_the_graph_says_otherwise():
    layers = study("pleiotropy")
    assert ("s5", "t0") in pairs(ew.learn_layers(layers))
    assert between(ew.learn_layers(layers, graph="snps->genes->traits"), "snps", "traits").empty


def test_samples_without_genotypes_still_serve_the_traits():
    layers = study("mediated")
    chain = ew.learn_layers(layers | {"snps": layers["snps"][:100]})
    assert chain.network.result.details["layers"][2]["samples_fitted"] == N
    assert between(chain, "genes", "traits").p_value.item() < 1e-20


def test_traits_may_be_measured_on_other_samples_than_genotypes():
    layers = study("mediated")
    chain = ew.learn_layers(
        layers | {"snps": layers["snps"][:250], "traits": layers["traits"][250:]}
    )
    assert pairs(chain) == {("s5", "g0"), ("g0", "t0")}
    assert chain.effects("snps", "traits").total_effect.item() == pytest.approx(0.72, abs=0.2)
    assert chain.predict({"snps": layers["snps"]}, "traits").t0.corr(layers["traits"].t0) > 0.3


def test_a_total_effect_is_a_plain_regression_which_the_network_divides():
    layers = study("half")
    chain = ew.learn_layers(layers)
    effect = chain.effects("snps", "traits").iloc[0]
    peer = sm.OLS(layers["traits"], sm.add_constant(layers["snps"][effect.source])).fit()
    assert effect.total_effect == pytest.approx(peer.params.iloc[1])
    assert effect.std_error == pytest.approx(peer.bse.iloc[1])
    part = chain.mediation("snps", "traits").iloc[0]
    assert part.effect == pytest.approx(part.share * effect.total_effect)
    assert part.share == pytest.approx(0.5, abs=0.15)


def test_a_sum_is_answered_for_from_its_parts(tmp_path):
    layers = study("mediated")
    traits = layers["traits"]
    traits["ldl"] = 10 + 0.5 * np.random.default_rng(1).standard_normal(N)
    traits["total"] = 2 * traits.t0 + traits.ldl
    ew.learn_layers(layers, output=tmp_path / "fit")
    chain = ew.load(tmp_path / "fit")
    loci = chain.network.tables["loci"].set_index("target")
    peer = sm.OLS(traits.total, sm.add_constant(layers["snps"][loci.source["total"]])).fit()
    assert loci.mediators["total"] == "g0"
    assert loci.effect["total"] == pytest.approx(peer.params.iloc[1])
    own, part = (chain.effects("snps", name) for name in ("total", "t0"))
    assert set(own.target) == {"total"}
    assert own.total_effect[0] == pytest.approx(2 * part.total_effect[0])
    means, deviations = chain.predict({"genes": layers["genes"]}, "traits", return_std=True)
    np.testing.assert_allclose(means.total, 2 * means.t0 + means.ldl)
    assert ((traits.total - means.total) / deviations.total).std() == pytest.approx(1, abs=0.1)


def test_a_hotspot_ranks_its_mediator_first():
    rng = np.random.default_rng(0)
    x, y = calls(rng, 300, 400), rng.standard_normal((300, 300))
    y[:, :4] += x[:, :1] * [2, 1.5, 1, 2]
    y[:, 200:220] += 0.7 * y[:, 2:3]
    layers = frames(snps=x, genes=y)
    places = np.r_[np.arange(400), 0, 0, 0, 0, 4:300]
    positions = pd.DataFrame({"name": [*layers["snps"], *layers["genes"]], "chr": 1, "pos": places})
    (hotspot,) = (
        ew.learn_layers(layers, positions=positions, cis_window=3)
        .network.tables["hotspots"]
        .itertuples()
    )
    assert (hotspot.source, hotspot.candidates.split(", ")[0]) == ("s0", "g2")
    assert set(hotspot.target_names.split(", ")) <= {f"g{j}" for j in range(200, 220)}


def test_a_traits_scan_is_that_of_plain_regressions():
    layers = study("pleiotropy")
    scan = ew.learn_layers(layers).network.tables["associations"]
    peer = [pearsonr(layers["snps"][source], layers["traits"].t0).pvalue for source in scan.source]
    assert scan.position.tolist() == list(range(1, 301))
    np.testing.assert_allclose(np.log(scan.p_value), np.log(peer), rtol=0.01, atol=0.01)
