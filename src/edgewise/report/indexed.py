"""A result's graph on node numbers, for choosing what to draw."""

from functools import cached_property

import numpy as np
import pandas as pd

from edgewise.arrays import Ints
from edgewise.report.claims import strengths
from edgewise.report.kinds import ONE_WAY
from edgewise.report.look import DOUBTS
from edgewise.report.names import box_texts, short_titles
from edgewise.result import Result


class IndexedGraph:
    """Nodes and edges are numbered by their rows in the result's frames."""

    def __init__(self, result: Result) -> None:
        nodes, edges = result.nodes, result.edges
        self.names: list[str] = nodes["name"].tolist()
        self.texts = box_texts(short_titles(nodes))
        self.number = {name: node for node, name in enumerate(self.names)}
        self.source = self._numbers(edges["source"].tolist())
        self.target = self._numbers(edges["target"].tolist())
        self.strength = strengths(edges)
        self.one_way = edges["kind"].isin(ONE_WAY).to_numpy()
        self.strongest_first = np.argsort(-self.strength, kind="stable")
        self.targets = [
            self.number[name] for name in result.details.get("targets", {}) if name in self.number
        ]
        self.doubt = next((c for c in DOUBTS if c in edges and edges[c].notna().any()), None)

        layers = nodes["layer"].tolist() if "layer" in nodes else []
        declared = [layer["name"] for layer in result.details.get("layers", [])]
        self.layer_names: list[str] = list(dict.fromkeys(declared + layers))
        self.layer: Ints = np.zeros(len(nodes), np.intp)
        if layers:
            self.layer = pd.Index(self.layer_names).get_indexer(pd.Index(layers))
        self.between = self.layer[self.source] != self.layer[self.target]

    def ends(self, edge: int) -> tuple[int, int]:
        return int(self.source[edge]), int(self.target[edge])

    def edges_at(self, node: int) -> Ints:
        """The node's edges, strongest first."""
        starts, edges = self._incidence
        return edges[starts[node] : starts[node + 1]]

    def edges_among(self, nodes: list[int], candidates: Ints | None = None) -> Ints:
        """The candidates (all edges by default, strongest first) with both ends among the nodes."""
        edges = self.strongest_first if candidates is None else candidates
        chosen = np.zeros(len(self.names), bool)
        chosen[nodes] = True
        return edges[chosen[self.source[edges]] & chosen[self.target[edges]]]

    def nodes_of(self, edges: Ints) -> list[int]:
        nodes: list[int] = np.union1d(self.source[edges], self.target[edges]).tolist()
        return nodes

    def _numbers(self, names: list[str]) -> Ints:
        return np.fromiter(map(self.number.__getitem__, names), np.intp, len(names))

    @cached_property
    def _incidence(self) -> tuple[Ints, Ints]:
        edges = self.strongest_first
        ends = np.column_stack([self.source[edges], self.target[edges]]).ravel()
        order = np.argsort(ends, kind="stable")
        return np.searchsorted(ends[order], np.arange(len(self.names) + 1)), edges[order // 2]
