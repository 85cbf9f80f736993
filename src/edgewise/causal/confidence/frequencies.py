"""The count of each way in which each pair was drawn, over the graphs of resamples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from edgewise.causal.constraints import Constraints
from edgewise.causal.links import Link
from edgewise.graphs.order import descendants
from edgewise.graphs.pdag import Edge, Pdag


@dataclass(frozen=True)
class Frequencies:
    """Per pair of nodes, lower first: how many resamples drew its edge in each way."""

    resamples: int
    counts: dict[Edge, Counter[Link]]

    def of_pair(self, a: int, b: int) -> float:
        return self._of(a, b).total() / self.resamples

    def as_drawn(self, source: int, target: int, kind: str) -> float:
        return self._of(source, target)[Link(source, target, kind)] / self.resamples

    def of_direction(self, source: int, target: int) -> float:
        """The share with this direction. An edge that is left open counts half for each."""
        ways, pair = self._of(source, target), (min(source, target), max(source, target))
        forward = sum(ways[Link(source, target, kind)] for kind in ("directed", "partial"))
        open_ = sum(ways[Link(*pair, kind)] for kind in ("undirected", "unknown", "two-way"))
        return (forward + open_ / 2) / self.resamples

    def of_head(self, source: int, target: int) -> float:
        """The share with an arrowhead at `target`, whatever is at `source`."""
        pair = min(source, target), max(source, target)
        heads = self.as_drawn(source, target, "directed") + self.as_drawn(source, target, "partial")
        return round(heads + self.as_drawn(*pair, "bidirected"), 9)

    def consensus(self, constraints: Constraints, undecided: str) -> list[Link]:
        """The pairs that most resamples join, each drawn in its commonest way.

        The surest arrows go in first. One that would close a cycle is left `undecided`, or is
        dropped if knowledge allows it no other direction.
        """
        majority = [ways for ways in self.counts.values() if 2 * ways.total() > self.resamples]
        proposed = [_commonest(ways, undecided) for ways in majority]
        arrows = Pdag(constraints.size)
        links = []
        for link in sorted(proposed, key=lambda link: (-self.as_drawn(*link[:3]), link[:2])):
            source, target, kind, _ = link
            if kind != "directed":
                links.append(link)
            elif source not in descendants(arrows, [target]):
                arrows.direct(source, target)
                links.append(link)
            elif constraints.allows(target, source):
                links.append(Link(min(source, target), max(source, target), undecided))
        return links

    def _of(self, a: int, b: int) -> Counter[Link]:
        return self.counts.get((min(a, b), max(a, b)), Counter())


def _commonest(ways: Counter[Link], undecided: str) -> Link:
    (link, count), *others = ways.most_common(2)
    if others and others[0][1] == count:
        return Link(min(link[:2]), max(link[:2]), undecided)
    return link


def tally(graphs: Sequence[Sequence[Link]]) -> Frequencies:
    counts: dict[Edge, Counter[Link]] = defaultdict(Counter)
    for links in graphs:
        for link in links:
            counts[min(link[:2]), max(link[:2])][link] += 1
    return Frequencies(len(graphs), dict(sorted(counts.items())))
