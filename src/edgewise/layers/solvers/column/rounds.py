"""The column solver's outer loop: renew the working sets, sweep, and measure."""

import threading
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats
from edgewise.layers.problem import Fit, Penalties, Problem, Sparse
from edgewise.layers.scans.pairs import scan_pairs
from edgewise.layers.screen import Screen
from edgewise.layers.solvers.column.blocks import DiagonalBlock
from edgewise.layers.solvers.column.measure import measure
from edgewise.layers.solvers.column.output import new_active
from edgewise.layers.solvers.column.state import State
from edgewise.layers.solvers.column.strips import schedule
from edgewise.layers.solvers.column.sweep import Sweep, sweep_strips
from edgewise.runtime.executor import Arrays, Runtime
from edgewise.runtime.phases import Phases, share_out

# The measure is an estimate, so the solver goes a little further than it is asked to.
_SAFETY = 0.8
# Below these, rounding in float32 would stall the sweeps.
_FLOAT32_TOL, _FLOAT32_CHANGE, _FLOAT32_FLOOR = 1e-5, 2e-7, 2e-3
# Scans of X wait until the candidates in hand explain this nearly all that they can.
_SETTLED = 1e-2
# Pairs that each output may add in a round. It doubles while that is too few.
_FIRST_DEPTH = 16
# Of the subgradient to the distance left, and the most by which that may exceed a sweep's change.
_USUAL_RATIO, _MOST_SLOWNESS = 2.0, 8.0
# A round sweeps until its change is this share of the violations that it took in.
_LOOSENESS = 0.1
_FIRST_SWEEPS, _MOST_SWEEPS = 2, 48
_MOST_RELAXATION = 1.7
# After this many rounds the working sets only grow, so that they cannot cycle.
_PRUNED_ROUNDS = 12
# Rounds without progress before the solver gives up.
_PATIENCE = 12
# Multiplications in a sweep, above which a round is worth the writing of Σ to disk.
_LONG_SWEEP = 1e9


def solve(
    problem: Problem,
    penalties: Penalties,
    *,
    tol: float,
    start: Fit | None,
    screened: bool,
    max_rounds: int,
    runtime: Runtime,
) -> Fit:
    began = time.perf_counter()
    state = State(problem, penalties, start, np.float32 if tol >= _FLOAT32_TOL else np.float64)
    run = _Run(state, tol, screened, runtime)
    if start is not None:
        run.warm_up()
    history, subgradient, converged = [], np.inf, False
    for done in range(max_rounds + 1):
        complete = run.renew(prune=done < _PRUNED_ROUNDS)
        last = done == max_rounds or run.idle_rounds > _PATIENCE
        if last or (complete and run.might_pass()):
            subgradient = run.measure()
            history.append((time.perf_counter() - began, subgradient))
            converged = complete and subgradient <= _SAFETY * tol
            if converged or last:
                break
        run.advance()
    precision, theta = state.matrices(*state.estimate())
    if subgradient == np.inf:  # Even a failed fit is a Gaussian model.
        precision = sp.csr_array(precision + sp.diags_array(_shortfall(precision)))
    if converged:
        state.leave_for_next_fit(precision)
        problem.memo["ratio"] = max(run.ratio, 0.1)
    return Fit(precision, theta, subgradient, converged, tuple(history), "column", done)


def _shortfall(precision: Sparse) -> Floats:
    """What each diagonal entry lacks to dominate its row."""
    return np.asarray(1.01 * abs(precision).sum(axis=1) - 2 * precision.diagonal()).clip(min=0)


def _slowness(block: DiagonalBlock) -> float:
    """1 / (1 − ρ), for the rate ρ of plain sweeps that the block's relaxation was tuned to."""
    return min((block.relaxation / max(2 - block.relaxation, 1e-9)) ** 2, _MOST_SLOWNESS)


