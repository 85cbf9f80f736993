"""One output's lasso on its working set. G is built only for the entries that take part."""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.scans.products import aligned
from edgewise.layers.solvers.column.lasso import Lasso, descend, new_lasso
from edgewise.layers.solvers.column.rows import combine, dot, extend_gram
from edgewise.runtime.jit import kernel
from edgewise.runtime.vectors import WIDTH


class Sets(NamedTuple):
    """The working sets, as `State` describes them. `places` are the outputs' rows in their Σ."""

    places: Ints
    starts: Ints
    partners: Ints
    coefficients: Floats
    targets: Floats
    limits: Floats


class Active(NamedTuple):
    """One thread's scratch space. Member s of the lasso is the working entry `entries[s]`, at
    `rows[s]` of the table. The members that are outputs are `inner`, at `columns` of Σ."""

    lasso: Lasso
    entries: Ints
    rows: Ints
    inner: Ints
    columns: Ints
    taken: Bools  # per entry of the working set
    weights: Floats
    line: Floats


def new_active(widest: int, sigma: Floats, table: Floats) -> Active:
    entries, rows, inner, columns = np.zeros((4, widest + 4), np.int64)
    taken, weights = np.zeros(widest, bool), np.zeros(widest + 4, sigma.dtype)
    line = aligned((1, max(sigma.shape[1], table.shape[1])), sigma.dtype)
    lasso = new_lasso(widest + 4, sigma.dtype.name)
    return Active(lasso, entries, rows, inner, columns, taken, weights, line)


@kernel(helper=True, allocates=False, inline=True)
def covariance(sigma: Floats, strip: int, a: int, b: int) -> float:
    """Σab, while the columns from `strip` on may lag behind their rows."""
    turned = np.uint64(b - strip) < np.uint64(WIDTH)
    return sigma[np.uint64(b if turned else a), np.uint64(a if turned else b)]  # type: ignore[no-any-return]


@kernel(helper=True, allocates=False, fastmath=True)
def solve_output(
    j: int, strip: int, sigma: Floats, table: Floats, sets: Sets, active: Active, noise: float
) -> tuple[int, int]:
    """Count the members and the outputs among them, and leave the new mean in `active.line`."""
    built = count = inner = 0
    first, lasso = sets.starts[j], active.lasso
    for e in range(first, sets.starts[j + 1]):
        active.entries[count] = e
        active.taken[e - first] = sets.coefficients[e] != 0
        count += active.taken[e - first]
    while True:
        inner = _build(strip, sigma, table, sets, active, built, count, inner)
        descend(lasso, count, noise)
        for s in range(count):
            active.weights[s] = lasso.z[s]
        combine(table, active.rows, active.weights, count, active.line)
        built = count
        for e in range(first, sets.starts[j + 1]):
            if not active.taken[e - first]:
                slope = _slope(e, strip, sigma, table, sets, active, inner)
                active.entries[count] = e
                active.taken[e - first] = abs(slope) > sets.limits[e] * (1 + noise)
                count += active.taken[e - first]
        if count == built:
            return count, inner


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def _build(
    strip: int,
    sigma: Floats,
    table: Floats,
    sets: Sets,
    active: Active,
    built: int,
    count: int,
    inner: int,
) -> int:
    """Give the members from `built` on their rows of G and their slopes, and count the outputs."""
    lasso, known = active.lasso, inner
    gram = lasso.gram
    for s in range(built, count):
        e = active.entries[s]
        row = sets.partners[e]
        lasso.z[s], lasso.penalties[s], active.rows[s] = sets.coefficients[e], sets.limits[e], row
        if row < len(sets.places):
            active.inner[inner], active.columns[inner] = s, sets.places[row]
            inner += 1
    extend_gram(table, active.rows, built, count, gram)
    for u in range(known, inner):
        own, column = gram[active.inner[u]], active.columns[u]
        for v in range(u + 1):
            own[np.uint64(active.inner[v])] += covariance(sigma, strip, column, active.columns[v])
    for s in range(built, count):
        for t in range(s):
            gram[t, np.uint64(s)] = gram[np.uint64(s), t]
    for s in range(built, count):
        slope, own = sets.targets[active.entries[s]], gram[s]
        for t in range(count):
            slope -= own[t] * lasso.z[t]
        lasso.slopes[0, s], lasso.inverses[s] = slope, 1 / own[s]
    return inner


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def _slope(
    e: int, strip: int, sigma: Floats, table: Floats, sets: Sets, active: Active, inner: int
) -> float:
    """Of an entry that is no member."""
    row = sets.partners[e]
    slope: float = sets.targets[e] - dot(table, row, active.line)
    if row < len(sets.places):
        place = sets.places[row]
        for u in range(inner):
            weight = active.lasso.z[np.uint64(active.inner[u])]
            slope -= weight * covariance(sigma, strip, active.columns[u], place)
    return slope
