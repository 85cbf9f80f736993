"""The coefficients' posterior mode, by Newton's method with BFGS updates near the end."""

import math

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.regression.arithmetic import (
    ZERO,
    add_multiples,
    dots,
    multiply,
    total,
)
from edgewise.causal.scores.regression.basis import CONTINUOUS, ORDINAL
from edgewise.causal.scores.regression.continuous import continuous_likelihood, refit_variance
from edgewise.causal.scores.regression.logit import logit_likelihood
from edgewise.causal.scores.regression.ordinal import ordinal_likelihood
from edgewise.causal.scores.regression.workspace import (
    CHILD,
    COEFFICIENTS,
    HAS_SPREAD,
    OWN,
    ROWS,
    Workspace,
)
from edgewise.runtime.jit import kernel

_CONVERGED = 0.05  # nats that a further step would gain
_MOST_STEPS = 30
_MOST_HALVINGS = 8
# After a step that gains this much per row, the old curvature is of no use.
_FAR = 0.03


@kernel(helper=True, allocates=False, inline=True)
def _four(
    fit: Workspace, columns: Ints, at: int, count: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """The regressors listed from `at` on. The last of `count` fills up."""
    shared, products, size = fit.basis.columns, fit.products, len(fit.basis.columns)
    a, b = columns[at], columns[min(at + 1, count - 1)]
    c, d = columns[min(at + 2, count - 1)], columns[min(at + 3, count - 1)]
    return (
        shared[a] if a < size else products[a - size],
        shared[b] if b < size else products[b - size],
        shared[c] if c < size else products[c - size],
        shared[d] if d < size else products[d - size],
    )


@kernel(helper=True, allocates=False)
def project(fit: Workspace, vector: Floats, columns: Ints, count: int, out: Floats) -> None:
    """The vector's products with columns[:count]. `out` has three places to spare."""
    for at in range(0, count, 4):
        out[at], out[at + 1], out[at + 2], out[at + 3] = dots(
            vector, _four(fit, columns, at, count)
        )


@kernel(helper=True, allocates=False)
def maximise(fit: Workspace) -> float:
    """From the present coefficients. Returns the log-likelihood less the priors' penalty."""
    size, values, gradient = fit.state[COEFFICIENTS], fit.values, fit.gradient
    step, start, change = fit.vectors[0], fit.vectors[1], fit.vectors[2]
    continuous = fit.basis.kinds[fit.state[CHILD]] == CONTINUOUS
    quadratic = continuous and not fit.state[HAS_SPREAD]
    value, fresh, left = evaluate(fit, True), True, 0.0
    for _ in range(_MOST_STEPS):
        if fresh:
            _invert_curvature(fit)
        left = _times_inverse(fit, gradient, step) / 2
        if left < _CONVERGED and not quadratic:
            break
        for i in range(size):
            start[i], change[i] = values[i], gradient[i]
        before, length = value, 1.0
        for halvings in range(_MOST_HALVINGS + 1):
            for i in range(size):
                values[i] = start[i] + length * step[i]
            value = evaluate(fit, not quadratic)
            if value > before or quadratic:
                break
            length = length / 3 if halvings < _MOST_HALVINGS - 1 else 0.0
        left = 0.0
        if quadratic or not length:
            break
        fresh = value - before > _FAR * fit.numbers[ROWS] or length < 0.3
        if not fresh:
            for i in range(size):
                step[i], change[i] = length * step[i], change[i] - gradient[i]
            _update_inverse(fit, step, change)
    if quadratic:
        factor = refit_variance(fit)
        for i in range(size):
            for j in range(size):
                fit.inverse[i, j] *= factor
        value = continuous_likelihood(fit) - _penalty(fit)
    return value + left


@kernel(helper=True, allocates=False)
def evaluate(fit: Workspace, with_gradient: bool) -> float:
    """Fill the predictors, slopes and weights from the coefficients, and return the objective."""
    kind, listed, columns = fit.basis.kinds[fit.state[CHILD]], fit.listed[0], fit.listed[1]
    for predictor in range(predictor_count(fit)):
        linear, count = fit.linear[predictor], 0
        for row in range(len(linear)):
            linear[row] = fit.offsets[predictor, row] if len(fit.offsets) else ZERO
        for index in range(_list(fit, predictor)):
            if fit.values[listed[index]]:
                listed[count], columns[count] = listed[index], columns[index]
                count += 1
        for at in range(0, count, 4):
            for index in range(4):
                fit.multiples[index] = fit.values[listed[at + index]] if at + index < count else 0
            add_multiples(linear, _four(fit, columns, at, count), fit.multiples)
    for i in range(OWN):
        fit.gradient[i] = fit.curvature[i] = 0.0
    if kind == CONTINUOUS:
        value = continuous_likelihood(fit)
    else:
        value = ordinal_likelihood(fit) if kind == ORDINAL else logit_likelihood(fit)
    if with_gradient:
        found = fit.vectors[3]
        for predictor in range(predictor_count(fit)):
            count = _list(fit, predictor)
            project(fit, fit.slopes[predictor], columns, count, found)
            for index in range(count):
                fit.gradient[listed[index]] = found[index]
        for i in range(fit.state[COEFFICIENTS]):
            fit.gradient[i] -= fit.precision[i] * fit.values[i]
    return value - _penalty(fit)


@kernel(helper=True, allocates=False)
def predictor_count(fit: Workspace) -> int:
    return int(fit.basis.predictors[fit.state[CHILD]] + fit.state[HAS_SPREAD])


@kernel(helper=True, allocates=False)
def weigh(fit: Workspace, predictors: int) -> None:
    for predictor in range(predictors):
        fit.mass[predictor] = total(fit.weights[predictor]) + 1e-9


@kernel(helper=True, allocates=False)
def cholesky(matrix: Floats, size: int) -> None:
    """Of a lower triangle, in place. A column that the earlier ones explain gets a small pivot."""
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
            else:
                matrix[i, i] = math.sqrt(max(rest, 1e-6 * matrix[i, i] + 1e-12))


@kernel(helper=True, allocates=False)
def _penalty(fit: Workspace) -> float:
    penalty = 0.0
    for i in range(fit.state[COEFFICIENTS]):
        penalty += fit.precision[i] * fit.values[i] ** 2
    return penalty / 2


@kernel(helper=True, allocates=False)
def _list(fit: Workspace, predictor: int) -> int:
    """List a predictor's coefficients and their columns, and count them."""
    count = 0
    for i in range(OWN, fit.state[COEFFICIENTS]):
        fit.listed[0, count], fit.listed[1, count] = i, fit.column[i]
        count += fit.predictor[i] == predictor
    return count


@kernel(helper=True, allocates=False)
def _invert_curvature(fit: Workspace) -> None:
    """Each predictor by itself. The updates learn how they depend on each other."""
    size, inverse, matrix = fit.state[COEFFICIENTS], fit.inverse, fit.matrix
    listed, columns, weighted = fit.listed[0], fit.listed[1], fit.spare[0]
    for i in range(size):
        for j in range(size):
            inverse[i, j] = 0.0
    for i in range(OWN):
        inverse[i, i] = 1 / (fit.curvature[i] + fit.precision[i])
    for predictor in range(predictor_count(fit)):
        count = _list(fit, predictor)
        for i in range(count):
            multiply(weighted, fit.weights[predictor], _four(fit, columns, i, count)[0])
            project(fit, weighted, columns, i + 1, matrix[i])
            fit.curvature[listed[i]] = matrix[i, i]
            matrix[i, i] += fit.precision[listed[i]]
        cholesky(matrix, count)
        for i in range(count):  # The factor's inverse, transposed into the upper triangle.
            pivot = 1 / matrix[i, i]
            for j in range(i):
                rest = 0.0
                for k in range(j, i):
                    rest -= matrix[i, k] * matrix[j, k]
                matrix[j, i] = rest * pivot
            matrix[i, i] = pivot
        for i in range(count):
            for j in range(i + 1):
                product = 0.0
                for k in range(i, count):
                    product += matrix[i, k] * matrix[j, k]
                inverse[listed[i], listed[j]] = inverse[listed[j], listed[i]] = product


@kernel(helper=True, allocates=False, fastmath=True)
def _times_inverse(fit: Workspace, vector: Floats, out: Floats) -> float:
    """Fill `out` with inverse @ vector, and return its product with the vector."""
    size, square = fit.state[COEFFICIENTS], 0.0
    for i in range(size):
        product = 0.0
        for j in range(size):
            product += fit.inverse[i, j] * vector[j]
        out[i] = product
        square += product * vector[i]
    return square


@kernel(helper=True, allocates=False)
def _update_inverse(fit: Workspace, step: Floats, change: Floats) -> None:
    size, image, overlap = fit.state[COEFFICIENTS], fit.vectors[3], 0.0
    for i in range(size):
        overlap += step[i] * change[i]
    if overlap > 1e-9:
        factor = 1 + _times_inverse(fit, change, image) / overlap
        for i in range(size):
            own, other = (factor * step[i] - image[i]) / overlap, step[i] / overlap
            for j in range(size):
                fit.inverse[i, j] += own * step[j] - other * image[j]
