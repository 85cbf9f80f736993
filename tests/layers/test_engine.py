import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.layers import fitting
from edgewise.layers.engine import learn
from edgewise.layers.options import LayersOptions
from edgewise.messages import ConvergenceWarning, InputError
from edgewise.runtime.executor import Runtime
from edgewise.simulate.studies import genetic_study
from tests.layers.studies import CHAIN_EDGES, calls, chain, fit, layer, pairs, with_gaps

SHARED_EDGES = (
    {(f"rs{k}", f"gene{k}") for k in range(1, 9)}
    | {(f"gene{k}", f"gene{k + 1}") for k in range(1, 8)}
    | {("gene2", "weight"), ("gene7", "glucose")}
)


def three_layers(samples=400):
    return [layer(name, values) for name, values in zip("xyz", chain(samples), strict=True)]


@pytest.mark.parametrize("selection", ["ebic", "holdout", "cv"])
def test_each_rule_finds_the_chain(selection):
    result = fit(*three_layers(), selection=selection)[1]
    assert pairs(result) == CHAIN_EDGES
    path = result.tables["penalty_path"]
    assert path[path["chosen"]]["layer"].tolist() == ["y", "z"]


def test_a_simulated_study_is_recovered():
    study = genetic_study(300, 2000, 120, 4, seed=5)
    edges = ew.learn_layers(study.layers, threads=1).network.edges
    found, true = (
        set(map(frozenset, each[["source", "target"]].values)) for each in (edges, study.truth)
    )
    assert 2 * len(found & true) / (len(found) + len(true)) > 0.93


def test_effects_are_in_the_datas_units_and_not_shrunk():
    x, y, z = chain(4000)
    edges = fit(layer("x", x), layer("y", 10 * y + 7), layer("z", z))[1].edges
    edges = edges.set_index(["source", "target"])
    assert edges.loc[("x0", "y0"), "total_effect"] == pytest.approx(15, rel=0.05)
    assert edges.loc[("x0", "y0"), "direct_effect"] == pytest.approx(7.5, rel=0.05)
    assert edges.loc[("y0", "z0"), "direct_effect"] == pytest.approx(0.2, rel=0.02)
    assert edges.loc[("y1", "y2"), "weight"] == pytest.approx(0.5**0.5, abs=0.02)
    assert (edges["shrunk_weight"] < edges["weight"] + 0.01).all()


def test_given_penalties_give_the_estimators_fit():
    x, y, _ = chain(200)
    alphas = {"alpha_within": 0.1, "alpha_between": 0.2}
    model = fit(layer("x", x), layer("y", y), refit=False, tol=1e-7, **alphas)[0]
    plain = ew.ConditionalGGM(tol=1e-7, **alphas).fit(x, y)
    scale = model.layers["y"].units.scale
    precision = model.layers["y"].weights().precision.toarray() / np.outer(scale, scale)
    np.testing.assert_allclose(precision, plain.precision_.toarray(), atol=1e-5)


def test_penalties_may_differ_by_layer():
    result = fit(*three_layers(), alpha_between={"Z": 5.0}, alpha_within=0.2)[1]
    assert pairs(result) == {edge for edge in CHAIN_EDGES if edge[1][0] == "y"} | {("z0", "z1")}
    assert [each["alpha_within"] for each in result.details["layers"]] == [None, 0.2, 0.2]
    with pytest.raises(InputError, match="no fitted layer named 'x'"):
        fit(*three_layers(), alpha_between={"x": 0.5})


def test_a_layer_may_have_several_parents():
    x, y, z = chain(400)
    z[:, 1] += 1.5 * x[:, 9]
    result = fit(layer("z", z), layer("y", y), layer("x", x), graph="x->y->z, x->z")[1]
    assert pairs(result) == CHAIN_EDGES | {("x9", "z1")}


def test_a_first_layer_is_fitted_alone_or_on_request():
    _, y, z = chain(400)
    inside, between = {("y0", "y1"), ("y1", "y2")}, {("y0", "z0"), ("y1", "z1")}
    assert pairs(fit(layer("y", y))[1]) == inside
    assert pairs(fit(layer("y", y), layer("z", z))[1]) == between
    assert pairs(fit(layer("y", y), layer("z", z), fit_root=True)[1]) == inside | between


def test_threads_and_the_order_of_samples_do_not_matter():
    x, y, z = chain(200)
    y, order = with_gaps(y, 0.1), np.random.default_rng(0).permutation(200)
    options = {"bootstrap": 4, "selection": "cv", "folds": 3}
    plain = fit(layer("x", x), layer("y", y, slice(150)), layer("z", z), **options)[1]
    shuffled = layer("x", x, order), layer("y", y, order[order < 150]), layer("z", z, order[::-1])
    pd.testing.assert_frame_equal(plain.edges, fit(*shuffled, threads=3, **options)[1].edges)


def test_pure_noise_gives_at_most_one_edge_per_hundred_outputs():
    rng = np.random.default_rng(0)
    result = fit(layer("x", calls(rng, 100, 3000)), layer("y", rng.standard_normal((100, 400))))[1]
    assert len(result.edges) <= 4


