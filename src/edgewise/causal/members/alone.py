"""One member on the whole table at once."""

import numpy as np

from edgewise.arrays import Bools
from edgewise.causal.constraints import Constraints
from edgewise.causal.members.ges import ges
from edgewise.causal.members.k2 import k2, lawful_order
from edgewise.causal.members.lingam import lingam
from edgewise.causal.members.mwst import grow_trees, mwst
from edgewise.causal.members.panel import MemberPanel, new_panel
from edgewise.causal.members.pc import pc
from edgewise.causal.neighbourhoods.plan import NeighbourhoodPlan, thinned
from edgewise.causal.neighbourhoods.rationing import Rationed
from edgewise.causal.options import CausalOptions
from edgewise.causal.statistics.independence import MOST_GIVEN, DataTest
from edgewise.causal.statistics.sample import Sample
from edgewise.graphs.pdag import Pdag
from edgewise.messages import InputError
from edgewise.runtime.executor import Runtime

# The work of these two grows with the cube of the number of variables.
_MOST_VARIABLES = {"ges": 1000, "lingam": 200}
_LINGAM_WORK = 10**10  # rows × variables³; a longer table is thinned, down to 2,000 rows
_BYTES_PER_PAIR = 48
_INSTEAD = "Use the scope 'local', or the default method."


def on_whole_table(
    name: str, sample: Sample, constraints: Constraints, options: CausalOptions, runtime: Runtime
) -> Pdag:
    """The graph of PC, GES, MWST, K2 or LiNGAM."""
    size = len(sample)
    if size > _MOST_VARIABLES.get(name, size):
        raise InputError(
            f"{name} takes up to {_MOST_VARIABLES[name]:,} variables at once, and the table has "
            f"{size:,}. {_INSTEAD}"
        )
    if (needed := size * size * _BYTES_PER_PAIR) > runtime.memory:
        raise InputError(f"{name} needs {needed / 1e9:.2g} GB for {size:,} variables. {_INSTEAD}")
    panel = new_panel(np.arange(size)[None], constraints)
    if name == "lingam":
        arcs, fitted = lingam(
            thinned(sample, max(2000, _LINGAM_WORK // size**3), options.seed), panel
        )
        if not fitted[0]:
            raise InputError(f"lingam needs more complete rows than the table has. {_INSTEAD}")
        return _graph(panel, arcs)
    test = DataTest(sample, runtime, options.alpha)
    if name == "k2":  # It needs an order, and takes the one in which the spanning tree grows.
        order = lawful_order(panel, grow_trees(test, panel)[1][0])
        panel = new_panel(order[None], constraints)
    if name == "pc":
        return _graph(
            panel, pc(Rationed(test, NeighbourhoodPlan.budget), panel, MOST_GIVEN, runtime)
        )
    return _graph(panel, {"ges": ges, "mwst": mwst, "k2": k2}[name](test, panel))


def _graph(panel: MemberPanel, arcs: Bools) -> Pdag:
    nodes, one_way = panel.nodes[0], arcs[0] & ~arcs[0].T
    arrows, edges = nodes[np.argwhere(one_way)], nodes[np.argwhere(arcs[0])]
    return Pdag(len(nodes), arrows.tolist(), edges.tolist())
