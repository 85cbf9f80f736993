from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from edgewise.layers.evidence.mapping import Mapper
from edgewise.layers.fitting import em_penalties, first_pass, penalised_step, standard_fit
from edgewise.layers.missing.em import advance, begin
from edgewise.layers.model.effects import Route
from edgewise.layers.options import LayersOptions
from edgewise.layers.problem import Penalties
from edgewise.layers.study.cohort import prepare
from edgewise.runtime.executor import Runtime
from tests.layers.studies import CHAIN_EDGES, calls, chain, fit, kinds, layer, pairs, with_gaps

TIGHT = LayersOptions(
    alpha_within=0.1, alpha_between=0.2, tol=1e-8, transform="none", refit=False, graph="x->y->z"
)


def start(layers, runtime):
    cohort = prepare(layers, None, TIGHT, runtime)
    panel, selected, _ = first_pass(Mapper(cohort, TIGHT.fdr, runtime), TIGHT, runtime)
    fits = {name: standard_fit(cohort, panel, name, selected[name]) for name in selected}
    return begin(panel, fits), em_penalties(panel, selected)


def objective(estimate, penalties):
    """The penalised deviance of the measured cells, from the dense joint distribution."""
    panel = estimate.expected.panel
    size, roots = len(panel.values), panel.parts["x"].rows.stop
    effects, noise, cost = np.zeros((size, size)), np.zeros((size, size)), 0
    for name, each in estimate.fits.items():
        part, precision = panel.parts[name], each.precision.toarray()
        noise[part.rows, part.rows] = np.linalg.inv(precision)
        effects[part.rows, part.inputs] = -np.linalg.solve(precision, each.theta.toarray().T)
        within = abs(precision).sum() - np.trace(precision)
        penalty = penalties[name].within * within + penalties[name].between * abs(each.theta).sum()
        cost += part.active.sum() * penalty
    spread = np.linalg.inv(np.eye(size) - effects)
    covariance = spread @ noise @ spread.T
    means = np.hstack([np.zeros(roots), *(each[0] for each in estimate.expected.means.values())])
    for values in panel.values.T - means:
        seen = roots + np.flatnonzero(~np.isnan(values[roots:]))
        if len(seen):
            mean = spread[seen, :roots] @ values[:roots]
            cost -= 2 * multivariate_normal.logpdf(
                values[seen], mean, covariance[np.ix_(seen, seen)]
            )
    return cost


@settings(max_examples=6)
@given(st.integers(0, 99), st.sampled_from([0.02, 0.3]), st.sampled_from([30, 80]))
def test_the_objective_never_worsens(seed, share, measured):
    x, y, z = chain(80, seed)
    y, z = with_gaps(y, share, seed), with_gaps(z, share + 0.05, seed + 1)
    layers = [layer("x", x), layer("y", y, slice(measured)), layer("z", z, slice(5, None))]
    with Runtime(threads=1) as runtime:
        estimate, penalties = start(layers, runtime)
        step = partial(penalised_step, penalties, TIGHT, runtime)
        objectives = [objective(estimate, penalties)]
        for _ in range(6):
            estimate = advance(estimate, penalties, step, runtime)
            objectives.append(objective(estimate, penalties))
    assert np.diff(objectives).max() < 1e-6
    assert objectives[-1] < objectives[0] - 1e-3


def test_with_nothing_missing_a_step_returns_the_plain_fit(runtime):
    layers = [layer(name, values) for name, values in zip("xyz", chain(100), strict=True)]
    plain, needed = start(layers, runtime)
    assert not needed
    penalties = dict.fromkeys("yz", Penalties(0.1, 0.2))
    stepped = advance(plain, "yz", partial(penalised_step, penalties, TIGHT, runtime), runtime)
    for name in "yz":
        assert abs(stepped.fits[name].precision - plain.fits[name].precision).max() < 1e-5
        assert abs(stepped.fits[name].theta - plain.fits[name].theta).max() < 1e-5


@pytest.mark.parametrize("graph", ["x->y->z", "x->y->z,x->z"])
def test_a_direct_effect_on_a_trait_is_no_eqtl_with_90_percent_hidden(graph):
    x, y, z = chain(2000)
    z[:, 0] += 2 * x[:, 20]
    result = fit(layer("x", x), layer("y", y, slice(200)), layer("z", z), graph=graph)[1]
    assert pairs(result) == CHAIN_EDGES | ({("x20", "z0")} if "," in graph else set())
    assert result.details["layers"][1]["samples_fitted"] == 2000


