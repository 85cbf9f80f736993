"""What a causal run needs of memory, so that one that cannot fit is refused at the start."""

import math

import psutil

from edgewise.causal.scores.regression.basis import column_counts
from edgewise.causal.scores.score import cache_slots
from edgewise.causal.statistics.sample import Sample
from edgewise.messages import InputError
from edgewise.runtime.executor import Runtime

# For the loaded kernels and the libraries, each thread's room, and each variable's lists.
_FIXED, _PER_THREAD, _PER_VARIABLE = 40e6, 8e6, 12e3
_RESAMPLED = 0.65  # the share of the rows that a resample has


def run_bytes(sample: Sample, share: float = 1.0) -> float:
    """The most that a search on this share of the rows takes, whichever scores it needs."""
    size, rows, columns = len(sample), share * sample.rows, float(sample.widths.sum())
    # Products over the rows that have both of a pair take three more matrices on the way.
    linear = 8 * columns * (2 * rows + columns * (4 if sample.incomplete.any() else 1))
    regressions = 4 * rows * (column_counts(sample).sum() + 12.0 * size) + 4 * columns**2
    tables = rows * (4 * size + sample.levels.sum() / 8 + 400)
    caches = 3 * 16 * size * cache_slots(size, estimates=True)
    return float(linear + regressions + tables + caches + _PER_VARIABLE * size)


def require_room(sample: Sample, runtime: Runtime, *, resampled: bool) -> None:
    """For the best graph, and for one resample beside it."""
    needed = _resident() + _FIXED + _PER_THREAD * runtime.threads + run_bytes(sample)
    needed += resampled * run_bytes(sample, _RESAMPLED)
    if needed > runtime.memory:
        raise InputError(
            f"{len(sample):,} variables in {sample.rows:,} rows need "
            f"{math.ceil(needed * 1.03 / 1e7) / 100:g} GB of memory. "
            "Allow more, name a target, or leave out variables."
        )


def room_for_runs(sample: Sample, runtime: Runtime) -> bool:
    """Whether every thread can search a resample of its own."""
    each = _PER_THREAD + run_bytes(sample, _RESAMPLED)
    return _resident() + runtime.threads * each <= runtime.memory


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)