def test_a_result_without_edges_is_whole():
    rng = np.random.default_rng(1)
    x, y, z = calls(rng, 60, 5), with_gaps(rng.normal(size=(60, 3)), 0.1), rng.normal(size=(60, 1))
    result = fit(layer("x", x), layer("y", y, slice(40)), layer("z", z), bootstrap=2)[1]
    assert result.edges.empty
    assert "confidence" in result.edges
    assert result.nodes["name"].tolist() == ["y0", "y1", "y2", "z0"]


def test_an_unfinished_fit_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "solve", lambda *a, start, **k: unfinished(start))
    x, y, _ = chain(200)
    with pytest.warns(ConvergenceWarning, match="y: the penalised fit did not converge"):
        result = fit(layer("x", x), layer("y", with_gaps(y, 0.1)))[1]
    assert result.details["layers"][1]["converged"] is False


def unfinished(start):
    return type(start)(start.precision, start.theta, 0.5, False)


def test_too_few_shared_samples_are_refused():
    x, y, _ = chain(100)
    with pytest.raises(InputError, match="Only 5 samples have x and y"):
        fit(layer("x", x, slice(55)), layer("y", y, slice(50, None)))


def test_a_hidden_layer_too_large_for_memory_is_refused():
    rng = np.random.default_rng(0)
    x, y, z = (rng.standard_normal((30, q)) for q in (3, 6000, 1))
    layers = [layer("x", x), layer("y", y, slice(20)), layer("z", z)]
    with Runtime(memory="500MB") as runtime, pytest.raises(InputError, match=r"GB.*--no-em"):
        learn(layers, None, LayersOptions(), runtime)


@pytest.fixture
def from_files(shared):
    def run(snps="snps", genes="genes", covariates=None):
        folder = shared / "inputs" / "layers"
        files = {"snps": snps, "genes": genes, "traits": "traits"}
        layers = {name: folder / f"{file}.csv" for name, file in files.items()}
        return ew.learn_layers(layers, covariates and folder / covariates, threads=1)

    return run


def said(fitted):
    return " ".join(note.message for note in fitted.network.notes)


@pytest.mark.parametrize(
    "genes", ["genes", "genes_shuffled", "genes_in_rows", "genes_ids_unpadded"]
)
def test_the_same_genes_in_any_form(from_files, genes):
    assert pairs(from_files(genes=genes).network) == SHARED_EDGES


@pytest.mark.parametrize(("genes", "cause"), [("other_ids", "GSM"), ("duplicate_id", "006")])
def test_samples_that_cannot_be_matched(from_files, genes, cause):
    with pytest.raises(InputError, match=cause):
        from_files(genes=f"genes_{genes}")


def test_genes_for_some(from_files):
    fitted = from_files(genes="genes_for_some")
    assert pairs(fitted.network) >= SHARED_EDGES
    assert "150 samples are used, 50 of them through EM" in said(fitted)


def test_genes_with_a_batch(from_files):
    fitted = from_files(genes="genes_with_batch", covariates="covariates.csv")
    assert pairs(fitted.network) == SHARED_EDGES


def test_degenerate_snps(from_files):
    fitted = from_files("snps_degenerate")
    assert pairs(fitted.network) == SHARED_EDGES
    proxies = fitted.network.edges.set_index("source")["proxies"].dropna().to_dict()
    assert proxies == {"rs1": "rs_twin", "rs2": "rs_mirror"}
    assert "rs_mirror with rs2 (opposite sign)" in said(fitted)
    assert "no variation: rs_fixed" in said(fitted)


def test_missing_calls(from_files, shared):
    fitted = from_files("snps_missing")
    gaps = pd.read_csv(shared / "inputs/layers/snps_missing.csv").isna().to_numpy().sum()
    assert pairs(fitted.network) == SHARED_EDGES
    assert f"{gaps} missing calls were filled" in said(fitted)


def test_missing_calls_are_counted_in_all_the_samples_fitted():
    x, y, z = chain(200)
    x[::10, 3] = -127
    notes = fit(layer("x", x), layer("y", y, slice(100)), layer("z", z, slice(150)))[1].notes
    assert "15 missing calls" in next(
        note.message for note in notes if note.kind == "missing calls"
    )


def test_reordered_snps_predict_the_same(from_files, shared):
    fitted, folder = from_files(), shared / "inputs" / "layers"
    plain, reordered = (
        fitted.predict({"snps": folder / file}, "traits")
        for file in ("snps.csv", "snps_reordered.csv")
    )
    pd.testing.assert_frame_equal(plain, reordered)


def test_many_inputs_that_add_up_with_little_noise_are_all_found():
    rng = np.random.default_rng(5)
    x = rng.standard_normal((300, 60))
    effects = np.zeros((60, 20))
    for output in range(20):
        effects[rng.choice(60, 14, replace=False), output] = rng.uniform(0.8, 1.2, 14)
    y = x @ effects + rng.standard_normal((300, 20))
    x, y = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y).add_prefix("y")
    chain = ew.learn_layers({"x": x[:100], "y": y[:100]})
    predicted = chain.predict({"x": x}, layer="y").set_axis(range(300))
    # The noise's variance is 1, and y's is 15.
    assert np.square(predicted - y)[100:].to_numpy().mean() < 2
