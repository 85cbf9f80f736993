"""Hidden common causes: FCI (Spirtes et al. 2000) that starts from the search's DAG.

A DAG can only mimic a hidden cause with extra edges, so its skeleton holds the true one, and it
gives a separating set for every pair that it leaves apart. Tests remove the extra edges, as in
GFCI (Ogarrio et al. 2016), and FCI's rules then mark the ends, from the triples that tests confirm.

Among many sets, one may make two paths cancel by chance. So the sets that the DAG suggests come
first, others must be clearer, and an edge returns if its set fails to separate in the result.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import combinations

import numpy as np

from edgewise.causal.constraints import NO_TIER, Constraints
from edgewise.causal.directing.triples import Triples
from edgewise.causal.links import Link
from edgewise.causal.lists import padded
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import IndependenceTest
from edgewise.graphs.fci_rules import IsCollider, add_arrowheads, add_tails, orient_colliders
from edgewise.graphs.order import reachable, topological_order
from edgewise.graphs.pag import ARROW, Pag
from edgewise.graphs.pdag import Edge, Pdag
from edgewise.graphs.separation import d_separated

_MOST_GIVEN = 4
# Each size of set gets a round of so many tests per node, spent on the weakest edges. Ten times as
# many remove hardly an edge more. A small graph counts as `_FEWEST_NODES`, one pool gets at most
# its share among `_FEWEST_POOLS`, and the sets that the DAG suggests get several rounds.
_TESTS_PER_NODE = 5
_FEWEST_NODES = 20
_FEWEST_POOLS = 10
_SUGGESTED_ROUNDS = 3
# How many of an edge's common neighbours are tried in and out of the suggested set.
_MOST_COMMON = 5
# How many of the nodes beyond an edge's own neighbours are tried, the nearest first.
_MOST_DISTANT = 12
# The p-value that a set needs if the DAG did not suggest it.
_CLEARLY = 0.5
# After so many rounds, all the removals that the result contradicts are undone at once.
_CAREFUL_ROUNDS = 5

# An edge, and nodes to draw a separating set from.
Query = tuple[Edge, list[int]]
# The log p-value of the test that separated a pair, and its set.
Separator = tuple[float, set[int]]


def allow_for_hidden(
    dag: Pdag,
    test: IndependenceTest,
    constraints: Constraints,
    *,
    unusable: Iterable[int] = (),
    most_given: int = _MOST_GIVEN,
    tests_per_node: float = _TESTS_PER_NODE,
) -> list[Link]:
    """The partial ancestral graph. `dag` is the search's, with the same constraints.

    No test is conditioned on the `unusable` nodes. With an oracle, an infinite `tests_per_node`
    makes the search exhaustive.
    """
    skeleton = _Skeleton(dag, test, constraints, set(unusable), tests_per_node)
    skeleton.try_suggested_sets()
    for size in range(most_given + 1):
        skeleton.try_subsets(skeleton.pag.neighbours, size)
    draft = skeleton.with_colliders(skeleton.is_collider)
    possible_d_sep = cache(partial(_possible_d_sep, draft))
    for size in range(1, most_given + 1):
        skeleton.try_subsets(possible_d_sep, size)
    for attempt in range(len(dag) ** 2):
        draft = skeleton.with_colliders(skeleton.is_collider)
        add_arrowheads(draft, skeleton.is_collider)
        if not skeleton.restore_contradicted(draft, at_once=attempt >= _CAREFUL_ROUNDS):
            break
    triples = Triples(test, lambda a, c: skeleton.separator(a, c) - skeleton.unusable)
    pag = skeleton.with_colliders(
        lambda a, b, c: skeleton.is_collider(a, b, c) and triples.is_collider(a, b, c)
    )
    first_marks = [ends.copy() for ends in pag.marks]
    add_arrowheads(pag, triples.is_collider)
    add_tails(pag, triples.is_collider)
    for a, b in _forbidden(pag, constraints):
        pag.marks[b][a] = ARROW

    def reason(source: int, target: int, kind: str) -> str | None:
        if kind == "unknown":
            return None
        if constraints.exogenous[source]:
            return "time"
        if not constraints.allows(target, source):
            return "knowledge"
        return "collider" if first_marks[source][target] is ARROW else "propagation"

    return [Link(*edge, reason(*edge)) for edge in pag.edges()]


class _Skeleton:
    """The edges that remain, and a separating set for every other pair."""

    def __init__(
        self,
        dag: Pdag,
        test: IndependenceTest,
        constraints: Constraints,
        unusable: set[int],
        tests_per_node: float,
    ) -> None:
        self.pag = Pag(len(dag), dag.directed())
        self._dag, self._test, self._constraints, self.unusable = dag, test, constraints, unusable
        order = sorted(topological_order(dag), key=lambda node: not constraints.exogenous[node])
        self._place = {node: place for place, node in enumerate(order)}
        self._removed: dict[Edge, Separator] = {}
        self._budget = tests_per_node * max(len(dag), _FEWEST_NODES)
        # The highest log p-value so far of each doubtful edge. An edge that stands in for a hidden
        # cause shields a triple.
        self._best = {
            (a, b): -math.inf
            for a, b in dag.directed()
            if not constraints.requires(a, b) and dag.neighbours(a) & dag.neighbours(b)
        }

    def try_suggested_sets(self) -> None:
        """Both ends' parents, with each choice among their common neighbours."""
        dag = self._dag
        parents = [
            ((a, b), self._usable(dag.parents[a] | dag.parents[b], a)) for a, b in self._best
        ]
        self._ask_as_given([*parents, *((edge, []) for edge in self._best)], least=math.inf)
        queries: list[Query] = []
        for a, b in self._weakest_first():
            common = self._usable(dag.neighbours(a) & dag.neighbours(b))[:_MOST_COMMON]
            fixed = self._usable(dag.parents[a] | dag.parents[b], a, *common)
            for count in range(len(common) + 1):
                queries += [((a, b), [*fixed, *chosen]) for chosen in combinations(common, count)]
            if len(queries) > _SUGGESTED_ROUNDS * self._budget:
                break
        self._ask_as_given(queries)

    def try_subsets(self, pool_of: Callable[[int], list[int]], size: int) -> None:
        """The subsets of either end's pool. A crowded pool keeps what both ends' pools share."""
        pool_of = cache(pool_of)
        width = max(size, 1)
        while width < len(self.pag) and math.comb(width + 1, size) <= self._budget / _FEWEST_POOLS:
            width += 1
        queries, tests = [], 0
        for a, b in self._weakest_first():
            for end, other in ((a, b), (b, a)):
                shared = set(pool_of(other))
                pool = [
                    node for node in pool_of(end) if node != other and node not in self.unusable
                ]
                pool = sorted(pool, key=lambda node: node not in shared)[:width]
                queries.append(((a, b), pool))
                tests += math.comb(len(pool), size)
            if tests > self._budget:
                break
        self._ask(queries, size, math.log(_CLEARLY))

    def _weakest_first(self) -> list[Edge]:
        """The doubtful edges that remain, from those that came nearest to being separated."""
        edges = (edge for edge in self._best if edge not in self._removed)
        return sorted(edges, key=lambda edge: -self._best[edge])

    def _usable(self, nodes: set[int], *but: int) -> list[int]:
        return sorted(nodes.difference(self.unusable, but))

    def _ask_as_given(self, queries: Iterable[Query], least: float = -math.inf) -> None:
        by_size: dict[int, list[Query]] = defaultdict(list)
        for query in queries:
            by_size[len(query[1])].append(query)
        for size in sorted(by_size):
            self._ask(by_size[size], size, least)

    def _ask(self, queries: Sequence[Query], size: int, least: float) -> None:
        """Remove the edges separated with a log p-value above `least`; keep the clearest sets."""
        if not queries:
            return
        a, b = np.array([edge for edge, _ in queries]).T
        pools = padded([np.array([*pool, NOBODY]) for _, pool in queries])
        found = self._test.separate(a, b, pools, range(size, size + 1), thorough=True)
        for row, (edge, _) in enumerate(queries):
            log_p = round(float(found.log_p[row]), 9)
            self._best[edge] = max(self._best[edge], log_p)
            if not found.separated[row] or log_p <= least:
                continue
            if edge not in self._removed:
                self.pag.remove(*edge)
            elif log_p <= self._removed[edge][0]:
                continue
            self._removed[edge] = log_p, set(found.given[row].tolist()) - {NOBODY}

    def restore_contradicted(self, pag: Pag, *, at_once: bool) -> bool:
        """Put back the least clear removal in each place where the PAG contradicts some, or all."""
        implied = pag.with_hidden_nodes()
        touched: set[int] = set()
        for (a, b), (_, given) in sorted(self._removed.items(), key=lambda item: item[1][0]):
            if (at_once or touched.isdisjoint((a, b))) and not d_separated(implied, a, b, given):
                touched |= self._dag.neighbours(a) | self._dag.neighbours(b)
                self.pag.put(a, b, "unknown")
                del self._removed[a, b]
        return bool(touched)

    def separator(self, a: int, c: int) -> set[int]:
        if self._place[c] < self._place[a]:
            a, c = c, a
        return self._removed[a, c][1] if (a, c) in self._removed else self._dag.parents[c]

    def is_collider(self, a: int, b: int, c: int) -> bool:
        """What the separating set says, if it is taken on trust."""
        return b not in self.separator(a, c)

    def with_colliders(self, is_collider: IsCollider) -> Pag:
        pag = Pag(len(self.pag), [(a, b) for a, b, _ in self.pag.edges()])
        _mark_knowledge(pag, self._constraints)
        orient_colliders(pag, is_collider)
        return pag


