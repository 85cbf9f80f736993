"""How strong each edge is, and its sign, given the other causes of its effect."""

import math
from collections.abc import Sequence

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.links import Link
from edgewise.causal.signs import direction
from edgewise.causal.statistics.counts import MOST_VARIABLES, Counts, Tally, new_tally, tabulate
from edgewise.causal.statistics.moments import (
    EXPLAINED,
    CovarianceRoom,
    Moments,
    covariance,
    eliminate,
    new_block,
)
from edgewise.causal.statistics.sample import Sample
from edgewise.graphs.pdag import Pdag
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference

# A kernel call covers about this many rows times edges.
_TASK_CELLS = 1 << 22
# Further digits would depend on the columns' units, through rounding.
_DIGITS = 6
# Up to this many columns, all their products are quicker to take than those of each family.
_NARROW = 200


def measure_edges(
    sample: Sample, graph: Pdag, links: Sequence[Link], runtime: Runtime
) -> tuple[list[float], list[float], list[str | None]]:
    """Each edge's strength, from 0 to 1, its weight, or NaN if a sign would mislead, and its shape.

    The weight is the partial correlation. The strength is its size or, for categories, Cramér's V
    within the strata (discrete tables) or the partial η (mixed ones).
    """
    families = _families(graph, links)
    measures = np.zeros((len(links), 3))
    if not links:
        return [], [], []
    step = max(_TASK_CELLS // sample.rows, 1)
    parts = [slice(start, start + step) for start in range(0, len(links), step)]
    if sample.discrete:
        counts = sample.counts
        levels = 2, int(sample.levels.max())
        runtime.map(
            lambda p: _by_counts(
                counts, new_tally(counts), np.empty(levels), families[p], measures[p]
            ),
            parts,
        )
    else:
        data = sample.moments(runtime, products=sample.widths.sum() <= _NARROW)
        runtime.map(lambda p: _by_moments(data, new_block(data), families[p], measures[p]), parts)
    ends = np.array([link[:2] for link in links])
    signs = np.zeros(len(sample))
    for node in np.unique(ends).tolist():
        signs[node] = _sign(sample, node)
    strengths, weights, between = measures.round(_DIGITS).T
    ordered = (~sample.categorical[ends] | (sample.levels[ends] == 2)).all(axis=1)
    shapes = np.full(len(links), None)
    shapes[ordered] = "linear"
    if sample.discrete:
        # The line should hold most of what the source's levels do, alone or with the other parents.
        bent = weights**2 < between / 2
        joint = (between < strengths**2 / 4) & (families[:, 0] > 2)
        shapes[ordered & (sample.levels[ends[:, 0]] > 2)] = "monotone"
        shapes[ordered & bent] = "non-monotone"
        shapes[ordered & joint] = "interaction"
        weights = np.where(bent | (joint & (weights**2 < strengths**2 / 16)), math.nan, weights)
    return strengths.tolist(), (weights * signs[ends].prod(axis=1)).tolist(), shapes.tolist()


def _families(graph: Pdag, links: Sequence[Link]) -> Ints:
    """Per edge: how many nodes follow, the nodes to hold fixed, the source and the target."""
    families = []
    for a, b, kind, _ in links:
        given = graph.parents[b]
        if kind != "directed":
            given = given | graph.parents[a] | (graph.siblings[a] & graph.siblings[b])
        families.append([*sorted(given - {a})[: MOST_VARIABLES - 2], a, b])
    width = max(map(len, families), default=0)
    padded = [[len(family), *family, *[0] * (width - len(family))] for family in families]
    return np.array(padded, dtype=np.int64)


def _sign(sample: Sample, node: int) -> float:
    """Whether the statistics' coding of a variable rises with it (1), falls (−1) or neither."""
    column = sample.columns[node]
    if column.kind != "categorical":
        return 1.0
    if not (upward := direction(column)):
        return math.nan
    row = int(np.argmax(sample.codes[node]))
    renumbered = sample.codes[node, row] != column.values[sample.table_rows[row]]
    # A contrast is high for code 0, whereas counts are scored by their codes.
    return float(upward * (-1 if renumbered else 1) * (1 if sample.discrete else -1))


@kernel(allocates=False)
def _by_counts(
    all_counts: Counts, room: Tally, sums: Floats, families: Ints, measures: Floats
) -> None:
    counts, tally = by_reference(all_counts), by_reference(room)
    for edge in range(len(families)):
        size = families[edge, 0]
        a, b = families[edge, size - 1], families[edge, size]
        cells = skipped = 0
        while cells == 0:  # Where the table is too large, fewer nodes are held fixed.
            cells = tabulate(counts, families[edge, 1 + skipped :], size - skipped, b, tally)
            skipped += 1
        _describe_strata(
            tally.table, cells, counts.levels[a], counts.levels[b], sums, measures[edge]
        )


@kernel(helper=True, allocates=False)
def _describe_strata(
    table: Ints, cells: int, height: int, width: int, sums: Floats, measure: Floats
) -> None:
    """Cramér's V, the correlation, and η² of the target's codes on the source's levels."""
    rows = chi_square = xx = xy = yy = between = 0.0
    for i in range(height):
        sums[0, i] = sums[1, i] = 0.0
    for start in range(0, cells, height * width):
        total = x = y = association = 0.0
        for i in range(height):
            first = start + i * width
            across = 0.0
            for j in range(width):
                across += table[first + j]
            for j in range(width):
                count = float(table[first + j])
                if count > 0:
                    down = 0.0
                    for other in range(height):
                        down += table[start + other * width + j]
                    association += count / across * count / down
                    y += count * j
                    xy += count * i * j
                    yy += count * j * j
            total += across
            x += across * i
            xx += across * i * i
        if total > 0:
            for cell in range(height * width):
                sums[0, cell // width] += table[start + cell] * (cell % width - y / total)
                sums[1, cell // width] += table[start + cell]
            rows += total
            chi_square += total * (association - 1)
            xx, xy, yy = xx - x * x / total, xy - x * y / total, yy - y * y / total
    measure[0] = math.sqrt(
        min(max(chi_square, 0.0) / max(rows, 1.0) / (min(height, width) - 1), 1.0)
    )
    for i in range(height):
        between += sums[0, i] ** 2 / max(sums[1, i], 1.0)
    if min(xx, yy) > EXPLAINED:
        measure[1], measure[2] = xy / math.sqrt(xx * yy), max(between, xy * xy / xx) / yy


@kernel(allocates=False)
def _by_moments(
    all_moments: Moments, room: CovarianceRoom, families: Ints, measures: Floats
) -> None:
    moments, block = by_reference(all_moments), by_reference(room)
    matrix, spare, first = block.matrix, block.spare, moments.first
    for edge in range(len(families)):
        size = families[edge, 0]
        a, b = families[edge, size - 1], families[edge, size]
        width = skipped = 0
        while width == 0:
            width, _ = covariance(moments, families[edge, 1 + skipped :], size - skipped, b, block)
            skipped += 1
        a_width, b_width = first[a + 1] - first[a], first[b + 1] - first[b]
        b_start = width - b_width
        a_start = b_start - a_width
        eliminate(matrix, 0, a_start, width)
        a_spread, b_spread = matrix[a_start, a_start], matrix[b_start, b_start]
        if min(a_spread, b_spread) > EXPLAINED:
            measures[edge, 1] = matrix[b_start, a_start] / math.sqrt(a_spread * b_spread)
        for i in range(b_width):
            for j in range(i + 1):
                spare[i, j] = matrix[b_start + i, b_start + j]
        eliminate(spare, 0, b_width, b_width)
        eliminate(matrix, a_start, width, width)
        unexplained = 1.0  # Wilks's Λ
        for i in range(b_width):
            if spare[i, i] > EXPLAINED:
                unexplained *= max(matrix[b_start + i, b_start + i] / spare[i, i], 0.0)
        measures[edge, 0] = math.sqrt(max(1 - unexplained ** (1 / min(a_width, b_width)), 0.0))
