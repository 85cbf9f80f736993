"""What the genotype formats share: the table of variants, and a matrix that stays on disk."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as compute

from edgewise.arrays import Array, Ints
from edgewise.data.grid import unique_names
from edgewise.data.layer import narrowed
from edgewise.messages import InputError, Note


@dataclass(frozen=True)
class FileMatrix:
    """A Matrix that decodes variants from a file as they are asked for."""

    path: Path
    stored: tuple[int, int]
    variables: Ints | None = None
    samples: Ints | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return (
            self.stored[0] if self.variables is None else len(self.variables),
            self.stored[1] if self.samples is None else len(self.samples),
        )

    def read(self, variables: slice | Ints) -> Array:
        if self.variables is not None:
            rows = self.variables[variables]
        elif isinstance(variables, slice):
            rows = np.arange(*variables.indices(self.stored[0]))
        else:
            rows = variables
        return self.decode(np.asarray(rows, np.int64))

    def select(self, *, variables: Ints | None = None, samples: Ints | None = None) -> Self:
        return replace(
            self,
            variables=_unless_all(narrowed(self.variables, variables), self.stored[0]),
            samples=_unless_all(narrowed(self.samples, samples), self.stored[1]),
        )

    def decode(self, rows: Ints) -> Array:
        """These rows of the file, for the selected samples."""
        raise NotImplementedError


def _unless_all(chosen: Ints | None, count: int) -> Ints | None:
    whole = chosen is not None and len(chosen) == count and (chosen == np.arange(count)).all()
    return None if whole else chosen


def variant_table(table: Any, origin: str) -> tuple[pd.DataFrame, list[Note]]:
    """A layer's `variables` from Arrow columns, with no Python object for each variant."""
    if not table.num_rows:
        raise InputError(f"{origin} holds no variants.")
    names = table["name"]
    unclear = compute.or_(
        compute.is_in(names, pa.array([".", ""])),
        pa.array(_index(names).duplicated(keep=False)),
    )
    if compute.any(unclear).as_py():
        keys = ("chromosome", "position", "other_allele", "allele")
        parts = [table[key].cast(pa.string()) for key in keys]
        names = compute.if_else(unclear, compute.binary_join_element_wise(*parts, ":"), names)
    index, notes = _index(names), list[Note]()
    if compute.any(unclear).as_py():
        index, notes = unique_names(index, origin)
    columns = {
        key: table[key].to_numpy() if key == "position" else _categories(table[key])
        for key in ("chromosome", "position", "allele", "other_allele")
    }
    return pd.DataFrame(columns, index=index), notes


def _index(names: Any) -> "pd.Index[str]":
    return pd.Index(pd.arrays.ArrowStringArray(names.cast(pa.large_string())))


def _categories(column: Any) -> Any:
    return column.dictionary_encode().to_pandas().array
