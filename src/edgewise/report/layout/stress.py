"""A graph with no order, placed by stress majorization (Gansner, Koren and North, 2004)."""

import numpy as np

from edgewise.arrays import Floats
from edgewise.report.layout.drawing import ASPECT, Drawing, Links, Point, by_parts

_STEPS = 50
_EDGE_HEIGHT = 38.0
# How far aside an edge's control point may go, in the order of preference.
_BOWS = np.array([0, 25, -25, 50, -50, 80, -80, 115, -115])


def by_distance(widths: dict[int, float], height: float, links: Links) -> Drawing:
    """Nodes lie about as far apart as the paths between them are long."""

    def lay_out(nodes: list[int], part: Links) -> Drawing:
        sizes = np.array([widths[node] for node in nodes])
        # Labels are wide, so an edge needs more length across than down.
        points, stretch = (
            _embed(_distances(nodes, part)),
            [sizes.mean() + 36, height + _EDGE_HEIGHT],
        )
        points = min(points * stretch, points[:, ::-1] * stretch, key=_extent)
        _separate(points, sizes, height)
        centres = {node: (x, y) for node, (x, y) in zip(nodes, points.tolist(), strict=True)}
        bends = _detours(centres, sizes, height, part)
        return Drawing(centres, {node: widths[node] for node in nodes}, bends, height=height)

    return by_parts(list(widths), links, lay_out)


def _extent(points: Floats) -> float:
    width, height = np.ptp(points, axis=0)
    return float(max(width, ASPECT * height))


def _distances(nodes: list[int], links: Links) -> Floats:
    """Shortest paths, on which an edge between busy nodes counts for longer."""
    row = {node: k for k, node in enumerate(nodes)}
    joined = np.zeros((len(nodes), len(nodes)), bool)
    for a, b in links.values():
        joined[row[a], row[b]] = joined[row[b], row[a]] = True
    degree = joined.sum(axis=0)
    distance = np.where(joined, np.sqrt(np.maximum(degree + degree[:, None], 4) / 4), np.inf)
    np.fill_diagonal(distance, 0)
    for k in range(len(nodes)):
        np.minimum(distance, distance[:, k, None] + distance[k], out=distance)
    return distance


def _embed(distance: Floats) -> Floats:
    size = len(distance)
    if size < 3:
        return np.column_stack([np.arange(size, dtype=float), np.zeros(size)])
    centring = np.eye(size) - 1 / size
    values, vectors = np.linalg.eigh(-0.5 * centring @ distance**2 @ centring)
    start = vectors[:, [-1, -2]] * np.sqrt(np.abs(values[[-1, -2]]))
    # Nodes with the same neighbours start at one spot, and must be nudged apart.
    points: Floats = start + np.random.default_rng(0).normal(scale=0.05, size=start.shape)
    weight = np.divide(1, distance**2, out=np.zeros_like(distance), where=distance > 0)
    solve = np.linalg.inv(np.diag(weight.sum(axis=0)) - weight + 1 / size)
    for _ in range(_STEPS):
        x, y = points.T
        pull = weight * distance / (np.hypot(x[:, None] - x, y[:, None] - y) + 1e-9)
        points = solve @ (pull.sum(axis=0)[:, None] * points - pull @ points)
    return points


def _separate(points: Floats, widths: Floats, height: float) -> None:
    """Move nodes down, from the top, until no two overlap."""
    x, y = points.T
    order = np.argsort(y, kind="stable")
    for turn, node in enumerate(order):
        above = order[:turn]
        near = above[np.abs(x[above] - x[node]) < (widths[above] + widths[node]) / 2 + 10]
        if len(near):
            y[node] = max(y[node], y[near].max() + height + 10)


def _detours(
    centres: dict[int, Point], widths: Floats, height: float, links: Links
) -> dict[int, list[Point]]:
    """Bow an edge that would pass under a node, where it would seem to end."""
    nodes = np.array(list(centres))
    spots = np.array([complex(*centre) for centre in centres.values()])
    t = np.linspace(0.05, 0.95, 19)
    bends = {}
    for edge, (a, b) in links.items():
        start, end = complex(*centres[a]), complex(*centres[b])
        controls = (start + end) / 2 + 1j * _BOWS * (end - start) / abs(end - start)
        curves = (1 - t) ** 2 * start + 2 * t * (1 - t) * controls[:, None] + t**2 * end
        others = (nodes != a) & (nodes != b)
        gap = curves[:, :, None] - spots[others]
        under = (abs(gap.real) < widths[others] / 2 + 3) & (abs(gap.imag) < height / 2 + 3)
        if best := under.any(axis=1).sum(axis=1).argmin():
            bends[edge] = [(float(controls[best].real), float(controls[best].imag))]
    return bends
