"""Moves on many threads, with one outcome whatever their number.

Few moves gain anything. So the threads try them all, each from the same graph and undoing it
afterwards, and one thread then repeats those that gained. Their scores are in the cache by then.
"""

import threading

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.score import Score
from edgewise.causal.search.perturbations import explore
from edgewise.causal.search.state import TOLERANCE, OrderedDag, Space, Walk, new_walk

# One call of the kernel makes about this many moves × work, so that it can be interrupted.
_CALL_WORK = 1 << 21
# From this much work per score, a few moves take most of the time, so they are shared out finely.
_UNEVEN_WORK = 25_000
# With less work × variables, handing moves to other threads takes longer than making them.
_THREADED_WORK = 190_000


class Moves:
    """Holds the graph, which `make`, `each` and `attempt` improve in place."""

    def __init__(
        self, score: Score, space: Space, graph: OrderedDag, rng: np.random.Generator
    ) -> None:
        self.space, self.graph = space, graph
        # Whose parents have changed by a notable gain. The caller clears it.
        self.changed = np.zeros(len(graph.parents), bool)
        self._score, self._rng = score, rng
        self._runtime, self._work = score.model.runtime, score.model.work
        self._local = threading.local()

    def make(self, kind: int, nodes: Ints) -> None:
        """Make all of these moves, in turn."""
        moves = self._moves(kind, nodes, -1)
        if self._runtime.threads > 1 and self._work * len(nodes) > 1 << 19:
            self._try(moves)  # only to fill the cache
        self._keep(moves)

    def each(self, kind: int, nodes: Ints, details: Ints | int = -1) -> None:
        """Make all of these moves at once. Each must touch its own variable alone."""
        self._try(self._moves(kind, nodes, details), keep=True)

    def attempt(self, kinds: Ints | int, nodes: Ints, details: Ints | int = -1) -> None:
        """Make those of these moves that gain, the best first."""
        moves = self._moves(kinds, nodes, details)
        gains = self._try(moves)
        self._keep(moves[np.argsort(-gains, stable=True)[: np.sum(gains > TOLERANCE)]])

    def parents(self) -> Ints:
        """The candidates, with −1 in place of each that is no parent."""
        candidates = self.space.candidates
        chosen = self.graph.parents[:, None] >> np.arange(candidates.shape[1]) & 1
        return np.where(chosen, candidates, -1)

    def _moves(self, kinds: Ints | int, nodes: Ints, details: Ints | int) -> Ints:
        moves = np.empty((len(nodes), 4), np.int64)
        moves[:, 0], moves[:, 1], moves[:, 3] = kinds, nodes, details
        moves[:, 2] = self._rng.integers(1 << 48, size=len(nodes))
        return moves

    def _parts(self, size: int, least: int) -> list[slice]:
        step = max(1, min(-(-size // least), _CALL_WORK // max(self._work, 4096)))
        return [slice(start, start + step) for start in range(0, size, step)]

    def _walk(self, graph: OrderedDag) -> Walk:
        """This thread's, on this graph."""
        if not hasattr(self._local, "walk"):
            self._local.walk = new_walk(self.space, self._score.scorer(), graph)
        walk: Walk = self._local.walk
        return walk._replace(graph=graph)

    def _keep(self, moves: Ints) -> None:
        for part in self._parts(len(moves), 1):
            explore(self._walk(self.graph), moves[part], True, np.empty(len(moves)), self.changed)

    def _try(self, moves: Ints, *, keep: bool = False) -> Floats:
        gains = np.empty(len(moves))

        def run(part: slice) -> None:
            walk = self._walk(self.graph if keep else self.graph.copy())
            explore(walk, moves[part], keep, gains[part], self.changed)
            self._score.raise_fault()

        shares = 4 if self._work < _UNEVEN_WORK else 16
        if len(self.changed) * max(self._work, 2000) < _THREADED_WORK:
            shares = 0
        self._runtime.map(run, self._parts(len(moves), 1 + shares * (self._runtime.threads - 1)))
        return gains
