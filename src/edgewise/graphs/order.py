"""Orders, cycles and ancestry. Only the arrows of a graph count here."""

import heapq
from collections.abc import Callable, Iterable, Sequence

from edgewise.graphs.pdag import Edge, Pdag


def topological_order(graph: Pdag) -> list[int]:
    """The nodes with parents first, and otherwise lowest first. A cycle is a ValueError."""
    order = _outside_cycles(graph)
    if len(order) < len(graph):
        raise ValueError(f"the graph has the cycle {find_cycle(graph)}")
    return order


def find_cycle(graph: Pdag) -> list[int] | None:
    """The nodes of one directed cycle, in the arrows' order and lowest first, or None."""
    stuck = set(range(len(graph))).difference(_outside_cycles(graph))
    if not stuck:
        return None
    steps: dict[int, int] = {}
    node = min(stuck)
    while node not in steps:
        steps[node] = len(steps)
        node = min(graph.parents[node] & stuck)
    cycle = list(steps)[steps[node] :][::-1]
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]


def arrows_on_shortest_cycles(graph: Pdag, among: Callable[[int, int], bool]) -> list[Edge]:
    """Of the arrows that `among` accepts and that lie on a cycle, those on the shortest."""
    stuck = set(range(len(graph))).difference(_outside_cycles(graph))
    # For each node, those whose shortest path from it has the length reached, and all nearer ones.
    rings = {node: ({node}, {node}) for node in sorted(stuck)}
    while rings:
        for start, (ring, seen) in rings.items():
            ring = set().union(*(graph.children[node] for node in ring)) - seen
            rings[start] = ring, seen | ring
        rings = {start: rings[start] for start in rings if rings[start][0]}
        closing = [(a, b) for b, (ring, _) in rings.items() for a in ring & graph.parents[b]]
        if found := sorted(arrow for arrow in closing if among(*arrow)):
            return found
    return []


def _outside_cycles(graph: Pdag) -> list[int]:
    """Kahn's algorithm: every node that no cycle leads to."""
    waiting = [len(parents) for parents in graph.parents]
    ready = [node for node, count in enumerate(waiting) if count == 0]
    order = []
    while ready:
        node = heapq.heappop(ready)
        order.append(node)
        for child in graph.children[node]:
            waiting[child] -= 1
            if waiting[child] == 0:
                heapq.heappush(ready, child)
    return order


def ancestors(graph: Pdag, nodes: Iterable[int]) -> set[int]:
    """These nodes and all that have a directed path to one of them."""
    return reachable(nodes, graph.parents)


def descendants(graph: Pdag, nodes: Iterable[int]) -> set[int]:
    """These nodes and all that have a directed path from one of them."""
    return reachable(nodes, graph.children)


def reachable(nodes: Iterable[int], *steps: Sequence[Iterable[int]]) -> set[int]:
    """These nodes and all that the steps, such as `graph.siblings`, lead to from them."""
    found = set(nodes)
    pending = list(found)
    while pending:
        node = pending.pop()
        for step in steps:
            for other in step[node]:
                if other not in found:
                    found.add(other)
                    pending.append(other)
    return found


def within(graph: Pdag, nodes: Iterable[int], depth: int) -> dict[int, int]:
    """The distance, over edges of any kind, of every node at most `depth` steps from these."""
    distances = dict.fromkeys(nodes, 0)
    frontier = set(distances)
    for distance in range(1, depth + 1):
        frontier = {o for node in frontier for o in graph.neighbours(node) if o not in distances}
        if not frontier:
            break
        distances.update(dict.fromkeys(sorted(frontier), distance))
    return distances
