import io

import numpy as np
import pytest
from sklearn.linear_model import LassoCV, RidgeCV

import edgewise as ew
from edgewise.layers.model.storage import write_model
from edgewise.messages import InputError
from edgewise.simulate.studies import genetic_study
from tests.layers.studies import frames, linked_calls, with_gaps

TRAIN = 150


def study(large, small, seed=0, outputs=12):
    rng = np.random.default_rng(seed)
    x = linked_calls(rng, 750, 30)
    effects = small * rng.normal(size=(300, outputs))
    effects[rng.integers(300, size=outputs), np.arange(outputs)] += large
    return frames(snps=x, genes=x @ effects + rng.standard_normal((750, outputs)))


def fitted(layers):
    return ew.learn_layers({name: frame[:TRAIN] for name, frame in layers.items()})


def held_out(chain, layers, snps=None):
    """The mean squared error, and the share that the 95% intervals cover."""
    snps = layers["snps"] if snps is None else snps
    means, deviations = chain.predict({"snps": snps[TRAIN:]}, "genes", return_std=True)
    errors = (layers["genes"][TRAIN:] - means).to_numpy()
    return np.mean(errors**2), np.mean(np.abs(errors) < 1.96 * deviations.to_numpy())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("large", "small"), [(0, 0), (1, 0), (0, 0.08), (1.5, 0.06)])
def test_it_matches_the_better_of_lasso_and_ridge_and_its_intervals_cover(large, small):
    layers = study(large, small)
    x, y = (frame.to_numpy(float) for frame in layers.values())
    peers = [
        np.mean(
            [
                (peer.fit(x[:TRAIN], own[:TRAIN]).predict(x[TRAIN:]) - own[TRAIN:]) ** 2
                for own in y.T
            ]
        )
        for peer in (
            LassoCV(cv=3, alphas=np.geomspace(0.3, 0.02, 6), tol=1e-2),
            RidgeCV(np.geomspace(10, 1e5, 12)),
        )
    ]
    error, covered = held_out(fitted(layers), layers)
    assert error < 1.02 * min(peers)
    assert 0.92 < covered < 0.97


def test_gaps_in_the_outputs_leave_the_intervals_right():
    layers = study(1.5, 0.06)
    gappy = layers["genes"].mask(np.isnan(with_gaps(layers["genes"], 0.3)))
    assert 0.92 < held_out(fitted(layers | {"genes": gappy}), layers)[1] < 0.97


def test_inputs_without_an_edge_may_be_absent():
    layers = study(0, 0.08)
    chain, snps = fitted(layers), layers["snps"]
    half = snps[snps.columns[::2].union(chain.network.nodes.query("layer == 'snps'").name)]
    (whole, _), (error, covered) = held_out(chain, layers), held_out(chain, layers, half)
    assert error < 1.06 * whole
    assert 0.92 < covered < 0.97
    with pytest.raises(InputError, match="model's variables"):
        held_out(chain, layers, snps.add_prefix("rs"))


def test_a_yes_no_trait_is_a_calibrated_probability():
    layers = study(3, 0, outputs=1)
    truth = layers["genes"] = (layers["genes"] > 4.5).astype(int)
    chance = fitted(layers).predict({"snps": layers["snps"][TRAIN:]}, "genes").g0
    assert chance.between(0, 1).all()
    for _, own in truth.g0[TRAIN:].groupby(np.digitize(chance, [0.1, 0.6])):
        assert own.mean() == pytest.approx(chance[own.index].mean(), abs=0.1)


def test_samples_that_lack_a_layer_improve_the_prediction():
    errors = []
    for seed in range(3):
        snps, genes, traits = genetic_study(900, seed=seed).layers.values()
        for count in 60, 400:
            chain = ew.learn_layers(
                {"snps": snps[:count], "genes": genes[:60], "traits": traits[:count]}
            )
            errors.append(
                ((chain.predict({"snps": snps[400:]}, "traits") - traits[400:]) ** 2).mean().mean()
            )
    assert sum(errors[1::2]) < 0.95 * sum(errors[::2])


def test_the_saved_model_cannot_give_a_sample_away():
    layers = study(1, 0.08, outputs=200)
    model = fitted(layers).model
    write_model(model, file := io.BytesIO())
    assert not any(TRAIN in each.shape for each in np.load(io.BytesIO(file.getvalue())).values())
    assert model.layers["genes"].predictors[0].basis.shape[1] < 0.6 * TRAIN