def _mark_knowledge(pag: Pag, constraints: Constraints) -> None:
    """A required edge is an arrow, and what cannot be an ancestor gets an arrowhead.

    A forbidden a → b still leaves a an ancestor of b if it can act through others. The rules must
    not build on that arrowhead, so it is drawn after them.
    """
    forbidden, tier = _forbidden(pag, constraints), constraints.tier
    steps = [set(ends) for ends in pag.marks]
    for a, b in forbidden:
        steps[a].remove(b)
    reach = cache(lambda node: reachable([node], steps))
    for a, b in forbidden:
        if constraints.exogenous[b] or NO_TIER != tier[b] < tier[a] or b not in reach(a):
            pag.marks[b][a] = ARROW
    for a, b in constraints.required_edges():
        pag.put(a, b, "directed")


def _forbidden(pag: Pag, constraints: Constraints) -> list[Edge]:
    """The directions of the edges that the constraints do not allow."""
    return [
        (a, b) for a, ends in enumerate(pag.marks) for b in ends if not constraints.allows(a, b)
    ]


def _possible_d_sep(pag: Pag, node: int) -> list[int]:
    """The ends of paths from the node on which every triple is a collider or a triangle."""
    steps = [(node, other) for other in pag.neighbours(node)]
    found = dict.fromkeys(other for _, other in steps)
    most = len(found) + _MOST_DISTANT
    seen = set(steps)
    for before, here in steps:
        for after in pag.neighbours(here):
            collider = pag.points(before, here) and pag.points(after, here)
            if after in (before, node) or (here, after) in seen:
                continue
            if collider or pag.adjacent(before, after):
                seen.add((here, after))
                steps.append((here, after))
                found[after] = None
        if len(found) >= most:
            break
    return list(found)[:most]
