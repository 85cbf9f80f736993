"""Categories given categories: a probability table, under a mixture of Dirichlet priors."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from edgewise.arrays import Ints
from edgewise.causal.lists import lengths
from edgewise.causal.scores.callbacks import Callback, compiled
from edgewise.causal.scores.conjunctions import best_conjunctions
from edgewise.causal.scores.dirichlet_draws import redraw_levels
from edgewise.causal.scores.dirichlet_evidence import (
    Priors,
    build_priors,
    exception_evidence,
    function_evidence,
    log_evidence,
)
from edgewise.causal.scores.model import IMPOSSIBLE, FamilyModel, Query
from edgewise.causal.statistics.counts import Counts, Tally, new_tally, tabulate
from edgewise.runtime.jit import kernel

# The beam of conjunctions is as wide as this many intersections of bitsets per condition allow.
_BEAM_WORK = 4000


class _Tables(NamedTuple):
    query: Query
    counts: Counts
    priors: Priors
    tally: Tally
    family: Ints
    margin: Ints
    large: Ints  # room for `log_evidence`


class Dirichlet(FamilyModel):
    """It applies where the child and all its parents have levels, and holds any interaction."""

    name = "table"
    assumption = "Categories may depend on each other in any way, but each combination needs rows."
    distant = 64
    pilot_rows = 30_000

    def callback(self, query: Query) -> Callback:
        counts = self.sample.counts
        tally = new_tally(counts)
        margin = np.empty(counts.levels.max(), np.int32)
        large = np.empty((2 * len(tally.table), 2), np.int32)
        room = query.members.copy(), margin, large
        return compiled(_score, _Tables(query, counts, self._priors, tally, *room))

    def joint_causes(self, children: Ints, parents: Ints, pools: Ints) -> Ints:
        levels = self.sample.levels
        work = pools.shape[1] * levels.clip(2, 6).mean() * (levels.clip(2, 3).mean() - 1)
        width, free = int(np.clip(_BEAM_WORK / work, 2, 16)), lengths(parents[children])
        counts = self.sample.counts
        return best_conjunctions(counts, children, pools[children], free, width, self.runtime)

    def redrawn(self, parents: Ints, rng: np.random.Generator) -> Self:
        sample, codes = self.sample, self.sample.codes.copy()
        redraw_levels(sample, codes, {v: sample.drawn(v) for v in sample.imputed}, parents, rng)
        return type(self)(replace(sample, codes=codes), self.thresholds, self.runtime)

    @cached_property
    def _priors(self) -> Priors:
        return build_priors(self.sample.counts)


@kernel(helper=True, allocates=False)
def _score(tables: _Tables) -> float:
    counts, family = tables.counts, tables.family
    child, size = tables.query.sizes[0], tables.query.sizes[1]
    for place in range(size + 1):
        family[place] = tables.query.members[place] if place < size else child
        if not counts.levels[family[place]]:
            return IMPOSSIBLE
    levels, first = counts.levels[child], counts.first[child]
    cells = tabulate(counts, family, size + 1, child, tables.tally)
    table, margin = tables.tally.table[:cells], tables.margin[:levels]
    rows = 0
    for level in range(levels):
        total = 0
        for cell in range(level, cells, levels):
            total += table[np.uint64(cell)]
        margin[level] = total
        rows += total
    if rows == 0:
        return IMPOSSIBLE
    alone = log_evidence(tables.priors, margin, tables.large, first, levels)
    evidence = log_evidence(tables.priors, table, tables.large, first, levels)
    if size == 1:
        return max(evidence, function_evidence(table, levels)) - alone
    return max(evidence, exception_evidence(tables.priors, table, margin, rows)) - alone
