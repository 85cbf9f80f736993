import numpy as np
import pytest
import scipy.sparse as sp

from edgewise.data.layer import ArrayMatrix
from edgewise.layers import screen
from edgewise.layers.inputs import Inputs
from edgewise.layers.problem import Penalties, Problem, TooLargeError, Weights
from edgewise.layers.scans import products
from edgewise.layers.solvers import solve
from edgewise.layers.solvers.column import rounds
from edgewise.runtime import checkpoints
from edgewise.runtime.executor import Runtime


def draw(seed, n, p, q, noise=1.0):
    """Standardised rows: linked inputs with duplicates, and outputs that share two factors."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((p, n))
    X[1::2] += X[: p // 2 * 2 : 2]
    X[2::5] = -X[: len(X[2::5])]
    effects = rng.standard_normal((q, p)) * (rng.random((q, p)) * p < 2)
    shared = rng.standard_normal((q, 2)) @ rng.standard_normal((2, n))
    Y = effects @ X + shared + noise * rng.standard_normal((q, n))
    centred = (A - A.mean(axis=1, keepdims=True) for A in (X, Y))
    return [A / np.linalg.norm(A, axis=1, keepdims=True) for A in centred]


def posed(X, Y, runtime, covariates=None, **terms):
    inputs = Inputs([ArrayMatrix(X)], Y.shape[1], covariates=covariates, runtime=runtime)
    return Problem(inputs, Y, **terms)


def on_support(fit):
    """No penalty on the fit's edges, and no other edge allowed."""
    allowed = (Weights(entries=part != 0, default=np.inf) for part in (fit.precision, fit.theta))
    return Penalties(0.0, 0.0, *allowed)


def relative_subgradient(fit, S, Sxy, Sxx, within, between):
    """From the definition, with dense matrices. The penalties may be matrices too."""
    precision, theta = fit.precision.toarray(), fit.theta.toarray()
    assert np.linalg.eigvalsh(precision).min() > 0
    sigma = np.linalg.inv(precision)
    B = -theta @ sigma
    total = 0.0
    for gradient, value, penalty in (
        (S - sigma - B.T @ Sxx @ B, precision, np.where(np.eye(len(S)), 0, within)),
        (2 * (Sxy - Sxx @ B), theta, np.broadcast_to(between, theta.shape)),
    ):
        zero = value == 0
        total += np.abs(gradient[~zero] + penalty[~zero] * np.sign(value[~zero])).sum()
        total += (np.abs(gradient[zero]) - penalty[zero]).clip(min=0).sum()
    return total / (np.abs(precision).sum() + np.abs(theta).sum())


def on_rows(fit, X, Y, within, between):
    return relative_subgradient(fit, Y @ Y.T, X @ Y.T, X @ X.T, within, between)


@pytest.mark.parametrize("seed", range(40))
def test_the_tolerance_is_truly_reached(runtime, seed):
    rng = np.random.default_rng(seed)
    n, p, q = rng.choice([4, 12, 60]), rng.choice([0, 1, 9, 150]), rng.choice([1, 2, 9, 40])
    within, between = rng.choice([0.02, 0.1, 0.3, 0.7], 2)
    tol = rng.choice([1e-2, 1e-4, 1e-8])
    X, Y = draw(seed, n, p, q, noise=rng.choice([1, 0.1]))
    fit = solve(posed(X, Y, runtime), Penalties(within, between), tol=tol, runtime=runtime)
    assert fit.converged
    assert on_rows(fit, X, Y, within, between) <= tol


@pytest.mark.parametrize("inputs", [0, 8])
def test_the_optimum_is_cvxpys(runtime, inputs):
    import cvxpy as cp

    X, Y = draw(1, 6, inputs, 4)
    precision, theta = cp.Variable((4, 4), symmetric=True), cp.Variable((max(inputs, 1), 4))
    padded = X if inputs else np.zeros((1, 6))
    objective = (
        -cp.log_det(precision)
        + cp.trace(Y @ Y.T @ precision)
        + 2 * cp.trace(Y @ padded.T @ theta)
        + cp.matrix_frac(theta.T @ padded, precision)
        + 0.15 * cp.sum(cp.abs(cp.multiply(1 - np.eye(4), precision)))
        + 0.4 * cp.sum(cp.abs(theta))
    )
    best = cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")
    fit = solve(posed(X, Y, runtime), Penalties(0.15, 0.4), tol=1e-8, runtime=runtime)
    np.testing.assert_allclose(fit.precision.toarray(), precision.value, atol=5e-3)
    precision.value = fit.precision.toarray()
    theta.value = fit.theta.toarray() if inputs else np.zeros((1, 4))
    assert objective.value == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("name", ["cluster", "brca"])
