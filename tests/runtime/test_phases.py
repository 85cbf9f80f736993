import time

import numpy as np
import pytest

from edgewise.runtime import phases
from edgewise.runtime.executor import Runtime
from edgewise.runtime.phases import NO_TASK, finish, share_out, take

GATES = np.repeat([0, 3, 4, 9], [3, 1, 5, 2])


def worker(do):
    def work(shared):
        if (task := take(shared)) == NO_TASK:
            return 0
        do(task)
        finish(shared)
        return 1

    return work


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(phases, "_LOOKS", 3)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_each_task_runs_once_and_after_the_phases_before_it(threads):
    done, seen = [], {}

    def do(task):
        seen[task] = set(done)
        time.sleep(0.001 * (task % 3))
        done.append(task)

    with Runtime(threads=threads) as runtime:
        share_out(worker(do), GATES, runtime)
    assert sorted(done) == list(range(len(GATES)))
    assert all(seen[task] >= set(range(gate)) for task, gate in enumerate(GATES))


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failed_task_frees_the_threads_that_wait_for_it(error):
    def do(task):
        if task == 3:
            raise error

    with Runtime(threads=3) as runtime, pytest.raises(error):
        share_out(worker(do), GATES, runtime)
