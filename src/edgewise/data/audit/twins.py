"""Copies of a column: rescaled, rounded, or with its levels renamed."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from edgewise.arrays import Floats
from edgewise.data.audit.rounding import LOOSEST_COPY, exact_weights, rounding_steps
from edgewise.data.columns.levels import few_values, from_numbers, level_counts
from edgewise.data.table import Column

# Rare levels can fall in the same rows by chance. A copy must be rarer than this among all pairs.
_CHANCE = 0.01
_SKETCH = 32
_PROBE_ROWS = 128
_BLOCK = 256
# Columns with missing values that are compared one by one with every other.
_MOST_PAIRS = 200_000


def find_twins(columns: Sequence[Column]) -> dict[str, str]:
    """Each copy's partner, which is the earliest of the columns that it equals."""
    numbers = [column for column in columns if column.kind == "continuous"]
    labelled = [column for column in columns if column.kind != "continuous"]
    chances = len(labelled) * (len(labelled) - 1) / 2 / _CHANCE
    labelled = [column for column in labelled if _arrangements(column) > math.log(chances + 1)]
    partners = _partners(numbers, _near_pairs([column.values for column in numbers]), _is_copy)
    partners |= _renamed(labelled)
    labelled = [column for column in labelled if column.name not in partners]
    partners |= _partners(labelled, _incomplete_pairs(labelled), _is_renaming)
    partners |= _numbered(labelled, [column for column in numbers if column.name not in partners])
    for name in partners:
        while partners[name] in partners:
            partners[name] = partners[partners[name]]
    return partners


def _arrangements(column: Column) -> float:
    """The log of the number of orders that its values could have come in."""
    counts = level_counts(column.values, len(column.levels))
    return math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)


def _partners(
    columns: Sequence[Column],
    pairs: Iterator[tuple[int, int]],
    equal: Callable[[Column, Column], bool],
) -> dict[str, str]:
    partners: dict[str, str] = {}
    for first, second in sorted({(min(pair), max(pair)) for pair in pairs}):
        kept, copy = columns[first], columns[second]
        if kept.name not in partners and copy.name not in partners and equal(kept, copy):
            partners[copy.name] = kept.name
    return partners


def _is_copy(first: Column, second: Column) -> bool:
    return exact_weights([first.values, second.values]) is not None


def _near_pairs(columns: Sequence[Floats]) -> Iterator[tuple[int, int]]:
    """Pairs whose sketches are as near as rounding would leave them, found by sorting."""
    if len(columns) < 2:
        return
    sketches, reach = _sketches(columns)
    order = np.argsort(np.abs(sketches[:, 0]))
    keys, reach = np.abs(sketches[order, 0]), reach[order]
    sketches = sketches[order].astype(np.float32)
    least = np.minimum(1 - reach**2 / 2, 1 - 1e-5).astype(np.float32)[:, None]
    for start in range(0, len(order), _BLOCK):
        block = slice(start, start + _BLOCK)
        # One coordinate takes only a small share of the distance.
        low = np.searchsorted(keys, (keys[block] - reach[block] / 3).min())
        high = np.searchsorted(keys, (keys[block] + reach[block] / 3).max(), side="right")
        cosines = sketches[block] @ sketches[low:high].T
        near = np.flatnonzero(np.abs(cosines, out=cosines) >= least[block])
        rows, others = np.divmod(near, high - low)
        pairs = zip(order[start + rows].tolist(), order[low + others].tolist(), strict=True)
        yield from (pair for pair in pairs if pair[0] != pair[1])


