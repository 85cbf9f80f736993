"""From a table and its design to the sample that the search learns from."""

from dataclasses import replace

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.design import Design
from edgewise.causal.interventions import read_interventions
from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.sample import Sample, encode
from edgewise.data.table import MISSING_LEVEL, Column, Table
from edgewise.messages import Note
from edgewise.runtime.executor import Runtime

# A measurement with no more values than this, each in several rows, has levels.
_FEW_VALUES, _ROWS_PER_VALUE = 12, 5
_TRIMMED = 0.05  # the share of all weight that the heaviest rows may lose


def sample_of(
    table: Table, design: Design, options: CausalOptions, runtime: Runtime
) -> tuple[Sample, list[Note]]:
    columns = list(map(_ordered, table.columns)) if options.reconciles else table.columns
    interventions = None
    if options.intervention is not None:
        interventions = read_interventions(table, options.intervention)
    sample = encode(columns, runtime, interventions, design.clusters, design.weights)
    if design.weights is None:
        return sample, []
    sample = _self_weighting(sample, design.weights[sample.table_rows], options.seed)
    message = (
        f"The graph is learned from {sample.rows:,} of the {table.rows:,} rows, drawn in "
        f"proportion to {design.weights_name} so that they stand for the population."
    )
    return sample, [Note("weighted-rows", message, (str(design.weights_name),))]


def _ordered(column: Column) -> Column:
    """Numbers with few values as ordered levels. The data may yet overrule their order."""
    if column.numbered and len(column.levels) > 2:
        return replace(column, kind="ordinal")
    if column.kind != "continuous" or len(np.unique(column.values[:40])) > _FEW_VALUES + 1:
        return column
    present = ~np.isnan(column.values)
    distinct = np.unique(column.values[present])
    if len(distinct) > min(_FEW_VALUES, present.sum() / _ROWS_PER_VALUE):
        return column
    codes = np.where(present, np.searchsorted(distinct, column.values), MISSING_LEVEL)
    return Column(column.name, "ordinal", codes, tuple(map(repr, distinct.tolist())))


def _self_weighting(sample: Sample, weights: Floats, seed: int) -> Sample:
    """Inverse sampling (Hinkins, Oh and Scheuren 1997), after which any score is valid as it is."""
    heaviest = np.sort(weights)[::-1]
    lost = np.cumsum(heaviest) - heaviest * np.arange(1, len(weights) + 1)
    cap = heaviest[lost <= _TRIMMED * weights.sum()][-1]
    return sample.resample(
        np.flatnonzero(np.random.default_rng(seed).random(len(weights)) * cap < weights)
    )
