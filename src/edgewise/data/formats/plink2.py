"""PLINK 2: .pgen, .pvar and .psam, through pgenlib. Each ALT allele is counted on its own."""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as compute

from edgewise.arrays import Array, Ints
from edgewise.data.formats.files import import_extra, reading
from edgewise.data.formats.pedigree import read_sample_ids, read_variants
from edgewise.data.formats.variants import FileMatrix, variant_table
from edgewise.data.layer import MISSING_CALL, Layer

_FORM = "PLINK 2 genotypes"


class _Readers(threading.local):
    """A reader for each thread, since opening one reads the file's whole index."""

    reader: Any = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Readers, ()


@dataclass(frozen=True, kw_only=True)
class PgenMatrix(FileMatrix):
    sites: int
    # The first row of each site, and then the number of rows. None if no site has two ALTs.
    starts: Ints | None
    dosages: bool
    readers: _Readers = field(default_factory=_Readers, compare=False)

    def decode(self, rows: Ints) -> Array:
        sites, alleles = rows, np.ones(len(rows), np.int64)
        if self.starts is not None:
            sites = np.searchsorted(self.starts, rows, side="right") - 1
            alleles += rows - self.starts[sites]
        values = np.empty((len(rows), self.stored[1]), np.float32 if self.dosages else np.int8)
        with reading(self.path, _FORM):
            reader = self._reader()
            read_one = reader.read_dosages if self.dosages else reader.read
            if len(rows) and not self.dosages:
                reader.read_list(sites.astype(np.uint32), values)
            for at in np.flatnonzero(self.dosages | (alleles > 1)):
                read_one(sites[at], values[at], alleles[at])
        np.putmask(values, values < 0, np.nan if self.dosages else MISSING_CALL)
        return values if self.samples is None else values.take(self.samples, axis=1)

    def _reader(self) -> Any:
        if self.readers.reader is None:
            offsets = None
            if self.starts is not None:
                offsets = (self.starts + np.arange(self.sites + 1)).astype(np.uintp)
            self.readers.reader = import_extra("pgenlib", "plink2", _FORM).PgenReader(
                os.fsencode(self.path), self.stored[1], self.sites, allele_idx_offsets=offsets
            )
        return self.readers.reader


def read_plink2(name: str, pgen: Path, pvar: Path, psam: Path, *, dosages: bool) -> Layer:
    samples = read_sample_ids(psam)
    table = read_variants(pvar)
    sites, starts = table.num_rows, None
    alternatives = compute.split_pattern(table["allele"].combine_chunks(), ",")
    if len(alternatives.values) > sites:
        starts = alternatives.offsets.to_numpy().astype(np.int64)
        table = table.take(np.repeat(np.arange(sites), np.diff(starts)))
        table = table.drop_columns("allele").append_column("allele", alternatives.values)
    variables, notes = variant_table(table, pvar.name)
    shape = len(variables), len(samples)
    matrix = PgenMatrix(pgen.resolve(), shape, sites=sites, starts=starts, dosages=dosages)
    matrix.read(slice(-1, None))  # A truncated file fails now, and not after hours.
    return Layer(name, matrix, samples, variables, genotypes=True, notes=notes)
