"""FCI's orientation rules, numbered as in Zhang (2008). Rules 5 to 7 concern selection bias."""

from collections import deque
from collections.abc import Callable
from functools import cache, partial
from itertools import combinations, product

from edgewise.graphs.pag import ARROW, CIRCLE, TAIL, Pag

# Whether the middle node is a collider on a path between two that are not adjacent. None is
# "not known", and no rule builds on such a triple.
IsCollider = Callable[[int, int, int], bool | None]
# Whether three nodes are an unshielded triple that is known to be no collider.
Passes = Callable[[int, int, int], bool]
# The ends of the uncovered, possibly directed paths that begin with two given nodes.
Reach = Callable[[int, int], set[int]]


def orient_colliders(pag: Pag, is_collider: IsCollider) -> None:
    """Rule 0. A mark that is known already stays."""
    for b in range(len(pag)):
        for a, c in combinations(pag.neighbours(b), 2):
            marks = {pag.marks[a][b], pag.marks[c][b]}
            undecided = CIRCLE in marks and TAIL not in marks
            if undecided and not pag.adjacent(a, c) and is_collider(a, b, c):
                pag.marks[a][b] = pag.marks[c][b] = ARROW


def add_arrowheads(pag: Pag, is_collider: IsCollider) -> None:
    """Rules 1 to 4, in place, until none applies. No arrowhead is left to find after them.

    Tests on a sample can contradict each other, so no step is taken that closes a directed cycle.
    """
    while _sweep(pag, is_collider):
        pass


def add_tails(pag: Pag, is_collider: IsCollider) -> None:
    """Rules 8 to 10, in place, which turn some a o→ c into a → c."""
    # Paths are first sought as if no triple were a collider, so that few have to be asked about.
    hoped, known = (_by_paths(pag, verdict) for verdict in (lambda a, b, c: False, is_collider))
    while True:
        changed = False
        for a, c in [(a, c) for a, c, kind in pag.edges() if kind == "partial"]:
            if _rule_8(pag, a, c) or (hoped(a, c) and known(a, c)):
                changed |= _direct(pag, a, c)
        if not changed:
            return


def _by_paths(pag: Pag, is_collider: IsCollider) -> Callable[[int, int], bool]:
    """Whether rule 9 or 10 applies to a o→ c."""
    passes = partial(_passes, pag, is_collider)
    reach = cache(partial(_uncovered_reach, passes, pag.possible_children()))
    return lambda a, c: _rule_9(pag, a, c, passes, reach) or _rule_10(pag, a, c, passes, reach)


def _sweep(pag: Pag, is_collider: IsCollider) -> bool:
    circles = [(a, b) for a in range(len(pag)) for b in pag.neighbours(a) if _open(pag, a, b)]
    changed = False
    for a, b in circles:
        if _open(pag, a, b) and (_rule_2(pag, a, b) or _rule_3(pag, a, b, is_collider)):
            pag.marks[a][b] = ARROW
            changed = True
        elif _open(pag, a, b):
            changed |= _rule_1(pag, b, a, is_collider)
    for c, b in [] if changed else circles:
        changed |= _open(pag, c, b) and _rule_4(pag, b, c, is_collider)
    return changed


def _open(pag: Pag, a: int, b: int) -> bool:
    return pag.marks[a].get(b) is CIRCLE


def _direct(pag: Pag, source: int, target: int) -> bool:
    seen, pending = {target}, [target]
    while pending:
        node = pending.pop()
        children = [c for c in pag.marks[node] if c not in seen and pag.is_parent(node, c)]
        seen.update(children)
        pending += children
    if source not in seen:
        pag.put(source, target, "directed")
    return source not in seen


def _passes(pag: Pag, is_collider: IsCollider, a: int, b: int, c: int) -> bool:
    if a == c or pag.adjacent(a, c):
        return False
    return TAIL in (pag.marks[a][b], pag.marks[c][b]) or is_collider(a, b, c) is False