class _Run:
    """Decides how far to go in each round.

    A sweep's `change` costs nothing to know, and with the rate of convergence it tells the
    `distance` left. The subgradient costs about two sweeps. Its `ratio` to the distance differs
    between problems by a factor of thousands, so each measurement resets it.
    """

    def __init__(self, state: State, tol: float, screened: bool, runtime: Runtime) -> None:
        self.state, self.tol, self.screened, self.runtime = state, tol, screened, runtime
        self.screen = Screen.of(state.problem, state.penalties)
        self.depth = _FIRST_DEPTH
        self.change = self.distance = self.violation = self.last_change = np.inf
        self.ratio = _USUAL_RATIO * float(np.clip(state.problem.variances.mean() ** 2, 0.01, 1))
        self.idle_rounds, self.most_relaxation = 0, _MOST_RELAXATION

    def warm_up(self) -> None:
        """Bring Σ and M in line with the start, so that the first scans see its residuals."""
        nothing = np.empty(0, np.int64)
        self._choose_precision(stalled=False)
        self.state.renew(nothing, nothing, prune=True, runtime=self.runtime)
        self.ratio = self.state.problem.memo.get("ratio", self.ratio)
        if self.state.warm:
            self.change = self.distance = 1.0
        else:
            self._sweeps(0.0, _SETTLED, _FIRST_SWEEPS)

    def renew(self, *, prune: bool) -> bool:
        """Add the worst violators to the working sets, and say whether those are all there are."""
        state, problem = self.state, self.state.problem
        joined = (state.variables < problem.q) & (state.coefficients != 0)
        owners, variables, _, complete = scan_pairs(
            problem,
            state.penalties,
            state.means,
            state.blocks.order,
            state.blocks.subtract_from,
            (state.owners[joined], state.variables[joined]),
            self.depth,
            self.runtime,
        )
        if not complete and self.violation < np.inf:
            self.depth = min(2 * self.depth, problem.q)
        if problem.p:
            ready = self.violation < _SETTLED or (complete and self.change < _SETTLED)
            inputs, outputs, _ = self.screen.check(
                problem,
                state.penalties,
                state.residuals(),
                self.runtime,
                rescan=ready and not self.screened,
            )
            complete &= self.screened or self.screen.complete
            owners, variables = np.r_[owners, outputs], np.r_[variables, problem.q + inputs]
        state.renew(owners, variables, prune=prune, runtime=self.runtime)
        self.violation = state.violation()
        if state.lower_floors():
            self.violation, self.last_change = max(self.violation, 1.0), np.inf
        return complete

    def might_pass(self) -> bool:
        return max(self.distance, self.violation / 10) * self.ratio <= 2 * self.tol

    def measure(self) -> float:
        subgradient = measure(self.state, self.screen.copies, self.runtime)
        if subgradient == np.inf:
            self.ratio *= 10
        else:
            self.ratio = max(subgradient / max(self.distance, self.violation, 1e-16), 1e-3)
        return subgradient

    def advance(self) -> None:
        """Sweep: loosely while the working sets are still wrong, and then to the tolerance."""
        near, loose = 0.5 * self.tol / self.ratio, _LOOSENESS * self.violation
        rounding = _FLOAT32_CHANGE if self.state.dtype == np.float32 else 1e-15
        most = _MOST_SWEEPS if self.change < np.inf else _FIRST_SWEEPS
        self._sweeps(near, max(loose, rounding), most)
        # Only rounds on the same working sets can be compared.
        idle = self.change > 0.97 * self.last_change and self.violation < self.change + 1e-12
        self.idle_rounds = self.idle_rounds + 1 if idle else 0
        self.last_change = min(self.change, self.last_change) if idle else self.change
        if idle:  # Over-relaxation can keep the signs of coefficients in a cycle.
            self.most_relaxation = 1 + (self.most_relaxation - 1) * 0.7
        goal = max(near * self.change / max(self.distance, 1e-300), loose)
        self._choose_precision(stalled=idle or 0 < goal < _FLOAT32_CHANGE)

    def _choose_precision(self, *, stalled: bool) -> None:
        variances = self.state.variances
        delicate = (variances.floor < _FLOAT32_FLOOR * variances.observed).any()
        if self.state.dtype == np.float32 and (stalled or delicate):
            self.state.use_float64()

    def _sweeps(self, distance: float, change: float, most: int) -> None:
        """Settle every block to this distance or this change. A long round is a checkpoint."""
        state, blocks = self.state, self.state.blocks.blocks

        def compute() -> Arrays:
            settle = partial(self._settle, distance, change, most)
            moved, size = np.transpose(state.blocks.map(settle, self.runtime))
            relaxations = np.array([block.relaxation for block in blocks])
            return {"changes": moved / size.sum(), "relaxations": relaxations, **state.swept()}

        if len(state.owners) * max(len(block.members) for block in blocks) < _LONG_SWEEP:
            found = compute()
        else:
            found = self.runtime.remember("sweeps", compute)
            for name, array in state.swept().items():
                array[...] = found[name]
        for block, relaxation in zip(blocks, found["relaxations"].tolist(), strict=True):
            block.relaxation = relaxation
        self.change = float(found["changes"].sum())
        self.distance = float(found["changes"] @ [_slowness(block) for block in blocks])

    def _settle(
        self, distance: float, change: float, most: int, block: DiagonalBlock
    ) -> tuple[float, float]:
        """Sweep one block with successive over-relaxation, tuned by the rate of convergence."""
        before, sweep = np.inf, self._sweeper(block)
        for done in range(most):
            block.relaxation = min(block.relaxation, self.most_relaxation)
            # New entries make a jump, which must not be overshot.
            omega = block.relaxation if done or self.violation < self.change else 1.0
            moved, size = sweep(omega)
            if moved <= max(distance / _slowness(block), change) * size:
                break
            rate, before = moved / before, moved
            if done % 2 and omega - 1 < rate < 1:
                plain_rate = min((rate + omega - 1) ** 2 / (rate * omega**2), 1)
                block.relaxation = 2 / (1 + (1 - plain_rate) ** 0.5)
        return moved, size

    def _sweeper(self, block: DiagonalBlock) -> Callable[[float], tuple[float, float]]:
        """What sweeps the block with a given relaxation, and returns its change and its size."""
        state, count = self.state, len(block.members)
        order = schedule(count, *state.edges_in(block))
        shared = block.sigma, state.table, block.members, order, state.sets, state.variances
        noise = 1e-6 if state.dtype == np.float32 else 1e-12
        widest = int((state.starts[block.members + 1] - state.starts[block.members]).max())
        # Short calls let Ctrl-C through.
        most = 256 if widest**2 * (state.table.shape[1] + 100) < 1e7 else 4
        per_member, scratch = np.empty((3, count)), threading.local()

        def work(sweep: Sweep, phases: Phases) -> int:
            if not hasattr(scratch, "active"):
                scratch.active = new_active(widest, block.sigma, state.table)
            return sweep_strips(sweep, scratch.active, most, phases)

        def swept(relaxation: float) -> tuple[float, float]:
            sweep = Sweep(*shared, relaxation, noise, *per_member)
            share_out(partial(work, sweep), order.gates, self.runtime)
            return float(sweep.moved.sum()), float(sweep.sizes.sum())

        return swept
