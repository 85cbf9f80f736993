"""A layer's adjustment: the one place that projects, whitens and counts degrees of freedom."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from edgewise.arrays import Array, Bools, Floats, Ints
from edgewise.data.layer import Matrix, narrowed
from edgewise.layers.adjustment.relatedness import Relatedness
from edgewise.layers.inputs import centred, orthonormal, row_means, stored
from edgewise.layers.problem import Sparse, dense


class Term(NamedTuple):
    """A block of columns. Depth and factors belong to the `layer` that they were found in.

    "groups" mark populations and missing covariates. They serve the fit alone.
    """

    kind: Literal["covariates", "ancestry", "groups", "depth", "factors"]
    layer: str = ""


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Fixed effects in named `blocks` (samples × columns), and a random effect of relatedness."""

    samples: int
    blocks: Mapping[Term, Floats] = field(default_factory=dict)
    relatedness: Relatedness | None = None

    def on(self, samples: Ints | Bools) -> "Adjustment":
        chosen = np.arange(self.samples)[samples]
        if np.array_equal(chosen, np.arange(self.samples)):
            return self
        blocks = {term: columns[chosen] for term, columns in self.blocks.items()}
        return Adjustment(len(chosen), blocks, self.relatedness and self.relatedness.on(chosen))

    def plus(self, term: Term, columns: Floats) -> "Adjustment":
        return replace(self, blocks={**self.blocks, term: columns}) if columns.size else self

    def without_factors(self, but_of: Collection[str] = ()) -> "Adjustment":
        """A total effect must not hold factors fixed, since it may run through them."""
        blocks = self.blocks.items()
        return replace(
            self, blocks={t: c for t, c in blocks if t.kind != "factors" or t.layer in but_of}
        )

    @cached_property
    def design(self) -> Floats:
        return np.hstack([np.empty((self.samples, 0)), *self.blocks.values()])

    def split(self, slopes: Floats) -> dict[Term, Floats]:
        """Rows that go with the design's columns, block by block."""
        ends = np.cumsum([columns.shape[1] for columns in self.blocks.values()], dtype=int)
        return dict(zip(self.blocks, np.split(slopes, ends), strict=False))

    def widened(self, coefficients: Floats, part: "Adjustment") -> Floats:
        """An intercept and slopes on some of the blocks, with zeros for the others."""
        own, count = part.split(coefficients[1:]), coefficients.shape[1]
        blocks = self.blocks.items()
        slopes = [own.get(term, np.zeros((columns.shape[1], count))) for term, columns in blocks]
        return np.vstack([coefficients[0], *slopes])

    @cached_property
    def whitener(self) -> Sparse | None:
        """The symmetric matrix that makes related samples independent."""
        return self.relatedness and self.relatedness.whitener()

    @cached_property
    def covariates(self) -> Floats:
        """What is projected out of whitened values, besides their mean."""
        if self.whitener is None:
            return self.design
        return np.asarray(self.whitener @ np.column_stack([np.ones(self.samples), self.design]))

    @cached_property
    def basis(self) -> Floats:
        return orthonormal(self.samples, self.covariates)

    @property
    def freedom(self) -> int:
        return self.samples - 1 - len(self.basis)

    def whiten(self, rows: Floats) -> Floats:
        if self.whitener is None:
            return rows
        return np.ascontiguousarray((self.whitener @ rows.T).T, rows.dtype)

    def whitened(self, matrix: Matrix) -> Matrix:
        return matrix if self.whitener is None else _Whitened(matrix, self.whitener)

    def residuals(self, values: Array) -> Floats:
        """Values or calls, whitened and without the fixed effects. Missing ones are the mean."""
        rows = self.whiten(_deviations(values))
        if self.whitener is not None:
            rows -= rows.mean(axis=1, keepdims=True)
        if len(self.basis):
            rows -= rows @ self.basis.T @ self.basis
        return rows

    def unit_residuals(self, values: Array) -> Floats:
        """Residuals of length 1, whose products are partial correlations; 0 if none is left."""
        rows = self.residuals(values)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return np.asarray(rows / np.where(lengths > 1e-6, lengths, np.inf))

    def lengths(self, deviations: Floats) -> Floats:
        """Those of the residuals of centred rows, which are not formed; 0 if none is left."""
        rows = self.whiten(deviations)
        directions = np.vstack([np.full(self.samples, self.samples**-0.5), self.basis])
        along = rows @ directions.T.astype(rows.dtype)
        squares = np.vecdot(rows, rows)
        left = squares - np.vecdot(along, along)
        return np.sqrt(np.where(left > 1e-4 * squares, left, 0))

    @property
    def distinct(self) -> float:
        """As how many strangers the samples' whitened genotypes vary."""
        if self.relatedness is None:
            return self.samples
        return float(
            self._whitened_relatedness.trace() ** 2 / (self._whitened_relatedness**2).sum()
        )

    @cached_property
    def _whitened_relatedness(self) -> Sparse:
        assert self.relatedness is not None
        related, whitener = self.relatedness.matrix, self.whitener
        if whitener is None:
            return related
        return (
            whitener @ (dense(related) if isinstance(whitener, np.ndarray) else related) @ whitener
        )

    def inflation(self, residuals: Floats) -> Floats:
        """Each row's variance of a chance correlation with a variant, over that for strangers.

        One share of relatedness whitens a whole layer, but some variables run in families more
        than others. Given a variable, a variant's calls still covary as the relationships say.
        """
        if self.relatedness is None:
            return np.ones(len(residuals))
        related = self._whitened_relatedness
        # The fixed effects take their share of a variant's variance with them.
        taken = related.sum() / self.samples + np.sum(self.basis.T * (related @ self.basis.T))
        usual = (related.trace() - taken) / self.freedom
        squares = np.maximum(np.vecdot(residuals, residuals), 1e-300)
        ratios = np.vecdot(residuals, (related @ residuals.T).T) / squares / usual
        # A real effect raises the ratio too, so shrink what chance can explain. The lower half
        # shows how much the variables truly differ.
        chance = np.sqrt(
            2 * max((related**2).sum() / self.samples / usual**2 - 1, 1e-12) / self.freedom
        )
        low, middle = np.quantile(ratios, [0.16, 0.5])
        trust = 1 - (chance / max(middle - low, chance)) ** 2
        centre = max(middle - chance / 2, 1)
        excess = np.maximum(trust * (ratios - centre), ratios - centre - 2 * chance)
        return np.asarray(np.maximum(centre + excess, 0.5))


def _deviations(values: Array) -> Floats:
    raw = stored(values)
    return centred(raw, np.arange(len(raw)), row_means(raw), np.ones(len(raw)))


@dataclass(frozen=True)
class _Whitened:
    """A Matrix that is whitened as it is read, so that genotypes can stay on disk."""

    matrix: Matrix
    whitener: Sparse
    samples: Ints | None = None

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.matrix.shape
        return height, width if self.samples is None else len(self.samples)

    def read(self, variables: slice | Ints) -> Array:
        columns = self.whitener @ _deviations(self.matrix.read(variables)).T
        return np.ascontiguousarray((columns if self.samples is None else columns[self.samples]).T)

    def select(self, *, variables: Ints | None = None, samples: Ints | None = None) -> Matrix:
        matrix = self.matrix.select(variables=variables)
        return _Whitened(matrix, self.whitener, narrowed(self.samples, samples))