def _rule_1(pag: Pag, b: int, c: int, is_collider: IsCollider) -> bool:
    """a *→ b o–* c, with a not adjacent to c, gives b → c if b is no collider between them."""
    sources = [a for a in pag.marks[b] if a != c and pag.points(a, b) and not pag.adjacent(a, c)]
    verdicts = {is_collider(a, b, c) for a in sources} - {None}
    if verdicts == {True}:
        pag.marks[c][b] = ARROW
        return True
    return verdicts == {False} and _direct(pag, b, c)


def _rule_2(pag: Pag, a: int, c: int) -> bool:
    """a → b *→ c or a *→ b → c gives a *→ c."""
    return any(
        pag.points(a, b) and pag.points(b, c) and TAIL in (pag.marks[b][a], pag.marks[c][b])
        for b in pag.marks[a]
    )


def _rule_3(pag: Pag, d: int, b: int, is_collider: IsCollider) -> bool:
    """a *→ b ←* c and a *–o d o–* c, with a not adjacent to c, give d *→ b."""
    sides = [a for a in pag.marks[b] if pag.points(a, b) and _open(pag, a, d)]
    return any(_passes(pag, is_collider, a, d, c) for a, c in combinations(sides, 2))


def _rule_4(pag: Pag, b: int, c: int, is_collider: IsCollider) -> bool:
    """On a discriminating path start *→ … ↔ a ←* b o–* c, the separating set decides about b."""
    firsts = [a for a in pag.neighbours(b) if pag.points(b, a) and pag.is_parent(a, c)]
    seen = {b, c, *firsts}
    pending = deque((a, a) for a in firsts)
    while pending:
        node, a = pending.popleft()
        for start in pag.neighbours(node):
            if start in seen or not pag.points(start, node):
                continue
            if not pag.adjacent(start, c):
                collider = is_collider(start, b, c)
                if collider is None:
                    continue
                if not collider:
                    return _direct(pag, b, c)
                pag.put(b, c, "bidirected")
                if _open(pag, a, b):
                    pag.marks[a][b] = ARROW
                return True
            if pag.points(node, start) and pag.is_parent(start, c):
                seen.add(start)
                pending.append((start, a))
    return False


def _rule_8(pag: Pag, a: int, c: int) -> bool:
    """a → b → c turns a o→ c into a → c."""
    return any(pag.is_parent(a, b) and pag.is_parent(b, c) for b in pag.marks[a])


def _rule_9(pag: Pag, a: int, c: int, passes: Passes, reach: Reach) -> bool:
    """So does an uncovered, possibly directed path a, b, …, c with b not adjacent to c."""
    return any(c in reach(a, b) for b in pag.marks[a] if pag.may_cause(a, b) and passes(b, a, c))


def _rule_10(pag: Pag, a: int, c: int, passes: Passes, reach: Reach) -> bool:
    """So do two such paths to two parents of c, if their first steps are not adjacent."""
    parents = {b for b in pag.marks[c] if pag.is_parent(b, c)}
    if len(parents) < 2:
        return False
    steps = [b for b in pag.marks[a] if b != c and pag.may_cause(a, b)]
    reached = {b: reach(a, b) & parents for b in steps}
    return any(
        any(b != d for b, d in product(reached[m], reached[w])) and passes(m, a, w)
        for m, w in combinations(steps, 2)
    )


def _uncovered_reach(passes: Passes, steps: list[list[int]], start: int, first: int) -> set[int]:
    """The ends of possibly directed paths start, first, … on which every triple passes."""
    seen, pending = {(start, first)}, [(start, first)]
    while pending:
        before, node = pending.pop()
        for after in steps[node]:
            if after != start and (node, after) not in seen and passes(before, node, after):
                seen.add((node, after))
                pending.append((node, after))
    return {node for _, node in seen}
