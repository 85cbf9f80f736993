"""A layer's inputs: its parents side by side, standardised a tile at a time."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from edgewise.arrays import Array, Floats, Ints
from edgewise.data.layer import MISSING_CALL, ArrayMatrix, Matrix
from edgewise.messages import InputError
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

Span = tuple[int, int]

_TILE_CELLS = 1 << 17
_SLICE_CELLS = 1 << 22
_FEWEST_SLICES = 8
_SAME = 1e-10


class SliceReader:
    """Reads slices of matrices that stand side by side. It is all that a worker holds of them."""

    def __init__(self, parents: Sequence[Matrix], offsets: Ints, *, keeps: bool) -> None:
        self._parents, self._offsets, self._keeps = parents, offsets, keeps
        self._kept: dict[Span, Array] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_kept": {}}

    def read(self, span: Span) -> Array:
        """A slice as stored. Genotypes from a file are kept for the next pass if it `keeps`."""
        if span in self._kept:
            return self._kept[span]
        owner = int(np.searchsorted(self._offsets, span[0], side="right")) - 1
        parent, offset = self._parents[owner], int(self._offsets[owner])
        raw = stored(parent.read(slice(span[0] - offset, span[1] - offset)))
        if self._keeps and raw.dtype == np.int8 and not isinstance(parent, ArrayMatrix):
            self._kept[span] = raw
        return raw


class Inputs:
    """The variables of zero or more matrices on the same samples, numbered in order.

    A variable's *row* is its values, with the mean for missing ones, centred, with the covariates
    (samples × k, possibly redundant) projected out, and divided by `scales` and by √n. So
    rows @ rows.T is a covariance matrix, and with `standardize` a correlation matrix.

    `means` and `scales` are in the data's units, and `norms` are the rows' lengths. Variables
    whose rows are equal up to sign are a group: `representative` is its first member. A variable
    that is constant, or explained by the covariates, has a row of zeros and a scale of 1.
    """

    def __init__(
        self,
        parents: Sequence[Matrix],
        samples: int,
        *,
        covariates: Floats | None = None,
        standardize: bool = True,
        runtime: Runtime,
    ) -> None:
        self.parents = tuple(parents)
        self.samples = samples
        self.offsets = np.cumsum([0, *(parent.shape[0] for parent in parents)])
        self.count = int(self.offsets[-1])
        self.basis = orthonormal(samples, covariates)
        self.tile_height = max(_TILE_CELLS // samples // 48, 1) * 48
        has_room = self.count * samples < runtime.processes * runtime.memory // 8
        self.reader = SliceReader(self.parents, self.offsets, keeps=has_room)

        directions = self.project(np.random.default_rng(0).standard_normal((2, samples)))
        survey = partial(_survey, np.vstack([directions, self.basis]), self.tile_height)
        surveyed = runtime.spread(survey, self.reader, self.slices, pinned=True)
        self.means, lengths, *marks = np.hstack([np.empty((4, 0)), *surveyed])
        if not np.isfinite(lengths).all():
            raise InputError("The data hold an infinite value, or one too large to square.")
        varies = lengths > 0
        self.scales = np.where(varies & standardize, lengths / np.sqrt(samples), 1.0)
        self.gains = varies / (self.scales * np.sqrt(samples))
        self.norms = lengths * self.gains
        self.representative = _representatives(np.array(marks) * self.gains, self.norms)

    @property
    def freedom(self) -> int:
        return self.samples - 1 - len(self.basis)

    @cached_property
    def slices(self) -> list[Span]:
        """The units of work of a pass over all variables. None straddles two parents."""
        cells = min(_SLICE_CELLS, self.count * self.samples // _FEWEST_SLICES)
        height = max(cells // (self.samples * self.tile_height), 1) * self.tile_height
        return [
            (start, min(start + height, end))
            for first, end in pairwise(self.offsets.tolist())
            for start in range(first, end, height)
        ]

    @cached_property
    def copies(self) -> Ints:
        """The size of the group that each variable represents; 0 for the others and constants."""
        return np.bincount(self.representative[self.norms > 0], minlength=self.count)

    def rows(self, variables: Ints) -> Floats:
        """These variables' rows, in float64."""
        variables = np.asarray(variables, np.int64)
        rows = np.empty((len(variables), self.samples))
        owners = np.searchsorted(self.offsets, variables, side="right") - 1
        for owner, parent in enumerate(self.parents):
            places = np.flatnonzero(owners == owner)
            for start in range(0, len(places), 8 * self.tile_height):
                part = places[start : start + 8 * self.tile_height]
                raw = parent.read(variables[part] - self.offsets[owner])
                means, gains = self.means[variables[part]], self.gains[variables[part]]
                rows[part] = centred(stored(raw), np.arange(len(part)), means, gains)
        return self.project(rows)

    def project(self, rows: Floats) -> Floats:
        """Centred rows without what the covariates explain."""
        return rows - rows @ self.basis.T @ self.basis if len(self.basis) else rows


