"""The outer loop: scan for candidates, split the outputs, and take Newton steps on each part."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.problem import Fit, Penalties, Problem
from edgewise.layers.scans.pairs import scan_pairs
from edgewise.layers.screen import Screen
from edgewise.layers.solvers.newton.inverse import Inverse
from edgewise.layers.solvers.newton.part import Entries, Subnetwork
from edgewise.layers.solvers.newton.plans import SHARED_SIZE, Planner, split
from edgewise.layers.solvers.newton.point import Point
from edgewise.runtime.executor import Runtime

R = TypeVar("R")

_FIRST_DEPTH = 24
_STEPS_PER_ROUND = 30
# So many rounds without a new low mean that rounding has the last word, or there is no optimum.
_PATIENCE = 8
# A round ends when it has cut the subgradient to this share; its candidates are stale by then.
_GAIN = 0.1
# The error allowed in Σ, as a share of the subgradient that is aimed for.
_ACCURACY = 0.01


@dataclass(frozen=True)
class Method:
    """What tells one Newton solver from another. A `frugal` one keeps no idle part's Σ."""

    name: str
    step: Callable[[Point], Point]
    inverse: type[Inverse]
    planner: Planner
    frugal: bool = False

    def solve(
        self,
        problem: Problem,
        penalties: Penalties,
        *,
        tol: float,
        start: Fit | None,
        screened: bool,
        max_rounds: int,
        runtime: Runtime,
    ) -> Fit:
        return _Rounds(self, problem, penalties, tol, runtime).run(start, screened, max_rounds)


