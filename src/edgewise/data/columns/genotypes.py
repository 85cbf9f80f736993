"""Genotypes as numbers: 0/1/2, 1/2/3, -1/0/1 or dosages."""

from collections.abc import Collection, Sequence

import numpy as np

from edgewise.arrays import Array
from edgewise.data.columns.missing import extremes
from edgewise.data.layer import MISSING_CALL

_CODES = (-9, -1, 9, MISSING_CALL)
_CELLS_AT_A_TIME = 1 << 20


def pack_calls(rows: Sequence[Array] | Array, missing: Collection[float]) -> Array | None:
    """The rows as int8, or None as soon as a value can be no call. int8 is not copied."""
    if isinstance(rows, np.ndarray) and rows.dtype == np.int8 and not missing:
        return rows
    calls = np.empty((len(rows), len(rows[0])), np.int8)
    step = max(1, _CELLS_AT_A_TIME // calls.shape[1])
    for start in range(0, len(rows), step):
        block = np.asarray(rows[start : start + step])
        is_missing = ~np.isfinite(block) | np.isin(block, list(missing))
        with np.errstate(invalid="ignore"):
            packed = block.astype(np.int8)
        if not ((packed == block) | is_missing).all():
            return None
        packed[is_missing] = MISSING_CALL
        calls[start : start + step] = packed
    return calls


def values_in(calls: Array) -> dict[int, int]:
    """How often each value occurs."""
    stored = calls.T if calls.flags.f_contiguous else calls
    step = max(1, _CELLS_AT_A_TIME // stored.shape[1])
    counts = dict.fromkeys(range(-128, 128), 0)
    for start in range(0, len(stored), step):
        block = stored[start : start + step]
        left = block.size
        for value in (0, 1, 2, MISSING_CALL, 3, *_CODES[:-1]):
            found = int(np.count_nonzero(block == value)) if left else 0
            counts[value] += found
            left -= found
        if left:
            return dict.fromkeys(np.unique(block).tolist(), 1)
    return {value: count for value, count in counts.items() if count}


def as_counts(calls: Array, counts: dict[int, int]) -> tuple[Array, str] | None:
    """Allele counts and a name for the coding, or None if the values are no known coding."""
    seen = counts.keys() - {MISSING_CALL}
    # -1 is a homozygote if there is no 2, unless it is as scarce as missing values are.
    centred = seen <= {-1, 0, 1} and 20 * counts.get(-1, 0) > sum(counts.values())
    codes = set() if centred else seen & set(_CODES)
    used = seen - codes
    if not used or not (centred or used <= {0, 1, 2} or used <= {1, 2, 3}):
        return None
    shift = 1 if centred else -1 if 3 in used else 0
    coding = {1: "-1/0/1", 0: "0/1/2", -1: "1/2/3"}[shift]
    if codes:
        coding += f", with {' and '.join(map(str, sorted(codes)))} for a missing call"
    if not shift and not codes:
        return calls, coding
    table = np.full(256, MISSING_CALL, np.int8)
    table[list(used)] = np.array(list(used)) + shift
    return table[calls.view(np.uint8)], coding


def are_dosages(rows: Sequence[Array] | Array) -> bool:
    parts = [rows.ravel(order="K")] if isinstance(rows, np.ndarray) else rows
    return not any(low < 0 or high > 2 for low, high in map(extremes, parts))
