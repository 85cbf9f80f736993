"""What a fitted regression says of each of its edges: its shape, strength, sign and curve."""

import math
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.regression.basis import (
    BEND,
    CONTINUOUS,
    LINE,
    NOMINAL,
    ORDINAL,
    PRODUCT,
    RAW,
    RESCALING,
    SPREAD,
)
from edgewise.causal.scores.regression.family import FittedFamily
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.signs import direction

_POINTS = 25
_TAIL = 0.025  # of the cause's values, left out at each end of a curve
_CURVE_ROWS = 100
# An effect keeps its sign if no more than this share of it runs the other way.
_AGAINST = 0.15
_STRAIGHT = 0.995  # the share of a curve that a line must hold


class Description(NamedTuple):
    strength: float
    weight: float = math.nan
    shape: str | None = None
    # For an effect that is not a straight line: the cause's values, and the effect's typical one.
    curve: tuple[Floats, Floats] | None = None


def describe_family(model: RegressionModel, family: FittedFamily) -> dict[int, Description]:
    """By parent. A weight is a partial correlation on the scale on which the family was fitted."""
    basis, child = family.basis, family.child
    means = [term for term in family.terms if term.kind != SPREAD]
    blocks = [family.regressors(term.coefficients) for term in means]
    own = basis.columns[slice(*basis.spans[child, LINE])]
    if family.kind == CONTINUOUS:
        own = basis.responses[child, family.scale][None]
    rows = model.measured_rows(child)
    columns = np.vstack([*blocks, own], dtype=float)
    columns = columns[:, rows] if len(rows) < columns.shape[1] else columns
    columns -= columns.mean(axis=1, keepdims=True)
    products = columns @ columns.T / max(len(rows), 1) + 1e-9 * np.eye(len(columns))
    precision, size = np.linalg.inv(products), len(columns) - len(own)
    starts = np.cumsum([0, *map(len, blocks)])
    described = {}
    for parent in (term.variables[0] for term in means if term.kind == LINE):
        terms = [at for at, term in enumerate(means) if parent in term.variables]
        places = [place for at in terms for place in range(starts[at], starts[at + 1])]
        explained = _explained(precision, places, list(range(size, len(columns))))
        slope = -np.sign(precision[places[0], size]) if len(own) else 0.0
        described[parent] = _describe(model, family, parent, explained, slope, rows)
    return described


def _explained(precision: Floats, causes: list[int], effects: list[int]) -> float:
    """The squared partial η of two blocks, from Wilks's Λ."""
    if len(causes) == len(effects) == 1:
        a, b = causes[0], effects[0]
        return float(precision[a, b] ** 2 / (precision[a, a] * precision[b, b]))
    both, one, other = (
        np.linalg.slogdet(precision[np.ix_(own, own)])[1]
        for own in (causes + effects, causes, effects)
    )
    return float(-np.expm1((both - one - other) / max(min(len(causes), len(effects)), 1)))


