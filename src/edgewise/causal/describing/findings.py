"""A learned graph, on node numbers, written out as a Result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from edgewise.causal.bootstrap import Frequencies
from edgewise.causal.columns import present
from edgewise.causal.committee.votes import Votes
from edgewise.causal.describing.assumptions import assumptions
from edgewise.causal.describing.strengths import measure_edges
from edgewise.causal.knowledge.rules import Rules
from edgewise.causal.lags import split_lag
from edgewise.causal.links import Link, as_pag, as_pdag
from edgewise.causal.signs import direction, ranked_levels
from edgewise.causal.structure import Problem
from edgewise.data.table import Column, Table, Twin
from edgewise.graphs.equivalence import markov_blanket
from edgewise.graphs.order import within
from edgewise.graphs.pdag import Pdag
from edgewise.result import Result
from edgewise.runtime.executor import Runtime


@dataclass(frozen=True)
class Findings:
    table: Table
    problem: Problem
    rules: Rules
    links: list[Link]
    votes: Votes | None
    frequencies: Frequencies | None

    def result(self, runtime: Runtime) -> Result:
        shown = self._shown(self.links)
        targets = {self._names[node]: self._roles(node) for node in self.problem.targets}
        listed = self._listed(shown, targets)
        twins = [twin for twin in self.table.twins if twin.partner in listed]
        return Result(
            "causal",
            self._nodes(listed, twins),
            self._edges(shown, twins, runtime),
            notes=list(self.table.notes),
            tables=self._bootstrap_tables(self.frequencies) if self.frequencies else {},
            details=self._details(targets),
        )

    @property
    def _names(self) -> list[str]:
        return self.problem.sample.names

    @property
    def _undecided(self) -> str:
        return "unknown" if self.problem.options.hidden else "undirected"

    @cached_property
    def _graph(self) -> Pdag:
        return as_pdag(len(self._names), self.links)

    @cached_property
    def _distances(self) -> dict[int, int]:
        return within(self._graph, self.problem.targets, self.problem.options.depth)

    def _shown(self, links: Sequence[Link]) -> list[Link]:
        """In order, and in target mode only those within the depth asked for."""
        if self.problem.targets:
            links = [link for link in links if self._distances.keys() >= set(link[:2])]
        return sorted(links, key=lambda link: link[:2])

    def _listed(self, shown: list[Link], targets: dict[str, dict[str, list[str]]]) -> set[str]:
        """The nodes of the result. A lagged copy is one only if it has an edge."""
        names = {self._names[node] for node in self._distances} if targets else set(self._names)
        if self.problem.options.lags:
            names = {name for name in names if not split_lag(name)[1]}
            names |= {self._names[link.source] for link in shown}
        return names.union(*(roles["blanket"] for roles in targets.values()))

    def _nodes(self, listed: set[str], twins: list[Twin]) -> pd.DataFrame:
        sample = self.problem.sample
        records = [
            _node(column, None, gappy=bool(gappy))
            for column, gappy in zip(sample.columns, sample.gappy, strict=True)
            if column.name in listed
        ]
        records += [_node(twin.column, twin.partner, gappy=True) for twin in twins]
        records.sort(key=lambda record: record[0])
        return pd.DataFrame(records, columns=["name", "type", "levels", "missing", "twin_of"])

    def _edges(self, shown: list[Link], twins: list[Twin], runtime: Runtime) -> pd.DataFrame:
        strengths, weights = measure_edges(self.problem.sample, self._graph, shown, runtime)
        columns = self._drawn(shown) | {
            "weight": weights,
            "strength": strengths,
            "reason": np.array([link.reason for link in shown], dtype=object),
        }
        if self.problem.options.lags:
            columns["lag"] = np.array([split_lag(name)[1] for name in columns["source"]], np.int64)
        if self.votes is not None:
            ends = np.array([link[:2] for link in shown], dtype=np.int64).reshape(-1, 2)
            directed = np.array([link.kind in ("directed", "partial") for link in shown], np.bool_)
            columns |= self.votes.columns(ends[:, 0], ends[:, 1], directed)
            if not self.problem.options.reconciles and self.votes.weights.get("epc"):
                columns["probability"] = self.votes.epc_probabilities(ends[:, 0], ends[:, 1])
        if self.frequencies:
            columns |= _confidence(self.frequencies, shown)
        ties = [tie for twin in twins if (tie := self._tie(twin))]
        if ties:
            for name, values in columns.items():
                default = "abstain" if name.startswith("vote_") else math.nan
                columns[name] = [*values, *(tie.get(name, default) for tie in ties)]
        return pd.DataFrame(columns)

    def _drawn(self, links: Sequence[Link]) -> dict[str, Any]:
        return {
            "source": np.array([self._names[link.source] for link in links], dtype=object),
            "target": np.array([self._names[link.target] for link in links], dtype=object),
            "kind": np.array([link.kind for link in links], dtype=object),
        }

    def _tie(self, twin: Twin) -> dict[str, object] | None:
        """The edge between a categorical twin and its partner, as far as knowledge allows one."""
        ends = sorted((twin.column.name, twin.partner))
        ways = [way for way in (ends, ends[::-1]) if not self.rules.forbids(*way)]
        if twin.column.kind == "continuous" or not ways:
            return None
        partner = self.problem.sample.columns[self._names.index(twin.partner)]
        return {
            "source": ways[0][0],
            "target": ways[0][1],
            "kind": self._undecided if len(ways) == 2 else "directed",
            "weight": _twin_weight(twin.column, partner),
            "reason": None if len(ways) == 2 else "knowledge",
            "lag": 0,
        } | dict.fromkeys(("strength", "confidence", "direction_confidence"), 1.0)

    def _roles(self, node: int) -> dict[str, list[str]]:
        graph = self._graph
        roles = {
            "causes": graph.parents[node],
            "effects": graph.children[node],
            "undecided": graph.siblings[node],
            "blanket": markov_blanket(graph, node),
        }
        if self.problem.options.hidden:
            pag = as_pag(len(graph), self.links)
            confounded = {
                o for o in roles["undecided"] if pag.points(node, o) and pag.points(o, node)
            }
            roles["undecided"] = roles["undecided"] - confounded
            roles |= {"confounded": confounded, "blanket": pag.markov_blanket(node)}
        return {role: sorted(self._names[n] for n in nodes) for role, nodes in roles.items()}

    def _bootstrap_tables(self, frequencies: Frequencies) -> dict[str, pd.DataFrame]:
        agreed = self._shown(frequencies.consensus(self.problem.constraints, self._undecided))
        pairs = self._shown([Link(a, b, self._undecided) for a, b in frequencies.counts])
        seen = pd.DataFrame(self._drawn(pairs)).drop(columns="kind")
        seen["confidence"] = [frequencies.of_pair(a, b) for a, b, *_ in pairs]
        seen["forward"] = [frequencies.as_drawn(a, b, "directed") for a, b, *_ in pairs]
        seen["backward"] = [frequencies.as_drawn(b, a, "directed") for a, b, *_ in pairs]
        seen["undecided"] = (seen["confidence"] - seen["forward"] - seen["backward"]).round(9).abs()
        return {
            "consensus": pd.DataFrame(self._drawn(agreed) | _confidence(frequencies, agreed)),
            "frequencies": seen.sort_values(
                "confidence", ascending=False, kind="stable", ignore_index=True
            ),
        }

    def _details(self, targets: dict[str, dict[str, list[str]]]) -> dict[str, Any]:
        options = self.problem.options
        details: dict[str, Any] = {
            "rows": self.table.rows,
            "targets": targets,
            "members": dict(self.votes.weights) if self.votes is not None else {},
            "assumptions": assumptions(self.problem, self.links),
            "design": {
                "reconciled": options.reconciles,
                "hidden": bool(options.hidden),
                "intervention": options.intervention,
                "lags": int(options.lags),
                "series": options.series,
            },
        }
        if targets:
            inside = self._distances.keys()
            details["rim"] = [
                name
                for node, name in enumerate(self._names)
                if (node in inside or any(name in roles["blanket"] for roles in targets.values()))
                and not inside >= {node, *self._graph.neighbours(node)}
            ]
        return details


def _node(column: Column, twin_of: str | None, *, gappy: bool) -> tuple[Any, ...]:
    levels = [column.levels[code] for code in ranked_levels(column)]
    missing = int((~present(column)).sum()) if gappy else 0
    return column.name, column.kind, levels, missing, twin_of


def _confidence(frequencies: Frequencies, links: Sequence[Link]) -> dict[str, Any]:
    return {
        "confidence": np.array([frequencies.of_pair(*link[:2]) for link in links]),
        "direction_confidence": np.array([frequencies.as_drawn(*link[:3]) for link in links]),
    }


def _twin_weight(twin: Column, partner: Column) -> float:
    if not (sign := direction(twin) * direction(partner)):
        return math.nan
    rows = present(twin) & present(partner)
    return float(sign * np.corrcoef(twin.values[rows], partner.values[rows])[0, 1].round(6))
