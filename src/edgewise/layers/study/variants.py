"""Passes over genotypes: which variants are common enough to use, and which are in linkage."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats, Ints
from edgewise.data.layer import MISSING_CALL, Layer, Matrix
from edgewise.layers.scans.products import Product, paired
from edgewise.messages import InputError, Note, listed
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

# However high its frequency, a variant that so few samples carry says nothing.
FEWEST_CARRIERS = 3
_SLICE_CELLS = 1 << 22
_TILE_CELLS = 1 << 17
_NAMES_IN_NOTE = 10_000


def common_variants(
    layer: Layer, columns: Ints, fitted: Ints, min_maf: float, runtime: Runtime
) -> tuple[Layer, list[Note]]:
    """The layer without the variants that are constant or rare in these columns.

    Missing calls are counted in all the `fitted` ones, which EM may add to.
    """
    counted = np.zeros(len(layer.samples), np.int8)
    counted[fitted], counted[columns] = 2, 1
    tallies = runtime.spread(partial(_tally, counted), layer.matrix, slices(layer.matrix))
    counts, missing = np.split(np.concatenate(tallies), [3], axis=1)
    called = counts.sum(axis=1)
    frequency = (counts[:, 1] + 2 * counts[:, 2]) / np.maximum(2 * called, 1)
    carriers = called - counts.max(axis=1)
    usable = (carriers >= (FEWEST_CARRIERS if min_maf else 1)) & (
        np.minimum(frequency, 1 - frequency) >= min_maf
    )
    if not usable.any():
        raise InputError(f"No variant in {layer.name} is common enough to use. Lower --min-maf.")
    rare = f"a minor-allele frequency under {min_maf:g} or fewer than {FEWEST_CARRIERS} carriers"
    notes = [
        _left_out(layer, np.flatnonzero(dropped), kind, reason)
        for dropped, kind, reason in [
            (carriers == 0, "constant", "no variation"),
            (~usable & (carriers > 0), "rare", f"{rare} (--min-maf 0 keeps them)"),
        ]
        if dropped.any()
    ]
    if absent := int(missing[usable].sum()):
        message = f"{layer.name}: {absent:,} missing calls were filled with their variant's mean."
        notes.append(Note("missing calls", message))
    if not usable.all():
        kept = np.flatnonzero(usable)
        layer = replace(
            layer, matrix=layer.matrix.select(variables=kept), variables=layer.variables.iloc[kept]
        )
    return layer, notes


def _left_out(layer: Layer, variants: Ints, kind: str, reason: str) -> Note:
    names = layer.variables.index[variants]
    message = f"{layer.name}: left out {len(names):,} with {reason}: {listed(names)}."
    return Note(kind, message, tuple(names[:_NAMES_IN_NOTE]))


def slices(matrix: Matrix) -> list[slice]:
    variants, samples = matrix.shape
    height = max(min(_SLICE_CELLS // samples, variants // 8), 64)
    return [slice(start, min(start + height, variants)) for start in range(0, variants, height)]


def _tally(counted: Array, matrix: Matrix, span: slice) -> Ints:
    calls = matrix.read(span)
    if calls.dtype != np.int8:
        calls = np.nan_to_num(np.rint(calls), nan=MISSING_CALL).astype(np.int8)
    calls = calls.view()
    calls.flags.writeable = False  # One compiled version serves writable and read-only arrays.
    counts = np.empty((len(calls), 4), np.int32)
    _count_calls(calls, counted, counts)
    return counts


@kernel
def _count_calls(calls: Array, counted: Array, counts: Ints) -> None:
    for row in range(len(calls)):
        none, one, two, absent = np.int32(0), np.int32(0), np.int32(0), np.int32(0)
        for sample in range(calls.shape[1]):
            call, used = calls[row, sample], counted[sample] == 1
            absent = np.int32(absent + ((call < 0) & (counted[sample] != 0)))
            none = np.int32(none + ((call == 0) & used))
            one = np.int32(one + ((call == 1) & used))
            two = np.int32(two + ((call >= 2) & used))
        counts[row, 0], counts[row, 1], counts[row, 2], counts[row, 3] = none, one, two, absent


def filled_calls(calls: Array, dtype: type = np.float64) -> Floats:
    """Genotypes as floats, with the variant's mean for a missing call."""
    absent = calls == MISSING_CALL if calls.dtype == np.int8 else np.isnan(calls)
    values: Floats = calls.astype(dtype)
    if absent.any():
        values[absent] = 0
        means = values.sum(axis=1) / np.maximum(values.shape[1] - absent.sum(axis=1), 1)
        np.copyto(values, means[:, None], where=absent)
    return values


def unit_rows(calls: Array) -> tuple[Floats, Floats, Floats]:
    """Centred float32 rows of length 1; the means; the factors that scaled the rows."""
    rows = filled_calls(calls, np.float32)
    means = rows.mean(axis=1)
    rows -= means[:, None]
    lengths = np.sqrt(np.vecdot(rows, rows))
    gains = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-3)
    rows *= gains[:, None]
    return rows, means.astype(np.float64), gains.astype(np.float64)


@dataclass(frozen=True)
class _Leads:
    matrix: Matrix
    chromosomes: Ints
    leads: Ints
    rows: Floats
    least: float


def linked_variants(layer: Layer, leads: Ints, least_r2: float, runtime: Runtime) -> pd.DataFrame:
    """Each `lead` with every `other` variant at `r`² ≥ least_r2, strongest first.

    Where chromosomes are known, only a lead's own is searched.
    """
    chromosomes = np.zeros(len(layer.variables), np.intp)
    if "chromosome" in layer.variables and layer.variables["chromosome"].notna().all():
        chromosomes = pd.factorize(layer.variables["chromosome"])[0]
    found: list[Floats] = [np.empty((3, 0))]
    if len(leads):
        rows = unit_rows(layer.matrix.read(leads))[0]
        shared = _Leads(layer.matrix, chromosomes, leads, rows, np.sqrt(least_r2) - 1e-5)
        found += runtime.spread(_linked, shared, slices(layer.matrix), label="finding proxies")
    lead, other, r = np.hstack(found)
    pairs = pd.DataFrame({"lead": lead.astype(int), "other": other.astype(int), "r": r.round(4)})
    pairs = pairs.iloc[np.lexsort((other, -pairs["r"].abs(), lead))]
    return pairs[pairs["lead"] != pairs["other"]]


def _linked(shared: _Leads, span: slice) -> Floats:
    near = np.isin(shared.chromosomes[shared.leads], shared.chromosomes[span])
    found: list[Floats] = [np.empty((3, 0))]
    if near.any():
        leads, rows, raw = shared.leads[near], shared.rows[near], shared.matrix.read(span)
        product, height = Product(rows), max(_TILE_CELLS // max(raw.shape[1], len(leads)), 240)
        room = product.room(height)
        for start in range(0, len(raw), height):
            tile = unit_rows(raw[start : start + height])[0]
            rough, errors = product.times(tile, room=room)
            rough, least = rough[:, : len(leads)], np.float32(shared.least - errors.max())
            close = np.flatnonzero((rough.max(axis=1) >= least) | (rough.min(axis=1) <= -least))
            other, lead = np.nonzero(np.abs(rough[close]) >= least)
            r = paired(tile, close[other], rows, lead)
            pairs = np.array([leads[lead], close[other] + span.start + start])
            same = np.equal(*shared.chromosomes[pairs])
            found.append(np.vstack([pairs, r])[:, same & (np.abs(r) >= shared.least)])
    return np.hstack(found)
