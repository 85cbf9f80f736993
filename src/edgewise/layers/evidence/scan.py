"""One pass over a layer of sources: each target's strongest correlates, and those near it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.data.layer import Matrix
from edgewise.layers.adjustment.record import Adjustment
from edgewise.layers.evidence.cis import CisBands
from edgewise.layers.inputs import centred, row_means, stored
from edgewise.layers.scans.products import Product, paired
from edgewise.layers.scans.top_k import TopK
from edgewise.layers.study.variants import slices
from edgewise.runtime.executor import Arrays, Runtime

_DEPTH = 12
_TILE_CELLS, _PRODUCT_CELLS, _LARGE_CELLS = 1 << 17, 1 << 19, 1 << 20


@dataclass(frozen=True)
class _Targets:
    """What all slices share. `rows` are the targets, as the unwhitened sources must meet them."""

    rows: Floats
    product: Product
    adjustment: Adjustment
    floors: Floats
    near_floors: Floats


@dataclass(frozen=True)
class _Sources:
    span: slice
    gains: Floats | None
    near: CisBands | None


class Scanner:
    """Keeps the sources' lengths after the adjustment from the first pass to the later ones."""

    def __init__(self, sources: Matrix, adjustment: Adjustment, near: CisBands | None) -> None:
        self._sources, self._adjustment, self._near = sources, adjustment, near
        self._spans = slices(sources)
        self._gains: list[Floats | None] = [None] * len(self._spans)

    def scan(
        self,
        residuals: Floats,
        targets: Ints,
        floors: Floats,
        near_floors: Floats,
        runtime: Runtime,
    ) -> tuple[Ints, Ints, Floats]:
        """The sources, targets and sizes of correlations past the floors. Residuals have length 1.

        Of those that are not near, each target gets only its largest few.
        """
        rows = self._adjustment.whiten(residuals).astype(np.float32)
        request = _Targets(rows, Product(rows), self._adjustment, floors, near_floors)
        near, large = self._near, np.prod(self._sources.shape) >= _LARGE_CELLS
        parts = [
            _Sources(
                span,
                gains,
                near and CisBands(near.sources[span], near.targets[targets], near.limits),
            )
            for span, gains in zip(self._spans, self._gains, strict=True)
        ]
        results = runtime.spread(
            partial(_scan_slice, request),
            self._sources,
            parts,
            label="scanning" if large else "",
            checkpoint="associations" if large else "",
        )
        top_k = TopK(floors, _DEPTH)
        for found in results:
            top_k.merge(found)
        self._gains = [found["gains"] for found in results]
        sources, columns, sizes = top_k.entries()
        if near is not None:
            far = near.bands(sources, targets[columns]) == len(near.limits)
            sources, columns, sizes = (
                np.concatenate([own[far], *(found[key] for found in results)])
                for key, own in {"sources": sources, "columns": columns, "sizes": sizes}.items()
            )
        return sources, targets[columns], sizes


def correlations(rows: Floats, adjustment: Adjustment, sources: Matrix, span: slice) -> Floats:
    """Those of a slice of the sources with a few residuals of length 1."""
    raw = stored(sources.read(span))
    tile = centred(raw, np.arange(len(raw)), row_means(raw), np.ones(len(raw)), np.float32)
    lengths, targets = adjustment.lengths(tile), adjustment.whiten(rows).astype(np.float32)
    return np.asarray(tile @ targets.T / np.where(lengths > 0, lengths, np.inf)[:, None])


def _scan_slice(request: _Targets, sources: Matrix, part: _Sources) -> Arrays:
    raw, count = stored(sources.read(part.span)), len(request.rows)
    means = row_means(raw)
    gains = np.ones(len(raw), np.float32) if part.gains is None else part.gains
    height = max(min(_TILE_CELLS // raw.shape[1], _PRODUCT_CELLS // count) // 48, 2) * 48
    top_k, room = TopK(request.floors, _DEPTH), request.product.room(height)
    none: Ints = np.empty(0, np.int64)
    near_sources, near_columns = (none, none)
    if part.near is not None:
        near_sources, near_columns = part.near.pairs(slice(None), np.arange(count))
    sizes = np.empty(len(near_sources))
    for start in range(0, len(raw), height):
        chosen = np.arange(start, min(start + height, len(raw)))
        rows = centred(raw, chosen, means[chosen], gains[chosen], np.float32)
        if part.gains is None:
            lengths = request.adjustment.lengths(rows)
            gains[chosen] = 1 / np.where(lengths > 0, lengths, np.inf)
            rows *= gains[chosen, None]
        top_k.offer(*request.product.times(rows, room=room), part.span.start + chosen)
        if len(sizes):
            own = slice(*np.searchsorted(near_sources, [start, start + height]))
            sizes[own] = abs(
                paired(rows, near_sources[own] - start, request.rows, near_columns[own])
            )
    kept = sizes >= request.near_floors[near_columns]
    return top_k.packed() | {
        "gains": gains,
        "sources": part.span.start + near_sources[kept],
        "columns": near_columns[kept],
        "sizes": sizes[kept],
    }
