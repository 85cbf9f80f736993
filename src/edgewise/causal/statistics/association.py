"""How strongly each variable is associated with a child, given the child's parents.

This is the partial correlation of one-hot blocks, cheap enough to take against every variable. It
is a screen: it misses what no sum of the parents' effects shows, and takes no account of
interventions. With no parents, and complete discrete data, it is Pearson's χ².
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.statistics.bitsets import overlap
from edgewise.causal.statistics.sample import Sample
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

NO_ASSOCIATION = -1e9
_FAMILY_COLUMNS = 64
# Rare levels are pooled until the variables have about this many indicators in all.
_INDICATORS = 2048
_COLLINEAR = 1e-7
_TASK_WORK = 1 << 24

# It is shown some children and their associations, and may set any to NO_ASSOCIATION.
Veto = Callable[[Ints, Floats], None]


class AssociationScreen(NamedTuple):
    """Each variable as a block of columns: indicators of levels, or those of `Moments`."""

    rows: int
    first: Ints
    bits: Ints  # the indicators' bitsets; empty unless the sample is discrete
    shares: Floats  # each indicator's mean
    products: Floats  # `Moments.products`; empty if the sample is discrete
    # A block's squared length is Σ weight × column² + rest × (Σ column)², as in Pearson's χ².
    weights: Floats
    rest: Floats


def new_screen(sample: Sample, runtime: Runtime, *, products: bool = True) -> AssociationScreen:
    if not sample.discrete:
        moments = sample.moments(runtime, products=products)
        return product_screen(moments.products, moments.first, sample.rows)
    counts = sample.counts
    widths = np.minimum(sample.levels - 1, np.clip(_INDICATORS // len(sample), 4, 24))
    first = np.r_[0, np.cumsum(widths)]
    owner = np.repeat(np.arange(len(sample)), widths)
    bits = counts.bits[counts.first[owner] + np.arange(len(owner)) - first[owner]]
    sizes = np.bitwise_count(bits.view(np.uint64)).sum(axis=1)
    others = sample.rows - np.bincount(owner, sizes, len(sample))
    weights, rest = sample.rows / np.maximum(sizes, 1), sample.rows / np.maximum(others, 1)
    return AssociationScreen(
        sample.rows, first, bits, sizes / sample.rows, np.empty((0, 0)), weights, rest
    )


def product_screen(products: Floats, first: Ints, rows: int) -> AssociationScreen:
    """For variables that are blocks of orthonormal columns, from the products of those columns."""
    weights, no_bits = np.ones(first[-1]), np.empty((0, 0), np.int64)
    return AssociationScreen(
        rows, first, no_bits, weights, products, weights, np.zeros(len(first) - 1)
    )


def marginal(sample: Sample, runtime: Runtime, nodes: Sequence[int] | Ints) -> Floats:
    """Nodes × variables: each association as a normal deviate. It does no all-pairs work."""
    chosen = np.asarray(nodes, np.int64)
    screen = new_screen(sample, runtime, products=2 * len(chosen) > len(sample))
    found = np.empty((len(chosen), len(sample)), np.float32)

    def measure(part: slice) -> None:
        children = chosen[part]
        products, starts = screen.products, screen.first
        if not sample.discrete and not len(products):
            values = sample.moments(runtime, products=False).values
            own = [values[starts[child] : starts[child + 1]] for child in children]
            products, starts = np.vstack(own) @ values.T, np.zeros_like(starts)
            starts[children] = np.cumsum([0, *map(len, own)])[:-1]
        parents = np.empty((len(children), 0), np.int64)
        found[part] = _associations(screen._replace(products=products), starts, children, parents)

    runtime.map(measure, _parts(screen, len(chosen)))
    return found


def strongest(
    screen: AssociationScreen,
    children: Ints,
    parents: Ints,
    most: int,
    runtime: Runtime,
    veto: Veto | None = None,
) -> tuple[Ints, Floats]:
    """For each child, given its row of `parents`, the most associated variables and their deviates.

    Both `parents` and the variables that are returned are padded with −1.
    """
    most = min(most, len(screen.rest))
    top = np.empty((len(children), most), np.int64)
    strengths = np.empty((len(children), most), np.float32)

    def select(part: slice) -> None:
        found = _associations(screen, screen.first, children[part], parents[part])
        if veto:
            veto(children[part], found)
        top[part], strengths[part] = top_k(found, most)

    runtime.map(select, _parts(screen, len(children)))
    return top, strengths


def top_k(associations: Floats, most: int) -> tuple[Ints, Floats]:
    """The places of each row's highest associations, padded with −1, and their values."""
    best = np.sort(np.argpartition(-associations, most - 1)[:, :most])
    order = np.argsort(-np.take_along_axis(associations, best, 1), stable=True)
    best = np.take_along_axis(best, order, 1)
    values = np.take_along_axis(associations, best, 1)
    return np.where(values > NO_ASSOCIATION, best, -1), values


