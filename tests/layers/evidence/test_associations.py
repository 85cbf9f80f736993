import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

import edgewise as ew
from edgewise.data.layer import ArrayMatrix
from edgewise.layers.adjustment.record import Adjustment
from edgewise.layers.evidence.cis import CisBands
from edgewise.layers.evidence.multiplicity import Multiplicity, clumping, q_values, statistics_of
from tests.layers.studies import between, calls, frames, linked_calls


def test_q_values_are_benjamini_and_hochbergs_once_there_are_many():
    p = np.random.default_rng(0).random(500) ** 4
    ours, theirs = q_values(p * len(p)), multipletests(p, method="fdr_bh")[1]
    assert (ours >= theirs - 1e-12).all()
    np.testing.assert_allclose(np.sort(ours)[25:], np.sort(theirs)[25:])


def test_linked_variants_count_as_the_loci_that_chance_finds():
    rng, adjustment = np.random.default_rng(0), Adjustment(100)
    x = np.ascontiguousarray(linked_calls(rng, 100, 20).T)
    r = adjustment.unit_residuals(x) @ adjustment.unit_residuals(rng.normal(size=(20_000, 100))).T
    search = Multiplicity(np.array([r.size]), clumping=clumping(ArrayMatrix(x), adjustment))
    passing = statistics_of(r, 99) > search.thresholds(400)
    assert passing.sum() > 550
    assert passing.reshape(20, 10, -1).any(axis=1).sum() == pytest.approx(400, rel=0.15)


@given(st.integers(0, 1000))
def test_the_near_pairs_are_those_within_the_bands(seed):
    rng = np.random.default_rng(seed)
    snps, genes = (
        pd.DataFrame({"chromosome": rng.choice(names, 40), "position": rng.integers(1000, size=40)})
        for names in (["chr1", "chr2"], ["1", "2", None])
    )
    near = CisBands.of(snps, genes, 100)
    same = snps.chromosome.str[3:].to_numpy()[:, None] == genes.chromosome.to_numpy(object)
    close = same & (
        np.abs(np.subtract.outer(snps.position.to_numpy(), genes.position.to_numpy())) <= 100
    )
    assert set(zip(*near.pairs(slice(None), np.arange(40)), strict=True)) == set(
        zip(*close.nonzero(), strict=True)
    )
    assert near.counts[:-1].sum() == close.sum()


def test_credible_sets_hold_the_causal_variant_and_a_locus_is_one_edge():
    rng = np.random.default_rng(0)
    x, y = linked_calls(rng, 200, 150), rng.standard_normal((200, 150))
    causal = np.arange(150) * 10 + rng.integers(10, size=150)
    chain = ew.learn_layers(frames(snps=x, genes=y + 0.7 * x[:, causal]))
    edges = between(chain, "snps", "genes")
    edges = edges[edges.source.str[1:].astype(int) // 10 == edges.target.str[1:].astype(int)]
    sets = edges.credible_set.str.split(", ")
    assert edges.target.is_unique
    assert len(edges) > 140
    assert (
        np.mean(
            [f"s{causal[int(g[1:])]}" in own for g, own in zip(edges.target, sets, strict=True)]
        )
        > 0.93
    )
    assert sets.str.len().mean() < 3
    sums = chain.network.tables["credible_sets"].groupby(["source", "target"]).probability.sum()
    assert sums.between(0.949, 1.001).all()


def test_the_advantage_of_cis_is_learned_and_edges_are_labelled():
    rng = np.random.default_rng(0)
    x, y = calls(rng, 150, 4000), rng.standard_normal((150, 200))
    y[:, :100] += 0.5 * x[:, 1:2000:20]
    y[:, 150] += 1.5 * x[:, 7]
    layers = frames(snps=x, genes=y)
    places = np.r_[np.arange(4000) * 1000, np.arange(200) * 20_000]
    names = [*layers["snps"], *layers["genes"]]
    positions = pd.DataFrame({"name": names, "chr": 1, "pos": places})
    true = {(f"s{20 * j + 1}", f"g{j}") for j in range(100)}
    plain, placed = (
        between(ew.learn_layers(layers, positions=each), "snps", "genes").set_index(
            ["source", "target"]
        )
        for each in (None, positions)
    )
    assert len(true & set(placed.index)) > len(true & set(plain.index)) + 30
    assert len(set(placed.index) - true) < 0.1 * len(placed)
    assert placed.cis[list(true & set(placed.index))].all()
    assert not placed.cis["s7", "g150"]
    assert plain.cis.isna().all()


def test_an_edge_that_rests_on_a_handful_of_carriers_is_flagged():
    rng = np.random.default_rng(0)
    x, y = calls(rng, 300, 20), rng.standard_normal((300, 4))
    x[:, 1] = np.arange(300) < 7
    y[:, :2] += x[:, :2] * [1, 4]
    y[7:, 1] *= 1.5
    edges = ew.learn_layers(frames(snps=x, genes=y), min_maf=0, transform="none", fdr=0.2).edges
    assert edges.set_index("source").few_carriers.to_dict() == {"s0": False, "s1": True}