@pytest.mark.parametrize("genes", [slice(None), 0])
def test_nor_is_it_when_the_hidden_values_are_empty_cells(genes):
    x, y, z = chain(2000)
    y[:, 4] += x[:, 20]
    z[:, 0] += 2 * x[:, 20]
    y[200:, genes] = np.nan
    result = fit(layer("x", x), layer("y", y), layer("z", z))[1]
    eqtls = {(source, target) for source, target in pairs(result) if source[0] + target[0] == "xy"}
    assert eqtls == {("x0", "y0"), ("x20", "y4")}


@pytest.mark.parametrize("samples", [300, 3000])
@pytest.mark.parametrize("mediator", [0, 1])
def test_a_mediator_with_30_percent_missing_adds_no_edge(samples, mediator):
    x, y, z = chain(samples, seed=3)
    y[:, mediator] = with_gaps(y[:, mediator], 0.3)
    assert pairs(fit(layer("x", x), layer("y", y), layer("z", z))[1]) == CHAIN_EDGES
    assert pairs(fit(layer("y", y), layer("z", z))[1]) == {("y0", "z0"), ("y1", "z1")}


def test_gaps_do_not_weaken_effects():
    x, y, z = chain(2000)
    edges = fit(layer("x", x), layer("y", with_gaps(y, 0.3)), layer("z", with_gaps(z, 0.3, 1)))[
        1
    ].edges
    effects = edges.set_index(["source", "target"])["total_effect"]
    np.testing.assert_allclose(
        effects[[("x0", "y0"), ("y0", "z0"), ("y1", "z1")]], [1.5, 2, 1], 0.06
    )


def test_samples_without_genes_sharpen_the_estimates():
    errors = {True: [], False: []}
    for seed in range(6):
        x, y, z = chain(1500, seed)
        for em, own in errors.items():
            model, result = fit(layer("x", x), layer("y", y, slice(80)), layer("z", z), em=em)
            assert ("EM" in kinds(result)) == em
            route, first = Route(model, "x", "z", "refitted"), np.zeros(1, int)
            own.append(abs(route.in_units(route.total_at(first, first), first, first)[0] - 3))
    assert np.mean(errors[True]) < np.mean(errors[False]) / 2


def test_em_corrects_a_layer_measured_only_in_extreme_samples():
    x, y, z = chain(2000)
    model = fit(layer("x", x), layer("y", y, z[:, 0] > np.median(z[:, 0])), layer("z", z))[0]
    assert model.layers["y"].units.mean[0] == pytest.approx(y[:, 0].mean(), abs=0.15)


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([None, "x->y,x->z", "x->z,y->z", "x->y->z,x->z"]))
def test_any_pattern_of_missing_layers_is_fitted(seed, graph):
    rng = np.random.default_rng(seed)
    x, y, z = chain(300, seed)
    values = x, with_gaps(y, 0.05, seed), with_gaps(z, 0.05, seed)
    layers = [
        layer(name, each, rng.random(300) < 0.8) for name, each in zip("xyz", values, strict=True)
    ]
    result = fit(*layers, graph=graph, fit_root=seed % 2 == 1)[1]
    assert (("x0", "y0") if graph == "x->y,x->z" else ("y0", "z0")) in pairs(result)
    assert np.isfinite(result.edges["weight"]).all()


def test_a_variable_with_almost_no_values_is_left_out():
    rng = np.random.default_rng(0)
    y = rng.standard_normal((50, 3))
    y[3:, 1], y[:, 2] = np.nan, np.nan
    model, result = fit(layer("x", calls(rng, 50, 4)), layer("y", y))
    assert model.layers["y"].names.tolist() == ["y0"]
    assert "y1, y2, with too few values" in result.notes[0].message


def test_a_variable_that_is_constant_in_the_samples_used_is_left_out():
    x, y, _ = chain(100)
    y[:60, 3] = 7
    model, result = fit(layer("x", x, slice(60)), layer("y", y), transform="none")
    assert "y3" not in model.layers["y"].names
    assert "y3, with no variation" in result.notes[0].message
