"""Users' paths, and writing a file so that it is either whole or untouched."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. A name such as ~draft.csv, which is no user's, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path.expanduser would raise.


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` on success."""
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        flush(scratch)
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Put a file's contents on the disk, so that a power cut after a rename cannot empty it."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
