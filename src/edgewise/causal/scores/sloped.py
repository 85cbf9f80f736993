"""A category given levels and numbers: the table of the levels, with its log odds moved by slopes.

The score is the table's, plus what the numbers add in a logit that has the table as its offset. So
a number earns nothing for a change of model, or for standing in for an interaction of the levels.
"""

import math
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.scores.callbacks import Callback, call, compiled
from edgewise.causal.scores.dirichlet import Dirichlet
from edgewise.causal.scores.model import IMPOSSIBLE, FamilyModel, Query, new_query
from edgewise.causal.scores.regression.basis import NOMINAL, unordering
from edgewise.causal.scores.regression.evidence import family_evidence
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.scores.regression.terms import line_cost
from edgewise.causal.scores.regression.workspace import Workspace, new_workspace
from edgewise.causal.statistics.counts import most_cells
from edgewise.runtime.jit import kernel


class _Sloped(NamedTuple):
    query: Query
    fit: Workspace  # Its query is the table's too.
    callbacks: Ints  # the table's, the logit's and the general model's
    codes: Ints
    levels: Ints
    ordered: Bools
    cells: Ints  # room: each row's
    table: Floats  # room
    margin: Floats  # room


class SlopedTable(FamilyModel):
    """It applies where the child has levels, and the parents with levels fit in a table."""

    name = "table with slopes"
    assumption = "Numbers add to the log odds of such a table, alone or in pairs with a cause."

    @property
    def claims(self) -> Bools:
        return np.asarray(self.sample.levels > 0)

    def join(self, models: tuple[FamilyModel, ...]) -> None:
        (self._table,) = (model for model in models if isinstance(model, Dirichlet))
        (self._general,) = (model for model in models if isinstance(model, RegressionModel))
        basis = self._general.basis
        self._ordered = (self.sample.levels > 0) & (basis.kinds != NOMINAL)
        self._basis = unordering(basis, self.sample, np.flatnonzero(self._ordered))

    def callback(self, query: Query) -> Callback:
        sample, inner = self.sample, new_query()
        # Only differences of scores are used, so they need no baseline.
        fit = new_workspace(
            inner, self._basis, self.thresholds.term_cost, np.zeros((len(sample), 2))
        )
        fit = fit._replace(offsets=np.empty_like(fit.linear))
        parts = (
            self._table.callback(inner),
            compiled(family_evidence, fit),
            self._general.callback(inner),
        )
        addresses = np.array([part[:2] for part in parts], np.int64)
        table = np.empty(most_cells(sample.counts) + 1)
        room = np.empty(sample.rows, np.int64), table, np.empty(len(fit.linear) + 1)
        data = _Sloped(query, fit, addresses, sample.codes, sample.levels, self._ordered, *room)
        own = compiled(_score, data)
        return own._replace(owners=(own.owners, parts))


@kernel(helper=True, allocates=False)
def _score(data: _Sloped) -> float:
    child, table = data.query.sizes[0], data.callbacks[0]
    if not data.levels[child]:
        return IMPOSSIBLE
    given = _ask_of_levels(data)
    score = call(table[0], table[1]) if given else 0.0
    if score <= IMPOSSIBLE:
        return IMPOSSIBLE
    _fill_offsets(data, child, data.fit.query.members[:given])
    added = _added_by_numbers(data, data.callbacks[1], _refund(data, child))
    if added <= IMPOSSIBLE:  # A scale's probit has room for parents that its logit has not.
        added = _added_by_numbers(data, data.callbacks[2], 0.0)
    return float(score + added) if added > IMPOSSIBLE else IMPOSSIBLE


@kernel(helper=True, allocates=False)
def _added_by_numbers(data: _Sloped, regression: Ints, refund: float) -> float:
    """To the parents with levels. It also notes the regression's estimates in the query."""
    query, inner = data.query, data.fit.query
    size, count, given = query.sizes[1], query.sizes[2], _ask_of_levels(data)
    without = call(regression[0], regression[1])
    inner.sizes[1], inner.sizes[2] = size, count
    for place in range(count):
        inner.members[place] = query.members[place]
    with_numbers = call(regression[0], regression[1])
    if min(without, with_numbers) <= IMPOSSIBLE:
        return IMPOSSIBLE
    for place in range(count):
        if not data.levels[query.members[place]]:
            query.gains[place] = inner.gains[place] + (refund if place >= size else -refund)
        elif place >= size:  # What a parent in the table is worth, a regression cannot tell.
            query.gains[place] = inner.gains[place]
    return float(with_numbers - without + (size - given) * refund)


@kernel(helper=True, allocates=False)
def _ask_of_levels(data: _Sloped) -> int:
    """Put the child and its parents with levels in the inner query, and count those."""
    query, inner, given = data.query, data.fit.query, 0
    for parent in query.members[: query.sizes[1]]:
        inner.members[given] = parent
        given += data.levels[parent] > 0
    inner.sizes[0], inner.sizes[1], inner.sizes[2] = query.sizes[0], given, given
    return given


@kernel(helper=True, allocates=False)
def _refund(data: _Sloped, child: int) -> float:
    """A scale needs one slope per number, so its others pay only Akaike's penalty."""
    slopes, rows = data.fit.basis.predictors[child], len(data.cells)
    excess = line_cost(slopes, rows) - line_cost(1, rows) - (slopes - 1)
    return max(excess, 0.0) if data.ordered[child] else 0.0


@kernel(helper=True, allocates=False)
def _fill_offsets(data: _Sloped, child: int, parents: Ints) -> None:
    """Each row's log odds in its cell, less those of the margin, which smooths the cells."""
    basis, cells, table, margin = data.fit.basis, data.cells, data.table, data.margin
    values, used = basis.responses[child, 0], basis.used[basis.used_of[child]]
    size = levels = basis.predictors[child] + 1
    for row in range(len(cells)):
        cells[row] = 0
    for parent in parents:
        for row in range(len(cells)):
            cells[row] += size * data.codes[parent, row]
        size *= data.levels[parent]
    for cell in range(size):
        table[cell] = 0.0
    for level in range(levels):
        margin[level] = 0.5
    for row in range(len(cells)):
        table[np.uint64(cells[row] + int(values[row]))] += used[row]
        margin[np.uint64(values[row])] += used[row]
    smoothing = levels / 2 / len(cells)
    for cell in range(size):
        table[cell] = math.log(table[cell] / margin[cell % levels] + smoothing)
    for level in range(1, levels):
        offsets = data.fit.offsets[level - 1]
        for row in range(len(cells)):
            offsets[row] = table[np.uint64(cells[row] + level)] - table[np.uint64(cells[row])]
