"""Screen each variable's candidates, and narrow them to its parents and children."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.constraints import Constraints
from edgewise.causal.lists import padded
from edgewise.causal.neighbourhoods.hiton import hiton_pc, packed
from edgewise.causal.neighbourhoods.knowledge import allowed_pairs, required_pairs
from edgewise.causal.neighbourhoods.plan import NeighbourhoodPlan, plan_for, thinned
from edgewise.causal.neighbourhoods.rationing import Rationed
from edgewise.causal.neighbourhoods.rlvq import Rlvq
from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.association import marginal, new_screen, strongest
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import DataTest
from edgewise.causal.statistics.sample import Sample
from edgewise.runtime.executor import Runtime

_SCREEN_CELLS = 1 << 21


class Neighbourhoods:
    """The neighbourhoods found so far. Nothing is done for a variable until it is asked for.

    `whole` says that most variables will be, so that all-pairs products are worth making.
    """

    def __init__(
        self,
        sample: Sample,
        constraints: Constraints,
        plan: NeighbourhoodPlan,
        runtime: Runtime,
        *,
        whole: bool,
    ) -> None:
        self.sample = thinned(sample, plan.rows, plan.seed)
        self.constraints, self.plan, self._whole = constraints, plan, whole
        self.test = DataTest(
            self.sample,
            runtime,
            plan.alpha,
            tries=plan.tries,
            products=whole,
            pairwise=plan.pairwise,
        )
        rlvq = Rlvq(self.sample, runtime, plan.seed) if plan.published else None
        self._survey = _Survey(self.test, rlvq, constraints, plan)
        self._candidates: dict[int, Ints] = {}
        self._found: dict[int, Ints] = {}

    def extend(self, variables: Ints, runtime: Runtime) -> None:
        """Find these variables' neighbourhoods too. An exogenous variable has none."""
        new = np.setdiff1d(variables, list(self._found)).astype(np.int64)
        new = new[~self.constraints.exogenous[new]]
        if not len(new):
            return
        batches = batched(new, 8 if self.plan.published else 128, runtime)
        work: list[tuple[Ints, Ints | None]]
        if self.plan.published:
            work = [(batch, None) for batch in batches]
        else:
            screened = self._screen(new, runtime)
            work = [(batch, screened[np.searchsorted(new, batch)]) for batch in batches]
        done = runtime.spread(_narrow, self._survey, work, label="Neighbourhoods")
        for batch, (candidates, members) in zip(batches, done, strict=True):
            self._candidates.update(zip(batch.tolist(), candidates, strict=True))
            self._found.update(zip(batch.tolist(), members, strict=True))

    def explore(self, start: Iterable[int], depth: int, runtime: Runtime) -> set[int]:
        """Find the neighbourhoods that lead `depth` steps outward; return the variables reached."""
        ring = set(start)
        reached = set(ring)
        for _ in range(depth):
            self.extend(np.array(sorted(ring), np.int64), runtime)
            ring = {other for variable in ring for other in self.of(variable).tolist()} - reached
            reached |= ring
        return reached

    def table(self) -> tuple[Ints, Ints]:
        """The variables that were asked for, and a padded row of neighbours for each."""
        variables = np.array(sorted(self._found), np.int64)
        members = padded([self._found[variable] for variable in variables.tolist()])
        if self.plan.published:
            return variables, packed(members)
        candidates = padded([self._candidates[variable] for variable in variables.tolist()])
        return variables, agreed(variables, candidates, members, len(self.sample))

    def rows(self) -> dict[int, Ints]:
        """`table` as each variable's neighbours."""
        variables, members = self.table()
        return {v: row[row >= 0] for v, row in zip(variables.tolist(), members, strict=True)}

    def of(self, variable: int) -> Ints:
        """A variable's neighbours by its own tests alone, strongest first."""
        row = self._found.get(variable, np.empty(0, np.int64))
        return row[row >= 0]

    def _screen(self, variables: Ints, runtime: Runtime) -> Ints:
        count = self.plan.candidates
        if self._whole and not self.constraints.active:
            no_parents = np.empty((len(variables), 0), np.int64)
            screen = new_screen(self.sample, runtime)
            return strongest(screen, variables, no_parents, count, runtime)[0]
        pieces = min(-(-len(variables) * len(self.sample) // _SCREEN_CELLS), len(variables))
        parts = [
            _best(marginal(self.sample, runtime, part), part, self.constraints, count)
            for part in np.array_split(variables, pieces)
        ]
        return np.vstack(parts)


def find_neighbourhoods(
    sample: Sample, constraints: Constraints, options: CausalOptions, runtime: Runtime
) -> Neighbourhoods:
    """Every variable's neighbourhood."""
    found = Neighbourhoods(sample, constraints, plan_for(options, len(sample)), runtime, whole=True)
    found.extend(np.arange(len(sample)), runtime)
    return found


def agreed(variables: Ints, candidates: Ints, members: Ints, size: int) -> Ints:
    """`members` without the pairs that the other variable's own search separated."""
    centres = variables[:, None]
    tried = (centres * size + candidates)[candidates >= 0]
    kept = (centres * size + members)[members >= 0]
    reverse = members * size + centres
    return packed(np.where(np.isin(reverse, tried) & ~np.isin(reverse, kept), NOBODY, members))


def batched(variables: Ints, most: int, runtime: Runtime) -> list[Ints]:
    """Batches of at most `most`, and enough to go round unless they would be very small."""
    count = max(-(-len(variables) // most), min(runtime.width, len(variables) // 16), 1)
    return np.array_split(variables, count)


@dataclass(frozen=True, eq=False)
class _Survey:
    test: DataTest
    rlvq: Rlvq | None
    constraints: Constraints
    plan: NeighbourhoodPlan


def _narrow(survey: _Survey, work: tuple[Ints, Ints | None]) -> tuple[Ints, Ints]:
    (variables, candidates), constraints = work, survey.constraints
    if candidates is None:
        assert survey.rlvq is not None
        relevances = np.array([survey.rlvq.relevances(variable) for variable in variables])
        scores = np.where(relevances > 0, relevances, -np.inf)
        candidates = _best(scores, variables, constraints, survey.plan.candidates)
    certain = required_pairs(constraints, variables[:, None], candidates)
    test = Rationed(survey.test, survey.plan.budget)
    return candidates, hiton_pc(test, variables, candidates, survey.plan.most_given, certain)


def _best(scores: Floats, variables: Ints, constraints: Constraints, count: int) -> Ints:
    """Each row's required neighbours and highest scores, among those that may be adjacent."""
    centres, others = variables[:, None], np.arange(scores.shape[1])
    scores = np.array(scores, np.float32)
    scores[np.arange(len(variables)), variables] = -np.inf
    if constraints.active:
        scores[~allowed_pairs(constraints, centres, others)] = -np.inf
        scores[required_pairs(constraints, centres, others)] = np.inf
    count = min(count, len(others))
    chosen = np.sort(np.argpartition(scores, -count, axis=1)[:, -count:], axis=1)
    return np.where(np.take_along_axis(scores, chosen, axis=1) > -np.inf, chosen, NOBODY)
