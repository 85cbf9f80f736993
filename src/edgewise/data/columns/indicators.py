"""Categories as the numbers that a Gaussian layer needs."""

from collections.abc import Sequence

import numpy as np

from edgewise.arrays import Floats
from edgewise.data.columns.levels import level_key
from edgewise.data.table import Column


def ranks(column: Column, order: Sequence[str]) -> Floats:
    """Each level's place in the declared order, or without one, its value."""
    keys = [level_key(level) for level in order]
    values = [keys.index(key) if keys else float(key) for key in map(level_key, column.levels)]
    return np.array([*values, np.nan])[column.values]


def indicators(column: Column, levels: Sequence[str]) -> dict[str, Floats]:
    """A 0/1 variable named NAME=LEVEL for each of these levels, which need not occur."""
    own = [level_key(level) for level in column.levels]
    return {
        f"{column.name}={level}": np.array([*(key == level_key(level) for key in own), np.nan])[
            column.values
        ]
        for level in levels
    }
