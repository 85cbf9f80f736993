"""What adding or dropping each variable would gain, by score tests and Wald tests on one fit.

They spare the search most of its fits, so they err on the hopeful side.
"""

from edgewise.causal.scores.regression.arithmetic import multiply
from edgewise.causal.scores.regression.basis import LINE, PRODUCT, RESCALING
from edgewise.causal.scores.regression.newton import cholesky, project
from edgewise.causal.scores.regression.terms import line_cost, test_product, test_term
from edgewise.causal.scores.regression.workspace import CHILD, ROWS, TERMS, Workspace
from edgewise.runtime.jit import kernel

# A test's statistic may be off by this factor, and by this much besides.
_FACTOR, _MARGIN = 1.2, 1.5


@kernel(helper=True, allocates=False)
def estimate_changes(fit: Workspace) -> None:
    query = fit.query
    size, count = query.sizes[1], query.sizes[2]
    for place in range(size):
        query.gains[place] = _MARGIN
    for index in range(fit.state[TERMS]):
        term, loss = fit.terms[index], 0.0
        for i in range(term[3], term[4]):
            loss += fit.values[i] ** 2 / fit.inverse[i, i] / 2
        gain = fit.term_costs[index] - loss / _FACTOR
        query.gains[term[1]] += gain
        query.gains[term[2]] += gain if term[0] == PRODUCT else 0.0
    lines = _factor_lines(fit, size) if count > size else 0
    for place in range(size, count):
        query.gains[place] = _line_gain(fit, query.members[place], lines) + _MARGIN
    for place in range(size, count):
        variable, gain = query.members[place], 0.0
        for kind in range(RESCALING, PRODUCT):
            gain += test_term(fit, kind, variable)[0]
        for parent in query.members[:size]:
            gain += test_product(fit, variable, parent)[0]
        query.gains[place] += _FACTOR * gain


@kernel(helper=True, allocates=False)
def _factor_lines(fit: Workspace, size: int) -> int:
    """List the intercept and the parents' lines, and factor their weighted products."""
    columns, spans, count = fit.listed[0], fit.basis.spans, 1
    columns[0] = 0
    for parent in fit.query.members[:size]:
        for column in range(spans[parent, LINE, 0], spans[parent, LINE, 1]):
            columns[count] = column
            count += 1
    for i in range(count):
        multiply(fit.spare[0], fit.weights[0], fit.basis.columns[columns[i]])
        project(fit, fit.spare[0], columns, i + 1, fit.matrix[i])
    cholesky(fit.matrix, count)
    return count


@kernel(helper=True, allocates=False)
def _line_gain(fit: Workspace, variable: int, lines: int) -> float:
    """The first predictor's weights stand for all, in what the parents explain of a column."""
    basis, columns, factor, found = fit.basis, fit.listed[0], fit.matrix, fit.vectors[3]
    start, stop = basis.spans[variable, LINE, 0], basis.spans[variable, LINE, 1]
    gain = -line_cost((stop - start) * basis.predictors[fit.state[CHILD]], fit.numbers[ROWS])
    for column in range(start, stop):
        columns[lines] = column
        multiply(fit.spare[0], fit.weights[0], basis.columns[column])
        project(fit, fit.spare[0], columns, lines + 1, found)
        left = found[lines]
        for i in range(lines):
            for j in range(i):
                found[i] -= factor[i, j] * found[j]
            found[i] /= factor[i, i]
            left -= found[i] ** 2
        left = max(left, 1e-4 * found[lines] + 1e-9) / fit.mass[0]
        for predictor in range(basis.predictors[fit.state[CHILD]]):
            project(fit, fit.slopes[predictor], columns[lines:], 1, found)
            gain += _FACTOR * found[0] ** 2 / (left * fit.mass[predictor]) / 2
    return gain
