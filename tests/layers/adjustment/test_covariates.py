import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.layers.adjustment.regression import regress
from edgewise.messages import InputError
from tests.layers.studies import CHAIN_EDGES, chain, pairs, with_gaps


def study(samples=400):
    """The chain, with every gene and trait moved by a batch and by age, and a SNP tied to batch."""
    rng = np.random.default_rng(1)
    x, y, z = chain(samples)
    batch, age = rng.integers(3, size=samples), rng.normal(50, 10, samples)
    x[:, 7] = np.where(rng.random(samples) < 0.6, batch, x[:, 7])
    y, z = (
        each + rng.normal(0, 3, (3, each.shape[1]))[batch] + 0.2 * age[:, None]
        for each in (np.hstack([y, rng.standard_normal((samples, 40))]), z)
    )
    ids = [f"s{row}" for row in range(samples)]
    layers = {n: pd.DataFrame(v, ids).add_prefix(n) for n, v in zip("xyz", (x, y, z), strict=True)}
    covariates = pd.DataFrame({"batch": np.array(list("abc"))[batch], "age": age}, ids)
    return layers, covariates


def test_categorical_and_redundant_covariates_are_projected_out():
    layers, covariates = study()
    covariates["first"] = (covariates["batch"] == "a").astype(int)
    assert len(ew.learn_layers(layers).network.edges) > 30
    assert pairs(ew.learn_layers(layers, covariates).network) == CHAIN_EDGES


@pytest.mark.parametrize("name", ["batch", "age"])
def test_a_partly_missing_covariate_leaves_no_false_network(name):
    layers, covariates = study()
    covariates.loc[covariates.index[::4], name] = None
    network = ew.learn_layers(layers, covariates[10:]).network
    assert pairs(network) >= CHAIN_EDGES
    assert len(network.edges) <= len(CHAIN_EDGES) + 2


def test_gaps_and_hidden_genes_are_filled_with_their_covariates_in_mind():
    layers, covariates = study()
    layers["y"] = layers["y"][:250].mask(np.random.default_rng(0).random((250, 46)) < 0.1)
    assert pairs(ew.learn_layers(layers, covariates).network) == CHAIN_EDGES


def test_prediction_takes_the_covariates():
    layers, covariates = study()
    fitted = ew.learn_layers({name: frame[:300] for name, frame in layers.items()}, covariates)
    predicted = fitted.predict({"y": layers["y"][300:]}, "z", covariates=covariates)
    assert np.mean((predicted - layers["z"][300:]).to_numpy() ** 2) < 1.3


def test_more_covariates_than_samples_allow_are_refused():
    layers, _ = study(40)
    covariates = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 36)), layers["x"].index)
    with pytest.raises(InputError, match="covariates that take up 36 columns"):
        ew.learn_layers(layers, covariates.add_prefix("c"))


def test_each_row_is_regressed_on_the_cells_that_it_has():
    rng = np.random.default_rng(0)
    values, covariates = with_gaps(rng.normal(5, 1, (4, 50)), 0.2), rng.normal(1e3, 9, (50, 2))
    coefficients, residuals = regress(values, covariates)
    design = np.column_stack([np.ones(50), covariates])
    for row, own, left in zip(values, coefficients.T, residuals, strict=True):
        seen = ~np.isnan(row)
        np.testing.assert_allclose(own, np.linalg.lstsq(design[seen], row[seen])[0], rtol=1e-6)
        np.testing.assert_allclose(left, row - design @ own, atol=1e-8)
