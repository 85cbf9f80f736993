import numpy as np
import pytest

from edgewise.layers.scans.top_k import TopK


def listed(top_k):
    rows, columns, _ = top_k.entries()
    return set(zip(rows.tolist(), columns.tolist(), strict=True))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(("depth", "floor"), [(1, 0.0), (6, 0.0), (6, 2.5), (200, 1.0)])
def test_merged_lists_equal_a_sort_even_with_ties(mirrored, depth, floor):
    values = np.random.default_rng(0).standard_normal((128, 128)).round(1).astype(np.float32)
    values = np.tril(values) + np.tril(values, -1).T
    floors, whole = np.full(100, floor), TopK(np.full(100, floor), depth)
    for rows in np.array_split(np.arange(100), 3)[::-1]:
        part = TopK(floors, depth)
        part.offer(values[rows], np.zeros(len(rows), np.float32), rows, mirrored=mirrored)
        whole.merge(part.packed())

    sizes = np.abs(values[:100, :100]) - 9 * mirrored * np.eye(100)
    best = np.argsort(sizes, axis=0, kind="stable")[-depth:]
    expected = {(i, j) for j in range(100) for i in best[:, j] if sizes[i, j] >= floor}
    assert listed(whole) == expected
    assert all(sizes[i, j] <= whole.floors[j] for i, j in set(np.ndindex(100, 100)) - expected)
