"""What PLINK's text files mean by their names and codes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from edgewise.arrays import Array
from edgewise.data.grid import Grid, unique_names

PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_COUNTED = re.compile(r"(.+)_([^_(]+)(?:\(/(.+)\))?")


def is_raw(grid: Grid) -> bool:
    return grid.names[:6] == PEDIGREE


def is_dominance(name: str) -> bool:
    return name.endswith("_HET")


def raw_variants(names: Sequence[str], origin: str) -> pd.DataFrame:
    """A .raw file's names end with the counted allele, and may give the other: rs1_A(/G)."""
    parts = [
        m.groups() if (m := _COUNTED.fullmatch(name)) else (name, None, None) for name in names
    ]
    variants, alleles, others = zip(*parts, strict=True)
    table = pd.DataFrame({"allele": alleles}, unique_names(variants, origin)[0])
    return table.assign(other_allele=others) if any(others) else table


def holds_phenotypes(grid: Grid) -> bool:
    suffixed = re.search(r"\.phen?o?(\.|$)", grid.origin, re.IGNORECASE)
    return bool(suffixed) or [name.upper() for name in grid.names[:2]] == ["FID", "IID"]


def missing_codes(values: Array) -> list[int]:
    """A missing value is -9 in any phenotype, and 0 in a status of 1 (control) and 2 (case)."""
    seen = set(np.unique(values[values == values]).tolist())
    status = {1, 2} <= seen <= {-9, 0, 1, 2}
    return [code for code in ((-9, 0) if status else (-9,)) if code in seen]
