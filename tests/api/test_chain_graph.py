import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.simulate.studies import genetic_study


@pytest.fixture(scope="module")
def study():
    """A study in odd units, with a batch effect on the genes."""
    layers = genetic_study(400, 100, 20, 3, seed=1).layers
    batch = np.resize(["north", "south", "west"], 400)
    covariates = pd.DataFrame(
        {"batch": batch, "age": np.linspace(20, 70, 400)}, layers["snps"].index
    )
    shift = 3 * (batch == "south") + covariates.age / 20
    genes = 50 * layers["genes"].add(shift, axis=0) + 1000
    return layers | {"genes": genes, "traits": layers["traits"] / 100}, covariates


@pytest.fixture(scope="module")
def chain(study):
    layers, covariates = study
    return ew.learn_layers({name: frame[:300] for name, frame in layers.items()}, covariates[:300])


def held_out(study, *names):
    return {name: study[0][name][300:] for name in names}


@pytest.mark.parametrize(
    ("target", "given"),
    [
        ("genes", ["snps"]),
        ("traits", ["snps"]),
        ("traits", ["genes"]),
        ("genes", ["snps", "traits"]),
    ],
)
def test_held_out_errors_are_as_large_as_predicted(chain, study, target, given):
    truth = study[0][target][300:]
    means, deviations = chain.predict(
        held_out(study, *given), target, covariates=study[1], return_std=True
    )
    assert means.index.equals(truth.index)
    assert 0.85 < np.sqrt((((truth - means) / deviations) ** 2).mean().mean()) < 1.15
    assert ((truth - means).var() / truth.var()).mean() < 0.95


def test_the_order_of_rows_and_columns_and_the_number_of_samples_do_not_matter(chain, study):
    data, covariates = held_out(study, "snps", "traits"), study[1]
    expected = chain.predict(data, "genes", covariates=covariates)
    shuffled = {"traits": data["traits"][::-1].T, "snps": data["snps"].iloc[:, ::-1]}
    found = chain.predict(shuffled, "Genes", covariates=covariates[::-1])
    np.testing.assert_allclose(found.loc[expected.index], expected)
    one = {name: frame[:1] for name, frame in data.items()}
    np.testing.assert_allclose(
        chain.predict(one, "genes", covariates=covariates[300:301]), expected[:1]
    )


def test_a_gap_widens_the_prediction_and_keeps_the_sample(chain, study):
    edge = chain.effects("snps", "genes").iloc[0]
    snps = held_out(study, "snps")["snps"].astype(float)
    snps.loc[snps.index[0], edge.source] = np.nan
    _, deviations = chain.predict({"snps": snps}, "genes", covariates=study[1], return_std=True)
    assert deviations[edge.target].iloc[0] > 1.05 * deviations[edge.target].iloc[1]


def test_a_total_effect_is_about_the_change_in_the_prediction(chain, study):
    effect = chain.effects("snps", "traits", top=1).iloc[0]
    snps = held_out(study, "snps")["snps"]
    low, high = (
        chain.predict(
            {"snps": snps.assign(**{effect.source: calls})},
            "traits",
            covariates=study[1],
            estimate="refitted",
        )
        for calls in (0, 1)
    )
    np.testing.assert_allclose(
        (high - low)[effect.target], effect.total_effect, atol=2 * effect.std_error
    )
    parts = chain.mediation(effect.source, effect.target, by="module")
    assert parts.effect.sum() == pytest.approx(effect.total_effect)
    assert set(parts.module) <= set(chain.modules("genes"))
    assert chain.paths(3).round(9).equals(chain.network.tables["paths"].head(3).round(9))


def test_draws_are_as_likely_as_real_samples(chain, study):
    given = held_out(study, "snps")
    drawn = chain.sample(given, covariates=study[1], seed=3)
    real, made = (
        chain.log_likelihood(given | layers, covariates=study[1]).mean()
        for layers in (held_out(study, "genes", "traits"), drawn)
    )
    assert made == pytest.approx(real, abs=1.5)


def test_the_graph_answers_questions_of_independence(chain):
    assert chain.independent("snps", "traits", given="genes")
    assert not chain.independent("snps", "traits")
    assert (~chain.moralized().edges.married).sum() == len(chain.edges)


def test_a_reloaded_chain_predicts_the_same(chain, study, tmp_path):
    chain.save(tmp_path / "result")
    before, after = (
        each.predict(held_out(study, "snps"), "traits", covariates=study[1])
        for each in (chain, ew.load(tmp_path / "result"))
    )
    pd.testing.assert_frame_equal(after, before, check_column_type=False)


def test_faults_in_new_data_are_named(chain, study):
    data, covariates = held_out(study, "snps"), study[1]
    needed = chain.effects("snps", "genes").source[0]
    for given, extra, message in [
        (data, None, "adjusted for age, batch"),
        (data, covariates.replace("west", "east"), "'east'"),
        (data, covariates[["batch"]], "age"),
        ({"snps": data["snps"].drop(columns=needed)}, covariates, needed),
        ({"snp": data["snps"]}, covariates, "Did you mean 'snps'"),
        (data["snps"], covariates, "by name"),
        (held_out(study, "traits"), covariates, "--fit-root"),
    ]:
        with pytest.raises(ew.InputError, match=message):
            chain.predict(given, "genes", covariates=extra)
    with pytest.raises(ew.InputError, match="--fit-root"):
        chain.sample(5)


def test_ancestry_is_computed_for_new_samples_even_with_markers_missing():
    rng = np.random.default_rng(0)
    population = np.arange(260) % 2
    frequencies = rng.uniform(0.2, 0.8, (2, 600))
    ids = [f"s{k}" for k in range(260)]
    snps = pd.DataFrame(rng.binomial(2, frequencies[population]), ids).add_prefix("rs")
    genes = pd.DataFrame(rng.normal(size=(260, 5)) + 4 * population[:, None], ids).add_prefix("g")
    chain = ew.learn_layers({"snps": snps[:200], "genes": genes[:200]})
    for markers in (600, 300):
        means = chain.predict({"snps": snps.iloc[200:, :markers]}, "genes")
        assert np.abs(means.to_numpy() - 4 * population[200:, None]).mean() < 0.4