def _describe(
    model: RegressionModel,
    family: FittedFamily,
    parent: int,
    explained: float,
    slope: float,
    rows: Ints,
) -> Description:
    basis, child = family.basis, family.child
    terms = [term for term in family.terms if parent in term.variables]
    kinds, spread = {term.kind for term in terms}, 0.0
    for term in (term for term in terms if term.kind == SPREAD):
        log_precision = family.values[term.coefficients] @ family.regressors(term.coefficients)
        spread = -math.expm1(-2 * float(log_precision.var()))
    strength = math.sqrt(max(1 - (1 - explained) * (1 - spread), 0.0))
    if spread > explained:
        return Description(strength, shape="spread")
    if basis.predictors[child] > 1 or np.diff(basis.spans[parent, LINE]) > 1:
        return Description(strength, shape="interaction" if PRODUCT in kinds else None)
    size = math.sqrt(min(max(explained, 0.0), 1.0))
    rescaled = family.kind == CONTINUOUS and basis.scales[child, family.scale] != RAW
    is_straight = basis.raw_lines[parent] and not kinds & {RESCALING, BEND, PRODUCT}
    if (is_straight and not rescaled) or not len(rows):
        return Description(
            strength, slope * size * _up(model, parent) * _up(model, child), "linear"
        )
    values, donors, shares = _grid(model, parent)
    rows = rows[:: len(rows) // _CURVE_ROWS + 1]
    linear = family.linear(rows, parent, np.tile(donors, (len(rows), 1)))[0]
    # Each step counts as far as rows lie on both sides of it.
    steps = np.diff(linear, axis=1) * np.sqrt(shares * (1 - shares))[:-1]
    rises, falls = steps.clip(0).sum(), -steps.clip(max=0).sum()
    is_monotone = min(rises, falls) <= _AGAINST * (rises + falls)
    shape = "monotone" if is_monotone else "non-monotone"
    if PRODUCT in kinds:
        shape = "interaction"
    elif len(values) == 2 or (not rescaled and _is_straight(values, linear[0])):
        shape = "linear"
    # A logit's predictor is for the rarer level, and its line is high for the commoner.
    sign = np.sign(rises - falls) * (-_up(model, child) if family.kind == NOMINAL else 1)
    sign *= direction(model.sample.columns[parent]) or math.nan
    curve = (
        None if len(values) == 2 or shape == "linear" else (values, _typical(model, family, linear))
    )
    return Description(strength, sign * size if is_monotone else math.nan, shape, curve)


def _is_straight(values: Floats, effects: Floats) -> bool:
    return bool(effects.std() and np.corrcoef(values, effects)[0, 1] ** 2 > _STRAIGHT)


def _up(model: RegressionModel, variable: int) -> float:
    """Whether a variable's line rises with it (1), falls (−1), or it has no order (NaN)."""
    if model.basis.kinds[variable] != NOMINAL:
        return 1.0
    rows = model.measured_rows(variable)
    line = model.basis.columns[model.basis.spans[variable, LINE, 0], rows]
    values = model.sample.raw(variable)[rows]
    rising = np.sign(line @ (values - values.mean())) if len(rows) else 0.0
    return float(rising * direction(model.sample.columns[variable])) or math.nan


def _grid(model: RegressionModel, variable: int) -> tuple[Floats, Ints, Floats]:
    """Values across a variable's range, a row that has about each, and the share of rows up to it.

    A measurement's values are rounded and evenly spaced, so that none is one sample's own.
    """
    rows = model.measured_rows(variable)
    values = model.numbers(variable)[rows]
    order = np.argsort(values)
    ordered = values[order]
    if model.sample.levels[variable]:
        grid = np.unique(ordered)
    else:
        low, high = np.quantile(ordered, [_TAIL, 1 - _TAIL])
        low, high = (low, high) if low < high else ordered[[0, -1]]
        grid = np.linspace(low, high, _POINTS)
    places = np.searchsorted((ordered[1:] + ordered[:-1]) / 2, grid)
    shares = np.searchsorted(ordered, ordered[places], side="right") / len(rows)
    return grid, rows[order[places]], shares


def _typical(model: RegressionModel, family: FittedFamily, linear: Floats) -> Floats:
    """For each column of predictors: the mean over rows of the child's median, or of its risk."""
    from scipy.special import expit

    child = family.child
    if family.kind == NOMINAL:
        risk = expit(linear).mean(axis=0)
        return np.asarray(1 - risk if _up(model, child) > 0 else risk)
    rows = model.measured_rows(child)
    responses = family.basis.responses[child][:, rows]
    scale = responses[family.scale]
    if family.kind == ORDINAL:
        scale = responses.clip(-3, 3).mean(axis=0)
    values = np.sort(model.numbers(child)[rows])
    return np.asarray(np.interp(linear, np.sort(scale), values).mean(axis=0))
