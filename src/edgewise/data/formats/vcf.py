"""VCF and BCF, through cyvcf2. Each ALT allele is counted on its own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from edgewise.arrays import Array
from edgewise.data.formats.files import import_extra, reading
from edgewise.data.formats.spill import Spill, SpilledMatrix
from edgewise.data.formats.variants import variant_table
from edgewise.data.layer import MISSING_CALL, Layer
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, Note

_COLUMNS = ("name", "chromosome", "position", "other_allele", "allele")
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
# cyvcf2 pads the calls of a sample that has fewer chromosomes than others with this.
_NO_CHROMOSOME = -2


def read_vcf(name: str, path: Path, options: ReadOptions) -> Layer:
    cyvcf2 = import_extra("cyvcf2", "vcf", "VCF and BCF files")
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with reading(path, "VCF or BCF"):
        _check_whole(path)
        reader = cyvcf2.VCF(str(path.resolve()))
        try:
            return _read_sites(name, reader, path, options)
        finally:
            reader.close()


def _check_whole(path: Path) -> None:
    """htslib reads a file that was cut between two blocks, or within a line, without an error."""
    with path.open("rb") as file:
        start = file.read(len(_BGZF_END))
        file.seek(max(0, path.stat().st_size - len(_BGZF_END)))
        end = file.read()
    blocked = start[:4] == _BGZF_END[:4] and start[12:14] == b"BC"
    if (blocked and end != _BGZF_END) or (start.startswith(b"##") and not end.endswith(b"\n")):
        raise InputError(f"{path.name} is truncated: it lacks its last line break or block.")


def _read_sites(name: str, reader: Any, path: Path, options: ReadOptions) -> Layer:
    origin = path.name
    samples = pd.Index(reader.samples, dtype=object)
    if not len(samples):
        raise InputError(f"{origin} lists sites but no samples.")
    dosages, failed = options.dosages, 0
    spill = Spill()
    columns: list[list[Any]] = [[] for _ in _COLUMNS]
    for site in reader:
        if site.FILTER and "filter" not in options.skip_checks:
            failed += 1
            continue
        dosages = dosages or (not spill.rows and "GT" not in site.FORMAT)
        rows = _dosages(site, origin) if dosages else _calls(site, origin)
        for allele, row in zip(site.ALT, rows, strict=False):
            spill.append(row)
            fields = site.ID or ".", site.CHROM, site.POS, site.REF, allele
            for column, value in zip(columns, fields, strict=True):
                column.append(value)
    if failed and not spill.rows:
        raise InputError(f"No site of {origin} passed its filters. Give --skip-checks filter.")
    variables, notes = variant_table(pa.table(columns, names=_COLUMNS), origin)
    if failed:
        message = f"{failed:,} sites of {origin} failed its filters and were left out."
        notes.append(Note("filter", f"{message} --skip-checks filter keeps them."))
    matrix = SpilledMatrix(path, (spill.rows, len(samples)), spill=spill)
    return Layer(name, matrix, samples, variables, genotypes=True, notes=notes)


def _calls(site: Any, origin: str) -> Iterator[Array]:
    """Copies of each ALT allele. A haploid call counts twice, as in PLINK."""
    if "GT" not in site.FORMAT:
        raise InputError(f"{origin} has no calls (GT) at {site.CHROM}:{site.POS}.")
    alleles = site.genotype.array()[:, :-1]
    first = alleles[:, 0]
    second = alleles[:, 1] if alleles.shape[1] > 1 else first
    second = np.where(second == _NO_CHROMOSOME, first, second)
    if alleles.shape[1] > 2:
        raise InputError(f"{origin} has polyploid calls at {site.CHROM}:{site.POS}.")
    for allele in range(1, len(site.ALT) + 1):
        copies = (first == allele).view(np.int8) + (second == allele).view(np.int8)
        copies[(first < 0) | (second < 0)] = MISSING_CALL
        yield copies


def _dosages(site: Any, origin: str) -> Iterator[Array]:
    values = site.format("DS") if "DS" in site.FORMAT else None
    if values is None or values.shape[1] < len(site.ALT):
        raise InputError(f"{origin} lacks dosages (DS) at {site.CHROM}:{site.POS}.")
    dosages = np.where(values < 0, np.nan, values).astype(np.float32)
    if "GT" in site.FORMAT:
        alleles = site.genotype.array()[:, :-1]
        haploid = (alleles[:, 1:] == _NO_CHROMOSOME).all(axis=1)
        # A haploid dosage counts twice, as the call does, unless the file already has it so.
        if not (dosages[haploid] > 1).any():
            dosages[haploid] *= 2
    yield from dosages.T
