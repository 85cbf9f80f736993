"""Each output's largest entries in a matrix that goes by in tiles."""

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.runtime.jit import kernel

# Entries this near their penalty are reported too, since a small step may carry them over it.
NEAR = 0.98
# A tile is read in whole chunks of columns, so it must be padded to them.
_CHUNK = 64


class TopK:
    """Per column, the `depth` largest sizes above its floor, and the rows that they came from.

    A size and its row are packed in one integer, so ties break alike in any order of arrival.
    `floors` rise as the lists fill, and bound every size that is not listed.
    """

    def __init__(self, floors: Floats, depth: int) -> None:
        self._padded = np.full(len(floors) + _CHUNK, np.inf, np.float32)
        self.floors = self._padded[: len(floors)]
        self.floors[:] = floors
        self._heaps = np.zeros((len(floors), depth), np.int64)
        self._counts = np.zeros(len(floors), np.int64)

    def offer(self, tile: Floats, errors: Floats, rows: Ints, *, mirrored: bool = False) -> None:
        """Take the sizes |tile| + errors. If `mirrored`, the matrix is symmetric, and only the
        tile's part below the diagonal is read."""
        _offer(tile, errors, rows, mirrored, self._padded, self._heaps, self._counts)

    def packed(self) -> dict[str, Ints]:
        """The lists in a small form, for `merge`."""
        held = np.arange(self._heaps.shape[1]) < self._counts[:, None]
        return {"counts": self._counts, "keys": self._heaps[held]}

    def merge(self, other: dict[str, Ints]) -> None:
        _merge(other["counts"], other["keys"], self.floors, self._heaps, self._counts)

    def entries(self) -> tuple[Ints, Ints, Floats]:
        """The rows, columns and sizes of all listed entries, in no fixed order within a column."""
        keys = self.packed()["keys"]
        columns = np.repeat(np.arange(len(self._counts)), self._counts)
        return keys & 0xFFFFFFFF, columns, (keys >> 32).astype(np.int32).view(np.float32)


@kernel
def _offer(
    tile: Floats,
    errors: Floats,
    rows: Ints,
    mirrored: bool,
    floors: Floats,
    heaps: Ints,
    counts: Ints,
) -> None:
    hits = np.empty(_CHUNK, np.int64)
    for i in range(len(rows)):
        row, error = rows[i], errors[i]
        width = row if mirrored else len(counts)
        for start in range(0, width, _CHUNK):
            own = floors[row] if mirrored else np.float32(np.inf)
            first, passed = np.uint64(start), False
            for t in range(_CHUNK):
                j = first + np.uint64(t)
                size = abs(tile[i, j]) + error
                passed |= size >= min(floors[j], own)
            if not passed:
                continue
            found = 0
            for t in range(min(_CHUNK, width - start)):  # A branch here would be mispredicted.
                j = first + np.uint64(t)
                size = abs(tile[i, j]) + error
                hits[found] = start + t
                found += (size >= floors[j]) | (size >= own)
            for hit in range(found):
                column = hits[hit]
                size = np.float32(abs(tile[i, column]) + error)
                bits = np.int64(size.view(np.int32)) << 32
                if size >= floors[column]:
                    _push(column, bits | row, floors, heaps, counts)
                if size >= own:
                    _push(row, bits | column, floors, heaps, counts)


@kernel
def _merge(sizes: Ints, keys: Ints, floors: Floats, heaps: Ints, counts: Ints) -> None:
    start = 0
    for column in range(len(sizes)):
        for e in range(start, start + sizes[column]):
            _push(column, keys[e], floors, heaps, counts)
        start += sizes[column]


@kernel(helper=True, allocates=False, inline=True)
def _push(column: int, key: int, floors: Floats, heaps: Ints, counts: Ints) -> None:
    """Add to a heap with its least key on top, which a larger key replaces once it is full."""
    place, depth = counts[column], heaps.shape[1]
    if place < depth:
        counts[column] += 1
        while place > 0 and heaps[column, (place - 1) >> 1] > key:
            heaps[column, place] = heaps[column, (place - 1) >> 1]
            place = (place - 1) >> 1
    elif key > heaps[column, 0]:
        place, child = 0, 1
        while child < depth:
            child += heaps[column, min(child + 1, depth - 1)] < heaps[column, child]
            if heaps[column, child] >= key:
                break
            heaps[column, place] = heaps[column, child]
            place, child = child, 2 * child + 1
    else:
        return
    heaps[column, place] = key
    if counts[column] == depth:
        floors[column] = np.int32(heaps[column, 0] >> 32).view(np.float32)
