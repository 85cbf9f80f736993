"""Relatives, as in a linear mixed model: samples covary as share × K + (1 − share) × I.

K is sparse, as in fastGWA (Jiang et al., 2019): only families have entries. So whitening is one
small matrix per family, and costs nothing where nobody is related.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from edgewise.arrays import Bools, Floats, Ints
from edgewise.data.layer import Matrix
from edgewise.layers.adjustment.ancestry import MOST_COMPONENTS, leading, spaced
from edgewise.layers.problem import Sparse
from edgewise.layers.study.variants import unit_rows
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.messages import Note, listed

# With this many variants, a relationship has a standard error of about 0.015.
_VARIANTS, _FEWEST_VARIANTS = 5000, 50
_MOST_CELLS, _TILE_CELLS = 1 << 24, 1 << 21
# A component of K with a larger eigenvalue is a population, or a family as large as one.
_POPULATION = 8.0
# A fuller matrix multiplies faster as a dense one.
_DENSE = 0.03
_SHARES = np.linspace(0, 0.95, 20)


@dataclass(frozen=True, eq=False)
class Relatedness:
    """`matrix` is K, with a unit diagonal. `share` is its part of a layer's variance."""

    matrix: Sparse
    share: float = 0.0

    def on(self, samples: Ints) -> "Relatedness":
        return replace(self, matrix=self.matrix[samples][:, samples])

    def whitener(self) -> Sparse | None:
        """The covariance's inverse root, scaled to keep the variance of independent noise."""
        if not self.share or self.matrix.nnz == self.matrix.shape[0]:
            return None
        spectra, count = self._spectra, self.matrix.shape[0]
        gains = [(self.share * each.values + 1 - self.share) ** -0.5 for each in spectra]
        size = np.sqrt(sum(np.square(each).sum() for each in gains) / count)
        blocks = [
            (
                ((each.vectors * own[:, None] / size) @ each.vectors.swapaxes(1, 2)).ravel(),
                *each.cells,
            )
            for each, own in zip(spectra, gains, strict=True)
        ]
        whitener = _assembled(blocks, count)
        return whitener.toarray() if whitener.nnz > _DENSE * count**2 else whitener

    def fitted(self, residuals: Floats) -> float:
        """The share with the highest likelihood for these variables (rows), taken together."""
        values = np.concatenate([each.values.ravel() for each in self._spectra])
        rotated = (
            each.vectors.swapaxes(1, 2) @ residuals.T[each.members] for each in self._spectra
        )
        squares = np.concatenate([np.square(each).mean(axis=2).ravel() for each in rotated])
        variances = _SHARES[:, None] * values + 1 - _SHARES[:, None]
        deviance = np.log(variances).mean(axis=1) + np.log((squares / variances).mean(axis=1))
        return float(_SHARES[deviance.argmin()].round(2))

    @cached_property
    def _spectra(self) -> list["_Spectra"]:
        spectra = []
        for members, rows, columns in _families(self.matrix):
            blocks = np.asarray(self.matrix[rows, columns]).reshape(*members.shape, -1)
            values, vectors = np.linalg.eigh(blocks)
            spectra.append(_Spectra(members, (rows, columns), np.maximum(values, 0), vectors))
        return spectra


class _Spectra(NamedTuple):
    """The families of one size, with the eigenvalues and eigenvectors of their blocks of K."""

    members: Ints
    cells: tuple[Ints, Ints]
    values: Floats
    vectors: Floats


def _families(links: Sparse) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each size of family: their members in rows, and all the pairs inside them."""
    family = connected_components(links, directed=False)[1]
    sizes = np.bincount(family)[family]
    order = np.argsort(family, kind="stable")
    for size in np.unique(sizes).tolist():
        members = order[sizes[order] == size].reshape(-1, size)
        yield members, members.repeat(size, axis=1).ravel(), np.tile(members, size).ravel()


def _assembled(parts: list[tuple[Floats, Ints, Ints]], size: int) -> Sparse:
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return sp.csr_array((values, (rows, columns)), (size, size))


def from_genotypes(calls: Matrix, present: Bools) -> Sparse | None:
    """K, or None if no pair is closer than chance and ancestry make them.

    `calls` are those of the `present` samples. The others count as unrelated.
    """
    variants, count = calls.shape
    most = min(_VARIANTS, max(_MOST_CELLS // count, _VARIANTS // 4))
    rows, means, gains = unit_rows(calls.read(spaced(variants, most)))
    # Two strangers who share a rare allele would look related.
    rows = rows[(gains > 0) & (np.minimum(means, 2 - means) > 0.1)]
    if len(rows) < _FEWEST_VARIANTS:
        return None
    values, vectors = leading(rows[:: 1 + len(rows) // 2000], MOST_COMPONENTS)
    values *= count / len(rows[:: 1 + len(rows) // 2000])
    populations = vectors[:, values > _POPULATION * (1 + np.sqrt(count / len(rows))) ** 2]
    rows -= rows @ populations @ populations.T
    samples = np.ascontiguousarray(rows.T)
    samples /= np.maximum(np.linalg.norm(samples, axis=1, keepdims=True), 1e-6)
    links = _close_pairs(samples)
    if links.nnz <= count:
        return None
    places, absent = np.flatnonzero(present), np.flatnonzero(~present)
    parts: list[tuple[Floats, Ints, Ints]] = [(np.ones(len(absent)), absent, absent)]
    for members, ones, others in _families(links):
        blocks = samples[members] @ samples[members].swapaxes(1, 2)
        parts.append((np.where(ones == others, 1.0, blocks.ravel()), places[ones], places[others]))
    return _assembled(parts, len(present))


def _close_pairs(samples: Floats) -> Sparse:
    """Chance relationships spread widely in a cross, so the threshold follows their spread."""
    count = len(samples)
    some = np.arctanh(np.clip(samples[spaced(count, 50)] @ samples.T, -0.99, 0.99))
    low, middle = np.quantile(some, [0.16, 0.5])
    chance = np.tanh(middle - (middle - low) * 1.1 * ndtri(0.01 / count**2))
    least = min(max(chance, THRESHOLDS.relationship), 0.99)
    height = max(_TILE_CELLS // count, 1)
    tiles = (samples[start : start + height] @ samples.T for start in range(0, count, height))
    return sp.vstack([sp.csr_array(tile > least) for tile in tiles], "csr")


def describe(matrix: Sparse, samples: pd.Index) -> list[Note]:
    pairs = sp.triu(matrix, 1, format="coo")
    close, same = pairs.data > THRESHOLDS.relationship, pairs.data > THRESHOLDS.duplicate
    related = len(np.union1d(pairs.row[close], pairs.col[close]))
    message = f"{related:,} samples have a relative in the study. A mixed model allows for that."
    notes = [Note("relatedness", message)]
    if same.any():
        twins = map(
            " and ".join, zip(samples[pairs.row[same]], samples[pairs.col[same]], strict=True)
        )
        message = (
            "Some samples are genetically the same, as twins, clones or "
            f"repeats are: {listed(twins)}. They are kept, and count as relatives."
        )
        notes.append(Note("duplicate samples", message))
    return notes
