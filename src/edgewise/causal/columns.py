"""A table's columns in their own values: where missing, some of their rows, and as regressors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgewise.arrays import Array, Bools, Floats, Ints
from edgewise.data.table import MISSING_LEVEL, Column


def present(column: Column) -> Bools:
    if column.kind == "continuous":
        return ~np.isnan(column.values)
    return np.asarray(column.values != MISSING_LEVEL)


def complete_rows(columns: Sequence[Column]) -> Bools:
    return np.asarray(np.logical_and.reduce([present(column) for column in columns]))


def numbers_of(column: Column) -> Floats | None:
    """The values as numbers, with NaN if missing, or None if the levels are words."""
    if column.kind == "continuous":
        return column.values
    try:
        return np.array([*map(float, column.levels), np.nan])[column.values]
    except ValueError:
        return None


def canonical_order(keys: Sequence[Array]) -> Ints:
    """An order of the rows that depends only on their values: that of a hash."""
    hashes = np.zeros(len(keys[0]), dtype=np.uint64)
    for key in keys:
        bits = np.where(key == key, key + 0.0, np.inf).astype(np.float64).view(np.uint64)
        hashes = (hashes ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return np.argsort(hashes, kind="stable")


def take_rows(column: Column, rows: Ints | slice) -> Column:
    """These rows of a column, without the levels that none of them has."""
    values = column.values[rows]
    if column.kind == "continuous":
        return replace(column, values=values)
    used = np.bincount(values.astype(np.intp) + 1, minlength=len(column.levels) + 1)[1:] > 0
    if used.all():
        return replace(column, values=values)
    code = np.append(np.cumsum(used) - 1, MISSING_LEVEL).astype(values.dtype)
    levels = tuple(level for level, kept in zip(column.levels, used, strict=True) if kept)
    return replace(column, values=code[values], levels=levels)


def raw_block(column: Column, rows: Bools) -> Array:
    """Regressors × rows: a continuous column, or an indicator per level after the first."""
    values = column.values if rows.all() else column.values[rows]
    if column.kind == "continuous":
        return values[None]
    return np.asarray(values == np.arange(1, len(column.levels))[:, None])


def centred_block(column: Column, rows: Bools) -> Floats:
    """The `raw_block` at mean 0, and for a continuous column at variance 1."""
    block = raw_block(column, rows).astype(np.float64)
    block -= block.sum(axis=1, keepdims=True) / max(block.shape[1], 1)
    if column.kind == "continuous" and block.any():
        block /= block.std()
    return block


def orthonormal(block: Floats) -> Floats:
    """Orthonormal rows that span the rows of a block, which may be redundant."""
    sizes, directions = np.linalg.eigh(block @ block.T)
    kept = sizes > 1e-10 * max(sizes.max(initial=0.0), 1e-10)
    return np.asarray((directions[:, kept] / np.sqrt(sizes[kept])).T @ block)
