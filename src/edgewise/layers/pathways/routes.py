"""The shortest way along reported edges from a locus, through a mediator, to a trait."""

from collections import defaultdict
from collections.abc import Callable, Collection

import numpy as np

from edgewise.arrays import Ints
from edgewise.layers.results.listing import Listing
from edgewise.layers.thresholds import THRESHOLDS

Node = tuple[str, int]


class Routes:
    def __init__(self, listing: Listing, first: str, middle: str, last: str) -> None:
        self._listing, self._layers = listing, (first, middle, last)
        self._onward: dict[Node, list[Node]] = defaultdict(list)
        self._back: dict[Node, list[Node]] = defaultdict(list)
        for source, target in (first, middle), (middle, last), (middle, middle), (last, last):
            for one, other in np.transpose(listing.chain.edges(source, target)).tolist():
                ends = (source, one), (target, other)
                for start, end in [ends, ends[::-1]] if source == target else [ends]:
                    self._onward[start].append(end)
                    self._back[end].append(start)

    def through(self, variants: Ints, mediator: int, trait: int) -> tuple[int, str | None]:
        """The variant that the route starts at, and the route as text: None if there is none."""
        first, middle, last = self._layers
        starts = {(first, variant) for variant in variants.tolist()}
        before = _shortest(self._back, (middle, mediator), starts.__contains__, ())
        after = _shortest(self._onward, (middle, mediator), lambda n: n == (last, trait), before)
        if not (before and after):
            return -1, None
        nodes, text = before[:0:-1] + after, ""
        for step, (layer, variable) in enumerate(nodes):
            link = "" if not step else " – " if layer == nodes[step - 1][0] else " → "
            text += link + self._listing.names(layer, np.array([variable]))[0]
        return nodes[0][1], text


def _shortest(
    links: dict[Node, list[Node]],
    start: Node,
    is_end: Callable[[Node], bool],
    barred: Collection[Node],
) -> list[Node]:
    routes, seen = [[start]], {start, *barred}
    for route in routes:
        if is_end(route[-1]):
            return route
        if len(route) <= THRESHOLDS.route_steps:
            routes += [[*route, node] for node in links[route[-1]] if node not in seen]
            seen.update(links[route[-1]])
    return []
