"""A graph's score: the family models, and the cache of their answers that all threads share."""

import threading
from typing import NamedTuple, Self

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.lists import lengths
from edgewise.causal.scores.callbacks import call
from edgewise.causal.scores.model import IMPOSSIBLE, FamilyModel, ModelKind, Query, new_query
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference, scramble

UNKNOWN = -2e12
NO_ESTIMATE = 2.0**28
_UNIT = 2.0**-22  # Scores are whole multiples of this, so that their sums are exact.
_SLOTS = 4096  # per variable, and four times as many for estimates
_MOST_SLOTS = 1 << 22


def cache_slots(variables: int, *, estimates: bool) -> int:
    """Per variable: a power of two."""
    slots = _SLOTS * (4 if estimates else 1)
    while slots > 64 and slots * variables > _MOST_SLOTS:
        slots //= 2
    return slots


class Scorer(NamedTuple):
    """What one thread's kernels need to score families."""

    callbacks: Ints  # per model: a function and its argument
    asked: Ints  # per child, how many of the models may score it
    query: Query
    # children × slots × 2: a score, and the score XOR its key, so that a torn write is a miss.
    cache: Ints
    estimates: bool
    prunes: bool


class Score:
    """A family is scored by the first of `specialists` that applies, and otherwise by `model`.

    `model` applies to every family, so it also screens for candidates and draws missing cells.
    It never scores a child that a specialist `claims`: a needless parent could otherwise pay for
    itself by making a family too large for one model, and so handing it to another.
    """

    def __init__(
        self, model: FamilyModel, specialists: tuple[ModelKind, ...] = (), slots: int = 0
    ) -> None:
        self.model, self.specialists = model, specialists
        settings = model.sample, model.thresholds, model.runtime
        self.models = (*(kind(*settings) for kind in specialists), model)
        size = len(model.sample)
        self._asked = np.full(size, len(self.models), np.int64)
        for specialist in self.models[:-1]:
            specialist.join(self.models)
            self._asked[specialist.claims] = len(specialists)
        slots = slots or cache_slots(size, estimates=model.estimates)
        self._cache = np.zeros((size, slots, 2), np.int64)
        self._local = threading.local()

    def redrawn(self, parents: Ints, rng: np.random.Generator) -> Self:
        return type(self)(self.model.redrawn(parents, rng), self.specialists)

    def scorer(self) -> Scorer:
        """This thread's."""
        if not hasattr(self._local, "scorer"):
            query = new_query()
            self._local.callbacks = [model.callback(query) for model in self.models]
            addresses = np.array([callback[:2] for callback in self._local.callbacks], np.int64)
            flags = self.model.estimates, self.model.prunes
            self._local.scorer = Scorer(addresses, self._asked, query, self._cache, *flags)
        scorer: Scorer = self._local.scorer
        return scorer

    def of(self, children: Ints, parents: Ints) -> Floats:
        """Each child's score with its row of `parents`, which is padded with −1."""
        scores, sizes = np.empty(len(children)), lengths(parents)
        children, parents = (np.ascontiguousarray(a, np.int64) for a in (children, parents))
        step = max(1, (1 << 21) // self.model.work)

        def fill(start: int) -> None:
            part = slice(start, start + step)
            _score_each(self.scorer(), children[part], parents[part], sizes[part], scores[part])

        self.model.runtime.map(fill, range(0, len(children), step))
        self.raise_fault()
        return scores

    def raise_fault(self) -> None:
        """Raise what an uncompiled model raised while a kernel was calling it."""
        for fault in (model.fault for model in self.models if model.fault):
            raise fault

    def owner(self, child: int, parents: Ints) -> FamilyModel:
        """The model that scores this family."""
        scorer = self.scorer()
        for model, callback in zip(self.models[:-1], scorer.callbacks.tolist(), strict=False):
            scorer.query.sizes[:] = child, len(parents), len(parents)
            scorer.query.members[: len(parents)] = np.sort(parents)
            if call(*callback) > IMPOSSIBLE:
                return model
        return self.model


@kernel(allocates=False)
def _score_each(scorer: Scorer, children: Ints, parents: Ints, sizes: Ints, scores: Floats) -> None:
    own = by_reference(scorer)
    for index in range(len(children)):
        key = 0
        for place in range(sizes[index]):
            own.query.members[place] = parents[index, place]
            key ^= parent_key(parents[index, place])
        scores[index] = cached(own.cache, children[index], key)
        if scores[index] == UNKNOWN:
            scores[index] = evaluate(own, children[index], sizes[index], sizes[index], key)


@kernel(helper=True, allocates=False)
def evaluate(scorer: Scorer, child: int, size: int, count: int, key: int) -> float:
    """Score `child` with the query's first `size` members, whose key this is, and cache it.

    The estimates for the first `count` members are cached too, and stay in the query.
    """
    query, cache = scorer.query, scorer.cache
    members, gains = query.members, query.gains
    for place in range(1, size):  # Sorted, so that rounding cannot depend on who asked first.
        parent, slot = members[place], place
        while slot and members[slot - 1] > parent:
            members[slot] = members[slot - 1]
            slot -= 1
        members[slot] = parent
    query.sizes[0], query.sizes[1], query.sizes[2] = child, size, count
    for place in range(count):
        gains[place] = NO_ESTIMATE
    score = IMPOSSIBLE
    for model in range(scorer.asked[child]):
        if not score > IMPOSSIBLE:
            score = call(scorer.callbacks[model, 0], scorer.callbacks[model, 1])
    for place in range(count if scorer.estimates else 0):
        gains[place] = _store(cache, child, key ^ estimate_key(members[place]), gains[place])
    return _store(cache, child, key, score) if size else 0.0


@kernel(helper=True, allocates=False, inline=True)
def parent_key(parent: int) -> int:
    """A set of parents is known by the XOR of these (Zobrist hashing)."""
    return scramble(parent, 0)


@kernel(helper=True, allocates=False, inline=True)
def estimate_key(variable: int) -> int:
    """XOR a set's key, it stands for the estimated gain of adding or dropping this variable."""
    return scramble(variable, 1)


@kernel(helper=True, allocates=False, inline=True)
def cached(cache: Ints, child: int, key: int) -> float:
    """The value under this key, or UNKNOWN. No parents have the key 0, and score 0."""
    if not key:
        return 0.0
    slots = cache[np.uint64(child)]
    first = key & (len(slots) - 2)
    for slot in range(first, first + 2):
        units = slots[np.uint64(slot), 0]
        if slots[np.uint64(slot), 1] ^ units == key:
            return float(units * _UNIT)
    return UNKNOWN


@kernel(helper=True, allocates=False)
def _store(cache: Ints, child: int, key: int, value: float) -> float:
    """Cache a value, and return it as it will be read back."""
    units = int((min(value, NO_ESTIMATE) if value > IMPOSSIBLE else IMPOSSIBLE) / _UNIT)
    slots = cache[child]
    slot = key & (len(slots) - 2)
    slots[slot + 1, 0], slots[slot + 1, 1] = slots[slot, 0], slots[slot, 1]
    slots[slot, 0], slots[slot, 1] = units, units ^ key
    return float(units * _UNIT)
