import numpy as np
import pytest
import scipy.sparse as sp

from edgewise import ConditionalGGM
from edgewise.layers.problem import Penalties, TooLargeError, Weights
from edgewise.layers.solvers import solve
from edgewise.layers.solvers.newton import plans
from edgewise.layers.solvers.newton.part import Entries
from edgewise.runtime.executor import Runtime
from tests.layers.solvers.test_column import draw, on_rows, on_support, posed, relative_subgradient


@pytest.fixture(params=["joint", "alternating", "block", "many blocks"])
def fitted(request, runtime, monkeypatch):
    """solve() with one Newton solver; "many blocks" leaves room for 7 outputs and 5 inputs."""
    solver = request.param
    if solver == "many blocks":
        solver, clustered = "block", plans.clustered
        monkeypatch.setattr(plans, "clustered", lambda *given: clustered(*given[:3], 7, 5))
    return lambda *given, **settings: solve(*given, solver=solver, runtime=runtime, **settings)


def assert_same_optimum(fit, expected, X):
    """Θ is not unique when p > n, but the drive is."""
    assert fit.converged
    np.testing.assert_allclose(fit.precision.toarray(), expected.precision.toarray(), atol=1e-4)
    np.testing.assert_allclose(fit.theta.T @ X, expected.theta.T @ X, atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_the_optimum_is_the_column_solvers(fitted, runtime, seed):
    rng = np.random.default_rng(seed)
    n, p, q = rng.choice([12, 60]), [0, 1, 9, 80][seed % 4], [20, 9, 1, 16, 2][seed % 5]
    penalties = Penalties(*rng.choice([0.2, 0.3, 0.7], 2))
    X, Y = draw(seed, n, p, q)
    fit = fitted(posed(X, Y, runtime), penalties, tol=1e-7)
    expected = solve(posed(X, Y, runtime), penalties, tol=1e-8, solver="column", runtime=runtime)
    assert_same_optimum(fit, expected, X)
    truly = on_rows(fit, X, Y, penalties.within, penalties.between)
    assert fit.subgradient == pytest.approx(truly, abs=5e-9)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_covariance_terms_enter_s_and_sxx(fitted, runtime, form):
    X, Y = draw(4, 15, 40, 10)
    rng = np.random.default_rng(4)
    root, factor = rng.normal(0, 0.2, (10, 10)), rng.normal(0, 0.2, (40, 5))
    problem = posed(X, Y, runtime, covariance=form(root @ root.T), input_factor=form(factor))
    fit = fitted(problem, Penalties(0.1, 0.3))
    S, Sxx = Y @ Y.T + root @ root.T, X @ X.T + factor @ factor.T
    assert relative_subgradient(fit, S, X @ Y.T, Sxx, 0.1, 0.3) <= 1e-4


def test_weights_favour_free_and_forbid_edges_even_from_a_start_that_has_them(fitted, runtime):
    X, Y = draw(0, 40, 90, 10)
    rng = np.random.default_rng(0)
    between = rng.choice([0, 0.5, 1, np.inf], (90, 10), p=[0.01, 0.2, 0.5, 0.29])
    within = np.triu(rng.choice([0, 0.5, 1, np.inf], (10, 10)), 1)
    within += within.T
    weights = (
        Weights(entries=sp.coo_array((each.ravel(), np.indices(each.shape).reshape(2, -1))))
        for each in (within, between)
    )
    problem = posed(X, Y, runtime)
    start = solve(problem, Penalties(0.05, 0.4), runtime=runtime)
    fit = fitted(problem, Penalties(0.1, 0.4, *weights), start=start)
    assert on_rows(fit, X, Y, 0.1 * within, 0.4 * between) <= 1e-4


def test_a_refit_frees_the_support(fitted, runtime):
    X, Y = draw(6, 60, 100, 15, noise=2)
    problem = posed(X, Y, runtime)
    lasso = solve(problem, Penalties(0.35, 0.7), runtime=runtime)
    refit = fitted(problem, on_support(lasso), start=lasso)
    within, between = (np.where(A.toarray(), 0, np.inf) for A in (lasso.precision, lasso.theta))
    assert refit.converged
    assert on_rows(refit, X, Y, within, between) <= 1e-4


@pytest.mark.parametrize("solver", ["joint", "alternating", "block"])
@pytest.mark.parametrize(("within", "most"), [(0.02, 1), (0, 200)], ids=["cut short", "unbounded"])
def test_a_failed_fit_says_so_and_is_positive_definite(runtime, solver, within, most):
    X, Y = draw(8, 6, 0, 12)
    problem = posed(X, Y, runtime)
    fit = solve(
        problem, Penalties(within), tol=1e-2, solver=solver, max_rounds=most, runtime=runtime
    )
    assert not fit.converged
    assert np.linalg.eigvalsh(fit.precision.toarray()).min() > 0


@pytest.mark.parametrize("solver", ["alternating", "block"])
def test_many_parts_are_fitted_alike_on_any_number_of_threads(solver):
    X, Y = draw(2, 50, 500, 700, noise=3)
    fits = []
    for threads in (1, 3):
        with Runtime(threads=threads) as runtime:
            problem = posed(X, Y, runtime)
            fits.append(solve(problem, Penalties(0.5, 0.9), solver=solver, runtime=runtime))
    assert on_rows(fits[0], X, Y, 0.5, 0.9) <= 1e-4
    assert not (fits[0].precision != fits[1].precision).nnz
    assert not (fits[0].theta != fits[1].theta).nnz


def test_only_the_block_solver_fits_where_sigma_does_not(problems):
    X, Y, _, _, within, between = problems("gaussian", "generate").problem("cluster", 3)
    Y, settings = Y[:, :500], {"standardize": False, "memory": "1MB", "tol": 1e-2}
    with pytest.raises(TooLargeError, match="block solver"):
        ConditionalGGM(within, between, solver="alternating", **settings).fit(X, Y)
    model = ConditionalGGM(within, between, **settings).fit(X, Y)
    judge = problems("gaussian", "judge").judge
    verdict = judge(X, Y, model.precision_, model.theta_, within, between)
    assert model.solver_ == "block"
    assert model.subgradient_ == pytest.approx(verdict.relative_subgradient, rel=0.01)
    assert model.subgradient_ <= 1e-2


def test_clustering_keeps_edges_and_shared_inputs_inside_blocks():
    rng = np.random.default_rng(0)
    outputs = rng.permutation(120)
    groups = outputs.reshape(4, 30)
    ends = np.hstack([rng.choice(group, (2, 150)) for group in groups])
    inputs, driven = np.repeat(np.arange(40), 3), np.arange(120)
    pairs, links = Entries(*ends, np.ones(600)), Entries(inputs, driven, np.ones(120))
    plan = plans.clustered(np.arange(120), pairs, links, width=32, most_inputs=10)
    assert sorted(map(sorted, np.split(plan.members, plan.cuts[1:-1]))) == sorted(
        map(sorted, groups)
    )
    blocks = plan.theta_blocks[np.argsort(plan.members)].reshape(40, 3)
    assert (blocks == blocks[:, :1]).all()
    assert np.bincount(blocks[:, 0]).tolist() == [10] * 4
