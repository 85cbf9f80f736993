"""What knowledge, time and names such as age say comes before and after a cause."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from edgewise.causal.effects.variables import Variables
from edgewise.causal.innate import is_innate
from edgewise.causal.knowledge.rules import Rules
from edgewise.causal.lags import lag_name, split_lag
from edgewise.messages import InputError


@dataclass(frozen=True)
class Order:
    # The variables that the cause cannot act on, and those others that cannot act on it.
    earlier: frozenset[str]
    later: frozenset[str]


def known_order(variables: Variables, cause: str, outcome: str) -> Order:
    """It is an error if the outcome is among the earlier ones. A copy goes by its partner."""
    partners = {twin.column.name: twin.partner for twin in variables.table.twins}
    start, end = partners.get(cause, cause), partners.get(outcome, outcome)
    names = {*variables.table.names, end} - {start}
    earlier, later = _by_time(variables, start, names) if variables.lags else (set(), set())
    if any(vars(variables.knowledge).values()):
        stem = {n: split_lag(n)[0] if variables.lags else n for n in (*names, start)}
        now = {stem[name]: name for name in names - earlier - later}
        rules = Rules(variables.knowledge, variables.table, variables.lags)
        before, after = _by_knowledge(rules, stem[start], stem.get(end, end), set(now))
        earlier |= {now[name] for name in before}
        later |= {now[name] for name in after}
    if end in earlier:
        source = "The order in time or your knowledge" if variables.lags else "Your knowledge"
        raise InputError(
            f"{source} says that {cause} cannot act on {outcome}, directly or through others. "
            "Ask the other way round, or learn the graph with other tiers."
        )
    earlier |= {name for name in names - later - {end} if is_innate(name)}
    return Order(frozenset(earlier), frozenset(later))


def _by_time(variables: Variables, cause: str, names: set[str]) -> tuple[set[str], set[str]]:
    """A column that is fixed within each series comes before all that change."""

    def lag(name: str) -> float:
        stem, steps = split_lag(name)
        return steps if lag_name(stem, 1) in variables.columns else math.inf

    return {n for n in names if lag(n) > lag(cause)}, {n for n in names if lag(n) < lag(cause)}


def _by_knowledge(
    rules: Rules, cause: str, outcome: str, others: set[str]
) -> tuple[set[str], set[str]]:
    """Tiers are an order in time, which a path through a variable in no tier cannot undo."""
    required = rules.required
    tiers = {name: tier for name in others if (tier := rules.tier(name))}
    before = {name for name, tier in tiers.items() if tier < (rules.tier(cause) or 0)}
    last = rules.tier(cause) or rules.tier(outcome) or math.inf
    after = {name for name, tier in tiers.items() if tier > last}

    def allowed(a: str, b: str) -> bool:
        return not rules.forbids(a, b) and (b, a) not in required

    ends = others & {end for edge in required for end in edge}
    before |= _reached(cause, ends, lambda a, b: (b, a) in required)
    before = others - _reached(cause, others - before, allowed)
    after |= _reached(cause, ends, lambda a, b: (a, b) in required)
    after = others - _reached(cause, others - before - after, lambda a, b: allowed(b, a))
    return before, after - before


def _reached(start: str, among: set[str], step: Callable[[str, str], bool]) -> set[str]:
    remaining, pending = set(among), [start]
    while pending and remaining:
        node = pending.pop()
        found = {other for other in remaining if step(node, other)}
        remaining -= found
        pending += found
    return among - remaining
