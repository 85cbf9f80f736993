"""How many threads and how much memory a run may use."""

import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from edgewise.checks import check_whole
from edgewise.messages import InputError

DEFAULT_MEMORY_SHARE = 0.8
LEAST_MEMORY = 1_000_000
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def thread_count(threads: int | None) -> int:
    """The number asked for, or else the number of CPUs that this process is allowed."""
    if threads is None:
        pinned = hasattr(os, "sched_getaffinity")
        counts = [len(os.sched_getaffinity(0)) if pinned else os.cpu_count() or 1]
        granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
        counts += [int(granted)] if granted.isdecimal() else []
        return max(1, min([*counts, *_own_cpu_quotas()]))
    check_whole("threads", threads, 1, 4096)
    return int(threads)


def memory_bytes(memory: int | str | None) -> int:
    """A size such as "4GB" or "512 MiB" in bytes, or else most of what the machine allows."""
    if memory is None:
        return int(DEFAULT_MEMORY_SHARE * _memory_allowed())
    size = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(?:([kmgt])(i?))?b?", str(memory).strip().lower())
    if size:
        number, prefix, binary = size.groups()
        count = int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " "))
        if count >= LEAST_MEMORY:
            return count
    raise InputError(f"memory must be a size with its unit, such as 4GB or 500MB, not {memory!r}.")


@cache
def _memory_allowed() -> int:
    import psutil

    return min([int(psutil.virtual_memory().total), *cgroup_limits(_OWN_CGROUPS, _CGROUPS)])


@cache
def _own_cpu_quotas() -> list[int]:
    return list(cpu_quotas(_OWN_CGROUPS, _CGROUPS))


def cgroup_limits(membership: Path, root: Path) -> Iterator[int]:
    """The memory limits of this process's control groups."""
    for folder in _cgroups(membership, root, "memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # No such file, or "max".
                yield int((folder / name).read_text())


def cpu_quotas(membership: Path, root: Path) -> Iterator[int]:
    """The CPUs' worth of time that this process's control groups allow, as Docker's --cpus sets."""
    for folder in _cgroups(membership, root, "cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                if quota > 0 < period:
                    yield math.ceil(quota / period)


def _cgroups(membership: Path, root: Path, controller: str) -> Iterator[Path]:
    """The process's groups and all above them, since SLURM sets its limits on an ancestor."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            yield from (root / controllers / folder for folder in (own, *own.parents))


class _SerialBlas:
    """Holds BLAS to one thread while any run is under way, however runs overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._controller: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._controller is None:
                import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own.
                from threadpoolctl import ThreadpoolController

                self._controller = ThreadpoolController()
            if not self._holders:
                self._limits = self._controller.limit(limits=1, user_api="blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limits.restore_original_limits()


serial_blas = _SerialBlas()
