"""Each layer's place in a study, and the samples that its fit can use."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Bools, Floats, Ints
from edgewise.data.layer import MISSING_CALL, Layer, Matrix
from edgewise.layers.adjustment.record import Adjustment
from edgewise.layers.adjustment.regression import standardise
from edgewise.layers.model.record import Scores
from edgewise.layers.model.units import Curve, Units
from edgewise.layers.study.variants import filled_calls
from edgewise.messages import InputError

# Beyond one for each covariate, a layer and each of its variables need this many samples.
FEWEST_SAMPLES = 8


@dataclass(frozen=True)
class Scaling:
    """standard = (curve(raw) − [1, design] @ coefficients) / scales."""

    coefficients: Floats
    scales: Floats
    curves: dict[int, Curve]
    binary: dict[int, tuple[float, float]] = field(default_factory=dict)

    def select(self, variables: Ints) -> "Scaling":
        places = list(enumerate(variables.tolist()))
        binary = {new: self.binary[old] for new, old in places if old in self.binary}
        curves = {new: self.curves[old] for new, old in places if old in self.curves}
        return Scaling(self.coefficients[:, variables], self.scales[variables], curves, binary)


@dataclass(frozen=True)
class Block:
    """A layer in the study. `columns` has each sample's column in its matrix, or -1.

    The matrix holds standard values, or with no `scaling` the genotypes as they were read.
    `needs` are the parents that a sample must have. `scores` tell its depth and its factors.
    """

    layer: Layer
    parents: tuple[str, ...]
    fitted: bool
    columns: Ints
    needs: tuple[str, ...]
    adjustment: Adjustment
    scaling: Scaling | None = None
    scores: tuple[Scores, ...] = ()

    @property
    def size(self) -> int:
        return len(self.layer.variables)

    @property
    def present(self) -> Bools:
        return self.columns >= 0

    def on(self, samples: Ints | Bools) -> Matrix:
        columns, matrix = self.columns[samples], self.layer.matrix
        if (columns < 0).any():
            return _Padded(matrix.select(samples=np.maximum(columns, 0)), columns < 0)
        as_it_is = np.array_equal(columns, np.arange(matrix.shape[1]))
        return matrix if as_it_is else matrix.select(samples=columns)

    def standard(self, variables: Ints) -> tuple[Floats, Scaling]:
        """These variables over the samples that have the layer."""
        values = self.on(self.present).read(variables)
        if self.scaling is not None:
            return values, self.scaling.select(variables)
        design = self.adjustment.design[self.present]
        values, coefficients, scales = standardise(filled_calls(values), design)
        return values, Scaling(coefficients, scales, {})

    def scaling_of(self, variables: Ints) -> Scaling:
        return (
            self.standard(variables)[1] if self.scaling is None else self.scaling.select(variables)
        )

    def sums(self) -> dict[str, tuple[Ints, Floats]]:
        """The parts and weights of each variable that was set aside as a sum, if all are kept."""
        found = {
            name: (
                self.layer.variables.index.get_indexer(pd.Index([*total.weights])),
                np.array([*total.weights.values()]),
            )
            for name, total in self.layer.totals.items()
        }
        return {name: each for name, each in found.items() if self.fitted and (each[0] >= 0).all()}

    def summing(self) -> Floats:
        """Sums × variables: what turns standard values into the sums, near their centres."""
        summing = np.zeros((len(self.sums()), self.size))
        for row, (parts, weights) in zip(summing, self.sums().values(), strict=True):
            own = self.scaling_of(parts)
            row[parts] = weights * Units(own.coefficients[0], own.scales, None, own.curves).spans()
        return summing

    def values(self, variables: Ints, samples: Ints, adjustment: Adjustment) -> Array:
        """As in the matrix, with the part put back of each block that `adjustment` lacks."""
        values = self.on(samples).read(variables)
        if self.scaling is not None:
            slopes = self.scaling.coefficients[1:, variables] / self.scaling.scales[variables]
            for term, own in self.adjustment.split(slopes).items():
                if term not in adjustment.blocks:
                    values = values + own.T @ self.adjustment.blocks[term][samples].T
        return values


@dataclass(frozen=True)
class _Padded:
    """A Matrix in which the `absent` samples have only missing values."""

    matrix: Matrix
    absent: Bools

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def read(self, variables: slice | Ints) -> Array:
        values = self.matrix.read(variables).copy()
        values[:, self.absent] = MISSING_CALL if values.dtype == np.int8 else np.nan
        return values

    def select(self, *, variables: Ints | None = None, samples: Ints | None = None) -> Matrix:
        absent = self.absent if samples is None else self.absent[samples]
        return _Padded(self.matrix.select(variables=variables, samples=samples), absent)


def complete_samples(blocks: Mapping[str, Block], name: str) -> Ints:
    """Those that have the layer and the parents that it needs."""
    needed = (name, *blocks[name].needs)
    return np.flatnonzero(np.all([blocks[each].present for each in needed], axis=0))


def used_samples(blocks: Mapping[str, Block], name: str) -> Ints:
    """The samples in which the layer is fitted, or is an input."""
    fits = [
        other
        for other, block in blocks.items()
        if name in block.parents or (other == name and block.fitted)
    ]
    used = np.unique(np.concatenate([complete_samples(blocks, other) for other in fits]))
    return np.asarray(used[blocks[name].present[used]])


def require_samples(blocks: Mapping[str, Block]) -> None:
    for name, block in blocks.items():
        samples = np.all([blocks[each].present for each in (*block.parents, name)], axis=0)
        count = np.count_nonzero(samples)
        covariates = len(block.adjustment.on(samples).basis) if count else 0
        if count < FEWEST_SAMPLES + covariates:
            raise InputError(
                f"Only {count} samples have {' and '.join((*block.parents, name))}, "
                f"and a fit needs at least {FEWEST_SAMPLES + covariates}"
                + (f" with covariates that take up {covariates} columns." if covariates else ".")
            )


def active_samples(blocks: Mapping[str, Block], em: bool) -> dict[str, Bools]:
    """The samples in each layer's fit.

    EM infers a missing layer where its parents are known and a later layer tells of it.
    """
    known: dict[str, Bools] = {}
    active: dict[str, Bools] = {}
    for name, block in blocks.items():
        active[name] = np.all([known[up] for up in block.needs] or [block.present], axis=0)
        known[name] = block.present | (active[name] & em)
    for name, block in reversed(list(blocks.items())):
        children = [active[child] for child, other in blocks.items() if name in other.parents]
        active[name] = active[name] & np.any([block.present, *children], axis=0) & known[name]
    return active
