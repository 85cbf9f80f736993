"""Holding a folder for one run, in a way that a killed run cannot block the next."""

import errno
import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Without flock, a run on another machine counts as alive while it touches its mark.
_BEAT_SECONDS, STALE_SECONDS = 5, 30


class HeldError(Exception):
    """Another run holds the lock."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """By flock, which ends with its process. Windows and some cluster file systems lack that."""
    with path.open("ab") as file:
        native = _flock(file.fileno(), path)
        if native:
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
    if not native:
        with suppress(OSError):
            path.unlink()
        with _marked(path.with_suffix(".owner")):
            yield


def _flock(descriptor: int, path: Path) -> bool:
    try:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:
        if getattr(error, "errno", None) in (errno.EAGAIN, errno.EACCES):
            raise HeldError from None
        return False
    # The last holder may have removed the file between its opening and its locking.
    if not (path.exists() and os.path.samestat(os.fstat(descriptor), path.stat())):
        raise HeldError
    return True


@contextmanager
def _marked(mark: Path) -> Iterator[None]:
    if mark.exists() and not _is_alive(mark):
        mark.unlink(missing_ok=True)
    try:
        with mark.open("x") as file:
            json.dump([socket.gethostname(), os.getpid(), _start_time(os.getpid())], file)
    except FileExistsError:
        raise HeldError from None
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_BEAT_SECONDS):
            with suppress(OSError):
                os.utime(mark)

    threading.Thread(target=beat, name="lock", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        mark.unlink(missing_ok=True)


def _is_alive(mark: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        host, pid, started = json.loads(mark.read_text())
        if host == socket.gethostname():
            return bool(abs(_start_time(pid) - started) < 2)
    return mark.exists() and time.time() - mark.stat().st_mtime < STALE_SECONDS


def _start_time(pid: int) -> float:
    """It tells a process from a later one with its number. 0 if there is none."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return float(process.create_time())
    return 0
