"""The variables of a layer: their names, positions and alleles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Bools, Ints
from edgewise.data.formulas import restore
from edgewise.data.layer import MISSING_CALL, Layer, Matrix
from edgewise.data.samples.chromosomes import human
from edgewise.messages import InputError, Note, listed


@dataclass(frozen=True)
class ConformedMatrix:
    """A Matrix in which some variants count their other allele, and some are wholly missing."""

    matrix: Matrix
    flipped: Bools
    absent: Bools

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def read(self, variables: slice | Ints) -> Array:
        values = self.matrix.read(variables)
        change = self.flipped[variables][:, None] & (values != MISSING_CALL)
        values = np.where(change, 2 - values, values)
        values[self.absent[variables]] = MISSING_CALL if values.dtype == np.int8 else np.nan
        return values

    def select(self, *, variables: Ints | None = None, samples: Ints | None = None) -> Matrix:
        kept = slice(None) if variables is None else variables
        matrix = self.matrix.select(variables=variables, samples=samples)
        return ConformedMatrix(matrix, self.flipped[kept], self.absent[kept])


def conform(layer: Layer, variables: pd.DataFrame) -> Layer:
    """The layer with exactly these variables, in this order, each counting the allele given.

    Those marked in a column `optional` may be absent, and are then wholly missing.
    """
    found = _locate(layer, variables.index)
    if (found < 0).any():
        found = np.where(found < 0, _by_site(layer.variables, variables), found)
    absent = found < 0
    needed = absent & ~variables["optional"].to_numpy(bool) if "optional" in variables else absent
    if needed.any():
        raise InputError(
            f"{layer.name} lacks {needed.sum():,} of the model's variables: "
            f"{listed(variables.index[needed])}. "
            f"It begins with {listed(layer.variables.index[:3])}."
        )
    ours = layer.variables.reset_index(drop=True).reindex(found).set_axis(variables.index)
    matrix, notes = layer.matrix.select(variables=np.maximum(found, 0)), list(layer.notes)
    flipped = _swapped(layer.name, ours, variables)
    if flipped.any():
        count = f"{flipped.sum():,} variants counted the other allele"
        notes.append(Note("flipped", f"{layer.name}: {count}, and were flipped."))
        ours = ours.assign(allele=variables["allele"], other_allele=variables.get("other_allele"))
    if flipped.any() or absent.any():
        matrix = ConformedMatrix(matrix, flipped, absent)
    return replace(layer, matrix=matrix, variables=ours, notes=notes)


def _locate(layer: Layer, names: "pd.Index[Any]") -> Ints:
    """Where each name is, if need be in another case or with the apostrophe of a result, or -1."""
    found = layer.variables.index.get_indexer(names)
    if (found >= 0).all():
        return found
    folded = pd.Series(range(len(layer.variables)), layer.variables.index.map(_loosely))
    folded = folded[~folded.index.duplicated(keep=False)]
    loose = np.append(folded, -1)[folded.index.get_indexer(names.map(_loosely))]
    return np.where((found < 0) & ~np.isin(loose, found), loose, found)


def _loosely(name: str) -> str:
    return restore(name).lower()


def _by_site(ours: pd.DataFrame, wanted: pd.DataFrame) -> Ints:
    """Where each variant is by its place and its two alleles, whatever its name, or -1."""
    keys = ["chromosome", "position", "allele", "other_allele"]
    unnamed = wanted.index.to_series().str.extract(r"^([^:]+):(\d+):([^:]+):([^:]+)$")
    theirs = unnamed.set_axis(keys, axis=1).astype(object)
    theirs = theirs.where(theirs.notna(), wanted.reindex(columns=keys).astype(object))

    def sites(table: pd.DataFrame) -> dict[object, int]:
        rows = enumerate(table[keys].itertuples(index=False))
        return {
            (human(chromosome), float(position), frozenset(alleles)): at
            for at, (chromosome, position, *alleles) in rows
            if pd.notna(position) and all(isinstance(allele, str) for allele in alleles)
        }

    found = np.full(len(wanted), -1)
    if set(keys) <= set(ours):
        near = np.flatnonzero(ours["position"].isin(pd.to_numeric(theirs["position"])))
        own = sites(ours.iloc[near])
        for site, at in sites(theirs).items():
            found[at] = near[own[site]] if site in own else -1
    return found


def _alleles(variables: pd.DataFrame) -> Sequence[Array]:
    """The counted and the other allele, with "" where one is not known."""
    table = variables.reindex(columns=["allele", "other_allele"]).astype(object)
    return list(table.where(table.notna() & ~table.isin([".", "0"]), "").to_numpy().T)


def _swapped(name: str, ours: pd.DataFrame, wanted: pd.DataFrame) -> Bools:
    def agree(first: Array, second: Array) -> Any:
        return (first == second) | (first == "") | (second == "")

    (counted, other), (their_counted, their_other) = _alleles(ours), _alleles(wanted)
    same = agree(counted, their_counted) & agree(other, their_other)
    swapped: Bools = ~same & agree(counted, their_other) & agree(other, their_counted)
    if (clash := ~same & ~swapped).any():
        shown = (
            f"{wanted.index[at]} ({counted[at]}/{other[at]}, "
            f"not {their_counted[at]}/{their_other[at]})"
            for at in np.flatnonzero(clash).tolist()
        )
        raise InputError(
            f"In {name}, these variants have other alleles than the model's: {listed(shown)}. "
            "Check the strand and the genome build."
        )
    return swapped
