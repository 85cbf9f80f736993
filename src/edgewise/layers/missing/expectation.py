"""The E-step: what is missing given what was measured, and the statistics that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cholesky, solve_triangular

from edgewise.arrays import Bools, Floats, Ints
from edgewise.data.layer import ArrayMatrix
from edgewise.layers.adjustment.regression import regress
from edgewise.layers.inputs import Inputs
from edgewise.layers.missing.panel import Panel
from edgewise.layers.model.conditioning import Covariance, Joint
from edgewise.layers.problem import Fit, Problem, Sparse, dense
from edgewise.layers.refitting.statistics import Statistics
from edgewise.runtime.executor import Runtime

_TILE = 128


class Spread(NamedTuple):
    """The covariance of the filled-in `rows`, summed over samples that have the same layers."""

    samples: Ints
    rows: Ints
    covariance: Covariance


@dataclass(frozen=True)
class Expected:
    """The completed panel, and each layer's mean as coefficients of [1, design]."""

    panel: Panel
    values: Floats
    spreads: list[Spread]
    means: dict[str, Floats]

    def problem(self, name: str, runtime: Runtime) -> Problem:
        """A layer's M-step."""
        part = self.panel.parts[name]
        n, q = int(part.active.sum()), len(part.variables)
        adjustment = part.adjustment.on(part.active)
        matrix = adjustment.whitened(ArrayMatrix(self.values[np.ix_(part.inputs, part.active)]))
        design = adjustment.covariates
        inputs = Inputs([matrix], n, covariates=design, standardize=False, runtime=runtime)
        outputs = adjustment.whiten(self.values[part.rows, part.active] / np.sqrt(n))
        incomplete, covariance = self._spread(part.members, part.active)
        split = int(np.searchsorted(incomplete, q))
        own, factor = covariance[:split, :split], None
        if split < len(incomplete):
            # The inputs' uncertainty enters as further samples, in which outputs have their share.
            lower = cholesky(dense(covariance[split:, split:]), lower=True)
            factor = np.zeros((len(part.inputs), len(lower)))
            factor[incomplete[split:] - q] = lower
            shared = np.zeros((q, len(lower)))
            cross = solve_triangular(lower, dense(covariance[split:, :split]), lower=True).T
            shared[incomplete[:split]] = cross
            own, outputs = dense(own) - cross @ cross.T, np.hstack([outputs, shared])
        constant = np.ptp(outputs, axis=1) < 1e-12
        constant[incomplete[:split]] = False
        added = _embedded(own, incomplete[:split], constant.astype(np.float64))
        return Problem(inputs, outputs, covariance=added, input_factor=factor)

    def statistics(self, name: str, samples: Bools) -> Statistics:
        """Of a layer and its inputs, over its complete or its active samples."""
        part = self.panel.parts[name]
        cells, adjustment = (
            np.ix_(part.members, np.flatnonzero(samples)),
            part.adjustment.on(samples),
        )
        rows = adjustment.residuals(self.values[cells])
        rows /= np.sqrt(adjustment.samples)
        return Statistics(
            np.ascontiguousarray(rows, np.float32),
            np.arange(len(part.inputs)),
            adjustment.freedom,
            1 - np.isnan(self.panel.values)[cells].mean(axis=1),
            *self._spread(part.members, samples),
        )

    def _spread(self, rows: Ints, samples: Bools) -> tuple[Ints, Covariance]:
        """Which of these rows have missing values in these samples, and their mean covariance."""
        spreads = [spread for spread in self.spreads if samples[spread.samples[0]]]
        incomplete = np.flatnonzero(
            np.any([rows < 0, *(np.isin(rows, s.rows) for s in spreads)], axis=0)
        )
        shape, scattered = (
            (len(incomplete), len(incomplete)),
            all(sp.issparse(s.covariance) for s in spreads),
        )
        total: Covariance = sp.csr_array(shape) if scattered else np.zeros(shape)
        for spread in spreads:
            _, here, there = np.intersect1d(rows[incomplete], spread.rows, return_indices=True)
            if sp.issparse(spread.covariance):
                own = spread.covariance[there][:, there].tocoo()
                if scattered:
                    total += sp.csr_array((own.data, (here[own.row], here[own.col])), shape)
                else:
                    total[here[own.row], here[own.col]] += own.data
            else:
                for start in range(0, len(here), _TILE):
                    tile = slice(start, start + _TILE)
                    total[np.ix_(here[tile], here)] += spread.covariance[np.ix_(there[tile], there)]
        total /= samples.sum()
        return incomplete, total