def _parts(screen: AssociationScreen, size: int) -> list[slice]:
    work = len(screen.weights) * max(screen.bits.shape[1], 32) * 4
    step = max(1, _TASK_WORK // max(work, 1))
    return [slice(start, start + step) for start in range(0, size, step)]


def _associations(screen: AssociationScreen, starts: Ints, children: Ints, parents: Ints) -> Floats:
    parents = np.ascontiguousarray(parents)
    height = _FAMILY_COLUMNS + int(np.diff(screen.first).max())
    found = np.empty((len(children), len(screen.rest)), np.float32)
    room = np.empty((height, len(screen.weights))), np.empty((height, 2), np.int64)
    _associate(screen, starts, children, parents, *room, found)
    return found


@kernel(allocates=False)
def _associate(
    screen: AssociationScreen,
    starts: Ints,
    children: Ints,
    parents: Ints,
    cross: Floats,
    family: Ints,
    found: Floats,
) -> None:
    """`starts` says where each variable's rows are in screen.products."""
    first = screen.first
    for index in range(len(children)):
        given = height = 0
        for place in range(parents.shape[1] + 1):
            is_child = place == parents.shape[1]
            member = children[index] if is_child else parents[index, place]
            width = first[member + 1] - first[member] if member >= 0 else 0
            given = height
            for column in range(width if is_child else min(width, _FAMILY_COLUMNS - height)):
                family[height, 0] = first[member] + column
                family[height, 1] = starts[member] + column
                height += 1
        _fill_covariances(screen, family, height, cross)
        _whiten(family, height, cross)
        _deviates(screen, cross, given, height, found[index])
        found[index, children[index]] = NO_ASSOCIATION
        for parent in parents[index]:
            if parent >= 0:
                found[index, parent] = NO_ASSOCIATION


@kernel(helper=True, allocates=False)
def _fill_covariances(screen: AssociationScreen, family: Ints, height: int, cross: Floats) -> None:
    bits, shares, share = screen.bits, screen.shares, 1 / screen.rows
    for column in range(len(bits)):
        for i in range(height):
            both = overlap(bits[family[i, 0]], bits[column])
            cross[i, column] = both * share - shares[family[i, 0]] * shares[column]
    for i in range(0 if len(bits) else height):
        products = screen.products[family[i, 1]]
        for column in range(len(products)):
            cross[i, column] = products[column] * share


@kernel(helper=True, allocates=False)
def _whiten(family: Ints, height: int, cross: Floats) -> None:
    """Turn row i into covariances with the family's column i, given its earlier ones (Cholesky)."""
    for i in range(height):
        row = cross[i]
        for j in range(i):
            earlier, slope = cross[j], cross[j, family[i, 0]]
            for column in range(len(row)):
                row[column] -= slope * earlier[column]
        variance = row[family[i, 0]]
        scale = 1 / math.sqrt(variance) if variance > _COLLINEAR else 0.0
        for column in range(len(row)):
            row[column] *= scale


@kernel(helper=True, allocates=False)
def _deviates(
    screen: AssociationScreen, cross: Floats, given: int, height: int, found: Floats
) -> None:
    first, weights = screen.first, screen.weights
    for variable in range(len(found)):
        explained = shared = 0.0
        for i in range(height):
            total = length = 0.0
            for column in range(first[variable], first[variable + 1]):
                total += cross[i, np.uint64(column)]
                length += weights[np.uint64(column)] * cross[i, np.uint64(column)] ** 2
            length += screen.rest[variable] * total * total
            explained += length if i < given else 0.0
            shared += length if i >= given else 0.0
        width = first[variable + 1] - first[variable]
        chi_square = screen.rows * shared / max(1 - explained / max(width, 1), _COLLINEAR)
        freedom = max(width * (height - given), 1)
        found[variable] = math.sqrt(2 * chi_square) - math.sqrt(2 * freedom - 1)
