"""Arithmetic on whole rows of Σ and of the table of M and X, in the rows' own precision."""

from typing import Any

from edgewise.arrays import Floats, Ints
from edgewise.runtime.jit import kernel
from edgewise.runtime.vectors import WIDTH, across, flushed, put, total, zeros_as

_Four = tuple[Any, Any, Any, Any]


@kernel(helper=True, allocates=False, inline=True)
def dot(matrix: Floats, row: int, line: Floats) -> float:
    """Of a row and a `line`, which is a matrix of one row."""
    sums = zeros_as(matrix)
    for k in range(0, matrix.shape[1], WIDTH):
        sums += across(matrix, row, k) * across(line, 0, k)
    return total(sums)


@kernel(helper=True, allocates=False)
def combine(matrix: Floats, rows: Ints, weights: Floats, count: int, line: Floats) -> None:
    """line = Σ weights × rows of the matrix, four rows to a pass. Both lists have room for that."""
    for s in range(count, count + 4):
        rows[s], weights[s] = rows[count - 1] if count else 0, 0
    for s in range(0, max(count, 1), 4):
        a, b, c, d = rows[s], rows[s + 1], rows[s + 2], rows[s + 3]
        of_a, of_b, of_c, of_d = weights[s], weights[s + 1], weights[s + 2], weights[s + 3]
        for k in range(0, matrix.shape[1], WIDTH):
            sums = across(line, 0, k) if s else zeros_as(line)
            sums += of_a * across(matrix, a, k) + of_b * across(matrix, b, k)
            put(line, 0, k, sums + of_c * across(matrix, c, k) + of_d * across(matrix, d, k))


@kernel(helper=True, allocates=False, inline=True)
def relaxed(old: Floats, update: Floats, relaxation: float, tiny: float) -> Floats:
    """A vector moved past its update. Tiny entries would turn subnormal."""
    return flushed((1 - relaxation) * old + relaxation * update, tiny)


@kernel(helper=True, allocates=False)
def relax(matrix: Floats, row: int, line: Floats, relaxation: float, tiny: float) -> float:
    """Move a row past its update, and return its square."""
    squares = zeros_as(matrix)
    for k in range(0, matrix.shape[1], WIDTH):
        values = relaxed(across(matrix, row, k), across(line, 0, k), relaxation, tiny)
        put(matrix, row, k, values)
        squares += values * values
    return total(squares)


@kernel(helper=True, allocates=False, fastmath=True)
def extend_gram(table: Floats, rows: Ints, built: int, count: int, gram: Floats) -> None:
    """Fill the lower triangle's rows from `built` to `count` with products of the table's rows.

    It goes in 4×4 tiles, for which `rows` and `gram` have room to spare.
    """
    for s in range(count, count + 3):
        rows[s] = rows[0]
    zero = table.dtype.type(0)
    for s in range(built, count, 4):
        own = rows[s], rows[s + 1], rows[s + 2], rows[s + 3]
        for t in range(0, min(s + 4, count), 4):
            e, f, g, h = rows[t], rows[t + 1], rows[t + 2], rows[t + 3]
            a = b = c = d = zero, zero, zero, zero
            for k in range(table.shape[1]):
                values = table[e, k], table[f, k], table[g, k], table[h, k]
                a, b = _add(a, table[own[0], k], values), _add(b, table[own[1], k], values)
                c, d = _add(c, table[own[2], k], values), _add(d, table[own[3], k], values)
            for u, sums in enumerate((a, b, c, d)):
                gram[s + u, t], gram[s + u, t + 1], gram[s + u, t + 2], gram[s + u, t + 3] = sums


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def _add(sums: _Four, weight: float, values: _Four) -> _Four:
    a, b, c, d = values
    return sums[0] + weight * a, sums[1] + weight * b, sums[2] + weight * c, sums[3] + weight * d
