import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from bed_reader import to_bed

import edgewise as ew
from edgewise.messages import InputError
from tests.layers.studies import between, frames, kinds, linked_calls, pairs, with_gaps

N = 240
SIBLINGS = np.kron(np.eye(N // 4), np.full((4, 4), 0.5)) + np.eye(N) / 2
TRUE = {(f"s{3 * j}", f"g{j}") for j in range(10)}


@pytest.fixture(scope="module")
def families():
    rng = np.random.default_rng(0)
    x = linked_calls(rng, N, 1500, size=3, family=4)
    y = rng.standard_normal((N, 100)) + 0.9 * rng.standard_normal((N // 4, 100)).repeat(4, axis=0)
    y[:, :10] += 1.5 * x[:, :30:3]
    return frames(snps=x, genes=y, traits=y[:, :1] + rng.standard_normal((N, 1)))


def false_eqtls(chain):
    edges = between(chain, "snps", "genes")
    return (edges.source.str[1:].astype(int) // 3 != edges.target.str[1:].astype(int)).sum()


def square(ids):
    return pd.DataFrame(SIBLINGS, ids, ids)


def test_sibships_give_no_false_eqtls_and_no_populations(families):
    chain, ids = ew.learn_layers(families), families["snps"].index
    assert pairs(chain) >= TRUE
    assert false_eqtls(chain) <= 1
    assert "relatedness" in kinds(chain.network)
    assert "population structure" not in kinds(chain.network)
    strangers = pd.DataFrame(np.eye(N), ids, ids)
    assert false_eqtls(ew.learn_layers(families, kinship=strangers, ancestry_components=0)) > 20


def test_an_effect_is_that_of_generalised_least_squares(families):
    chain = ew.learn_layers(families, kinship=square(families["snps"].index))
    share = chain.network.result.details["layers"][1]["relatedness"]
    covariance = share * SIBLINGS + (1 - share) * np.eye(N)
    peer = sm.GLS(families["genes"].g5, sm.add_constant(families["snps"].s15), covariance).fit()
    edge = chain.edges.query("source == 's15'").iloc[0]
    assert share == pytest.approx(2 * 0.81 / 1.81, abs=0.1)
    assert edge.total_effect == pytest.approx(peer.params.s15, rel=0.02)
    assert edge.total_std_error == pytest.approx(peer.bse.s15, rel=0.02)


def test_relatives_work_with_plink_files_em_and_the_bootstrap(families, tmp_path):
    snps = families["snps"]
    to_bed(tmp_path / "x.bed", snps.to_numpy(copy=True), {"iid": snps.index, "sid": snps.columns})
    genes = families["genes"][:200]
    layers = families | {
        "snps": tmp_path / "x.bed",
        "genes": genes.mask(np.isnan(with_gaps(genes, 0.02))),
    }
    chain = ew.learn_layers(layers, bootstrap=3)
    assert {"relatedness", "EM"} <= kinds(chain.network)
    assert pairs(chain) >= TRUE | {("g0", "t0")}
    assert false_eqtls(chain) <= 1
    assert between(chain, "snps", "genes").confidence.median() == 1


def test_a_kinship_table_gives_the_same_edges_in_any_form(families, tmp_path):
    ids = families["snps"].index
    (square(ids) / 2).iloc[::-1].to_csv(tmp_path / "square.tsv", sep="\t")
    square(ids).to_csv(tmp_path / "from_r.txt", sep=" ", index_label=False)
    ones, others = np.nonzero(np.triu(SIBLINGS, 1))
    listed = pd.DataFrame({"#IID1": ids[ones], "IID2": ids[others], "NSNP": 9, "KINSHIP": 0.25})
    listed.to_csv(tmp_path / "plink2.kin0", sep="\t", index=False)
    expected = ew.learn_layers(families, kinship=square(ids)).edges
    for name in "square.tsv", "from_r.txt", "plink2.kin0":
        pd.testing.assert_frame_equal(
            ew.learn_layers(families, kinship=tmp_path / name).edges, expected
        )


def test_faults_in_a_kinship_table_are_named(families):
    table = square(families["snps"].index)
    for faulty, message in [
        (square([f"other{k}" for k in range(N)]), "names no sample"),
        (table.iloc[:, 3:], "square table"),
        (table + np.tri(N), "symmetric"),
        (table.replace(0.5, np.nan), "no number"),
    ]:
        with pytest.raises(InputError, match=message):
            ew.learn_layers(families, kinship=faulty)


def test_duplicate_samples_are_named_and_strangers_cost_nothing():
    rng = np.random.default_rng(0)
    x, y = linked_calls(rng, 100, 300), rng.standard_normal((100, 5))
    assert "relatedness" not in kinds(ew.learn_layers(frames(snps=x, genes=y)).network)
    x[70] = x[3]
    notes = ew.learn_layers(frames(snps=x, genes=y)).network.notes
    assert "id0003 and id0070" in next(n.message for n in notes if n.kind == "duplicate samples")


def test_populations_are_still_found_among_families():
    rng = np.random.default_rng(0)
    x, group = linked_calls(rng, N, 1500, size=1, family=4), np.arange(N) // (N // 2)
    x[group == 1, :300] //= 2
    y = rng.standard_normal((N, 30)) + np.outer(group, rng.normal(size=30))
    chain = ew.learn_layers(frames(snps=x, genes=y))
    assert chain.model.ancestry.loadings.shape[1] == 1
    assert "relatedness" in kinds(chain.network)
    assert len(chain.edges) <= 1
