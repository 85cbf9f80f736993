import numpy as np
import pytest

from edgewise.layers.problem import Penalties
from edgewise.layers.solvers import solve
from edgewise.layers.solvers.column import blocks, rounds, strips
from edgewise.runtime.executor import Runtime
from tests.layers.solvers.test_column import on_rows, posed


@pytest.fixture(autouse=True)
def small_blocks_are_grouped(monkeypatch):
    for module in (strips, blocks):
        monkeypatch.setattr(module, "FEWEST_TO_GROUP", 0)


def chain(q=203, n=150):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(40, n)), rng.normal(size=(q, n))
    for j in range(1, q):
        Y[j] += 0.8 * Y[j - 1] + 0.6 * X[j % 40] * (j < 40)
    centred = (A - A.mean(axis=1, keepdims=True) for A in (X, Y))
    return [A / np.linalg.norm(A, axis=1, keepdims=True) for A in centred]


def fitted(threads, **settings):
    with Runtime(threads=threads) as runtime:
        problem = posed(*chain(), runtime)
        return solve(problem, Penalties(0.3, 0.5), tol=1e-8, runtime=runtime, **settings)


@pytest.mark.parametrize("seed", range(5))
def test_no_edge_joins_two_strips_of_a_phase(seed):
    ends = np.random.default_rng(seed).integers(1000, size=(2, 500))
    plan = strips.schedule(1000, ends.ravel(), ends[::-1].ravel())
    rows = plan.writes_columns == 0
    assert sorted(plan.strips[rows]) == list(range(0, 1000, 16))
    assert len(set(plan.gates[rows])) < 20
    gate = np.empty(63, int)
    gate[plan.strips[rows] // 16] = plan.gates[rows]
    a, b = ends // 16
    assert ((gate[a] != gate[b]) | (a == b)).all()


def test_strips_at_once_give_what_one_after_the_other_does(monkeypatch):
    together, widest = fitted(3, max_rounds=1), []

    def one_by_one(*block):
        plan = strips.schedule(*block)
        widest.append((plan.ends - plan.gates).max())
        order = plan.strips[plan.writes_columns == 0].repeat(2)
        tasks = np.arange(len(order))
        return strips.Schedule(order, tasks % 2, tasks, tasks + 1)

    monkeypatch.setattr(rounds, "schedule", one_by_one)
    apart = fitted(1, max_rounds=1)
    assert max(widest) > 1
    assert abs(together.precision - apart.precision).max() < 1e-10
    assert abs(together.theta - apart.theta).max() < 1e-10


def test_threads_that_share_a_block_reach_the_optimum_bit_for_bit():
    one, several = fitted(1), fitted(4)
    assert on_rows(several, *chain(), 0.3, 0.5) < 1e-8
    assert (one.precision != several.precision).nnz == (one.theta != several.theta).nnz == 0