def _embedded(block: Covariance, rows: Ints, diagonal: Floats) -> Floats | Sparse | None:
    """A square matrix with this block and this much more on its diagonal, sparse if that pays."""
    size = len(diagonal)
    if not sp.issparse(block) and np.count_nonzero(block) > size * size // 8:
        matrix = np.diag(diagonal)
        matrix[np.ix_(rows, rows)] += block
        return matrix
    entries = sp.coo_array(block)
    placed = sp.csr_array((entries.data, (rows[entries.row], rows[entries.col])), (size, size))
    return placed + sp.diags_array(diagonal) if entries.nnz or diagonal.any() else None


def expect(panel: Panel, fits: Mapping[str, Fit], filled: Floats | None) -> Expected:
    """`filled` is the last E-step's values, if any, from which the means are estimated anew."""
    sizes = {name: len(part.variables) for name, part in panel.parts.items()}
    weights = {name: panel.weights(name, fit) for name, fit in fits.items()}
    joints = {tuple(fits): Joint(sizes, weights)}
    means = _means(panel, joints[tuple(fits)], fits, filled)
    if not np.isnan(panel.values).any():
        return Expected(panel, panel.values, [], means)
    present = np.array([part.present for part in panel.parts.values()])
    pattern_of = np.unique(present, axis=1, return_inverse=True)[1].ravel()
    values, spreads = np.nan_to_num(panel.values), []
    for pattern in range(pattern_of.max() + 1):
        samples = np.flatnonzero(pattern_of == pattern)
        active = tuple(name for name in fits if panel.parts[name].active[samples[0]])
        if not active:
            continue
        if active not in joints:
            joints[active] = Joint(sizes, {name: weights[name] for name in active})
        centre = _centres(panel, means, samples)
        centred = panel.values.T[samples]
        centred -= centre
        involved = {each for name in active for each in (name, *panel.parts[name].parents)}
        for name in panel.parts.keys() - involved:
            centred[:, panel.parts[name].rows] = 0
        missing = np.nonzero(np.isnan(centred))
        centre = centre[missing]
        completed, rows, covariance = joints[active].expectations(centred)
        values[missing[1], samples[missing[0]]] = completed[missing] + centre
        spreads.append(Spread(samples, rows, covariance))
    return Expected(panel, values, spreads, means)


def _centres(panel: Panel, means: Mapping[str, Floats], samples: Ints) -> Floats:
    """Each of these samples' mean for every row, given its covariates."""
    centres = np.zeros((len(samples), len(panel.values)))
    for name, mean in means.items():
        part = panel.parts[name]
        centres[:, part.rows] = mean[0] + part.adjustment.design[samples] @ mean[1:]
    return centres


def _means(
    panel: Panel, joint: Joint, fits: Mapping[str, Fit], filled: Floats | None
) -> dict[str, Floats]:
    """The means at which each layer's residuals are uncorrelated with the covariates."""
    means: dict[str, Floats] = {}
    for name, part in panel.parts.items():
        if name in fits:
            values, used = (
                (panel.values, part.complete) if filled is None else (filled, part.active)
            )
            samples = np.flatnonzero(used)
            members = np.nan_to_num(values[np.ix_(part.members, samples)], copy=False)
            if means:
                members -= _centres(panel, means, samples).T[part.members]
            own = regress(members, part.adjustment.design[samples])[0]
            outputs, inputs = np.split(own, [len(part.variables)], axis=1)
            means[name] = outputs + joint.factors[name].solve(fits[name].theta.T @ inputs.T).T
    return means
