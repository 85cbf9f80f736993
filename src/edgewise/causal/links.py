"""An edge of any kind, on node numbers."""

from collections.abc import Iterable
from typing import NamedTuple

from edgewise.graphs.pag import Pag
from edgewise.graphs.pdag import Pdag

KINDS = ("undirected", "unknown", "two-way", "bidirected", "partial", "directed")


class Link(NamedTuple):
    """A symmetric edge has its lower node as the source, until resamples show a likelier one."""

    source: int
    target: int
    kind: str
    reason: str | None = None


def as_pdag(size: int, links: Iterable[Link]) -> Pdag:
    """The directed edges as they are, and all others undirected."""
    graph = Pdag(size)
    for link in links:
        (graph.direct if link.kind == "directed" else graph.join)(link.source, link.target)
    return graph


def as_pag(size: int, links: Iterable[Link]) -> Pag:
    graph = Pag(size)
    for source, target, kind, _ in links:
        graph.put(source, target, kind)
    return graph
