"""PLINK 1: .bed, .bim and .fam. The counted allele is A1, the .bim's fifth column."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from edgewise.arrays import Array, Ints
from edgewise.data.formats.files import reading
from edgewise.data.formats.pedigree import read_sample_ids, read_variants
from edgewise.data.formats.variants import FileMatrix, variant_table
from edgewise.data.layer import MISSING_CALL, Layer
from edgewise.messages import InputError

_MAGIC = b"\x6c\x1b\x01"
_PAIRS = (np.arange(256)[:, None] >> np.arange(0, 8, 2)) & 3
# A byte's four calls as one word. This decodes three times as fast as bed-reader.
_CALLS = np.array([2, MISSING_CALL, 1, 0], np.int8)[_PAIRS].view(np.uint32).ravel()
# Bytes decoded at a time, so that the work stays in the cache.
_BATCH = 1 << 15
# Reading this many bytes in vain costs about as much as one more seek.
_SEEK_BYTES = 1 << 12


class BedMatrix(FileMatrix):
    """Reads the file and does not map it, so that its pages never count as the run's memory."""

    def decode(self, rows: Ints) -> Array:
        width = (self.stored[1] + 3) // 4
        calls = np.empty((len(rows), self.shape[1]), np.int8)
        step = max(1, _BATCH // width)
        with reading(self.path, "PLINK genotypes"), self.path.open("rb", buffering=0) as file:
            for start in range(0, len(rows), step):
                stop = min(start + step, len(rows))
                packed = _read_packed(file, rows[start:stop], width)
                batch = _CALLS.take(packed, mode="wrap").view(np.int8)
                if self.samples is None:
                    calls[start:stop] = batch[:, : self.stored[1]]
                else:
                    batch.take(self.samples, axis=1, out=calls[start:stop], mode="wrap")
        return calls


def _read_packed(file: BinaryIO, rows: Ints, width: int) -> Array:
    """These rows' bytes: in one read if they lie close together, and otherwise in one each."""

    def read(first: int, count: int) -> bytes:
        file.seek(len(_MAGIC) + first * width)
        return file.read(count * width)

    first, count = int(rows.min()), int(np.ptp(rows)) + 1
    if count * width > len(rows) * (width + _SEEK_BYTES):
        joined = b"".join([read(row, 1) for row in rows.tolist()])
        return np.frombuffer(joined, np.uint8).reshape(len(rows), width)
    packed = np.frombuffer(read(first, count), np.uint8).reshape(count, width)
    return packed.take(rows - first, axis=0)


def read_plink1(name: str, bed: Path, bim: Path, fam: Path) -> Layer:
    with reading(bed, "PLINK genotypes"), bed.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise InputError(
                f"{bed.name} is corrupt, or not in PLINK 1's variant-major format. "
                "plink --make-bed converts older files."
            )
    samples = read_sample_ids(fam)
    variables, notes = variant_table(read_variants(bim), bim.name)
    expected = len(_MAGIC) + len(variables) * ((len(samples) + 3) // 4)
    if (size := bed.stat().st_size) != expected:
        raise InputError(
            f"{bed.name} has {size:,} bytes, but {len(variables):,} variants × {len(samples):,} "
            f"samples take {expected:,}. One of the three files is truncated or of another study."
        )
    matrix = BedMatrix(bed.resolve(), (len(variables), len(samples)))
    # The spare places in each variant's last byte hold no calls, so they cannot vary.
    spare = replace(matrix, stored=(len(variables), -(-len(samples) // 4) * 4)).read(slice(100))
    if (spare[:, len(samples) :] != spare[0, len(samples) :]).any():
        raise InputError(f"{fam.name} is truncated: {bed.name} has calls for more samples.")
    return Layer(name, matrix, samples, variables, genotypes=True, notes=notes)
