"""Finds the entries of Θ whose gradient reaches the penalty, with few passes over the inputs.

A scan keeps each output's candidates, a bound on all its other inputs, and the residual r₀ that it
saw. For a later residual r = a r₀ + d, |xᵀr| ≤ |a| |xᵀr₀| + ‖x‖ ‖d‖. That spares most outputs a new
scan, and most candidates a new product. It holds for any r, and so along a path of penalties.
"""

from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.inputs import SliceReader, Span, centred
from edgewise.layers.problem import Penalties, Problem, Sparse, Weights, check_room, dense
from edgewise.layers.scans.products import Product, paired
from edgewise.layers.scans.top_k import NEAR, TopK
from edgewise.runtime.executor import Arrays, Runtime
from edgewise.runtime.jit import kernel

_FIRST_DEPTH = 32
# With fewer cells of X than this, a scan costs less than the round that it might save.
_CHEAP_CELLS = 1 << 20
_PRODUCT_CELLS = 1 << 19
_LEAST_WEIGHT = 1e-12


class Screen:
    """What is known of one problem's inputs, under one set of weights.

    `copies` says how often each input's violation counts: once for each of its duplicates, and
    not at all for an input that another represents. `scanned` counts full passes over X.
    """

    def __init__(self, problem: Problem, weights: Weights) -> None:
        self.weights = weights
        self.copies, self._norms = _distinct(problem, weights)
        self._reach = np.minimum(self.copies, 1.0)
        if weights.rows is not None:
            self._reach /= np.maximum(weights.rows, _LEAST_WEIGHT)
        sizes = (self._norms * self._reach)[self._reach > 0]
        self._live, self._radius = len(sizes), sizes.max(initial=0)
        self._typical = float(np.median(sizes[:: 1 + len(sizes) // 1000])) if len(sizes) else 0.0
        self._depths = np.full(problem.q, _FIRST_DEPTH)
        self._bounds = np.full(problem.q, np.inf if len(sizes) else -np.inf)
        self._scanned_at = np.zeros_like(problem.outputs)
        self._checked_at = np.zeros_like(problem.outputs)
        inputs, outputs, listed = weights.listed
        allowed = (listed < np.inf) & (self._norms[inputs] > 0)
        self._inputs, self._outputs = inputs[allowed], outputs[allowed]
        self._uppers = np.full(len(self._inputs), 1e100)
        self.complete = False
        self.scanned = 0.0

    @classmethod
    def of(cls, problem: Problem, penalties: Penalties) -> "Screen":
        """The problem's screen. Penalties share one if they have the same `Weights` object."""
        weights = penalties.between_weights
        if weights.default == np.inf:
            return cls(problem, weights)
        known: Screen | None = problem.memo.get("screen")
        if known is None or not (
            known.weights is weights or (known.weights.plain and weights.plain)
        ):
            known = problem.memo["screen"] = cls(problem, weights)
        return known

    def check(
        self,
        problem: Problem,
        penalties: Penalties,
        residuals: Floats,
        runtime: Runtime,
        *,
        rescan: bool = True,
    ) -> tuple[Ints, Ints, Floats]:
        """The inputs, outputs and sizes of gradient of entries that are near or past the penalty.

        `residuals` is Y − M. Afterwards `complete` says that no other entry is past its penalty.
        Without `rescan`, only known candidates are tried, unless a scan is the first or is cheap.
        """
        residuals = np.array(residuals, np.float64, order="C")
        turn, drift = _movement(residuals, self._checked_at)
        self._uppers *= turn[self._outputs]
        self._uppers += drift[self._outputs] * self._norms[self._inputs]
        self._checked_at = residuals

        limits = self._limits(penalties.between)
        doubtful = self._doubtful(residuals, limits)
        if doubtful.any() and (rescan or not self.scanned or problem.p * problem.n < _CHEAP_CELLS):
            self._scan(problem, np.flatnonzero(doubtful), limits, runtime)
            doubtful &= self._bounds > limits
            self._depths[doubtful] *= 2
        self.complete = not doubtful.any()

        near = NEAR / 2 * penalties.on_theta(self._inputs, self._outputs)
        tried = np.flatnonzero(self._uppers >= near)
        self._uppers[tried] = np.abs(
            _products(problem, self._inputs[tried], residuals, self._outputs[tried], runtime)
        )
        found = tried[self._uppers[tried] >= near[tried]]
        return self._inputs[found], self._outputs[found], 2 * self._uppers[found]

    def _limits(self, penalty: float) -> Floats:
        """What |xᵀr| over its input's weight may reach, per output, for entries not listed."""
        outputs = np.arange(len(self._bounds))
        unlisted = Weights(columns=self.weights.columns, default=self.weights.default)
        return unlisted.times(penalty / 2, outputs, outputs)

    def _doubtful(self, residuals: Floats, limits: Floats) -> Bools:
        """The outputs for which an input that is no candidate might be past its penalty."""
        if self.weights.default == np.inf:
            return np.zeros(len(limits), bool)
        turn, drift = _movement(residuals, self._scanned_at)
        known = np.isfinite(self._bounds)
        reached = turn * np.where(known, self._bounds, 0) + drift * self._radius
        return np.where(known, reached > limits, self._bounds > 0)

    def _scan(self, problem: Problem, outputs: Ints, limits: Floats, runtime: Runtime) -> None:
        residuals = self._checked_at[outputs]
        lengths = np.maximum(np.linalg.norm(residuals, axis=1), 1e-100)
        depths, which = np.unique(self._depths[outputs].clip(max=self._live), return_inverse=True)
        check_room(100 * (depths[which] - _FIRST_DEPTH).sum(), runtime)
        # About twice `depth` inputs pass this floor by chance, so the lists seldom churn.
        chance = [NormalDist().inv_cdf(max(1 - depth / self._live, 0.5)) for depth in depths]
        floors = np.array(chance)[which] * self._typical / np.sqrt(problem.n)
        floors = np.minimum(floors, 0.8 * limits[outputs] / lengths)
        height = min(problem.inputs.tile_height, max(_PRODUCT_CELLS // len(floors) // 48, 2) * 48)
        request = _Request(Product(residuals / lengths[:, None]), floors, int(depths[-1]), height)
        top_k = TopK(floors, request.depth)
        large = problem.p * problem.n >= _CHEAP_CELLS
        for found in runtime.spread(
            partial(_scan_slice, request),
            problem.inputs.reader,
            [self._slice(problem, span) for span in problem.inputs.slices],
            label="scanning the inputs" if large else "",
            pinned=True,
            checkpoint="scan" if large else "",
        ):
            top_k.merge(found)
        inputs, columns, sizes = top_k.entries()
        all_listed = np.bincount(columns, minlength=len(outputs)) == self._live
        self._bounds[outputs] = np.where(all_listed, -np.inf, top_k.floors * lengths)
        self._scanned_at[outputs] = residuals
        self.scanned += len(outputs) / problem.q
        uppers = sizes * lengths[columns] / self._reach[inputs]
        self._replace(outputs, inputs, outputs[columns], uppers)

    def _slice(self, problem: Problem, span: Span) -> "_Slice":
        part, inputs, factor = slice(*span), problem.inputs, problem.input_factor
        reach = self._reach[part]
        weighted = None if factor is None else sp.diags_array(reach).tocsr() @ factor[part]
        return _Slice(span, reach > 0, inputs.means[part], inputs.gains[part] * reach, weighted)

    def _replace(self, scanned: Ints, inputs: Ints, outputs: Ints, uppers: Floats) -> None:
        """Give the scanned outputs their new candidates. Those that the weights list stay."""
        stale = np.zeros(len(self._bounds), bool)
        stale[scanned] = True
        kept = ~stale[self._outputs] | self.weights.find(self._inputs, self._outputs)[0]
        new = ~self.weights.find(inputs, outputs)[0]
        self._inputs = np.concatenate([self._inputs[kept], inputs[new]])
        self._outputs = np.concatenate([self._outputs[kept], outputs[new]])
        self._uppers = np.concatenate([self._uppers[kept], uppers[new]])


def _distinct(problem: Problem, weights: Weights) -> tuple[Ints, Floats]:
    """Each input's number of copies and its length. Duplicates that differ in weight stay apart."""
    inputs, norms = problem.inputs, problem.inputs.norms
    if weights.plain and problem.input_factor is None:
        return inputs.copies, norms
    special = np.zeros(problem.p, bool)
    special[weights.listed[0]] = True
    if weights.rows is not None:
        special |= weights.rows != weights.rows[inputs.representative]
    if problem.input_factor is not None:
        added = np.asarray((problem.input_factor**2).sum(axis=1))
        special |= added > 0
        norms = np.sqrt(norms**2 + added)
    broken = np.zeros(problem.p, bool)
    broken[inputs.representative[special]] = True
    return np.where(broken[inputs.representative], norms > 0, inputs.copies), norms


@kernel(fastmath=True)
def _movement(now: Floats, then: Floats) -> tuple[Floats, Floats]:
    """|a| and ‖d‖ in now = a × then + d, row by row."""
    turns, drifts = np.empty(len(now)), np.empty(len(now))
    for row in range(len(now)):
        product = square = rest = 0.0
        for t in range(now.shape[1]):
            product += now[row, t] * then[row, t]
            square += then[row, t] * then[row, t]
        turn = product / max(square, 1e-300)
        for t in range(now.shape[1]):
            rest += (now[row, t] - turn * then[row, t]) ** 2
        turns[row], drifts[row] = abs(turn), np.sqrt(rest)
    return turns, drifts


def _products(
    problem: Problem, inputs: Ints, residuals: Floats, outputs: Ints, runtime: Runtime
) -> Floats:
    """xᵀr for these pairs, reading each input once."""
    order = np.argsort(inputs)
    opens = np.diff(inputs[order], prepend=-1) > 0
    distinct, slots = inputs[order[opens]], np.cumsum(opens) - 1
    products, height = np.empty(len(inputs)), 2 * problem.inputs.tile_height

    def fill(start: int) -> None:
        first, last = np.searchsorted(slots, [start, start + height])
        rows, pairs = problem.input_rows(distinct[start : start + height]), order[first:last]
        products[pairs] = paired(rows, slots[first:last] - start, residuals, outputs[pairs])

    runtime.map(fill, range(0, len(distinct), height))
    return products


@dataclass(frozen=True)
class _Request:
    """What all slices of a scan share."""

    residuals: Product
    floors: Floats
    depth: int
    height: int


@dataclass(frozen=True)
class _Slice:
    """Some inputs, of which the `live` are scanned. Gains and factor are over their weights."""

    span: Span
    live: Bools
    means: Floats
    gains: Floats
    factor: Floats | Sparse | None


def _scan_slice(request: _Request, reader: SliceReader, part: _Slice) -> Arrays:
    # Residuals are orthogonal to the covariates, so these need not be projected out of X.
    raw, scanned = reader.read(part.span), np.flatnonzero(part.live)
    top_k, room = TopK(request.floors, request.depth), request.residuals.room(request.height)
    for start in range(0, len(scanned), request.height):
        chosen = scanned[start : start + request.height]
        rows = centred(raw, chosen, part.means[chosen], part.gains[chosen], np.float32)
        if part.factor is not None:
            rows = np.hstack([rows, dense(part.factor[chosen])])
        top_k.offer(*request.residuals.times(rows, room=room), part.span[0] + chosen)
    return top_k.packed()
