"""Σ as dense diagonal blocks, one for each connected part of the working graph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.layers.problem import TooLargeError
from edgewise.layers.scans.products import aligned
from edgewise.layers.solvers.column.strips import FEWEST_TO_GROUP
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from edgewise.runtime.vectors import WIDTH, whole_vectors

R = TypeVar("R")

# Small components share a block, so that each call of a kernel has enough to do.
_SHARED_SIZE = 128
_CELLS_PER_TASK = 1 << 20


@dataclass(eq=False)
class DiagonalBlock:
    """Some outputs, from `start` on in the order, and their Σ, padded by zeros to whole strips."""

    start: int
    members: Ints
    sigma: Floats
    relaxation: float = 1.0


class Blocks:
    """Output j is number `ranks[j]` in the `order`, and `places[j]` in the block `labels[j]`."""

    def __init__(self, order: Ints, cuts: list[int], dtype: type, allowed: float) -> None:
        self.order, self.dtype = order, dtype
        sizes = np.diff(cuts)
        heights = np.array([whole_vectors(size) for size in sizes.tolist()])
        # An odd number of cache lines per row keeps a column from falling in few cache sets.
        strides = heights | WIDTH
        ends = np.cumsum(heights * strides)
        self.bytes = int(ends[-1]) * np.dtype(dtype).itemsize
        if self.bytes > allowed:
            raise TooLargeError(
                f"The column solver needs {2 * self.bytes / 1e9:.2g} GB or more for "
                f"{sizes.max():,} connected outputs. Allow more memory, or use the block solver."
            )
        self.cells = aligned((int(ends[-1]),), dtype)
        self.ranks = np.empty_like(order)
        self.ranks[order] = np.arange(len(order))
        self.labels = np.repeat(np.arange(len(sizes)), sizes)[self.ranks]
        self.places = self.ranks - np.array(cuts)[self.labels]
        self._offsets = (ends - heights * strides)[self.labels] + self.places * strides[self.labels]
        self.blocks = [
            DiagonalBlock(start, order[start:stop], cells.reshape(height, -1))
            for (start, stop), height, cells in zip(
                pairwise(cuts), heights, np.split(self.cells, ends[:-1]), strict=True
            )
        ]

    @classmethod
    def diagonal(cls, variances: Floats, dtype: type) -> "Blocks":
        count = len(variances)
        made = cls(np.arange(count), [*range(0, count, 16), count], dtype, np.inf)
        made.cells[:] = 0
        made.cells[made._offsets + made.places] = variances
        return made

    def regrouped(self, starts: Ints, neighbours: Ints, dtype: type, runtime: Runtime) -> "Blocks":
        """The same Σ, in blocks that no edge of this graph (in CSR form) leaves."""
        inside = np.repeat(self.labels, np.diff(starts)) == self.labels[neighbours]
        if dtype == self.dtype and inside.all():
            return self
        order, opens = np.empty_like(self.order), np.zeros(len(self.order), bool)
        _walk(starts, neighbours, np.argsort(-np.diff(starts), kind="stable"), order, opens)
        firsts = np.flatnonzero(opens)
        large = np.diff(firsts, append=len(order)) >= _SHARED_SIZE
        apart = large | np.roll(large, 1) | (np.diff(firsts // _SHARED_SIZE, prepend=-1) > 0)
        cuts = [*firsts[apart].tolist(), len(order)]
        made = Blocks(order, cuts, dtype, 0.8 * runtime.memory - self.bytes)
        cells: Floats = self.cells.astype(dtype, copy=False)

        def fill(block: DiagonalBlock) -> None:
            labels, places, offsets = (
                known[block.members] for known in (self.labels, self.places, self._offsets)
            )
            by_label = np.argsort(labels, stable=True)
            firsts, lasts = (np.searchsorted(labels[by_label], labels + past) for past in (0, 1))
            gather = partial(
                _gather, cells, offsets, firsts, lasts, by_label, places[by_label], block.sigma
            )
            step = max(1, _CELLS_PER_TASK // len(labels))
            runtime.map(lambda top: gather(top, top + step), range(0, len(block.sigma), step))
            block.relaxation = self.blocks[labels[0]].relaxation

        made.map(fill, runtime)
        return made

    def map(self, task: Callable[[DiagonalBlock], R], runtime: Runtime) -> list[R]:
        """A thread for each block. One that the others would wait for goes alone, with them all."""
        share = max(len(self.cells) / min(runtime.threads, 3), FEWEST_TO_GROUP**2)
        small = [block for block in self.blocks if block.sigma.size <= share]
        done = dict(zip(small, runtime.map(task, small), strict=True))
        return [done[block] if block in done else task(block) for block in self.blocks]

    def at(self, rows: Ints, columns: Ints) -> Floats:
        """These entries of Σ, each of which lies within a block."""
        return np.asarray(self.cells[self._offsets[rows] + self.places[columns]])

    def subtract_from(self, tile: Floats, start: int) -> None:
        """Take Σ from a tile of a matrix in this order, whose rows begin at `start`."""
        stop = start + len(tile)
        first, last = self.labels[self.order[[start, stop - 1]]]
        for block in self.blocks[first : last + 1]:
            top, bottom = max(start, block.start), min(stop, block.start + len(block.members))
            part = block.sigma[top - block.start : bottom - block.start, : bottom - block.start]
            tile[top - start : bottom - start, block.start : bottom] -= part


@kernel
def _walk(starts: Ints, neighbours: Ints, roots: Ints, order: Ints, opens: Ints) -> None:
    """Order the nodes breadth first, so that successive ones share neighbours, and so rows of Σ."""
    seen = np.zeros(len(order), np.bool_)
    done = filled = 0
    for root in roots:
        if seen[root]:
            continue
        seen[root] = opens[filled] = True
        order[filled] = root
        filled += 1
        while done < filled:
            for e in range(starts[order[done]], starts[order[done] + 1]):
                if not seen[neighbours[e]]:
                    seen[neighbours[e]] = True
                    order[filled] = neighbours[e]
                    filled += 1
            done += 1


@kernel(allocates=False)
def _gather(
    cells: Floats,
    offsets: Ints,
    firsts: Ints,
    lasts: Ints,
    columns: Ints,
    places: Ints,
    sigma: Floats,
    top: int,
    bottom: int,
) -> None:
    """Fill some rows. Row i was at `offsets[i]` in `cells`, and the entries from `firsts[i]` to
    `lasts[i]` name the `columns` that shared its block, and their `places` in it."""
    for i in range(top, min(bottom, len(sigma))):
        row = sigma[i]
        for k in range(len(row)):
            row[k] = 0
        if i < len(offsets):
            old, span = cells[offsets[i] :], slice(firsts[i], lasts[i])
            for column, place in zip(columns[span], places[span]):  # noqa: B905
                row[np.uint64(column)] = old[np.uint64(place)]
