"""A screen for two causes that act only together: the product that best predicts a residual."""

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

_WORK = 4e8  # multiplications for a whole table
_LEAST_POOL = 6
_ZERO = np.float32(0)


def best_products(
    lines: Floats, residuals: Floats, pools: Ints, runtime: Runtime
) -> tuple[Ints, Floats]:
    """For each residual: the best two of its pool, which may be one twice, and their χ².

    Both `lines` and `residuals` are single precision, by row. In a large table only the start of
    each pool is tried. The statistic is self-normalised, so that heavy tails cannot inflate it.
    """
    width = max(_LEAST_POOL, int((_WORK / lines.size) ** 0.5))
    pools = np.ascontiguousarray(pools[:, :width])
    pairs, statistics = np.full((len(pools), 2), -1), np.zeros(len(pools))
    step = max(1, int(_WORK / 8 / (lines.shape[1] * pools.shape[1] ** 2)))

    def scan(start: int) -> None:
        part, room = slice(start, start + step), np.empty(lines.shape[1], np.float32)
        _scan(lines, residuals[part], pools[part], room, pairs[part], statistics[part])

    runtime.map(scan, range(0, len(pools), step))
    return pairs, statistics


@kernel(allocates=False, fastmath=True)
def _scan(
    lines: Floats, residuals: Floats, pools: Ints, room: Floats, pairs: Ints, statistics: Floats
) -> None:
    for index in range(len(pools)):
        pool, residual = pools[index], residuals[index]
        for first in range(len(pool)):
            if pool[first] < 0:
                break
            line = lines[pool[first]]
            for row in range(len(room)):
                room[row] = residual[row] * line[row]
            for second in range(first + 1):
                other, total, squares = lines[pool[second]], _ZERO, _ZERO
                for row in range(len(room)):
                    product = room[row] * other[row]
                    total += product
                    squares += product * product
                if total * total > statistics[index] * squares + 1e-9:
                    statistics[index] = total * total / squares
                    pairs[index, 0], pairs[index, 1] = pool[first], pool[second]
