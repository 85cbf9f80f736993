"""Which of the best graph's arrows hold across resamples."""

from collections.abc import Iterable

from edgewise.causal.confidence.frequencies import Frequencies
from edgewise.causal.links import Link
from edgewise.causal.problem import CausalProblem


def arrows_that_hold(
    links: Iterable[Link], seen: Frequencies, problem: CausalProblem
) -> list[Link]:
    """The links, with each mark that does not hold left open, and the likelier source first."""
    least, constraints = problem.thresholds.arrow_confidence, problem.constraints

    def head_holds(source: int, target: int) -> bool:
        return not constraints.allows(target, source) or seen.of_head(source, target) >= least

    def held(link: Link) -> Link:
        a, b, kind, _ = link
        if not problem.options.hidden:
            if kind == "directed" and (
                not constraints.allows(b, a) or seen.as_drawn(a, b, kind) >= least
            ):
                return link
            return _undecided(a, b, "undirected", seen)
        if kind == "directed" and (
            constraints.requires(a, b) or seen.as_drawn(a, b, kind) >= least
        ):
            return link
        at_b = kind != "unknown" and head_holds(a, b)
        at_a = kind == "bidirected" and head_holds(b, a)
        if at_a and at_b:
            return link
        if at_a or at_b:
            return Link(*((a, b) if at_b else (b, a)), "partial", link.reason)
        return _undecided(a, b, "unknown", seen)

    return [held(link) for link in links]


def _undecided(a: int, b: int, kind: str, seen: Frequencies) -> Link:
    return Link(*((b, a) if seen.of_direction(b, a) > seen.of_direction(a, b) else (a, b)), kind)
