"""A learned graph, on node numbers, written out as a Result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from edgewise.causal.columns import present
from edgewise.causal.confidence.frequencies import Frequencies
from edgewise.causal.describing.advice import advice
from edgewise.causal.describing.assumptions import assumptions
from edgewise.causal.describing.edges import curves_table, describe_edges, family_model
from edgewise.causal.describing.left_out import left_out
from edgewise.causal.describing.regressions import Description
from edgewise.causal.describing.roles import roles_of
from edgewise.causal.knowledge.rules import Rules
from edgewise.causal.lags import split_lag
from edgewise.causal.links import Link, as_pdag
from edgewise.causal.problem import CausalProblem
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.signs import direction, ranked_levels
from edgewise.causal.structure import Structure
from edgewise.data.table import Column, Table, Twin
from edgewise.graphs.order import within
from edgewise.graphs.pdag import Edge, Pdag
from edgewise.result import Result
from edgewise.runtime.executor import Runtime


@dataclass(frozen=True)
class Findings:
    table: Table
    problem: CausalProblem
    rules: Rules
    best: Structure
    links: list[Link]  # as they are drawn
    frequencies: Frequencies | None

    def result(self, runtime: Runtime) -> Result:
        shown = self._shown(self.links)
        targets = roles_of(self.problem, self.links, self.best.links, self.frequencies)
        listed = self._listed(shown, targets)
        twins = [twin for twin in self.table.twins if twin.partner in listed]
        best, sample = self._shown(self.best.links), self.problem.sample
        described = describe_edges(sample, self._graph, best, self.best.fit, runtime)
        result = Result(
            "causal",
            self._nodes(listed, twins),
            self._edges(shown, twins, described),
            notes=[*self.table.notes, *self.best.notes],
            tables=self._tables(best, described),
            details=self._details(targets),
        )
        in_graph = set(result.nodes["name"])
        result.details["left_out"] = left_out(self.table, in_graph, self.problem.options)
        if self.problem.options.weighs_arrows and not self.problem.options.knowledge:
            result.details["advice"], notes = advice(shown, self._names)
            result.notes += notes
        return result

    @property
    def _names(self) -> list[str]:
        return self.problem.sample.names

    @property
    def _undecided(self) -> str:
        return "unknown" if self.problem.options.hidden else "undirected"

    @cached_property
    def _graph(self) -> Pdag:
        return as_pdag(len(self._names), self.best.links)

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
        sample, fit = self.problem.sample, self.best.fit
        as_read = {column.name: column for column in self.table.columns}
        model = fit.score.model if fit else None
        unordered = set(model.unordered.tolist()) if isinstance(model, RegressionModel) else ()
        records: list[tuple[Any, ...]] = []
        for node, column in enumerate(sample.columns):
            if column.name in listed:
                if as_read[column.name].kind == "continuous" or node in unordered:
                    column = as_read[column.name]
                fitted = family_model(fit, node) if fit else (None, None)
                records.append((*_node(column, None), *fitted))
        records += [(*_node(twin.column, twin.partner), None, None) for twin in twins]
        records.sort(key=lambda record: record[0])
        columns = ["name", "type", "levels", "missing", "twin_of", "model", "scale"]
        return pd.DataFrame(records, columns=columns)

    def _edges(
        self, shown: list[Link], twins: list[Twin], described: dict[Edge, Description]
    ) -> pd.DataFrame:
        own = [described.get((a, b)) or described[b, a] for a, b, *_ in shown]
        votes = self.best.votes
        columns = self._drawn(shown) | {
            "weight": np.array([edge.weight for edge in own], float),
            "strength": np.array([edge.strength for edge in own], float),
            "shape": np.array([edge.shape for edge in own], dtype=object),
            "reason": np.array([link.reason for link in shown], dtype=object),
        }
        if self.problem.options.lags:
            columns["lag"] = np.array([split_lag(name)[1] for name in columns["source"]], np.int64)
        if votes is not None:
            ends = np.array([link[:2] for link in shown], dtype=np.int64).reshape(-1, 2)
            directed = np.array([link.kind in ("directed", "partial") for link in shown], np.bool_)
            columns |= votes.columns(ends[:, 0], ends[:, 1], directed)
            if not self.problem.options.reconciles and votes.weights.get("epc"):
                columns["probability"] = votes.epc_probabilities(ends[:, 0], ends[:, 1])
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
            "shape": None,
            "direction_confidence": 1 / len(ways),
        } | dict.fromkeys(("strength", "confidence"), 1.0)

    def _tables(
        self, best: list[Link], described: dict[Edge, Description]
    ) -> dict[str, pd.DataFrame]:
        options, fit, tables = self.problem.options, self.best.fit, {}
        if fit and options.weighs_arrows and not options.hidden:
            parents = fit.graph.parents
            ends = ((a, b) if a in parents[b] else (b, a) for a, b, *_ in best)
            arrows = [Link(a, b, "directed") for a, b in sorted(ends)]
            tables["best_graph"] = pd.DataFrame(self._drawn(arrows)).drop(columns="kind")
        if len(curves := curves_table(described, self.problem.sample)):
            tables["curves"] = curves
        if self.best.dropped:
            pairs = self._shown([Link(*pair, "undirected") for pair in self.best.dropped])
            shares = {"votes": [self.best.dropped[link[:2]] for link in pairs]}
            tables["dropped"] = pd.DataFrame(self._drawn(pairs) | shares).drop(columns="kind")
        if self.frequencies and options.bootstrap:
            tables |= self._bootstrap_tables(self.frequencies)
        return tables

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
            "members": dict(self.best.votes.weights) if self.best.votes else {},
            "assumptions": assumptions(self.problem, self.links, self.best.fit),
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


def _node(column: Column, twin_of: str | None) -> tuple[Any, ...]:
    levels = [column.levels[code] for code in ranked_levels(column)]
    missing = len(column.values) - int(np.count_nonzero(present(column)))
    return column.name, column.kind, levels, missing, twin_of


def _confidence(frequencies: Frequencies, links: Sequence[Link]) -> dict[str, Any]:
    return {
        "confidence": np.array([frequencies.of_pair(*link[:2]) for link in links]),
        "direction_confidence": np.array([_direction(frequencies, link) for link in links]),
    }


def _direction(frequencies: Frequencies, link: Link) -> float:
    if link.kind == "bidirected":
        return frequencies.as_drawn(*link[:3])
    return frequencies.of_direction(link.source, link.target)


def _twin_weight(twin: Column, partner: Column) -> float:
    if not (sign := direction(twin) * direction(partner)):
        return math.nan
    rows = present(twin) & present(partner)
    return float(sign * np.corrcoef(twin.values[rows], partner.values[rows])[0, 1].round(6))
