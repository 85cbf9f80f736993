"""Population structure: principal components of genotypes that linkage does not explain.

In a cross, the leading components are stretches of chromosome, and adjusting for them would remove
real eQTLs. So only variants that are unlinked to each other are used, and only components that
stand clear of the largest that such variants give by chance (the Marchenko–Pastur edge).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

from edgewise.arrays import Floats, Ints
from edgewise.data.layer import Matrix
from edgewise.layers.adjustment.regression import regress
from edgewise.layers.study.variants import unit_rows
from edgewise.messages import InputError

MOST_COMPONENTS = 10
# So many evenly spaced variants are used, and so many of their calls are held at once.
_MOST_VARIANTS, _MOST_CELLS = 20_000, 20_000_000
_LINKED_R2 = 0.1
_LINKAGE_SAMPLES = 1000
_TILE = 192
# Samples form separate populations when these leave less than this share of the scores' variance.
_WITHIN_POPULATIONS = 0.2
_POWER_STEPS = 25
# A component dominates when it is this many times the next. In fewer variants it may be one locus.
_DOMINANT, _FEWEST_FOR_DOMINANT = 4, 100


class Components(NamedTuple):
    """scores = (calls of `variants` − centre) @ loadings, with unit variance."""

    variants: Ints
    centre: Floats
    loadings: Floats
    scores: Floats


def population_components(
    matrix: Matrix,
    design: Floats,
    count: int | None,
    whiten: Callable[[Floats], Floats],
    distinct: float,
) -> Components | None:
    """`count` components beyond what the covariates explain, or as many as show structure.

    Families would pass for populations, so `whiten` makes the samples unrelated first. Twins
    stay alike, so the samples count as only so many `distinct` ones.
    """
    total, samples = matrix.shape
    held = spaced(total, min(_MOST_VARIANTS, max(_MOST_CELLS // samples, _TILE)))
    rows = whiten(unit_rows(matrix.read(held))[0])
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    if (vectors := _directions(rows, whiten(design.T).T, count, distinct)) is None:
        return None
    vectors = whiten(vectors.T).T
    # One more power step, over all the variants that the model will keep, a few at a time.
    variants = spaced(total, _MOST_VARIANTS)
    centres, loadings, scores = [], [], np.zeros(vectors.shape)
    for start in range(0, len(variants), _TILE):
        rows, centre, gains = unit_rows(matrix.read(variants[start : start + _TILE]))
        products = rows @ vectors
        scores += rows.T @ products
        centres.append(centre)
        loadings.append(products * gains[:, None])
    spread = scores.std(axis=0)
    return Components(variants, np.hstack(centres), np.vstack(loadings) / spread, scores / spread)


def spaced(total: int, most: int) -> Ints:
    return np.linspace(0, total - 1, min(total, most)).astype(np.intp)


def _directions(rows: Floats, design: Floats, count: int | None, distinct: float) -> Floats | None:
    """The components of the unlinked rows, as vectors over the samples."""
    samples = rows.shape[1]
    known = orth(design - design.mean(axis=0)).astype(np.float32)
    local = _without_dominant(unit_rows(rows[:, spaced(samples, _LINKAGE_SAMPLES)])[0])
    # Comparing neighbours is quick, and usually ends the matter. But a file may be in any order.
    for window in _TILE, len(rows):
        kept = _unlinked(local, window)
        local, rows = local[kept], _compacted(rows, kept, known)
        values, vectors = leading(rows, count or MOST_COMPONENTS)
        edge = (1 + np.sqrt(len(rows) / max(distinct - 1 - known.shape[1], 1))) ** 2
        # The margin allows for the weak linkage that is left.
        clear = int(np.count_nonzero(values > 1.05 * edge + 0.8))
        if not (count or clear):
            return None
    if (count or clear) > np.count_nonzero(values > 1e-3):
        raise InputError(f"The genotypes do not have {count} ancestry components. Ask for fewer.")
    return vectors[:, : count or clear]


def _compacted(rows: Floats, kept: Ints, known: Floats) -> Floats:
    """The kept rows less their part in the span of `known`, written over the first rows."""
    for start in range(0, len(kept), _TILE):
        tile = rows[kept[start : start + _TILE]]
        rows[start : start + len(tile)] = tile - tile @ known @ known.T
    return rows[: len(kept)]


def memberships(scores: Floats) -> Floats:
    """If the samples fall into distinct populations, what those say beyond the scores.

    Scores from few variants are noisy, and would leave part of a shift between populations.
    """
    from scipy.cluster.vq import kmeans

    groups = scores.shape[1] + 1
    centres = kmeans(scores, groups, iter=5, seed=0)[0]
    distances = np.square(scores[:, None] - centres).sum(axis=2)
    if distances.min(axis=1).mean() > _WITHIN_POPULATIONS * scores.shape[1]:
        return np.empty((len(scores), 0))
    member = np.eye(len(centres))[distances.argmin(axis=1), 1:]
    return regress(member.T, scores)[1].T


def _without_dominant(rows: Floats) -> Floats:
    """The rows less any components that dwarf the rest, and would make them all seem linked."""
    if len(rows) < _FEWEST_FOR_DOMINANT:
        return rows
    values, vectors = leading(rows[:: 1 + len(rows) // 2000], MOST_COMPONENTS // 2)
    drops = np.flatnonzero((values[:-1] > _DOMINANT * values[1:]) & (values[1:] > 1))
    if not len(drops):
        return rows
    dominant = vectors[:, : drops[-1] + 1]
    return unit_rows(rows - rows @ dominant @ dominant.T)[0]


def _unlinked(rows: Floats, window: int) -> Ints:
    """The rows that are correlated with none of the `window` before them."""
    by_chance = -np.expm1(-2 * np.log(20 * window) / rows.shape[1])
    largest, earlier = np.empty(len(rows)), np.tri(_TILE, k=-1, dtype=np.float32)
    for start in range(0, len(rows), _TILE):
        first = max(start - window, 0)
        r = rows[start : start + _TILE] @ rows[first : start + _TILE].T
        r[:, start - first :] *= earlier[: len(r), : len(r)]
        largest[start : start + _TILE] = np.maximum(r.max(axis=1), -r.min(axis=1))
    return np.flatnonzero(largest**2 < max(_LINKED_R2, by_chance))


def leading(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of the rows' correlations, with their vectors over the samples."""
    wide = len(rows) < rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    basis = np.random.default_rng(0).standard_normal((len(gram), count + 6), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(gram @ basis)[0]
    if wide:
        basis = np.linalg.qr(rows.T @ basis)[0]
    projected = (rows @ basis).astype(np.float64)
    values, rotation = np.linalg.eigh(projected.T @ projected)
    return values[::-1][:count], basis @ rotation[:, ::-1][:, :count].astype(np.float32)