def test_the_judge_confirms_the_reported_subgradient(problems, runtime, name):
    X, Y, _, _, within, between = problems("gaussian", "generate").problem(name, 2)
    inputs = Inputs([ArrayMatrix(X.T)], len(X), standardize=False, runtime=runtime)
    fit = solve(Problem(inputs, Y.T / len(Y) ** 0.5), Penalties(within, between), runtime=runtime)
    verdict = problems("gaussian", "judge").judge(X, Y, fit.precision, fit.theta, within, between)
    assert verdict.relative_subgradient <= 1e-4
    assert fit.subgradient == pytest.approx(verdict.relative_subgradient, rel=0.1, abs=1e-6)


def test_threads_do_not_change_the_fit():
    X, Y = draw(2, 50, 3000, 600, noise=3)
    fits = []
    for threads in (1, 3):
        with Runtime(threads=threads) as runtime:
            fits.append(solve(posed(X, Y, runtime), Penalties(0.55, 0.9), runtime=runtime))
    assert fits[0].theta.nnz and fits[0].precision.nnz > 600
    assert not (fits[0].precision != fits[1].precision).nnz
    assert not (fits[0].theta != fits[1].theta).nnz


def test_scans_in_floats_reach_the_tolerance_too(runtime, monkeypatch):
    monkeypatch.setattr(products, "has_integer_products", lambda: False)
    X, Y = draw(3, 30, 200, 70)
    fit = solve(posed(X, Y, runtime), Penalties(0.3, 0.6), runtime=runtime)
    assert on_rows(fit, X, Y, 0.3, 0.6) <= 1e-4


@pytest.mark.parametrize("sparse", [False, True])
def test_covariance_terms_enter_s_and_sxx(runtime, sparse):
    X, Y = draw(4, 15, 40, 6)
    rng, form = np.random.default_rng(4), sp.csr_array if sparse else np.asarray
    root, factor = rng.normal(0, 0.2, (6, 6)), rng.normal(0, 0.2, (40, 5))
    problem = posed(X, Y, runtime, covariance=form(root @ root.T), input_factor=form(factor))
    fit = solve(problem, Penalties(0.1, 0.3), runtime=runtime)
    S, Sxx = Y @ Y.T + root @ root.T, X @ X.T + factor @ factor.T
    assert relative_subgradient(fit, S, X @ Y.T, Sxx, 0.1, 0.3) <= 1e-4


def test_covariates_are_projected_out_of_both_sides(runtime):
    X, Y = draw(5, 40, 120, 8)
    covariates = np.c_[X[0] + Y[0], Y[1] - X[7]]
    fit = solve(posed(X, Y, runtime, covariates), Penalties(0.1, 0.3), runtime=runtime)
    X, Y = (A - A @ covariates @ np.linalg.pinv(covariates) for A in (X, Y))
    assert on_rows(fit, X / np.linalg.norm(X, axis=1)[:, None], Y, 0.1, 0.3) <= 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_weights_favour_free_and_forbid_edges(runtime, seed):
    X, Y = draw(seed, 40, 90, 10)
    rng = np.random.default_rng(seed)
    by_input, by_output = rng.choice([0.5, 1, 2, np.inf], 90), rng.uniform(0.5, 2, 10)
    by_input[11] = 0
    between, within = np.outer(by_input, by_output), np.outer(by_output, by_output)
    pairs = np.nonzero(rng.random((90, 10)) < 0.1)
    between[pairs] = rng.choice([0, 0.3, np.inf], len(pairs[0]))
    links = [0, 1, 2, 3, 4, 5], [1, 0, 3, 2, 5, 4]
    within[links] = 0, 0, np.inf, np.inf, 0.2, 0.2
    penalties = Penalties(
        0.1,
        0.4,
        Weights(by_output, by_output, sp.coo_array((within[links], links), within.shape)),
        Weights(by_input, by_output, sp.coo_array((between[pairs], pairs), between.shape)),
    )
    fit = solve(posed(X, Y, runtime), penalties, runtime=runtime)
    assert on_rows(fit, X, Y, 0.1 * within, 0.4 * between) <= 1e-4


