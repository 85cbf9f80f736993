"""Each target's causes, effects and Markov blanket."""

from collections.abc import Sequence

from edgewise.causal.confidence.frequencies import Frequencies
from edgewise.causal.lags import split_lag
from edgewise.causal.links import Link, as_pag, as_pdag
from edgewise.causal.problem import CausalProblem
from edgewise.graphs.equivalence import markov_blanket


def roles_of(
    problem: CausalProblem, drawn: Sequence[Link], best: Sequence[Link], seen: Frequencies | None
) -> dict[str, dict[str, list[str]]]:
    """A neighbour is `undecided` if its direction is, or if its edge is seldom found.

    What a target's earlier values act on is among its effects. The blanket is the best graph's.
    """
    names, options = problem.sample.names, problem.options
    if not options.targets:
        return {}
    least = problem.thresholds.edge_confidence if seen and options.weighs_arrows else 0
    sure = [link for link in drawn if not seen or seen.of_pair(link.source, link.target) >= least]
    graph, whole = as_pdag(len(names), sure), as_pdag(len(names), best)
    found = {}
    for target in options.targets:
        node = names.index(target)
        copies = [n for n in problem.targets if options.lags and split_lag(names[n])[0] == target]
        effects = graph.children[node].union(*(graph.children[copy] for copy in copies)) - {node}
        roles = {
            "causes": graph.parents[node],
            "effects": effects,
            "undecided": whole.neighbours(node) - graph.parents[node] - graph.children[node],
            "blanket": markov_blanket(whole, node),
        }
        if options.hidden:
            pag = as_pag(len(names), sure)
            confounded = {
                o for o in pag.neighbours(node) if pag.points(node, o) and pag.points(o, node)
            }
            roles["undecided"] -= confounded
            roles |= {
                "confounded": confounded,
                "blanket": as_pag(len(names), best).markov_blanket(node),
            }
        found[target] = {role: sorted(names[n] for n in nodes) for role, nodes in roles.items()}
    return found
