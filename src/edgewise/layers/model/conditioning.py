"""The chain's joint Gaussian, and its hidden cells given the rest: for prediction and for EM.

With all variables side by side, Λ block diagonal and Θ holding every directed edge, the joint
precision is Λ + Θ + Θᵀ + ΘΣΘᵀ. It is never formed.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from itertools import accumulate
from operator import iadd
from typing import Any

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.model.factor import Factor, SmallFactor
from edgewise.layers.model.record import Estimate, FittedLayer, Parameters

# An array, or a sparse one.
Covariance = Any

# Missing values that the network hardly connects have a covariance below this.
_NEGLIGIBLE = 1e-10
_PENDING_CELLS = _TILE_CELLS = 1 << 17
_LOG_2PI = float(np.log(2 * np.pi))


class Joint:
    """Layers in order, parents first. Values are in standard units, with samples in rows.

    A layer without weights is conditioned on; its missing values are independent standard normals.
    """

    def __init__(self, sizes: Mapping[str, int], weights: Mapping[str, Parameters | None]) -> None:
        ends = list(accumulate(sizes.values()))
        self.size = ends[-1]
        self.slices = {
            name: slice(end - size, end)
            for (name, size), end in zip(sizes.items(), ends, strict=True)
        }
        self.weights = {
            name: weights.get(name) or Parameters(sp.eye_array(size, format="csr"))
            for name, size in sizes.items()
        }
        self.factors = {name: Factor(each.precision) for name, each in self.weights.items()}
        self.modelled = np.repeat([bool(weights.get(name)) for name in sizes], list(sizes.values()))
        self.precision = sp.block_diag([each.precision for each in self.weights.values()], "csr")
        blocks = [
            [
                self.weights[child].thetas.get(parent, sp.csr_array((p, q)))
                for child, q in sizes.items()
            ]
            for parent, p in sizes.items()
        ]
        self.theta = sp.block_array(blocks, format="csr")

    @classmethod
    def of(cls, layers: Collection[FittedLayer], estimate: Estimate | None) -> "Joint":
        """The joint of fitted layers, whose parents must be among them."""
        weights = {layer.name: layer.weights(estimate) for layer in layers if layer.refitted}
        return cls({layer.name: layer.size for layer in layers}, weights)

    def posteriors(self, values: Floats) -> Iterator[tuple[Ints, "Posterior", Floats]]:
        """For each pattern of missing values (NaN): its rows, those values' distribution, and the
        rows with each filled by its conditional mean."""
        missing = np.isnan(values)
        patterns: dict[bytes, list[int]] = {}
        for row, pattern in enumerate(np.packbits(missing, axis=1)):
            patterns.setdefault(pattern.tobytes(), []).append(row)
        groups, coupling = [*map(np.array, patterns.values())], self.precision + self.theta
        step = max(_TILE_CELLS // self.size, 1)
        for batch in (groups[start : start + step] for start in range(0, len(groups), step)):
            known = np.nan_to_num(values[np.concatenate(batch)], copy=False)
            slopes, start = coupling @ np.ascontiguousarray(self.residuals(known).T), 0
            for rows in batch:
                own = slice(start, start := start + len(rows))
                posterior, filled = Posterior(self, np.flatnonzero(missing[rows[0]])), known[own]
                filled[:, posterior.hidden] = -posterior.solve(slopes[posterior.hidden, own]).T
                yield rows, posterior, filled

    def expectations(self, values: Floats) -> tuple[Floats, Ints, Covariance]:
        """The filled rows, the incomplete variables, and their covariance summed over the rows.

        That is sparse unless a row lacks a whole layer.
        """
        incomplete = np.flatnonzero(np.isnan(values).any(axis=0))
        completed, scattered = np.empty(values.shape), _ScatteredSum(incomplete)
        sums: dict[tuple[str, ...], _CovarianceSum] = {}
        for rows, posterior, filled in self.posteriors(values):
            completed[rows] = filled
            if posterior.whole_layers and posterior.whole_layers not in sums:
                sums[posterior.whole_layers] = _CovarianceSum(
                    self, incomplete, posterior.whole_layers
                )
            sums.get(posterior.whole_layers, scattered).add(posterior, len(rows))
        if not sums:
            return completed, incomplete, scattered.total()
        total, rest = (
            reduce(iadd, (each.total() for each in sums.values())),
            scattered.total().tocoo(),
        )
        total[rest.row, rest.col] += rest.data
        return completed, incomplete, total

    def residuals(self, values: Floats) -> Floats:
        """Each layer less its mean given its parents."""
        residuals = values.copy()
        for name, place in self.slices.items():
            if self.weights[name].thetas:
                residuals[:, place] += self._pull(name, values)
        return residuals

    def log_density(self, values: Floats) -> Floats:
        """Of complete rows, given the layers that have no weights."""
        residuals = self.residuals(values) * self.modelled
        squares = np.einsum("ij,ji->i", residuals, self.precision @ residuals.T)
        log_det = sum(factor.log_det for factor in self.factors.values())
        return np.asarray((log_det - squares - self.modelled.sum() * _LOG_2PI) / 2)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        values = np.empty((count, self.size))
        for name, place in self.slices.items():
            values[:, place] = self.factors[name].draw(count, rng)
            if self.weights[name].thetas:
                values[:, place] -= self._pull(name, values)
        return values

    def _pull(self, name: str, values: Floats) -> Floats:
        """xᵀΘΣ, the negative of the layer's mean."""
        thetas = self.weights[name].thetas.items()
        drive = sum(theta.T @ values[:, self.slices[parent]].T for parent, theta in thetas)
        return self.factors[name].solve(np.asarray(drive)).T


