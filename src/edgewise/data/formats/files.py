"""Opening files, with one clear error for each way in which that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from edgewise.messages import InputError

COMPRESSIONS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


def suffix_of(path: Path) -> str:
    """The suffix that names the format, under any compression."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return inner.suffix.lower()


def check_exists(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not path.exists():
        raise InputError(f"There is no file {path}.")


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn a library's failure, of whatever class, into an error about the file."""
    check_exists(path)
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except PermissionError as error:
        raise InputError(f"There is no permission to read {path}.") from error
    except BaseException as error:  # A panic in a Rust reader is no Exception.
        cause = str(error).strip().split("\n")[0][:200] or type(error).__name__
        raise InputError(
            f"{path.name} cannot be read as {form}. It may be truncated or corrupt ({cause})."
        ) from error


def import_extra(module: str, extra: str, form: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"Reading {form} needs {module}. In your clone of edgewise, run: "
            f'pip install ".[{extra}]"'
        ) from error
