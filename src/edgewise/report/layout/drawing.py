"""A laid-out graph, and the packing of its separate parts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import copysign
from typing import Literal

from edgewise.report.look import NODE_HEIGHT

Point = tuple[float, float]
Flow = Literal["down", "right"]
# Edge number → its source and target.
Links = dict[int, tuple[int, int]]

# The shape of the space that a drawing is shown in.
ASPECT = 1.5
_MARGIN = 30.0


@dataclass
class Drawing:
    """Pixels, with y downwards. A bent edge is a quadratic B-spline on its control points."""

    centres: dict[int, Point] = field(default_factory=dict)
    widths: dict[int, float] = field(default_factory=dict)
    bends: dict[int, list[Point]] = field(default_factory=dict)
    # Which way the tiers run, for nodes that are in tiers.
    flow: dict[int, Flow] = field(default_factory=dict)
    captions: list[tuple[str, Point]] = field(default_factory=list)
    # Of every box.
    height: float = NODE_HEIGHT

    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        points = [point for bends in self.bends.values() for point in bends]
        points += [(x, y - NODE_HEIGHT / 2) for _, (x, y) in self.captions]
        for node, (x, y) in self.centres.items():
            half = self.widths[node] / 2
            points += [(x - half, y - self.height / 2), (x + half, y + self.height / 2)]
        xs, ys = zip(*(points or [(0.0, 0.0)]), strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def extent(self) -> float:
        """The width of the smallest screen that shows it at full size."""
        left, top, right, bottom = self.bounds()
        return max(right - left, (bottom - top) * ASPECT)

    def route(self, edge: int, source: int, target: int) -> list[Point]:
        """Where the edge leaves its source, its control points, and where it meets its target."""
        bends = self.bends.get(edge, [])
        start = self._port(source, bends[0] if bends else self.centres[target])
        return [start, *bends, self._port(target, bends[-1] if bends else self.centres[source])]

    def _port(self, node: int, towards: Point) -> Point:
        """On the side that faces the next tier, an edge cannot pass under the node's neighbours."""
        x, y = self.centres[node]
        dx, dy = towards[0] - x, towards[1] - y
        across, down = self.widths[node] / 2, self.height / 2
        flow = self.flow.get(node)
        if flow == "right":
            return x + copysign(across, dx), y + (down - 4) * dy / (abs(dy) + abs(dx) / 2)
        if flow == "down":
            return x + (across - 6) * dx / (abs(dx) + 1.5 * abs(dy)), y + copysign(down, dy)
        reach = max(abs(dx) / across, abs(dy) / down)
        return x + dx / reach, y + dy / reach

    def add(self, part: "Drawing", dx: float, dy: float) -> None:
        self.height = part.height
        self.widths |= part.widths
        self.flow |= part.flow
        self.centres |= {node: (x + dx, y + dy) for node, (x, y) in part.centres.items()}
        for edge, bends in part.bends.items():
            self.bends[edge] = [(x + dx, y + dy) for x, y in bends]


def by_parts(
    nodes: list[int], links: Links, lay_out: Callable[[list[int], Links], Drawing]
) -> Drawing:
    """Lay out each connected part alone, and set the parts in rows, the largest first."""
    components = sorted(_components(nodes, links), key=len, reverse=True)
    part_of = {node: part for part, members in enumerate(components) for node in members}
    inside: list[Links] = [{} for _ in components]
    for edge, ends in links.items():
        inside[part_of[ends[0]]][edge] = ends
    parts = list(map(lay_out, components, inside))
    boxes = [part.bounds() for part in parts]
    area = sum((x1 - x0 + _MARGIN) * (y1 - y0 + _MARGIN) for x0, y0, x1, y1 in boxes)
    row_width = max([(area * ASPECT) ** 0.5, *(x1 - x0 for x0, _, x1, _ in boxes)])
    whole = Drawing()
    x = y = row_height = 0.0
    for part, (left, top, right, bottom) in zip(parts, boxes, strict=True):
        if x and x + right - left > row_width:
            x, y, row_height = 0.0, y + row_height + _MARGIN, 0.0
        whole.add(part, x - left, y - top)
        x += right - left + _MARGIN
        row_height = max(row_height, bottom - top)
    return whole


def _components(nodes: list[int], links: Links) -> list[list[int]]:
    group = {node: [node] for node in nodes}
    for a, b in links.values():
        if group[a] is not group[b]:
            small, large = sorted((group[a], group[b]), key=len)
            large += small
            group.update(dict.fromkeys(small, large))
    return [sorted(members) for node, members in group.items() if node == members[0]]
