"""Genotypes that are decoded once into a temporary file, and then streamed from it."""

import tempfile
import threading
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.arrays import Array, Ints
from edgewise.data.formats.variants import FileMatrix
from edgewise.data.layer import ArrayMatrix
from edgewise.messages import InputError


class Spill:
    """Rows of one width and type, in a file without a name that ends with its last user."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self.rows = 0

    def append(self, row: Array) -> None:
        try:
            self._file.write(row.tobytes())
        except OSError as error:
            raise InputError(
                f"The genotypes do not fit in {tempfile.gettempdir()} ({error.strerror}). Set "
                "TMPDIR to a larger disk, or convert them to PLINK files."
            ) from error
        self._like = row
        self.rows += 1

    def read(self, rows: Ints) -> Array:
        values = np.empty((len(rows), len(self._like)), self._like.dtype)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
        with self._lock:
            for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
                self._file.seek(int(rows[start]) * self._like.nbytes)
                self._file.readinto(values[start:stop].data)
        return values


@dataclass(frozen=True, kw_only=True)
class SpilledMatrix(FileMatrix):
    spill: Spill

    def decode(self, rows: Ints) -> Array:
        values = self.spill.read(rows)
        return values if self.samples is None else values.take(self.samples, axis=1)

    def __reduce__(self) -> tuple[Any, ...]:
        """No other machine can see the file, so a worker gets the values."""
        return ArrayMatrix, (self.read(slice(None)),)
