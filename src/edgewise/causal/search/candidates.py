"""Each variable's candidate parents for one round, chosen from the last round's graph.

A parent can be nearly independent of its child until another parent is given, so marginal
association is not enough: the model's screen is run again, given the parents found so far.
"""

import weakref
from collections.abc import Callable
from functools import partial

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.constraints import Constraints, is_allowed
from edgewise.causal.lists import compacted, grouped, inverted, lengths, shielded, through
from edgewise.causal.scores.model import FamilyModel
from edgewise.causal.statistics.association import NO_ASSOCIATION
from edgewise.messages import InputError
from edgewise.runtime.jit import kernel

MOST_CANDIDATES = 62  # so that a mask fits a signed 64-bit word
_BEYOND_NEIGHBOURS = 8
_MARGINAL = 8


class Candidates:
    """Ranks possible parents. Every list that it returns obeys the constraints."""

    def __init__(self, constraints: Constraints, model: FamilyModel) -> None:
        size = constraints.size
        self.constraints = constraints
        self.required = grouped(constraints.required // size, constraints.required % size, size)
        if self.required.shape[1] > MOST_CANDIDATES:
            raise InputError(f"A variable can have at most {MOST_CANDIDATES} required causes.")
        # The last screen: whose it was, the parents that it was given, and what it found.
        self._screened: tuple[Callable[[], object], Ints, Ints] | None = None
        self._marginal = self.ranked(model, np.full((size, 1), -1))[:, :_MARGINAL].copy()

    def ranked(self, model: FamilyModel, parents: Ints) -> Ints:
        """The variables that are most associated with each, given its parents."""
        given = -np.sort(-compacted(parents, MOST_CANDIDATES))
        stale = ~self.constraints.exogenous
        ranked = np.full((len(parents), min(4 * model.distant, len(parents))), -1)
        if self._screened and self._screened[0]() is model:
            stale &= (given != self._screened[1]).any(axis=1)
            ranked = self._screened[2]
        if len(children := np.flatnonzero(stale)):
            veto = partial(_veto, self.constraints) if self.constraints.active else None
            found = model.screen(children, given[children, : lengths(given).max()], veto)
            ranked[children] = found
        self._screened = weakref.ref(model), given, ranked
        return ranked

    def choose(self, model: FamilyModel, parents: Ints) -> Ints:
        """In order of priority, starting with `parents`."""
        residual = self.ranked(model, parents)
        children, suspects = inverted(parents, 12), shielded(parents)
        neighbours = np.hstack([parents[:, :6], children[:, :6]])
        wishes = [
            parents,
            grouped(suspects[:, 1], suspects[:, 0], len(parents), 12),  # children in triangles
            children,
            residual[:, :5],
            through(children[:, :8], parents[:, :6]),  # spouses
            inverted(residual[:, :5], 5),
            through(neighbours, neighbours),
            self._marginal,
            residual[:, : model.candidates],
        ]
        room = lengths(parents) + lengths(children) + _BEYOND_NEIGHBOURS
        room = room.clip(model.candidates, MOST_CANDIDATES)
        chosen = compacted(self.allowed(np.hstack(wishes)), room.max())
        chosen[np.arange(room.max()) >= room[:, None]] = -1
        return chosen

    def allowed(self, lists: Ints) -> Ints:
        """The lists, with −1 for each variable that may not be a parent of its row's own."""
        if self.constraints.active:
            lists = lists.copy()
            _strike_listed(self.constraints, lists)
        return lists

    def with_required(self, parents: Ints) -> Ints:
        """The lists without padding inside them, and with the required parents first."""
        return compacted(np.hstack([self.required, parents]))[:, :MOST_CANDIDATES]


@kernel(allocates=False)
def _strike_listed(constraints: Constraints, lists: Ints) -> None:
    for child in range(len(lists)):
        for place in range(lists.shape[1]):
            if lists[child, place] >= 0 and not is_allowed(constraints, lists[child, place], child):
                lists[child, place] = -1


@kernel(allocates=False)
def _veto(constraints: Constraints, children: Ints, associations: Floats) -> None:
    for index in range(len(children)):
        for parent in range(associations.shape[1]):
            if not is_allowed(constraints, parent, children[index]):
                associations[index, parent] = NO_ASSOCIATION