class _Rounds:
    def __init__(
        self, method: Method, problem: Problem, penalties: Penalties, tol: float, runtime: Runtime
    ) -> None:
        self.method, self.problem, self.penalties, self.runtime = (
            method,
            problem,
            penalties,
            runtime,
        )
        self.screen = Screen.of(problem, penalties)
        self.tol = tol
        self.points: list[Point] = []

    def run(self, start: Fit | None, screened: bool, max_rounds: int) -> Fit:
        began, history = time.perf_counter(), []
        self._begin(start)
        depth = _FIRST_DEPTH
        for number in range(max_rounds + 1):
            pairs, links, complete = self._scan(depth, screened)
            depth *= 1 if complete else 2
            self._regroup(pairs, links)
            measure = self._measure()
            history.append((time.perf_counter() - began, measure))
            converged = measure <= self.tol and complete and (screened or self.screen.complete)
            converged = converged and all(point.bounded for point in self.points)
            stuck = number - np.argmin([max(seen, self.tol) for _, seen in history]) >= _PATIENCE
            if converged or stuck or number == max_rounds:
                break
            self._refine(max(_GAIN * min(measure, 1), 0.7 * self.tol))
        return Fit(
            *self._matrices(), measure, converged, tuple(history), self.method.name, max(number, 1)
        )

    def _begin(self, start: Fit | None) -> None:
        """From the part of `start` that is allowed, if that is positive definite."""
        everyone, nothing = np.arange(self.problem.q), np.empty(0, np.int64)
        if start is not None:
            pairs, links = _entries(sp.tril(start.precision)), _entries(start.theta)
            pairs = pairs.take(np.flatnonzero(self.penalties.on_precision(*pairs[:2]) < np.inf))
            allowed = self.penalties.on_theta(*links[:2]) < np.inf
            with suppress(np.linalg.LinAlgError):
                return self._regroup(
                    pairs,
                    links.take(np.flatnonzero(allowed & (self.screen.copies[links.rows] > 0))),
                )
        diagonal = Entries(everyone, everyone, 1 / self.problem.variances)
        return self._regroup(diagonal, Entries(nothing, nothing, np.empty(0)))

    def _regroup(self, pairs: Entries, links: Entries) -> None:
        def placed(part: Subnetwork) -> Point:
            precision, theta = part.pairs.values, part.links.values
            inverse = self.method.inverse(part, precision, _ACCURACY * self.tol, self.runtime)
            return Point(precision, theta, inverse, part.drive(theta))

        self.points = []
        parts = list(
            split(
                self.problem, self.penalties, pairs, links, self.method.planner, self.runtime.memory
            )
        )
        self.points = self._each(parts, lambda k: placed(parts[k]))

    def _measure(self) -> float:
        violations = self._on_points(lambda point: point.violation(self.screen.copies))
        return sum(violations) / sum(point.norm for point in self.points)

    def _refine(self, goal: float) -> None:
        def refined(point: Point) -> Point:
            point.inverse.accuracy = _ACCURACY * goal
            for _ in range(_STEPS_PER_ROUND):
                if point.violation(self.screen.copies) <= goal * point.norm and point.bounded:
                    break
                point = self.method.step(point)
            self._rest(point)
            return point

        self.points = self._on_points(refined)

    def _on_points(self, task: Callable[[Point], R]) -> list[R]:
        def run(k: int) -> R:
            found = task(self.points[k])
            self._rest(self.points[k])
            return found

        return self._each([point.part for point in self.points], run)

    def _rest(self, point: Point) -> None:
        if self.method.frugal:
            point.inverse.release()
            point.part.release()

    def _each(self, parts: Sequence[Subnetwork], task: Callable[[int], R]) -> list[R]:
        """Large parts come first, and take turns at all the threads; the others take one each."""
        large = sum(part.size > 2 * SHARED_SIZE for part in parts)
        return [*map(task, range(large)), *self.runtime.map(task, range(large, len(parts)))]

    def _scan(self, depth: int, screened: bool) -> tuple[Entries, Entries, bool]:
        """The next candidates, and whether they hold all of Λ's violations."""
        problem, parts = self.problem, [point.part for point in self.points]
        order = np.concatenate([part.members for part in parts])
        means = np.empty_like(problem.outputs)
        means[order] = np.vstack(self._on_points(lambda point: point.means))
        pairs, links = self._nonzeros()
        off = pairs.rows != pairs.columns
        joined = pairs.rows[off], pairs.columns[off]
        ends = np.cumsum([part.size for part in parts])

        def subtract_from(tile: Floats, start: int) -> None:
            stop = start + len(tile)
            first, last = np.searchsorted(ends, [start, stop - 1], side="right")
            for point, end in zip(self.points[first : last + 1], ends[first:], strict=False):
                origin = end - point.part.size
                top, bottom = max(start, origin), min(stop, end)
                sigma = point.inverse.rows(slice(top - origin, bottom - origin), keep=False)
                tile[top - start : bottom - start, origin:bottom] -= sigma[:, : bottom - origin]

        rows, columns, _, complete = scan_pairs(
            problem, self.penalties, means, order, subtract_from, joined, depth, self.runtime
        )
        inputs, outputs, _ = self.screen.check(
            problem, self.penalties, problem.outputs - means, self.runtime, rescan=not screened
        )
        pairs = _with_zeros(pairs, np.maximum(rows, columns), np.minimum(rows, columns))
        return pairs, _with_zeros(links, inputs, outputs), complete

    def _nonzeros(self) -> tuple[Entries, Entries]:
        pairs, links = [], []
        for point in self.points:
            part = point.part
            ends = part.members[part.pairs.rows], part.members[part.pairs.columns]
            pairs.append((np.maximum(*ends), np.minimum(*ends), point.precision))
            links.append((part.links.rows, part.members[part.links.columns], point.theta))
        joined = (Entries(*map(np.concatenate, zip(*each, strict=True))) for each in (pairs, links))
        first, second = (each.take(np.flatnonzero(each.values)) for each in joined)
        return first, second

    def _matrices(self) -> tuple[sp.csr_array, sp.csc_array]:
        pairs, links = self._nonzeros()
        p, q = self.problem.p, self.problem.q
        lower = sp.csr_array((pairs.values, pairs[:2]), (q, q))
        return lower + sp.tril(lower, -1).T, sp.csc_array((links.values, links[:2]), (p, q))


def _entries(matrix: sp.sparray) -> Entries:
    rows, columns, values = sp.find(matrix)
    return Entries(rows.astype(np.int64), columns.astype(np.int64), values.astype(np.float64))


def _with_zeros(entries: Entries, rows: Ints, columns: Ints) -> Entries:
    keys = np.r_[entries.rows << 32 | entries.columns, rows.astype(np.int64) << 32 | columns]
    keys, firsts = np.unique(keys, return_index=True)
    return Entries(
        keys >> 32, keys & 0xFFFFFFFF, np.r_[entries.values, np.zeros(len(rows))][firsts]
    )
