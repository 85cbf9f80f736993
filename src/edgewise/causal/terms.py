"""Columns as regressors: terms × rows, standardised, with NaN where a value is missing."""

from collections.abc import Iterable, Iterator

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.columns import numbers_of, orthonormal, present
from edgewise.causal.statistics.scales import normal_scores, standardised
from edgewise.data.table import Column

# The quantiles at which a covariate's natural spline has knots: Harrell's four, and then more.
_KNOTS = (0.05, 0.35, 0.65, 0.95), (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98)
# A value that this share of the rows have, such as no income, may stand apart from the rest.
_HEAP = 0.1
# A more skewed column enters by its normal scores, which limits each row's leverage.
_SKEWED = 1.0


def amounts(column: Column) -> Floats:
    """A continuous or ordered column as numbers. Levels that are words count from 1."""
    numbers = numbers_of(column)
    return np.where(present(column), column.values + 1.0, np.nan) if numbers is None else numbers


def main_terms(column: Column) -> Floats:
    """A line for a number or an ordered column, and otherwise an indicator per further level."""
    known = present(column)
    if column.kind == "categorical":
        block = (column.values[known] == np.arange(1, len(column.levels))[:, None]) * 1.0
    else:
        block = _evened(amounts(column)[known])[None]
    terms = np.full((len(block), len(known)), np.nan)
    terms[:, known] = standardised(block)
    return terms


def bend_terms(column: Column) -> Iterator[Floats]:
    """Ever finer blocks of what a number can do beyond its main term, orthogonal to each other."""
    known = present(column)
    if column.kind == "categorical" or not known.any():
        return
    values = amounts(column)[known]
    line = _evened(values)
    distinct, counts = np.unique(values, return_counts=True)
    heaps = distinct if column.levels else distinct[counts > _HEAP * len(values)]
    basis = standardised(line[None])
    for quantiles in _KNOTS:
        spline = natural_spline(line, np.unique(np.quantile(line, quantiles)))
        block = standardised(np.vstack([values, spline, values == heaps[:, None]]))
        block = block - block @ basis.T @ basis / len(values)
        block = orthonormal(block[block.std(axis=1) > 1e-6]) * np.sqrt(len(values))
        if not len(block):
            return
        basis = np.vstack([basis, block])
        terms = np.full((len(block), len(known)), np.nan)
        terms[:, known] = block
        yield terms


def natural_spline(values: Floats, knots: Floats) -> Floats:
    """The terms of a restricted cubic spline, but for its line."""
    if len(knots) < 3:
        return np.empty((0, len(values)))
    beyond = np.maximum(values - knots[:, None], 0) / (knots[-1] - knots[0])
    cubes = beyond * beyond * beyond
    steps = (cubes[:-1] - cubes[-1]) * ((knots[-1] - knots[0]) / (knots[-1] - knots[:-1, None]))
    return np.asarray(steps[:-1] - steps[-1])


def at_means(terms: Floats) -> Floats:
    """Standardised terms with each missing value at its mean."""
    return np.where(np.isnan(terms), 0.0, terms)


def stacked(blocks: Iterable[Floats], rows: int) -> Floats:
    return np.vstack([np.empty((0, rows)), *blocks])


def _evened(values: Floats) -> Floats:
    if not len(values):
        return values
    scaled = standardised(values[None])[0]
    skewed = abs(float((scaled * scaled) @ scaled)) > _SKEWED * len(values)
    return normal_scores(values) if skewed else values
