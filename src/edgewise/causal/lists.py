"""One list of variables per variable, as the rows of an array that is padded with −1."""

from collections.abc import Sequence

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.runtime.jit import kernel


def grouped(owners: Ints, members: Ints, size: int, most: int | None = None) -> Ints:
    """Each owner's members, in the order given."""
    order = np.argsort(owners, stable=True)
    owners, members = owners[order], members[order]
    place = np.arange(len(owners)) - np.searchsorted(owners, owners)
    width = int(place.max(initial=0)) + 1 if most is None else most
    lists = np.full((size, width), -1)
    fits = place < width
    lists[owners[fits], place[fits]] = members[fits]
    return lists


def inverted(lists: Ints, most: int | None = None) -> Ints:
    """For each variable, those that list it; those that list it early come first."""
    places, owners = np.nonzero(lists.T >= 0)
    return grouped(lists[owners, places], owners, len(lists), most)


def through(first: Ints, second: Ints) -> Ints:
    """What `second` lists for the variables that `first` lists."""
    reached = np.where(first[:, None, :] >= 0, second[first].transpose(0, 2, 1), -1)
    return reached.reshape(len(first), -1)


def padded(rows: Sequence[Sequence[int] | Ints]) -> Ints:
    """Rows of any lengths as one array."""
    table = np.full((len(rows), max(map(len, rows), default=0)), -1, np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table


def lengths(lists: Ints) -> Ints:
    return np.asarray(np.count_nonzero(lists >= 0, axis=1))


def compacted(lists: Ints, width: int | None = None) -> Ints:
    """The lists without padding inside them, repeats or their own variable, cut to `width`."""
    out = np.full((len(lists), width or max(lists.shape[1], 1)), -1)
    _compact(np.ascontiguousarray(lists), np.full(len(lists), -1), out)
    return out if width else out[:, : max(1, lengths(out).max())].copy()


def induced(lists: Ints, chosen: Bools) -> Ints:
    """The lists of the chosen variables, cut to the chosen. The others' are empty."""
    return compacted(np.where(chosen[lists] & chosen[:, None], lists, -1))


def blankets(parents: Ints, most: int) -> Ints:
    """Each variable's parents, then its children, then their other parents."""
    children = inverted(parents, min(most, 24))
    return compacted(np.hstack([parents, children, through(children, parents)]), most)


def triangles(parents: Ints) -> tuple[Ints, ...]:
    """Each as a child and two places among its first dozen parents: the second causes the first."""
    parents = parents[:, :12]
    joined = (parents[parents][:, :, None, :] == parents[:, None, :, None]).any(axis=3)
    return np.nonzero(joined & (parents >= 0)[:, :, None] & (parents >= 0)[:, None, :])


def shielded(parents: Ints) -> Ints:
    """The edges that lie in a triangle, each as a row of child and parent."""
    size, parents = len(parents), compacted(parents)
    child, i, j = triangles(parents)
    middle, top = parents[child, i], parents[child, j]
    edges = np.concatenate([child * size + middle, child * size + top, middle * size + top])
    return np.column_stack(np.divmod(np.unique(edges), size))


@kernel(allocates=False)
def _compact(lists: Ints, seen_by: Ints, out: Ints) -> None:
    for owner in range(len(lists)):
        count = 0
        seen_by[owner] = owner
        for place in range(lists.shape[1]):
            member = lists[owner, place]
            if member >= 0 and seen_by[member] != owner and count < out.shape[1]:
                seen_by[member] = owner
                out[owner, count] = member
                count += 1
