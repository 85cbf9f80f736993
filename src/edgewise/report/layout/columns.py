"""One column per layer, with the edges inside a layer as arcs beside it."""

from edgewise.report.layout.drawing import Drawing, Links
from edgewise.report.layout.tiers import Tiers
from edgewise.report.look import NODE_HEIGHT
from edgewise.report.names import wrapped

_GAP = 260.0


def by_layer(
    widths: dict[int, float], height: float, links: Links, layer: dict[int, int], titles: list[str]
) -> Drawing:
    """`layer` gives each node's index into `titles`."""
    shown = sorted(set(layer.values()))
    tiers = Tiers({node: shown.index(layer[node]) for node in widths}, links)
    y = tiers.place(dict.fromkeys(widths, height + 6))
    sizes = [max(widths.get(item, 0) for item in row) for row in tiers.rows]
    x = [sum(sizes[:k]) + k * _GAP + size / 2 for k, size in enumerate(sizes)]

    drawing = Drawing(flow=dict.fromkeys(widths, "right"), height=height)
    for node in widths:
        drawing.centres[node] = x[tiers.rank[node]], y[node]
        drawing.widths[node] = sizes[tiers.rank[node]]
    for edge, (a, b) in links.items():
        column = tiers.rank[a]
        if column == tiers.rank[b]:
            reach = sizes[column] / 2 + min(14 + 0.2 * abs(y[a] - y[b]), _GAP / 2)
            side = x[column] + (reach if column else -reach)
            # The slant keeps an arc apart from the level edges that leave the same node.
            slant = max(-12, min((y[b] - y[a]) / 8, 12))
            drawing.bends[edge] = [(side, y[a] + slant), (side, y[b] - slant)]
        elif tiers.waypoints[edge]:
            # A level stretch past each column keeps the edge in its lane.
            way = 1 if column < tiers.rank[b] else -1
            drawing.bends[edge] = [
                (x[tiers.rank[i]] + side * (sizes[tiers.rank[i]] / 2 + _GAP / 4), y[i])
                for i in tiers.waypoints[edge]
                for side in (-way, way)
            ]
    top = min(y.values()) - (height + NODE_HEIGHT) / 2 - 6
    drawing.captions = [(wrapped(titles[k]), (x[column], top)) for column, k in enumerate(shown)]
    return drawing
