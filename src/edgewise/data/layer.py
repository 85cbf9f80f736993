"""A numeric matrix with named samples and variables: what the layers engine learns from."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Ints
from edgewise.data.table import Table
from edgewise.messages import Note

MISSING_CALL = -127


class Matrix(Protocol):
    """Variables × samples, read a few variables at a time from memory or from a file.

    Genotype calls come as int8 allele counts (MISSING_CALL where missing), and all else as floats
    with NaN. Reading is thread-safe. A matrix on disk pickles as its path, not its contents.
    """

    @property
    def shape(self) -> tuple[int, int]: ...

    def read(self, variables: slice | Ints) -> Array:
        """These variables' rows, C-contiguous. The caller must not write to them."""
        ...

    def select(self, *, variables: Ints | None = None, samples: Ints | None = None) -> "Matrix":
        """A view of some variables and samples, in the order given. Samples may repeat."""
        ...


@dataclass(frozen=True)
class ArrayMatrix:
    """A Matrix over an array in memory, in any layout. It never copies the whole array."""

    values: Array
    variables: Ints | None = None
    samples: Ints | None = None

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.values.shape
        return (
            height if self.variables is None else len(self.variables),
            width if self.samples is None else len(self.samples),
        )

    def read(self, variables: slice | Ints) -> Array:
        rows = self.values[variables if self.variables is None else self.variables[variables]]
        if self.samples is not None:
            rows = rows.take(self.samples, axis=1)
        return np.ascontiguousarray(rows)

    def select(self, *, variables: Ints | None = None, samples: Ints | None = None) -> Matrix:
        return ArrayMatrix(
            self.values, narrowed(self.variables, variables), narrowed(self.samples, samples)
        )


def narrowed(current: Ints | None, chosen: Ints | None) -> Ints | None:
    """A selection from a selection, as indices into the whole. None selects everything."""
    if current is None or chosen is None:
        return chosen if current is None else current
    return current[chosen]


@dataclass(frozen=True)
class Total:
    """A variable that equals `constant` plus the weighted sum of others, in the data's units."""

    weights: dict[str, float]
    constant: float


@dataclass
class Layer:
    """One file of a study.

    `variables` is indexed by name. Where known, it has the columns `chromosome` and `position`,
    and for genotypes `allele` (the counted one) and `other_allele`.
    """

    name: str
    matrix: Matrix
    samples: pd.Index
    variables: pd.DataFrame
    genotypes: bool = False
    notes: list[Note] = field(default_factory=list)
    # Copies that were set aside, each with the variable that stands for it.
    twins: dict[str, str] = field(default_factory=dict)
    # Columns that are no variables, each with the reason.
    left_out: dict[str, str] = field(default_factory=dict)
    # The sums among them, each in terms of variables that stay.
    totals: dict[str, Total] = field(default_factory=dict)
    # The wording that the file itself gives for a variable, such as a probe's gene symbol.
    labels: dict[str, str] = field(default_factory=dict)


@dataclass
class CovariateTable:
    """Typed columns to adjust for. Row i of the table belongs to samples[i]."""

    table: Table
    samples: pd.Index


@dataclass
class LayeredStudy:
    """Layers whose samples go by the same IDs. Each keeps its own samples, in its own order."""

    layers: list[Layer]
    covariates: CovariateTable | None = None
    # How the samples were matched. Each layer holds the notes on its own file.
    notes: list[Note] = field(default_factory=list)
