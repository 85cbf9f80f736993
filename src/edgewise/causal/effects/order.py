"""What knowledge and time say comes before and after a cause."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from edgewise.causal.effects.variables import Variables
from edgewise.causal.knowledge.rules import Rules
from edgewise.causal.lags import lag_name, split_lag
from edgewise.messages import InputError


@dataclass(frozen=True)
class Order:
    # The variables that the cause cannot act on, and those others that cannot act on it.
    earlier: frozenset[str]
    later: frozenset[str]


def known_order(variables: Variables, cause: str, outcome: str) -> Order:
    """It is an error if the outcome is among the earlier ones."""
    names = set(variables.columns) - {cause}
    earlier, later, now = set(), set(), {name: name for name in variables.columns}
    if variables.lags:
        lag = split_lag(cause)[1]
        fixed = {
            n
            for n in variables.table.names
            if lag_name(split_lag(n)[0], 1) not in variables.columns
        }
        if cause in fixed:
            return Order(frozenset(), frozenset(names - fixed))
        earlier = {name for name in names if split_lag(name)[1] > lag} | fixed
        later = {name for name in names if split_lag(name)[1] < lag} - fixed
        now = {split_lag(name)[0]: name for name in (names - earlier - later) | {cause}}
    if any(vars(variables.knowledge).values()):
        start = split_lag(cause)[0] if variables.lags else cause
        before, after = _by_knowledge(variables, start, now)
        earlier |= {now[name] for name in before}
        later |= {now[name] for name in after}
    if outcome in earlier:
        source = "The order in time or your knowledge" if variables.lags else "Your knowledge"
        raise InputError(
            f"{source} says that {cause} cannot act on {outcome}, directly or through others. "
            "Ask the other way round, or learn the graph with other tiers."
        )
    return Order(frozenset(earlier), frozenset(later))


def _by_knowledge(
    variables: Variables, cause: str, names: Iterable[str]
) -> tuple[set[str], set[str]]:
    rules = Rules(variables.knowledge, variables.table, variables.lags)
    required, others = rules.required, set(names) - {cause}

    def allowed(a: str, b: str) -> bool:
        return not rules.forbids(a, b) and (b, a) not in required

    ends = others & {end for edge in required for end in edge}
    before = others - _reached(cause, others, allowed)
    before |= _reached(cause, ends, lambda a, b: (b, a) in required)
    after = others - _reached(cause, others, lambda a, b: allowed(b, a))
    after |= _reached(cause, ends, lambda a, b: (a, b) in required)
    return before, after - before


def _reached(start: str, among: set[str], step: Callable[[str, str], bool]) -> set[str]:
    remaining, pending = set(among), [start]
    while pending and remaining:
        node = pending.pop()
        found = {other for other in remaining if step(node, other)}
        remaining -= found
        pending += found
    return among - remaining
