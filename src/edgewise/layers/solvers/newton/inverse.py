"""Σ = Λ⁻¹ for one part, as rows computed on demand."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Self

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.layers.model.factor import Factor, unit_columns
from edgewise.layers.solvers.newton.part import Subnetwork
from edgewise.runtime.executor import Runtime

TILE = 64


class Inverse(ABC):
    """Made from the values at Λ's candidates; raises LinAlgError unless Λ is positive definite.

    `accuracy` is the relative error that an iterative method may leave.
    """

    def __init__(self, part: Subnetwork, values: Floats, accuracy: float, runtime: Runtime) -> None:
        self.part, self.accuracy, self.runtime = part, accuracy, runtime
        self.precision = part.symmetric(values)
        self._entries = np.empty(len(values))
        self._seen = np.zeros(part.size, bool)
        self._kept: Floats | None = None
        self.log_det = self._factorise()

    @abstractmethod
    def _factorise(self) -> float:
        """Prepare `_solve`, and return log det Λ."""

    @abstractmethod
    def _solve(self, columns: Floats) -> Floats:
        """Σ times at most TILE columns."""

    def at(self, values: Floats) -> Self:
        """The inverse of another Λ, by the same method."""
        return type(self)(self.part, values, self.accuracy, self.runtime)

    def times(self, columns: Floats) -> Floats:
        product = np.zeros(columns.shape)

        def fill(start: int) -> None:
            product[:, start : start + TILE] = self._solve(columns[:, start : start + TILE])

        if columns.any():
            self.runtime.map(fill, range(0, columns.shape[1], TILE))
        return product

    def rows(self, outputs: Ints | slice, *, keep: bool = True) -> Floats:
        """In float32, which is enough for a search direction. A part of one block keeps them."""
        everyone = np.arange(self.part.size)
        if self._kept is None and keep and len(self.part.cuts) == 2:
            self._kept = self._computed(everyone)
        return self._computed(everyone[outputs]) if self._kept is None else self._kept[outputs]

    def at_candidates(self) -> Floats:
        """Σ at Λ's candidates, in float64."""
        for start, stop in pairwise(self.part.cuts):
            if not self._seen[start:stop].all():
                self.rows(start + np.flatnonzero(~self._seen[start:stop]) if start else slice(stop))
        return self._entries

    def release(self) -> None:
        self._kept = None

    def _computed(self, outputs: Ints) -> Floats:
        part = self.part
        rows = np.empty((len(outputs), part.size), np.float32)
        starts = np.searchsorted(part.pairs.rows, np.arange(part.size + 1))

        def fill(start: int) -> None:
            tile = outputs[start : start + TILE]
            exact = rows[start : start + TILE] = self._solve(unit_columns(part.size, tile)).T
            counts = starts[tile + 1] - starts[tile]
            owners = np.repeat(np.arange(len(tile)), counts)
            entries = np.arange(len(owners)) + (starts[tile + 1] - np.cumsum(counts))[owners]
            self._entries[entries] = exact[owners, part.pairs.columns[entries]]

        self.runtime.map(fill, range(0, len(outputs), TILE))
        self._seen[outputs] = True
        return rows


class DirectInverse(Inverse):
    """By a sparse Cholesky factor."""

    def _factorise(self) -> float:
        self._factor = Factor(self.precision)
        return self._factor.log_det

    def _solve(self, columns: Floats) -> Floats:
        return self._factor.solve(columns)
