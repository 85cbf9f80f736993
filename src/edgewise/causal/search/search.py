"""The steps of the search. Each takes the progress so far, and returns it further on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.lists import compacted, grouped, shielded
from edgewise.causal.prior import Prior
from edgewise.causal.scores.score import Score
from edgewise.causal.search.candidates import MOST_CANDIDATES, Candidates
from edgewise.causal.search.distant import closes_cycle, distant_candidates
from edgewise.causal.search.moves import Moves
from edgewise.causal.search.perturbations import AFRESH, REINSERT, SETTLE, draw_perturbations
from edgewise.causal.search.state import OrderedDag, leading_masks, new_space
from edgewise.graphs.pdag import Edge

# A variable is perturbed until that has failed (this ÷ the number of variables) times.
_PATIENCE = 800
_MOST_PATIENCE = 8
# A wrong order shows as extra edges, which close triangles. Their corners get more tries.
_PATIENCE_IN_TRIANGLES = 4
# Beyond this many variables, or this much work per score, moves that merely break ties are not
# worth making on one thread.
_WIDE = 1000
_COSTLY = 90_000


class SearchState(NamedTuple):
    """A DAG, an order that agrees with it, and what has been tried in vain since it changed."""

    parents: Ints  # per variable, padded with −1
    position: Floats
    failures: Ints  # perturbations near each variable
    exhausted: Bools  # whether distant parents were tried

    def afresh(self) -> "SearchState":
        """The same graph with nothing tried, as under a new score."""
        return SearchState(self.parents, self.position, 0 * self.failures, self.exhausted & False)


def start(candidates: Candidates, order: Ints, arcs: Sequence[Edge] | Ints) -> SearchState:
    """The required arrows, and those of `arcs` that agree with `order`."""
    size = len(order)
    position = _after_parents(np.argsort(order).astype(float), candidates.required)
    causes, effects = np.array(arcs, np.int64).reshape(-1, 2).T
    agree = position[causes] < position[effects]
    parents = candidates.allowed(grouped(effects[agree], causes[agree], size, 8))
    untried = np.zeros(size, np.int64), np.zeros(size, bool)
    return SearchState(candidates.with_required(parents), position, *untried)


@dataclass(frozen=True)
class Search:
    """It maximises one objective: the sum of the families' scores, less the prior's costs."""

    score: Score
    prior: Prior
    candidates: Candidates
    rng: np.random.Generator
    # The parents at which an earlier search ended. Variables are moved only where those change.
    settled: Ints | None = None

    def improve(
        self, progress: SearchState, effort: float, pool: Ints | None = None
    ) -> SearchState:
        """Descend, and perturb until that fails everywhere. With no `effort`, only descend.

        Parents come from `pool` if it is given, and otherwise from the model's screen.
        """
        model, free = self.score.model, self._free
        if pool is None:
            pool = self.candidates.choose(model, progress.parents)
        else:
            pool = compacted(np.hstack([progress.parents, pool]))[:, :MOST_CANDIDATES].copy()
        moves = self._moves(progress, pool, round(model.widest_turn * max(effort, 1) ** 0.5))
        failures, exhausted = progress.failures.copy(), progress.exhausted.copy()
        moves.each(SETTLE, free)
        if self.settled is not None:
            free = np.intersect1d(free, _near_differences(self.settled, moves.parents()))
        if (effort and len(failures) > _WIDE) or model.work >= _COSTLY:
            moves.attempt(REINSERT, free)
        else:
            moves.make(REINSERT, self.rng.permutation(free))
        while True:
            parents, changed = moves.parents(), np.flatnonzero(moves.changed)
            failures[changed] = failures[parents[changed][parents[changed] >= 0]] = 0
            exhausted[changed] = moves.changed[changed] = False
            share = effort * model.affordable(parents) if model.thresholds.perturbations else 0
            if not share or not self._perturb(moves, failures, share):
                parents = self.candidates.with_required(parents)
                return SearchState(parents, moves.graph.position, failures, exhausted)

    def try_distant(self, progress: SearchState) -> SearchState:
        """Look for better parents far beyond the candidates."""
        model, children = self.score.model, self._free[~progress.exhausted[self._free]]
        if not len(children) or not model.thresholds.distant_parents:
            return progress._replace(exhausted=progress.exhausted | True)
        ranked = self.candidates.ranked(model, progress.parents)
        joint, pools = distant_candidates(
            model, children, progress.parents, ranked, progress.position
        )
        forced = np.hstack([progress.parents, self.candidates.allowed(joint)])
        forced = compacted(forced, MOST_CANDIDATES)
        pools = compacted(np.hstack([forced, pools]), MOST_CANDIDATES)
        moves = self._moves(progress, pools)
        moves.each(AFRESH, children, leading_masks(forced)[children])
        found, parents = moves.parents(), compacted(progress.parents, MOST_CANDIDATES)
        failures, exhausted = progress.failures.copy(), progress.exhausted | True
        for child in np.flatnonzero(moves.graph.parents != leading_masks(parents)).tolist():
            if not closes_cycle(parents, child, found[child]):
                parents[child] = found[child]
                if moves.changed[child]:
                    failures[child], exhausted[child] = 0, False
        parents = self.candidates.with_required(parents)
        return SearchState(parents, _after_parents(progress.position, parents), failures, exhausted)

    def pruned(self, progress: SearchState) -> Ints:
        """Each variable's parents, less those that do not pay."""
        moves = self._moves(progress, progress.parents)
        moves.each(SETTLE, self._free)
        return moves.parents()

    @property
    def _free(self) -> Ints:
        return np.flatnonzero(~self.candidates.constraints.exogenous)

    def _perturb(self, moves: Moves, failures: Ints, effort: float) -> bool:
        """One sweep over the variables with patience left. Says whether there were any."""
        free, suspects = self._free, shielded(moves.parents())
        patience = np.full(len(failures), np.clip(_PATIENCE / len(failures), 1, _MOST_PATIENCE))
        patience[suspects] += _PATIENCE_IN_TRIANGLES
        patience = np.rint(effort * patience).astype(int)
        active = free[failures[free] < patience[free]]
        if not len(active):
            return False
        fresh = failures[suspects] < np.minimum(2, patience[suspects] - 1)
        fresh &= ~self.candidates.constraints.exogenous[suspects]
        # Costly scores leave few tries, so the threads get them all at once.
        costly = self.score.model.work >= _COSTLY
        tries = patience[active] - failures[active] if costly else 1
        nodes = np.repeat(active, tries)
        moves.attempt(*draw_perturbations(nodes, suspects[fresh.any(axis=1)], self.rng))
        failures[active] += tries
        # Ties are broken at random, so the next sweep meets another order of the same graph.
        moves.make(REINSERT, self.rng.permutation(active[failures[active] < patience[active]]))
        return True

    def _moves(self, progress: SearchState, pool: Ints, widest_turn: int = 0) -> Moves:
        """Moves on this graph. Each variable's `pool` starts with its parents."""
        size, required = len(pool), leading_masks(self.candidates.required)
        notable = self.score.model.notable
        space = new_space(pool, required, self.prior.costs(pool), widest_turn, notable)
        position = np.argsort(np.argsort(progress.position, stable=True)) / size
        position[self.candidates.constraints.exogenous] -= 1000
        graph = OrderedDag(position, leading_masks(progress.parents), np.zeros(size))
        return Moves(self.score, space, graph, self.rng)


def _near_differences(before: Ints, after: Ints) -> Ints:
    """The variables at an arrow that only one of two graphs has, and their parents."""
    size = len(before)
    old, new = ((own + size * np.arange(size)[:, None])[own >= 0] for own in (before, after))
    ends = np.concatenate(np.divmod(np.setxor1d(old, new), size))
    return np.union1d(ends, after[ends])


def _after_parents(position: Floats, parents: Ints) -> Floats:
    """The positions, each put off as far as is needed to follow its parents."""
    while True:
        last = np.where(parents >= 0, position[parents], -np.inf).max(axis=1)
        if (last < position).all():
            return position
        position = np.where(last < position, position, last + 1e-6)
