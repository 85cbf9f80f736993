"""One layer's outputs, inputs and covariates on some samples, and the problem that they pose."""

from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.data.layer import Matrix
from edgewise.layers.inputs import Inputs
from edgewise.layers.problem import Fit, Penalties, Problem, Sparse, Weights
from edgewise.runtime.executor import Arrays, Runtime


class Posed(NamedTuple):
    """A problem in which every variable has unit variance, and what its outputs were divided by."""

    problem: Problem
    scales: Floats
    weights: Weights
    unlisted: int

    def penalties(self, alphas: Floats) -> Penalties:
        return Penalties(float(alphas[0]), float(alphas[1]), between_weights=self.weights)


@dataclass(frozen=True)
class LayerData:
    """Missing values count as the mean here. EM corrects that once the penalties are chosen.

    `listed` has the weights of some pairs' penalties. A `mapped` input may have no other edge,
    and so many more inputs are `unlisted` as a scan found nothing for.
    """

    outputs: Matrix
    inputs: tuple[Matrix, ...]
    covariates: Floats
    listed: Sparse | None = None
    mapped: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    unlisted: int = 0

    @property
    def samples(self) -> int:
        return len(self.covariates)

    def on(self, samples: Ints) -> "LayerData":
        inputs = tuple(matrix.select(samples=samples) for matrix in self.inputs)
        outputs = self.outputs.select(samples=samples)
        return replace(self, outputs=outputs, inputs=inputs, covariates=self.covariates[samples])

    def weights_of(self, inputs: Ints) -> Weights:
        entries = None if self.listed is None else self.listed[inputs]
        if not len(self.mapped):
            return Weights(entries=entries)
        if len(self.mapped) == sum(matrix.shape[0] for matrix in self.inputs):
            return Weights(entries=entries, default=np.inf)
        return Weights(np.where(np.isin(inputs, self.mapped), np.inf, 1), entries=entries)

    def split(self, inputs: Ints) -> list[Ints]:
        """Sorted inputs, as each parent's own variables."""
        starts = [0, *accumulate(matrix.shape[0] for matrix in self.inputs)]
        parts = np.split(inputs, np.searchsorted(inputs, starts[1:]))
        return [part - start for part, start in zip(parts[:-1], starts[:-1], strict=True)]

    def pose(self, runtime: Runtime) -> Posed:
        outputs, inputs = (
            Inputs(matrices, self.samples, covariates=self.covariates, runtime=runtime)
            for matrices in ([self.outputs], self.inputs)
        )
        # An output may be constant in a fold or a resample. With a variance it is merely unlinked.
        constant = outputs.norms == 0
        covariance = sp.diags_array(constant.astype(np.float64)) if constant.any() else None
        rows = outputs.rows(np.arange(outputs.count))
        problem = Problem(inputs, rows, covariance=covariance)
        return Posed(
            problem, outputs.scales, self.weights_of(np.arange(inputs.count)), self.unlisted
        )


def fit_to_arrays(fit: Fit) -> Arrays:
    """A fit in the form that a checkpoint keeps."""
    precision, theta = sp.coo_array(fit.precision), sp.coo_array(fit.theta)
    return {
        "shape": np.array(theta.shape),
        "precision": np.array([precision.data, precision.row, precision.col]),
        "theta": np.array([theta.data, theta.row, theta.col]),
        "status": np.array([fit.subgradient, fit.converged]),
        "history": np.reshape(fit.history, (-1, 2)),
    }


def fit_from_arrays(arrays: Arrays) -> Fit:
    p, q = arrays["shape"].tolist()
    precision, theta = (
        sp.coo_array((arrays[name][0], arrays[name][1:].astype(np.int64)), shape)
        for name, shape in [("precision", (q, q)), ("theta", (p, q))]
    )
    subgradient, converged = arrays["status"].tolist()
    history = tuple((seconds, value) for seconds, value in arrays["history"].tolist())
    return Fit(precision.tocsr(), theta.tocsc(), subgradient, bool(converged), history)
