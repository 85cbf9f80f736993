"""The terms that a regression may take, and the score test that says what each would gain."""

import math

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.scores.regression.arithmetic import ZERO, Single, clip
from edgewise.causal.scores.regression.basis import CONTINUOUS, LINE, PRODUCT, SPREAD
from edgewise.causal.scores.regression.newton import project
from edgewise.causal.scores.regression.workspace import (
    CHILD,
    COEFFICIENTS,
    HAS_SPREAD,
    MOST_COEFFICIENTS,
    MOST_PRODUCTS,
    PRODUCTS,
    ROWS,
    TERMS,
    Workspace,
)
from edgewise.runtime.jit import kernel

FACTOR_REACH = Single(3)  # A product's factors are clipped here, or a few rows would decide it.
MOST_PRODUCT_COLUMNS = 12
# It keeps a logit finite where a parent separates the levels.
_LINE_PRECISION = 0.1
# A term's prior is worth at most a tenth of the data, so that no term comes free.
_LEAST_SIGNAL = 10.0
_LEAST_COST = 1.5  # of a line's coefficient: three times what one gains by chance


@kernel(helper=True, allocates=False)
def add_coefficient(fit: Workspace, predictor: int, column: int, precision: float) -> None:
    at = fit.state[COEFFICIENTS]
    fit.predictor[at], fit.column[at], fit.precision[at] = predictor, column, precision
    fit.values[at] = 0.0
    fit.state[COEFFICIENTS] += 1


@kernel(helper=True, allocates=False)
def add_term(fit: Workspace, kind: int, first: int, second: int, variance: float) -> bool:
    """Add a term in the members at these places, if there is room and there are rows for it."""
    basis, state, members = fit.basis, fit.state, fit.query.members
    predictors = 1 if kind == SPREAD else basis.predictors[state[CHILD]]
    start, stop = _span(fit, LINE if kind == PRODUCT else kind, members[first])
    other, end = _span(fit, LINE, members[second])
    width = (stop - start) * (end - other if kind == PRODUCT else 1)
    needed = state[COEFFICIENTS] + 1 + width * predictors
    if needed > min(MOST_COEFFICIENTS, 4 + predictors * fit.numbers[ROWS] / 2):
        return False
    if kind == PRODUCT and state[PRODUCTS] + width > MOST_PRODUCTS:
        return False
    if kind == SPREAD and not state[HAS_SPREAD]:
        state[HAS_SPREAD] = 1
        add_coefficient(fit, 1, 0, _LINE_PRECISION)
    term = fit.terms[state[TERMS]]
    term[0], term[1], term[2], term[3] = kind, first, second, state[COEFFICIENTS]
    for index in range(width):
        column = start + index
        if kind == PRODUCT:
            column = _new_product(
                fit, start + index // (end - other), other + index % (end - other)
            )
        precision = _LINE_PRECISION
        if kind != LINE:
            precision = 1 / (variance * (1.0 if kind == PRODUCT else basis.variances[column]))
        for predictor in range(predictors):
            add_coefficient(fit, 1 if kind == SPREAD else predictor, column, precision)
    term[4] = state[COEFFICIENTS]
    state[TERMS] += 1
    return True


@kernel(helper=True, allocates=False)
def line_cost(coefficients: int, rows: float) -> float:
    """BIC's penalty for one coefficient. Those between categories share an effect, so each is
    expected to be smaller, and costs less. It is the same in either direction.
    """
    return coefficients * max(math.log(rows / max(coefficients, 1) ** 2) / 2, _LEAST_COST)


@kernel(helper=True, allocates=False)
def term_cost(fit: Workspace, term: int) -> float:
    """For any term but a line, its Occam factor and its prior odds."""
    start, stop = fit.terms[term, 3], fit.terms[term, 4]
    if fit.terms[term, 0] == LINE:
        return line_cost(stop - start, fit.numbers[ROWS])
    cost = fit.term_cost
    for i in range(start, stop):
        cost += math.log1p(fit.curvature[i] / fit.precision[i]) / 2
    return cost


