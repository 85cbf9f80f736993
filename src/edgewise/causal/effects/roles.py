"""Which variables confound an effect, which follow from its ends, and which could do either."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import pandas as pd

from edgewise.causal.effects.order import Order
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.lags import lag_name, split_lag
from edgewise.graphs.adjustment import adjustment_despite_hidden, may_affect
from edgewise.graphs.order import reachable
from edgewise.graphs.pag import Pag
from edgewise.graphs.pdag import Pdag


@dataclass(frozen=True)
class Roles:
    confounders: set[str]
    # Those that may come before both ends, or after one of them.
    undecided: set[str]
    # Those that learned arrows alone make effects of an end.
    effects: set[str]
    # Whether learned arrows lead from the outcome to the cause.
    contradicted: bool = False


class StatedGraph:
    """A result's edges among a table's variables. In a time series each repeats into the past."""

    def __init__(
        self, edges: pd.DataFrame, names: list[str], lags: int, censored: Collection[str]
    ) -> None:
        """Little follows a `censored` outcome, so no learned arrow out of one is firm."""
        self._names = names
        self._node = {name: number for number, name in enumerate(names)}
        sureness = edges.reindex(columns=["confidence", "direction_confidence"]).min(axis=1)
        known = edges["reason"].isin(("knowledge", "time"))
        firm = known | ~((sureness < THRESHOLDS.firm_arrow) | edges["source"].isin(list(censored)))
        listed = zip(edges["source"], edges["target"], edges["kind"], firm, known, strict=True)
        self._edges = [
            (self._node[a], self._node[b], kind, bool(sure), bool(given))
            for source, target, kind, sure, given in listed
            for shift in range(2 * lags + 1)
            if (a := self._shifted(source, shift)) in self._node
            and (b := self._shifted(target, shift)) in self._node
            and a != b
        ]

    def neighbours(self, names: Collection[str]) -> set[str]:
        nodes = self._nodes(names)
        return self._named(n for a, b, *_ in self._edges if {a, b} & nodes for n in (a, b))

    def roles(
        self,
        cause: Collection[str],
        outcome: Collection[str],
        order: Order,
        follows_outcome: Callable[[str, list[str]], bool],
    ) -> Roles:
        """Each end is given as the nodes that stand for it.

        Knowledge and the question outrank every learned arrow. A variable that neither end can
        reach counts as a confounder, since one too weak for an edge still biases an estimate.
        """
        xs, ys = self._nodes(cause), self._nodes(outcome)
        earlier, later = self._nodes(order.earlier), self._nodes(order.later) - ys
        graph = self._pdag(learned=True)
        contradicted = not xs.isdisjoint(_reach(ys, earlier, graph.children))
        if contradicted:
            graph = self._pdag(learned=False)
        earlier |= _reach(xs, later | ys, graph.parents) - xs
        beside_cause = set().union(*map(graph.neighbours, xs))
        loose = set().union(*(graph.siblings[y] for y in ys)) - beside_cause - earlier - xs - ys
        beside_outcome = set().union(*map(graph.neighbours, ys)) - xs - ys
        results = {
            node
            for node in loose
            if follows_outcome(
                self._names[node],
                sorted(self._named(beside_outcome - graph.neighbours(node) - {node})),
            )
        }
        results = _reach(ys | results, earlier | xs, graph.children)
        effects = _reach(xs | later | results, earlier, graph.children)
        possible = _reach(effects, earlier, graph.children, graph.siblings)
        leading = _reach(xs | ys, results - ys, graph.parents, graph.siblings)
        return Roles(
            set(self._names) - self._named(possible),
            self._named((possible & leading) - effects),
            self._named(effects - later - xs - ys),
            contradicted,
        )

    def despite_hidden(self, cause: str, outcome: str) -> tuple[set[str] | None, bool]:
        """A set that is valid whatever was not measured, and whether the ends are linked at all."""
        pag = Pag(len(self._names))
        for a, b, kind, *_ in self._edges:
            pag.put(a, b, kind)
        x, y = self._node[cause], self._node[outcome]
        if y not in may_affect(pag, x):
            return None, pag.adjacent(x, y) or x in may_affect(pag, y)
        found = adjustment_despite_hidden(pag, x, y)
        return (None if found is None else self._named(found)), True

    def _pdag(self, *, learned: bool) -> Pdag:
        """The firm arrows, with every other edge undirected."""
        graph = Pdag(len(self._names))
        for a, b, kind, firm, known in self._edges:
            holds = kind == "directed" and (firm if learned else known)
            (graph.direct if holds else graph.join)(a, b)
        return graph

    def _shifted(self, name: str, shift: int) -> str:
        """A column that is fixed within each series stands for its own past."""
        stem, lag = split_lag(name)
        return lag_name(stem, lag + shift) if shift and lag_name(stem, 1) in self._node else name

    def _nodes(self, names: Iterable[str]) -> set[int]:
        return {self._node[name] for name in names if name in self._node}

    def _named(self, nodes: Iterable[int]) -> set[str]:
        return {self._names[node] for node in nodes}


def _reach(starts: set[int], barred: set[int], *steps: list[set[int]]) -> set[int]:
    return reachable(starts, *([ends - barred for ends in step] for step in steps))
