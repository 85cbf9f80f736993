import errno
import fcntl
import json
import os
import subprocess
import sys
import time

import pytest

from edgewise.runtime import locks, resources


@pytest.fixture(params=[None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def lock(request, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, "no flock")

    if request.param:
        monkeypatch.setattr(fcntl, "flock", refuse)
    return tmp_path / "lock"


def test_one_run_at_a_time_with_flock_or_without(lock):
    for _ in range(2):
        with locks.locked(lock), pytest.raises(locks.HeldError), locks.locked(lock):
            pass
    assert not list(lock.parent.iterdir())


def test_a_killed_run_does_not_block_the_next(lock):
    script = (
        "import os, sys, pathlib; sys.modules['fcntl'] = None\n"
        "from edgewise.runtime.locks import locked\n"
        "with locked(pathlib.Path(sys.argv[1])): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, lock]).returncode == 9
    with locks.locked(lock):
        assert list(lock.parent.iterdir())


def test_a_run_on_another_machine_counts_while_it_touches_its_mark(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    (mark := tmp_path / "lock.owner").write_text(json.dumps(["elsewhere", 1, 0]))
    with pytest.raises(locks.HeldError), locks.locked(tmp_path / "lock"):
        pass
    os.utime(mark, (time.time() - 2 * locks.STALE_SECONDS,) * 2)
    with locks.locked(tmp_path / "lock"):
        assert json.loads(mark.read_text())[1] == os.getpid()


def test_slurm_sets_the_threads(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert (resources.thread_count(None), resources.thread_count(3)) == (1, 3)


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}),
        (
            "4:cpu,cpuacct:/job",
            {"cpu,cpuacct/job/cpu.cfs_quota_us": "30", "cpu,cpuacct/job/cpu.cfs_period_us": "10"}
            | {"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "10"},
        ),
    ],
)
def test_cpu_quotas_of_control_groups(tmp_path, line, files):
    for name, text in {"own": line, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(resources.cpu_quotas(tmp_path / "own", tmp_path)) == [3]