@kernel(helper=True, allocates=False)
def test_term(fit: Workspace, kind: int, variable: int) -> tuple[float, float]:
    """What a term in one variable would gain, after its cost, and the prior variance for that."""
    basis, child = fit.basis, fit.state[CHILD]
    start, stop = _span(fit, kind, variable)
    if start == stop or (kind == SPREAD and basis.kinds[child] != CONTINUOUS):
        return 0.0, 0.0
    squares, signals, found, count = fit.vectors[4], fit.vectors[5], fit.vectors[3], 0
    for index in range(stop - start):
        fit.listed[1, index] = start + index
    for index in range(basis.predictors[child]):
        predictor = 1 if kind == SPREAD else index
        project(fit, fit.slopes[predictor], fit.listed[1], stop - start, found)
        for column in range(min(stop - start, MOST_COEFFICIENTS - count)):
            squares[count] = found[column] ** 2 / fit.mass[predictor]
            signals[count] = fit.mass[predictor] * basis.variances[start + column]
            count += 1
    return _best_prior(fit, squares, signals, count)


@kernel(helper=True, allocates=False)
def test_product(fit: Workspace, first: int, second: int) -> tuple[float, float]:
    """As `test_term`, for the product of two variables' lines."""
    (start, stop), (other, end) = _span(fit, LINE, first), _span(fit, LINE, second)
    predictors, columns = fit.basis.predictors[fit.state[CHILD]], fit.basis.columns
    if (stop - start) * (end - other) > min(MOST_PRODUCT_COLUMNS, 48 // max(predictors, 1)):
        return 0.0, 0.0
    squares, signals, count = fit.vectors[4], fit.vectors[5], 0
    for a in range(start, stop):
        for b in range(other, end):
            for predictor in range(predictors):
                slope, mean, square = _product_sums(
                    columns[a], columns[b], fit.slopes[predictor], fit.weights[predictor]
                )
                signals[count] = max(square - mean**2 / fit.mass[predictor], 1e-3 * square + 1e-9)
                squares[count] = slope**2 / signals[count]
                count += 1
    return _best_prior(fit, squares, signals, count)


@kernel(helper=True, allocates=False, inline=True)
def _span(fit: Workspace, kind: int, variable: int) -> tuple[int, int]:
    return fit.basis.spans[variable, kind, 0], fit.basis.spans[variable, kind, 1]


@kernel(helper=True, allocates=False)
def _best_prior(
    fit: Workspace, squares: Floats, signals: Floats, count: int
) -> tuple[float, float]:
    """The best log Bayes factor of these squared z-scores, over a ladder of prior variances.

    `signals` holds each one's information times its share of the variance.
    """
    bound = strongest = 0.0
    for i in range(count):
        bound += max(squares[i] - 1, 0.0) / 2
        strongest = max(strongest, signals[i])
    if bound < fit.term_cost:
        return 0.0, 0.0
    best, chosen, variance = -math.inf, 0.0, _LEAST_SIGNAL / strongest
    for _ in range(12):
        gain = 0.0
        for i in range(count):
            ratio = signals[i] * variance
            gain += (squares[i] * ratio / (1 + ratio) - math.log1p(ratio)) / 2
        if gain < best:
            break
        best, chosen, variance = gain, variance, 4 * variance
    return max(best - fit.term_cost, 0.0), chosen


@kernel(helper=True, allocates=False, fastmath=True)
def _product_sums(a: Floats, b: Floats, slopes: Floats, weights: Floats) -> tuple[float, ...]:
    slope = mean = square = ZERO
    for row in range(len(a)):
        product = clip(a[row], FACTOR_REACH) * clip(b[row], FACTOR_REACH)
        slope += slopes[row] * product
        mean += weights[row] * product
        square += weights[row] * product * product
    return np.float64(slope), np.float64(mean), np.float64(square)


@kernel(helper=True, allocates=False, fastmath=True)
def _new_product(fit: Workspace, first: int, second: int) -> int:
    at, a, b = fit.state[PRODUCTS], fit.basis.columns[first], fit.basis.columns[second]
    out = fit.products[at]
    for row in range(len(out)):
        out[row] = clip(a[row], FACTOR_REACH) * clip(b[row], FACTOR_REACH)
    fit.factors[at, 0], fit.factors[at, 1] = first, second
    fit.state[PRODUCTS] += 1
    return int(len(fit.basis.columns) + at)