class Posterior:
    """The variables `hidden` given all the others.

    Their precision is A + UCUᵀ. A is Λ's sparse part for them, and the second term, from their
    directed edges, has at most twice the rank of their children. By Woodbury's identity the
    covariance is A⁻¹ − Z core Zᵀ, where U is `outer`, Z = A⁻¹U is `spread`, and
    core = (I + CUᵀZ)⁻¹C. `blocks` has each layer's place among the hidden, and its part of A.
    """

    def __init__(self, joint: Joint, hidden: Ints) -> None:
        self.joint, self.hidden = joint, hidden
        self.blocks = dict(self._sparse_blocks())
        self.whole_layers = tuple(
            name for name, (_, factor) in self.blocks.items() if factor is joint.factors[name]
        )
        self.outer, inner = self._low_rank()
        self.spread = self._solve_sparse(self.outer)
        capacitance = np.eye(len(inner)) + inner @ (self.outer.T @ self.spread)
        self.core = np.linalg.solve(capacitance, inner)
        self.log_det = float(np.linalg.slogdet(capacitance)[1]) + sum(
            factor.log_det for _, factor in self.blocks.values()
        )

    def solve(self, columns: Floats) -> Floats:
        """The covariance times a matrix."""
        return self._solve_sparse(columns) - self.spread @ (self.core @ (self.spread.T @ columns))

    def variances(self, layer: str | None = None) -> Floats:
        """Of the hidden variables, or of those in one layer."""
        parts: list[Floats] = [np.empty(0)]
        for name, (place, factor) in self.blocks.items():
            if layer in (None, name):
                spread = self.spread[place]
                parts.append(factor.variances() - ((spread @ self.core) * spread).sum(axis=1))
        return np.concatenate(parts)

    def log_likelihood(self, filled: Floats) -> Floats:
        """Of each row's observed cells, given those in layers that have no weights."""
        unmodelled = filled[:, self.hidden[~self.joint.modelled[self.hidden]]]
        prior = -(unmodelled**2 + _LOG_2PI).sum(axis=1) / 2
        peak = (self.log_det - len(self.hidden) * _LOG_2PI) / 2
        return np.asarray(self.joint.log_density(filled) + prior - peak)

    def _sparse_blocks(self) -> Iterator[tuple[str, tuple[slice, Factor | SmallFactor]]]:
        for name, place, members in self._by_layer(self.hidden):
            factor = self.joint.factors[name]
            yield name, (place, factor.among(members))

    def _low_rank(self) -> tuple[Floats, Floats]:
        """U = [Θ's columns for the children, those children that are hidden], and C."""
        edges = self.joint.theta[self.hidden]
        children, slots = np.unique(edges.indices, return_inverse=True)
        _, among_children, among_hidden = np.intersect1d(
            children, self.hidden, assume_unique=True, return_indices=True
        )
        rank = len(children) + len(among_hidden)
        inner = np.zeros((rank, rank))
        for name, place, members in self._by_layer(children):
            inner[place, place] = self.joint.factors[name].columns(members)[members]
        selectors = np.arange(len(children), rank)
        inner[among_children, selectors] = inner[selectors, among_children] = 1
        outer = np.zeros((len(self.hidden), rank))
        outer[np.repeat(np.arange(len(outer)), np.diff(edges.indptr)), slots] = edges.data
        outer[among_hidden, selectors] = 1
        return outer, inner

    def _by_layer(self, variables: Ints) -> Iterator[tuple[str, slice, Ints]]:
        """Sorted variables, layer by layer: where they stand in the list, and in the layer."""
        for name, layer in self.joint.slices.items():
            start, stop = np.searchsorted(variables, [layer.start, layer.stop])
            if start < stop:
                yield name, slice(start, stop), variables[start:stop] - layer.start

    def _solve_sparse(self, columns: Floats) -> Floats:
        solved = np.empty(columns.shape)
        for place, factor in self.blocks.values():
            solved[place] = factor.solve(columns[place])
        return solved


