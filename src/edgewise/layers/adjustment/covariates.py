"""The measured covariates as columns of a design, with their missing values filled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax

from edgewise.arrays import Bools, Floats
from edgewise.data.layer import CovariateTable, Layer
from edgewise.data.table import MISSING_LEVEL
from edgewise.layers.adjustment.regression import regress
from edgewise.layers.model.covariates import design, terms_of
from edgewise.layers.model.record import CovariateTerm
from edgewise.messages import Note, listed

# Of each layer, so many variables are asked about a sample's missing covariate.
_WITNESSES = 2000
# A variable has a say only if the covariate's effect on it has an F statistic above this.
_CLEAR_EFFECT = 10.0


def encode(
    covariates: CovariateTable, samples: pd.Index, layers: Sequence[Layer]
) -> tuple[tuple[CovariateTerm, ...], Floats, Floats, list[Note]]:
    """The terms, their columns for these samples, and one for each pattern of missing values."""
    table, terms = covariates.table, terms_of(covariates.table)
    rows = covariates.samples.get_indexer(samples)
    encoded = np.where(rows[:, None] >= 0, design(terms, table)[rows], 0)
    missing = {}
    for column in table.columns:
        known = column.values != MISSING_LEVEL if column.levels else ~np.isnan(column.values)
        if (lacking := (rows < 0) | ~known[rows]).any():
            missing[column.name] = lacking
    if not missing:
        return terms, encoded, np.empty((len(samples), 0)), []
    witnesses = _witnesses(layers, samples)
    for name, lacking in missing.items():
        own = np.array([term.covariate == name for term in terms])
        if not lacking.all():
            encoded[np.ix_(lacking, own)] = _expected(encoded, terms, own, lacking, witnesses)
    message = (
        f"{np.any(list(missing.values()), axis=0).sum():,} samples lack a covariate "
        f"({listed(missing)}). They are kept, with the value that their measurements suggest."
    )
    marks = np.unique(np.column_stack(list(missing.values())), axis=1).astype(np.float64)
    return terms, encoded, marks, [Note("missing covariates", message, tuple(missing))]


def _witnesses(layers: Sequence[Layer], samples: pd.Index) -> Floats:
    parts = [np.empty((0, len(samples)))]
    for layer in layers:
        if not layer.genotypes:
            step = -(-len(layer.variables) // _WITNESSES)
            values = layer.matrix.read(np.arange(0, len(layer.variables), step))
            columns = layer.samples.get_indexer(samples)
            parts.append(np.where(columns >= 0, values[:, columns], np.nan))
    return np.vstack(parts)


def _expected(
    encoded: Floats, terms: Sequence[CovariateTerm], own: Bools, lacking: Bools, values: Floats
) -> Floats:
    """A covariate's columns where it is missing, given the variables that it clearly moves.

    The plain average would leave those samples' batch in the data, to pass for a network.
    """
    known = np.where(lacking, np.nan, values)
    freedom = np.count_nonzero(~np.isnan(known), axis=1) - encoded.shape[1] - 1
    known, values, freedom = (each[freedom > 2] for each in (known, values, freedom))
    coefficients, residuals = regress(known, encoded)
    noise = np.maximum(np.nansum(residuals**2, axis=1) / freedom, 1e-300)
    without = np.nansum(regress(known, encoded[:, ~own])[1] ** 2, axis=1)
    clear = without / noise - freedom > _CLEAR_EFFECT * own.sum()
    coefficients, deviation = coefficients[:, clear], np.sqrt(noise[clear])
    effects = coefficients[1:][own] / deviation
    centre = coefficients[0] + encoded[lacking] @ coefficients[1:]
    left = (values[clear][:, lacking].T - centre) / deviation
    seen, left = ~np.isnan(left), np.nan_to_num(left)
    mine = [term for term, is_own in zip(terms, own, strict=True) if is_own]
    if mine[0].level is None:
        prior = 1 / max(float(np.mean(encoded[~lacking][:, own] ** 2)), 1e-300)
        return np.asarray(left @ effects.T / (seen @ effects.T**2 + prior))
    shares = np.array([term.centre for term in mine])
    levels = np.eye(len(mine) + 1)[:, 1:] - shares
    shifts = levels @ effects
    fit = left @ shifts.T - seen @ shifts.T**2 / 2 + np.log(np.r_[1 - shares.sum(), shares])
    return np.asarray(softmax(fit, axis=1) @ levels)
