"""Tasks that come in phases too short for Python to hand out, so that kernels share them out.

Each thread runs the same kernel, which takes tasks in turn and begins one only when every task of
the phases before it is done. A single thread just does them all, in order.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Ints
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import fetch_add

NO_TASK = -1
_TAKEN, _DONE = 0, 16  # far enough apart to lie in different cache lines
# A thread that has looked this often, for about a millisecond, leaves its core to others.
_LOOKS = 200_000


class Phases(NamedTuple):
    gates: Ints  # per task, how many tasks the earlier phases have
    counts: Ints


def share_out(work: Callable[[Phases, int], int], gates: Ints, runtime: Runtime) -> None:
    """Have each thread call `work` until the tasks are done.

    It gets the task that its last call returned, or NO_TASK. It returns the task that it has taken
    and not begun, which `take` lets be past the last. Returning now and then lets Ctrl-C through.
    """
    phases = Phases(gates, np.zeros(2 * _DONE, np.int64))

    def take_part(_: int) -> None:
        task = NO_TASK
        while task < len(gates):
            # A map of one item is where a called-off task stops.
            task = runtime.map(lambda held: work(phases, held), [task])[0]
            if task < len(gates) and phases.counts[_DONE] < gates[task]:
                time.sleep(1e-5)

    runtime.map(take_part, range(min(runtime.threads, np.bincount(gates).max())))


@kernel(helper=True, allocates=False)
def take(phases: Phases, finished: int) -> int:
    """The next task, after the one that this thread has `finished`."""
    fetch_add(phases.counts, _DONE, int(finished != NO_TASK))
    return fetch_add(phases.counts, _TAKEN, 1)


@kernel(helper=True, allocates=False)
def may_begin(phases: Phases, task: int) -> bool:
    """Wait a little for the task's turn."""
    for _ in range(_LOOKS if task < len(phases.gates) else 0):
        if fetch_add(phases.counts, _DONE, 0) >= phases.gates[task]:
            return True
    return False