def _sketches(columns: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Each centred column as a short unit vector, and how far its rounding may move that."""
    rows = len(columns[0])
    signs = np.random.default_rng(0).integers(0, 2, rows, np.int8) * 2.0 - 1.0
    whole = rows - rows % _SKETCH
    folded = signs[:whole].reshape(-1, _SKETCH)

    def sketch(values: Floats) -> Floats:
        sums: Floats = np.einsum("ij,ij->j", values[:whole].reshape(-1, _SKETCH), folded)
        sums[: rows - whole] += values[whole:] * signs[whole:]
        return sums

    constant = sketch(np.ones(rows))
    sketches = np.empty((len(columns), _SKETCH))
    probes = np.empty((len(columns), min(rows, _PROBE_ROWS)))
    for at, values in enumerate(columns):
        mean = values.sum() / rows
        if mean != mean:
            missing = np.isnan(values)
            values = np.where(missing, 0.0, values)
            values[missing] = mean = values.sum() / (rows - np.count_nonzero(missing))
        sketches[at] = sketch(values) - mean * constant
        probes[at] = values[:: rows // probes.shape[1]][: probes.shape[1]]
    norms = np.maximum(np.linalg.norm(sketches, axis=1), np.finfo(float).tiny)
    reach = 2 * np.sqrt(rows) * rounding_steps(probes) / norms + 1e-4
    return sketches / norms[:, None], np.minimum(reach, 2 * np.sqrt(LOOSEST_COPY))


def _renamed(columns: Sequence[Column]) -> dict[str, str]:
    """Columns with the same missing values, grouped by their counts and then by their pattern."""
    alike = defaultdict(list)
    for column in columns:
        alike[tuple(sorted(level_counts(column.values, len(column.levels))))].append(column)
    partners = {}
    for group in alike.values():
        patterns: dict[int, Column] = {}
        for column in group if len(group) > 1 else ():
            pattern = np.where(column.values < 0, -1, pd.factorize(column.values)[0])
            kept = patterns.setdefault(hash(pattern.astype(np.int16).tobytes()), column)
            if kept is not column and _is_renaming(kept, column):
                partners[column.name] = kept.name
    return partners


def _incomplete_pairs(columns: Sequence[Column]) -> Iterator[tuple[int, int]]:
    """Pairs with as many levels, one incomplete, that agree on which first rows are alike."""
    incomplete = [at for at, column in enumerate(columns) if column.values.min() < 0]
    if not incomplete or len(incomplete) * len(columns) > _MOST_PAIRS:
        return
    probes = np.stack([column.values[: 4 * _PROBE_ROWS] for column in columns])
    known = (probes[:, 1:] >= 0) & (probes[:, :-1] >= 0)
    same = (probes[:, 1:] == probes[:, :-1]) & known
    stays, changes = same.astype(np.float32), (known & ~same).astype(np.float32)
    clashes = stays[incomplete] @ changes.T + changes[incomplete] @ stays.T
    for row, other in zip(*np.nonzero(clashes == 0), strict=True):
        one = incomplete[row]
        if one != other and len(columns[one].levels) == len(columns[other].levels):
            yield one, int(other)


def _is_renaming(first: Column, second: Column) -> bool:
    """Whether each level of one always goes with one level of the other."""
    levels = len(first.levels)
    both = (first.values >= 0) & (second.values >= 0)
    ours, theirs = first.values[both], second.values[both]
    image = np.full(levels, -1)
    image[ours] = theirs
    if len(second.levels) != levels or sorted(image) != list(range(levels)):
        return False
    if not np.array_equal(image[ours], theirs):
        return False
    # Columns that seldom meet can agree by chance.
    present = max(np.count_nonzero(first.values >= 0), np.count_nonzero(second.values >= 0))
    return bool(2 * len(ours) > present)


def _numbered(labelled: Sequence[Column], numbers: Sequence[Column]) -> dict[str, str]:
    """Numbers that only code the levels of a column of words. The words are kept."""
    by_size = defaultdict(list)
    for column in labelled:
        if 2 * len(column.levels) <= len(column.values):  # Any numbers code words that come once.
            by_size[len(column.levels)].append(column)
    partners = {}
    for column in numbers if by_size else ():
        distinct = few_values(column.values, max(by_size))
        if distinct and len(distinct) in by_size:
            coded = from_numbers(column.name, column.values, distinct)
            for other in by_size[len(distinct)]:
                if column.name not in partners and _is_renaming(other, coded):
                    partners[column.name] = other.name
    return partners
