"""Tasks that come in phases too short for Python to hand out, so that kernels share them out.

Each thread runs the same kernel, which takes the next task once every task of the phases before it
is done. A single thread just does them all, in order. A thread that waits holds no task, so on a
busy machine it can sleep and leave the work to the others.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Ints
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import replace_if

NO_TASK = -1
_TAKEN, _DONE = 0, 1
# A thread looks this often, for some tens of microseconds, and then sleeps, longer each time.
_LOOKS = 3000
_SHORTEST_SLEEP, _LONGEST_SLEEP = 1e-5, 1e-3


class Phases(NamedTuple):
    gates: Ints  # per task, how many tasks the earlier phases have
    counts: Ints


def share_out(work: Callable[[Phases], int], gates: Ints, runtime: Runtime) -> None:
    """Have each thread call `work` until the tasks are done.

    It does the tasks that it can `take`, and returns their number. Returning now and then lets
    Ctrl-C through.
    """
    phases = Phases(gates, np.zeros(2, np.int64))

    def take_part(_: int) -> None:
        sleep = 0.0
        while phases.counts[_TAKEN] < len(gates):
            if sleep:
                time.sleep(sleep)
            # A map of one item is where a called-off task stops.
            idle = not runtime.map(work, [phases])[0]
            sleep = min(max(4 * sleep, _SHORTEST_SLEEP), _LONGEST_SLEEP) if idle else 0.0

    runtime.map(take_part, range(min(runtime.threads, np.bincount(gates).max())))


@kernel(helper=True, allocates=False)
def take(phases: Phases) -> int:
    """The next task, if its turn comes soon, and otherwise NO_TASK. `finish` must follow it."""
    for _ in range(_LOOKS):
        task = _read(phases, _TAKEN)
        if task == len(phases.gates):
            break
        is_due = _read(phases, _DONE) >= phases.gates[task]
        if is_due and replace_if(phases.counts, _TAKEN, task, task + 1) == task:
            return task
    return NO_TASK


@kernel(helper=True, allocates=False)
def finish(phases: Phases) -> None:
    while True:
        done = _read(phases, _DONE)
        if replace_if(phases.counts, _DONE, done, done + 1) == done:
            return


@kernel(helper=True, allocates=False, inline=True)
def _read(phases: Phases, place: int) -> int:
    """No count is −1, so this changes nothing, but it sees what other threads wrote."""
    return replace_if(phases.counts, place, -1, -1)
