"""Running a loop on a Dask cluster."""

import logging
import pkgutil
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

import cloudpickle
import dask.config
import distributed

from edgewise.messages import InputError
from edgewise.runtime.batches import Batches, Slot
from edgewise.runtime.worker import KEPT, Parcel, forget, require_same, work
from edgewise.version import __version__

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 10
_SECONDS_BETWEEN_ROLL_CALLS = 2
# Dask's own profiling, and its trimming of the heap, take a tenth of a local worker's time.
_LOCAL_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 1 << 28,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 1 << 25,
}


class Cluster:
    """A connection to a scheduler: an address, "local", or the user's own Client."""

    def __init__(self, scheduler: Any, local_workers: int) -> None:
        self._sent: dict[int, tuple[object, Any]] = {}
        with ExitStack() as opened:
            if isinstance(scheduler, distributed.Client):
                self._client: Any = scheduler
            else:
                self._client = _connect(scheduler, local_workers, opened)
            self._check_workers()
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self._opened:
            self._sent.clear()
            if self._client.status == "running":
                self._client.run(forget, on_error="ignore")

    def slots(self) -> list[Slot]:
        """The workers' threads. With no worker just now, one that stands for any that comes."""
        workers = sorted(self._client.nthreads().items()) or [("tcp://any:0", 1)]
        return [(worker, thread) for worker, threads in workers for thread in range(threads)]

    def run(
        self, task: Callable[..., Any], shared: object, items: dict[int, Any], *, pinned: bool
    ) -> Iterator[tuple[int, Any]]:
        """Yield each item's index and result as it finishes. Dask reruns a dead worker's tasks.

        Left to itself, Dask piles the tasks on the worker that holds `shared`. So each slot is
        dealt two batches, and another whenever it returns one.
        """
        sent, slots = (self._send(task), self._keep(shared)), self.slots()
        batches, called = Batches(items, slots, pinned=pinned), time.monotonic()
        futures: dict[Any, tuple[Slot, list[int]]] = {}
        finished = distributed.as_completed(loop=self._client.loop)

        def deal(takers: list[Slot]) -> None:
            for slot in takers:
                if batch := batches.take(slot):
                    future = self._client.submit(
                        work,
                        __version__,
                        *sent,
                        Parcel(cloudpickle.dumps([items[index] for index in batch])),
                        workers=[slot[0]],
                        allow_other_workers=True,
                        pure=False,
                    )
                    futures[future] = slot, batch
                    finished.add(future)

        try:
            deal(2 * slots)
            for future in finished:
                slot, batch = futures.pop(future)
                results, batches.seconds_each = future.result()
                deal([slot])
                if time.monotonic() > called + _SECONDS_BETWEEN_ROLL_CALLS:
                    newcomers = sorted(set(self.slots()).difference(slots))
                    slots, called = slots + newcomers, time.monotonic()
                    deal(2 * newcomers)
                yield from zip(batch, results, strict=True)
        except distributed.KilledWorker as error:
            raise InputError(
                "The same task killed several workers in turn. Give the workers more memory, "
                "or set --memory to what one of them has."
            ) from error
        except distributed.client.FutureCancelledError as error:
            raise InputError(f"The Dask scheduler gave up a task ({error.reason}).") from error
        finally:
            if futures and self._client.status == "running":
                self._client.cancel(list(futures))

    def _keep(self, shared: object) -> Any:
        # The entry holds the value too, so that its id cannot pass to another object.
        entry = self._sent.pop(id(shared), None) or (shared, self._send(shared))
        self._sent[id(shared)] = entry
        if len(self._sent) > KEPT:
            del self._sent[next(iter(self._sent))]
        return entry[1]

    def _send(self, value: object) -> Any:
        # Unlike scattered data, a task's result can be made again when its workers have died.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(
                Parcel, cloudpickle.dumps(value), uuid.uuid4().hex, pure=False
            )

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler has no workers after {WORKER_WAIT_SECONDS} s. "
                "Start some, or wait for the queue, and run again."
            ) from None
        # Only the standard library is called, since a worker may lack edgewise altogether.
        versions = self._client.run(
            pkgutil.resolve_name, "edgewise.version:__version__", on_error="return"
        )
        for worker, version in versions.items():
            require_same(__version__, version, f"The worker at {worker}")


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    """A scheduler and single-threaded worker processes, on loopback.

    Other users of the machine can reach loopback too, so only the holder of a key that is made for
    this run may connect, and no HTTP route is served.
    """
    if not find_spec("cryptography"):
        raise InputError('A local cluster needs cryptography. In your clone: pip install ".[dask]"')
    with (
        dask.config.set(_LOCAL_SETTINGS),
        distributed.LocalCluster(
            host="127.0.0.1",
            protocol="tls://",
            security=distributed.Security.temporary(),
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def _connect(address: Any, local_workers: int, opened: ExitStack) -> Any:
    if not isinstance(address, str):
        raise InputError('scheduler must be an address, "local" or a distributed.Client.')
    if address == "local":
        address = opened.enter_context(local_cluster(local_workers))
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address (tcp://HOST:PORT), "
            "that the scheduler is running, and for tls:// that Dask's settings have its keys."
        ) from error
    return opened.enter_context(client)