class _ScatteredSum:
    """Over patterns that lack single cells, of which few are neighbours."""

    def __init__(self, incomplete: Ints) -> None:
        self._incomplete, self._sum = incomplete, sp.csr_array((len(incomplete), len(incomplete)))
        self._pending: list[tuple[Floats, Ints, Ints]] = []
        self._cells = 0

    def add(self, posterior: Posterior, count: int) -> None:
        covariance = -posterior.spread @ posterior.core @ posterior.spread.T
        for place, factor in posterior.blocks.values():
            covariance[place, place] += factor.inverse()
        rows, columns = np.nonzero(np.abs(covariance) > _NEGLIGIBLE)
        places = np.searchsorted(self._incomplete, posterior.hidden)
        self._pending.append((count * covariance[rows, columns], places[rows], places[columns]))
        self._cells += len(rows)
        if self._cells > max(_PENDING_CELLS, self._sum.nnz):
            self.total()

    def total(self) -> sp.csr_array:
        if self._pending:
            values, rows, columns = map(np.concatenate, zip(*self._pending, strict=True))
            self._sum += sp.csr_array((values, (rows, columns)), self._sum.shape)
            self._pending, self._cells = [], 0
        return self._sum


class _CovarianceSum:
    """Over patterns that lack the same whole layers, whose dense Σ is then applied only once.

    Until `total`, those layers' rows of Z are U's, which are mostly zero.
    """

    def __init__(self, joint: Joint, incomplete: Ints, whole_layers: tuple[str, ...]) -> None:
        self._joint, self._incomplete, self._whole_layers = joint, incomplete, whole_layers
        self._sum, self._count = np.zeros((len(incomplete), len(incomplete))), 0
        self._touched = np.zeros(len(incomplete), bool)

    def add(self, posterior: Posterior, count: int) -> None:
        places, spread = (
            np.searchsorted(self._incomplete, posterior.hidden),
            posterior.spread.copy(),
        )
        for name, (place, factor) in posterior.blocks.items():
            if name in self._whole_layers:
                spread[place] = posterior.outer[place]
            else:
                self._sum[np.ix_(places[place], places[place])] += count * factor.inverse()
        touched = spread.any(axis=1)
        places, spread = places[touched], spread[touched]
        self._sum[np.ix_(places, places)] -= spread @ (count * posterior.core) @ spread.T
        self._touched[places] = True
        self._count += count

    def total(self) -> Floats:
        for name in self._whole_layers:
            layer = self._joint.slices[name]
            place = slice(*np.searchsorted(self._incomplete, [layer.start, layer.stop]))
            touched = np.flatnonzero(self._touched[place])
            sigma = self._joint.factors[name].inverse().T
            np.matmul(sigma[touched].T, self._sum[place][touched], out=self._sum[place])
            self._sum[:, place] = self._sum[:, place][:, touched] @ sigma[touched]
            sigma *= self._count
            self._sum[place, place] += sigma
        return self._sum
