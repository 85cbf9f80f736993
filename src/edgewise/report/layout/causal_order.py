"""Causes before their effects: downwards or rightwards, whichever fills a screen better."""

from itertools import pairwise

from edgewise.report.layout.drawing import Drawing, Links, Point, by_parts
from edgewise.report.layout.tiers import Tiers


def by_causal_order(
    widths: dict[int, float], height: float, links: Links, arrows: set[int]
) -> Drawing:
    """Every edge in `arrows` points the same way, unless it closes a cycle."""

    def lay_out(nodes: list[int], part: Links) -> Drawing:
        tiers = Tiers(_ranks(nodes, part, arrows), part)
        own = {node: widths[node] for node in nodes}
        return min(
            (way(tiers, own, height, part) for way in (_downwards, _rightwards)), key=Drawing.extent
        )

    return by_parts(list(widths), links, lay_out)


def _ranks(nodes: list[int], links: Links, arrows: set[int]) -> dict[int, int]:
    """Tiers such that no edge lies within one, and edges are short."""
    turn = {node: k for k, node in enumerate(_order(nodes, links, arrows))}
    earlier: dict[int, list[int]] = {node: [] for node in nodes}
    later: dict[int, list[int]] = {node: [] for node in nodes}
    for ends in links.values():
        a, b = sorted(ends, key=turn.__getitem__)
        later[a].append(b)
        earlier[b].append(a)
    rank: dict[int, int] = {}
    for node in turn:
        rank[node] = max((rank[other] + 1 for other in earlier[node]), default=0)
    for node in reversed(turn):
        if later[node] and len(later[node]) >= len(earlier[node]):
            rank[node] = min(rank[other] for other in later[node]) - 1
    for node in turn:
        if earlier[node] and len(earlier[node]) >= len(later[node]):
            rank[node] = max(rank[other] for other in earlier[node]) + 1
    return rank


def _order(nodes: list[int], links: Links, arrows: set[int]) -> list[int]:
    """A topological order that also exists for the cycles which votes can leave.

    Where the arrows allow, an undecided edge runs in its likelier direction.
    """
    # Each node's arrows, and then its other edges, from nodes that are yet to be placed.
    waiting = {node: [0, 0] for node in nodes}
    children: dict[int, list[tuple[int, bool]]] = {node: [] for node in nodes}
    for edge, (a, b) in links.items():
        waiting[b][edge not in arrows] += 1
        children[a].append((b, edge not in arrows))
    order = []
    while waiting:
        order.append(min(waiting, key=lambda node: (waiting[node], len(children[node]))))
        del waiting[order[-1]]
        for child, is_open in children[order[-1]]:
            if child in waiting:
                waiting[child][is_open] -= 1
    return order


def _downwards(tiers: Tiers, widths: dict[int, float], height: float, links: Links) -> Drawing:
    sizes = [height] * len(tiers.rows)
    centres, bends = _flowing(tiers, links, widths, sizes, least_gap=38)
    return Drawing(centres, widths, bends, dict.fromkeys(widths, "down"), height=height)


def _rightwards(tiers: Tiers, widths: dict[int, float], height: float, links: Links) -> Drawing:
    sizes = [max((widths.get(item, 0) for item in row), default=0) for row in tiers.rows]
    centres, bends = _flowing(tiers, links, dict.fromkeys(widths, height), sizes, least_gap=56)
    return Drawing(
        {node: (y, x) for node, (x, y) in centres.items()},
        widths,
        {edge: [(y, x) for x, y in points] for edge, points in bends.items()},
        dict.fromkeys(widths, "right"),
        height=height,
    )


def _flowing(
    tiers: Tiers, links: Links, breadths: dict[int, float], sizes: list[float], least_gap: float
) -> tuple[dict[int, Point], dict[int, list[Point]]]:
    """Centres and bends, as a place along a tier and a depth. Tiers are as thick as `sizes`."""
    place = tiers.place({node: breadth + 18 for node, breadth in breadths.items()})
    routes = {edge: [a, *tiers.waypoints[edge], b] for edge, (a, b) in links.items()}
    # Tiers stand further apart where edges run far sideways, or those would lie almost flat.
    gaps = [least_gap] * len(sizes)
    for route in routes.values():
        for a, b in pairwise(route):
            gap = min(tiers.rank[a], tiers.rank[b])
            gaps[gap] = max(gaps[gap], min(0.28 * abs(place[a] - place[b]), 130))
    depths = [0.0]
    for k in range(len(sizes) - 1):
        depths.append(depths[-1] + (sizes[k] + sizes[k + 1]) / 2 + gaps[k])

    def controls(before: int, item: int, after: int) -> list[Point]:
        """One point makes a smooth curve, but cuts the corner. Two keep it clear of a node."""
        rank, here = tiers.rank[item], place[item]
        strays = [here, *(here + 0.45 * (place[other] - here) for other in (before, after))]
        low, high = min(strays) - 4, max(strays) + 4
        nodes = (node for node in tiers.rows[rank] if node in breadths)
        if not any(low - breadths[n] / 2 < place[n] < high + breadths[n] / 2 for n in nodes):
            return [(here, depths[rank])]
        reach = (sizes[rank] / 2 + 12) * (tiers.rank[after] - rank)
        return [(here, depths[rank] - reach), (here, depths[rank] + reach)]

    bends = {
        edge: [point for k in range(len(route) - 2) for point in controls(*route[k : k + 3])]
        for edge, route in routes.items()
    }
    return {node: (place[node], depths[tiers.rank[node]]) for node in breadths}, bends