def test_a_refit_with_fewer_samples_than_outputs_frees_the_support(runtime):
    X, Y = draw(6, 30, 100, 50, noise=2)
    problem = posed(X, Y, runtime)
    lasso = solve(problem, Penalties(0.5, 0.9), runtime=runtime)
    free = on_support(lasso)
    refit = solve(problem, free, start=lasso, runtime=runtime)
    within, between = (np.where(A.toarray(), 0, np.inf) for A in (lasso.precision, lasso.theta))
    assert refit.converged
    assert on_rows(refit, X, Y, within, between) <= 1e-4


def test_a_start_from_other_data_does_no_harm(runtime):
    X, Y = draw(7, 20, 60, 30, noise=0.2)
    problem = posed(X, Y, runtime)
    start = solve(problem, Penalties(0.03, 0.05), runtime=runtime)
    fit = solve(posed(X, Y[::-1], runtime), Penalties(0.2, 0.5), start=start, runtime=runtime)
    assert on_rows(fit, X, Y[::-1], 0.2, 0.5) <= 1e-4


@pytest.mark.parametrize(("within", "most"), [(0.02, 1), (0, 200)], ids=["cut short", "unbounded"])
def test_a_failed_fit_says_so_and_is_positive_definite(runtime, within, most):
    X, Y = draw(8, 6, 0, 12)
    fit = solve(posed(X, Y, runtime), Penalties(within), max_rounds=most, runtime=runtime)
    assert not fit.converged
    assert np.linalg.eigvalsh(fit.precision.toarray()).min() > 0


def test_blocks_too_large_for_the_memory_are_refused():
    X, Y = draw(9, 20, 0, 600)
    with Runtime(memory="1MB") as runtime, pytest.raises(TooLargeError, match="block solver"):
        solve(posed(X, Y, runtime), Penalties(0.3), solver="column", runtime=runtime)


def test_a_fit_from_its_own_solution_takes_one_round(runtime):
    problem, penalties = posed(*draw(10, 40, 60, 50), runtime), Penalties(0.2, 0.5)
    first = solve(problem, penalties, runtime=runtime)
    assert first.rounds > 2
    assert solve(problem, penalties, start=first, runtime=runtime).rounds == 1


def test_a_resumed_fit_skips_finished_work_and_ends_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "_LONG_SWEEP", 0)
    monkeypatch.setattr(screen, "_CHEAP_CELLS", 0)
    for setting in ("INTERVAL", "_SECONDS_PER_FILE", "_SECONDS_PER_BYTE"):
        monkeypatch.setattr(checkpoints, setting, 0)
    X, Y = draw(11, 30, 300, 40)

    def fitted(kept, **limit):
        with Runtime(threads=1) as runtime:
            runtime.checkpoints = checkpoints.Checkpoints(tmp_path, "same") if kept else None
            return solve(posed(X, Y, runtime), Penalties(0.2, 0.5), runtime=runtime, **limit)

    whole = fitted(False)
    assert not fitted(True, max_rounds=2).converged
    resumed = fitted(True)
    monkeypatch.delattr(rounds, "sweep_strips")
    monkeypatch.setattr(screen, "_scan_slice", lambda *_: pytest.fail("scanned again"))
    for fit in (resumed, fitted(True)):
        assert not (fit.precision != whole.precision).nnz
        assert not (fit.theta != whole.theta).nnz


def test_penalties_that_let_in_more_edges_than_fit_are_refused():
    X, Y = draw(12, 20, 5000, 300)
    with Runtime(memory="1MB") as runtime, pytest.raises(TooLargeError, match="larger penalties"):
        solve(posed(X, Y, runtime), Penalties(0.3, 0), solver="column", runtime=runtime)


@pytest.mark.parametrize("seed", range(3))
def test_a_nearly_singular_start_from_another_problem_stays_finite(runtime, seed):
    start = None
    for step, noise in enumerate((0.03, 0.3, 0.03)):
        X, Y = draw(10 * seed + step, 100, 0, 50, noise)
        start = solve(posed(X, Y, runtime), Penalties(0.003), start=start, runtime=runtime)
        assert on_rows(start, X, Y, 0.003, 0) <= 1e-4
