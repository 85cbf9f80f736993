"""What to adjust for where common causes may be hidden."""

from edgewise.graphs.order import reachable
from edgewise.graphs.pag import Pag
from edgewise.graphs.separation import d_separated


def may_affect(pag: Pag, cause: int) -> set[int]:
    """The cause, and the ends of possibly directed paths from it."""
    return reachable([cause], pag.possible_children())


def adjustment_despite_hidden(pag: Pag, cause: int, outcome: int) -> frozenset[int] | None:
    """A set that is valid whatever was not measured, or None if there is none.

    The generalised adjustment criterion of Perković et al. (2018): if any set is valid, the
    possible ancestors that no causal path leads to are.
    """
    back = pag.possible_parents()
    back[cause] = []
    on_paths = (reachable([outcome], back) & may_affect(pag, cause)) - {cause}
    first_steps = {node for node in on_paths if pag.may_cause(cause, node)}
    if not all(_is_visible(pag, cause, node) for node in first_steps):
        return None
    barred = reachable(on_paths, pag.possible_children()) | {cause, outcome}
    chosen = reachable([cause, outcome], pag.possible_parents()) - barred
    dag = pag.with_hidden_nodes()
    for node in first_steps:
        dag.remove(cause, node)
    return frozenset(chosen) if d_separated(dag, cause, outcome, chosen) else None


def _is_visible(pag: Pag, source: int, target: int) -> bool:
    """Whether source → target cannot also have a hidden common cause (Zhang 2008)."""
    if not pag.is_parent(source, target):
        return False
    steps = [
        [b for b in ends if pag.points(a, b) and pag.points(b, a) and pag.is_parent(b, target)]
        for a, ends in enumerate(pag.marks)
    ]
    return any(
        other != target and pag.points(other, node) and not pag.adjacent(other, target)
        for node in reachable([source], steps)
        for other in pag.marks[node]
    )
