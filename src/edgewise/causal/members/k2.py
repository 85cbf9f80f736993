"""K2 (Cooper and Herskovits 1992) with BIC: each variable takes parents from those before it."""

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.causal.members.panel import MemberPanel
from edgewise.causal.statistics.independence import DataTest
from edgewise.causal.statistics.independence_kernels import Tester, bic_gain
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference

_TIE = 1e-5
_CHILDREN_PER_CALL = 16


def k2(test: DataTest, panel: MemberPanel) -> Bools:
    """Each row's DAG, with the places as the order."""
    arcs, width = panel.required.copy(), panel.nodes.shape[1]
    for start in range(0, width, _CHILDREN_PER_CALL):
        _add_parents(test.tester(), panel, arcs, start, np.empty(width, np.int64))
    return arcs


def lawful_order(panel: MemberPanel, order: Ints) -> Ints:
    """The first row's places in this order, but for those that the constraints hold back."""
    if not (panel.allowed[0] != panel.allowed[0].T).any():
        return order
    placed = []
    while len(order):
        first = panel.waiting(0, order).argmin()
        placed.append(order[first])
        order = np.delete(order, first)
    return np.array(placed)


@kernel(allocates=False)
def _add_parents(
    tester: Tester, panel: MemberPanel, arcs: Bools, start: int, parents: Ints
) -> None:
    test = by_reference(tester)
    for row in range(len(arcs)):
        nodes = panel.nodes[row]
        for child in range(start, min(start + _CHILDREN_PER_CALL, panel.sizes[row])):
            count = 0
            for place in range(panel.sizes[row]):
                parents[count] = nodes[place]
                count += arcs[row, place, child]
            while True:
                best, chosen = 0.0, -1
                for place in range(child):
                    if panel.allowed[row, place, child] and not arcs[row, place, child]:
                        gain = bic_gain(test, nodes[place], nodes[child], parents, count)
                        if gain > best + _TIE:
                            best, chosen = gain, place
                if chosen < 0:
                    break
                arcs[row, chosen, child], parents[count] = True, nodes[chosen]
                count += 1