def stored(raw: Array) -> Array:
    """Calls or float64, and read-only, so that few versions of each kernel are compiled."""
    values = np.ascontiguousarray(raw, np.int8 if raw.dtype == np.int8 else np.float64).view()
    values.flags.writeable = False
    return values


def _missing_code(raw: Array) -> Any:
    return raw.dtype.type(MISSING_CALL if raw.dtype == np.int8 else np.nan)


def deviations(raw: Array, means: Floats) -> Floats:
    """Rows of data minus their means, with 0 for a missing value."""
    return centred(stored(raw), np.arange(len(raw)), means, np.ones(len(raw)))


def row_means(raw: Array) -> Floats:
    """Over the cells that are present. `raw` is from `stored`."""
    means = np.empty(len(raw))
    _average(raw, _missing_code(raw), np.int64(0) if raw.dtype == np.int8 else 0.0, means)
    return means


def centred(
    raw: Array, chosen: Ints, means: Floats, gains: Floats, dtype: type = np.float64
) -> Floats:
    """(raw[chosen] − means) × gains, or 0 where missing. `raw` is from `SliceReader.read`."""
    rows: Floats = np.empty((len(chosen), raw.shape[1]), dtype)
    # Calls are small numbers, so they lose nothing by arithmetic in the result's own precision.
    means, gains = (x.astype(dtype if raw.dtype == np.int8 else np.float64) for x in (means, gains))
    _centre(raw, _missing_code(raw), chosen, means, gains, rows)
    return rows


@kernel
def _centre(raw: Array, code: Any, chosen: Ints, means: Floats, gains: Floats, out: Floats) -> None:
    number = means.dtype.type
    for row in range(len(chosen)):
        source, mean, gain = chosen[row], means[row], gains[row]
        for t in range(raw.shape[1]):
            value = raw[source, t]
            present = (value == value) & (value != code)
            out[row, t] = (number(value) - mean) * gain if present else number(0)


@kernel(fastmath=True)
def _average(raw: Array, code: Any, zero: Any, means: Floats) -> None:
    for row in range(len(raw)):
        total, seen = zero, 0
        for t in range(raw.shape[1]):
            value = raw[row, t]
            present = (value == value) & (value != code)
            total += value if present else zero
            seen += present
        means[row] = total / max(seen, 1)


def orthonormal(samples: int, covariates: Floats | None) -> Floats:
    """Orthonormal rows that span the centred covariates."""
    if covariates is None or covariates.size == 0:
        return np.empty((0, samples))
    varying = covariates[
        :, np.ptp(covariates, axis=0) > 1e-12 * np.abs(covariates).max(axis=0)
    ].astype(np.float64)
    varying -= varying.mean(axis=0)
    if not varying.size:
        return np.empty((0, samples))
    vectors, values, _ = np.linalg.svd(varying / np.linalg.norm(varying, axis=0), False)
    return np.ascontiguousarray(vectors[:, values > 1e-8].T)


def _survey(directions: Floats, height: int, reader: SliceReader, span: Span) -> Floats:
    """Each variable's mean, length after the projection, and two marks.

    `directions` are two random ones, which mark a row, and then the covariates' basis.
    """
    raw = reader.read(span)
    found = np.empty((4, len(raw)))
    found[0] = row_means(raw)
    for start in range(0, len(raw), height):
        chosen = np.arange(start, min(start + height, len(raw)))
        means = found[0, chosen]
        rows = centred(raw, chosen, means, np.ones(len(chosen)))
        with np.errstate(invalid="ignore", over="ignore"):
            squares = np.vecdot(rows, rows)
            products = directions @ rows.T
            left = squares - np.square(products[2:]).sum(axis=0)
            rounding = 1e-10 * squares + raw.shape[1] * np.square(1e-13 * means)
            lengths = np.sqrt(np.where(left < rounding, 0, left))
        found[:, start : start + height] = means, lengths, products[0], products[1]
    return found


def _representatives(marks: Floats, norms: Floats) -> Ints:
    """Rows are equal up to sign when their products with two random directions are."""
    first, second = marks * np.where(marks[0] < 0, -1, 1)
    order = np.argsort(first)
    steps = np.abs(np.diff(first[order])) + np.abs(np.diff(second[order]))
    opens = np.ones(len(order), bool)
    opens[1:] = steps >= _SAME * norms[order[1:]]
    representative = np.empty_like(order)
    representative[order] = np.minimum.reduceat(order, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    return representative
