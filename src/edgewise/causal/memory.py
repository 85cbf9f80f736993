"""What a causal run needs of memory, so that one that cannot fit is refused at the start."""

import math

import psutil

from edgewise.causal.scores.regression.basis import column_counts
from edgewise.causal.scores.score import cache_slots
from edgewise.causal.statistics.sample import Sample
from edgewise.messages import InputError
from edgewise.runtime.executor import Runtime

# For the kernels, compiled or loaded, and for small arrays.
_FIXED, _PER_THREAD, _PER_VARIABLE = 260e6, 25e6, 12e3


def run_bytes(sample: Sample) -> float:
    """The most that one search adds to the sample, whichever scores it turns out to need."""
    size, rows, columns = len(sample), sample.rows, float(sample.widths.sum())
    linear = 8 * columns * (2 * rows + columns) * (1 + sample.gappy.any())
    regressions = 4 * rows * (column_counts(sample).sum() + 10.0 * size) + 8 * columns**2
    tables = rows * (4 * size + sample.levels.sum() / 8 + 64)
    caches = 2 * 16 * size * cache_slots(size, estimates=True)
    return float(max(linear, regressions) + tables + caches + _PER_VARIABLE * size)


def require_room(sample: Sample, runtime: Runtime) -> None:
    """For the best graph, and one resample beside it."""
    needed = _resident() + _FIXED + _PER_THREAD * runtime.threads + 1.7 * run_bytes(sample)
    if needed > runtime.memory:
        raise InputError(
            f"{len(sample):,} variables in {sample.rows:,} rows need "
            f"{math.ceil(needed * 1.05 / 1e8) / 10:g} GB of memory. "
            "Allow more, name a target, or leave out variables."
        )


def room_for_runs(sample: Sample, runtime: Runtime) -> bool:
    """Whether every thread can search a resample of its own."""
    return _resident() + _FIXED + runtime.threads * run_bytes(sample) <= runtime.memory


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)
