"""The members' calls, and what they add up to."""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgewise.arrays import Array, Bools, Floats, Ints
from edgewise.graphs.pdag import Edge, Pdag

# A call on a pair (a, b): a bit for a → b and a bit for b → a.
NONE, FORWARD, BACKWARD, UNDECIDED, ABSTAIN = range(5)
_WORDS = np.array(["none", "forward", "backward", "undecided", "abstain"], object)
_TURNED = np.array([NONE, BACKWARD, FORWARD, UNDECIDED, ABSTAIN], np.int8)


@dataclass(frozen=True, eq=False)
class Votes:
    """Every member's call on each neighbour of each variable."""

    size: int
    weights: dict[str, float]
    threshold: float
    variables: Ints
    neighbours: Ints
    calls: Ints  # on (variable, neighbour), one column per member
    # EPC's probability that the neighbour is the cause; NaN if it did not vote.
    cause_probabilities: Floats

    def graph(self) -> Pdag:
        """Both ends of each pair counted together. The graph may have cycles.

        An edge that passes is directed if one direction passes too, and beats the other.
        """
        pairs, calls = self._pooled
        edge, down, up = self._shares(calls)
        kept = self._passes(edge)
        forward, backward = self._passes(down) & (down > up), self._passes(up) & (up > down)
        arrows = np.vstack([pairs[kept & forward], pairs[kept & backward, ::-1]])
        return Pdag(self.size, arrows.tolist(), pairs[kept & ~forward & ~backward].tolist())

    def published_graph(self) -> Pdag:
        """Each neighbourhood counted by itself. An undirected edge is one called both ways.

        A neighbour is a cause, or an effect, if most of the members that could say so do.
        """
        is_effect, is_cause = map(self._passes, self._published_shares())
        pairs = np.column_stack([self.variables, self.neighbours])
        arcs = set(map(tuple, np.vstack([pairs[is_effect], pairs[is_cause, ::-1]]).tolist()))
        return Pdag(self.size, [(a, b) for a, b in arcs if (b, a) not in arcs], arcs)

    def published_support(self) -> dict[Edge, float]:
        """Each pair of neighbours, lower node first, with its best share for either direction."""
        pairs = np.sort(np.column_stack([self.variables, self.neighbours]), axis=1).tolist()
        shares = np.maximum(*self._published_shares()).tolist()
        return {(a, b): share for (a, b), share in sorted(zip(pairs, shares, strict=True))}

    def arcs(self) -> Ints:
        """`graph` as rows of (cause, effect), with an undirected edge listed both ways."""
        graph = self.graph()
        undirected = list(graph.undirected())
        arcs = [*graph.directed(), *undirected, *((b, a) for a, b in undirected)]
        return np.array(arcs, np.int64).reshape(-1, 2)

    def order(self) -> Ints:
        """All variables, causes first. A cycle is broken where the least weight opposes that.

        Among equals, one with many placed neighbours goes first, which makes no needless collider.
        """
        pairs, calls = self._pooled
        _, forward, backward, _ = self._totals(calls)
        margins = np.rint(1000 * (forward - backward)).astype(np.int64)
        links: list[list[tuple[int, int]]] = [[] for _ in range(self.size)]
        against, placed_near = [0] * self.size, [0] * self.size
        for (a, b), margin in zip(pairs.tolist(), margins.tolist(), strict=True):
            links[a].append((b, max(margin, 0)))
            links[b].append((a, max(-margin, 0)))
            against[b if margin > 0 else a] += abs(margin)
        heap = sorted((weight, 0, node) for node, weight in enumerate(against))
        order: dict[int, None] = {}
        while heap:
            node = heapq.heappop(heap)[2]
            if node not in order:
                order[node] = None
                for other, weight in links[node]:
                    against[other] -= weight
                    placed_near[other] += 1
                    if other not in order:
                        heapq.heappush(heap, (against[other], -placed_near[other], other))
        return np.array(list(order), np.int64)

    def columns(self, sources: Ints, targets: Ints, directed: Bools) -> dict[str, Array]:
        """`votes` and each `vote_MEMBER` for any edges; `none` outside the neighbourhoods."""
        sources, targets = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
        pairs, pooled = self._pooled
        voters = np.array(list(self.weights.values())) > 0
        unseen = np.where(voters, NONE, ABSTAIN).astype(np.int8)
        rows = self._rows(pairs, np.minimum(sources, targets), np.maximum(sources, targets))
        calls = np.vstack([pooled, unseen])[rows]
        calls = np.where((sources > targets)[:, None], _TURNED[calls], calls)
        edge, forward, _ = self._shares(calls)
        named = {f"vote_{name}": _WORDS[calls[:, i]] for i, name in enumerate(self.weights)}
        return {"votes": np.where(directed, forward, edge).round(4), **named}

    def epc_probabilities(self, sources: Ints, targets: Ints) -> Floats:
        """EPC's probability, in the target's neighbourhood, that the source is a cause."""
        pairs = np.column_stack([self.variables, self.neighbours])
        rows = self._rows(pairs, np.asarray(targets, np.int64), np.asarray(sources, np.int64))
        return np.asarray(np.r_[self.cause_probabilities, np.nan][rows])

    @cached_property
    def _pooled(self) -> tuple[Ints, Ints]:
        """Each pair once, lower node first, with each member's calls from its two ends as one."""
        turned = self.variables > self.neighbours
        low, high = (
            np.minimum(self.variables, self.neighbours),
            np.maximum(self.variables, self.neighbours),
        )
        keys, pair = np.unique(low * self.size + high, return_inverse=True)
        ends = np.full((2, len(keys), len(self.weights)), ABSTAIN, np.int8)
        ends[turned.astype(np.int64), pair] = self.calls
        ends[1] = _TURNED[ends[1]]
        lean = (ends == FORWARD).sum(axis=0) - (ends == BACKWARD).sum(axis=0)
        joined = ((ends != NONE) & (ends != ABSTAIN)).any(axis=0)
        calls = np.select(
            [lean > 0, lean < 0, joined], [FORWARD, BACKWARD, UNDECIDED], ends.min(axis=0)
        )
        return np.column_stack(np.divmod(keys, self.size)), calls.astype(np.int8)

    def _published_shares(self) -> tuple[Floats, Floats]:
        """The shares that call each neighbour an effect, and a cause."""
        calls = self._able_to_direct(self.calls)
        on_causes = np.where(np.array(list(self.weights)) == "k2", ABSTAIN, calls)
        effects, causes = self._totals(calls), self._totals(on_causes)
        return (
            _share(effects[FORWARD], effects.sum(axis=0)),
            _share(causes[BACKWARD], causes.sum(axis=0)),
        )

    def _rows(self, pairs: Ints, a: Ints, b: Ints) -> Ints:
        """Where each (a, b) is among the pairs, or −1."""
        row_of = {
            key: row for row, key in enumerate((pairs[:, 0] * self.size + pairs[:, 1]).tolist())
        }
        return np.array([row_of.get(key, -1) for key in (a * self.size + b).tolist()], np.int64)

    def _shares(self, calls: Ints) -> tuple[Floats, Floats, Floats]:
        """The shares for the edge and for each direction, to which "undecided" gives half."""
        totals = self._totals(calls)
        edge = _share(totals[FORWARD:].sum(axis=0), totals.sum(axis=0))
        totals = self._totals(self._able_to_direct(calls))
        down, up = _share(totals[[FORWARD, BACKWARD]] + totals[UNDECIDED] / 2, totals.sum(axis=0))
        return edge, down, up

    def _able_to_direct(self, calls: Ints) -> Ints:
        """MWST and K2 are undecided by construction, which must not count against a direction."""
        blind = np.array([name in ("mwst", "k2") for name in self.weights])
        return np.where(blind & (calls == UNDECIDED), ABSTAIN, calls)

    def _totals(self, calls: Ints) -> Floats:
        """The weight behind each kind of call but ABSTAIN: kinds × pairs."""
        kinds = np.arange(ABSTAIN)[:, None, None]
        return np.asarray(((calls == kinds) * list(self.weights.values())).sum(axis=2))

    def _passes(self, share: Floats) -> Bools:
        return np.asarray((share > self.threshold) | (share == 1))


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / whole.clip(1e-12)).round(9)
