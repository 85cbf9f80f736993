"""Knowledge by name becomes constraints on a table's nodes, and is checked on the way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

from edgewise.causal.constraints import Constraints, constrain
from edgewise.causal.knowledge import Knowledge, NamedEdge
from edgewise.causal.lags import lag_name, split_lag
from edgewise.data.table import Table
from edgewise.graphs.order import find_cycle
from edgewise.graphs.pdag import Edge, Pdag
from edgewise.messages import InputError, listed, resolve_name

MOST_EDGES = 5_000_000


class Rules:
    """Knowledge with every name spelt as in the table. Twins and unused columns may be named.

    With lags, `table` is the lagged one. Tiers and required edges then speak of one time, and a
    forbidden edge is forbidden at every lag.
    """

    def __init__(self, knowledge: Knowledge, table: Table, lags: int = 0) -> None:
        self._knowledge = knowledge
        self._table = table
        self._lags = lags
        self._partner = {twin.column.name: twin.partner for twin in table.twins}
        self._partner |= _categories_of_indicators(table)
        self._spelt = _spellings(knowledge, table, lags)
        self._tier = self._tiers()
        self._forbidden = self._expanded(knowledge.forbidden)
        self._required = self._expanded(knowledge.required)
        self._check_required()

    @property
    def required(self) -> set[NamedEdge]:
        return self._required

    def tier(self, name: str) -> int | None:
        return self._tier.get(name)

    def forbids(self, cause: str, effect: str) -> bool:
        if (cause, effect) in self._forbidden:
            return True
        if cause not in self._tier or effect not in self._tier:
            return False
        start, end = self._tier[cause], self._tier[effect]
        return (
            end < start
            or (end == start and start in self._knowledge.closed)
            or (end > start + 1 and start in self._knowledge.next_only)
        )

    def constraints(self, exogenous: Iterable[int] = ()) -> Constraints:
        """What is said of a twin holds for its partner, unless something else is said of that."""
        node = {name: number for number, name in enumerate(self._table.names)}
        tiers: list[list[int]] = [[] for _ in self._knowledge.tiers]
        for name, number in self._tier.items():
            if name in node:
                tiers[number - 1].append(node[name])
        node |= {twin: node[partner] for twin, partner in self._partner.items()}
        required = _numbered(self._required, node)
        lagged = (
            (lag_name(cause, lag), effect)
            for cause, effect in self._forbidden
            for lag in range(self._lags + 1)
        )
        forbidden = {(node[a], node[b]) for a, b in lagged if a in node and b in node}
        return constrain(
            len(self._table.columns),
            tiers=tiers,
            closed={number - 1 for number in self._knowledge.closed},
            next_only={number - 1 for number in self._knowledge.next_only},
            exogenous=exogenous,
            forbidden=forbidden - required,
            required=required,
        )

    def _tiers(self) -> dict[str, int]:
        """A name outranks a pattern, and that outranks `*`, which so holds all that are left."""
        placed: dict[str, int] = {}
        for rank in ("name", "pattern", "*"):
            found: dict[str, int] = {}
            for number, tier in enumerate(self._knowledge.tiers, 1):
                for text in (text for text in tier if self._rank(text) == rank):
                    for name in (name for name in self._spelt[text] if name not in placed):
                        _place(name, number, found)
            inherited = {
                self._partner[n]: t for n, t in sorted(found.items()) if n in self._partner
            }
            placed = inherited | found | placed
        return placed

    def _rank(self, text: str) -> str:
        if "*" not in text or self._spelt[text] == [text]:
            return "name"
        return "*" if text == "*" else "pattern"

    def _expanded(self, edges: Sequence[NamedEdge]) -> set[NamedEdge]:
        sides = [(self._spelt[cause], self._spelt[effect]) for cause, effect in edges]
        if sum(len(causes) * len(effects) for causes, effects in sides) > MOST_EDGES:
            raise InputError(f"The knowledge names over {MOST_EDGES:,} edges. Use tiers instead.")
        return {edge for causes, effects in sides for edge in product(causes, effects)}

    def _check_required(self) -> None:
        names = self._table.names
        node = {name: number for number, name in enumerate(names)}
        for cause, effect in sorted(self._required):
            edge = f"The knowledge requires {cause} → {effect}"
            for name in (cause, effect):
                if name not in node:
                    raise InputError(f"{edge}, but {name!r} is not a variable of the search.")
            if cause == effect:
                raise InputError(f"{edge}, but a variable cannot cause itself.")
            if self._lags and lag_name(effect, 1) not in node:
                raise InputError(f"{edge}, but {effect} is lagged, or fixed within each series.")
            if (cause, effect) in self._forbidden:
                raise InputError(f"{edge} and also forbids it.")
            if self.forbids(cause, effect):
                tiers = f"from tier {self._tier[cause]} to tier {self._tier[effect]}"
                raise InputError(f"{edge}, but its tiers forbid an edge {tiers}.")
        for a, b in sorted(self._required):
            if (b, a) in self._required:
                raise InputError(f"The required edges form a cycle: {a} → {b} → {a}.")
        cycle = find_cycle(Pdag(len(names), _numbered(self._required, node)))
        if cycle:
            path = " → ".join(names[number] for number in [*cycle, cycle[0]])
            raise InputError(f"The required edges form a cycle: {path}.")


def _categories_of_indicators(table: Table) -> dict[str, str]:
    """What is said of a one-hot column holds for the category that it became a part of."""
    names = set(table.names)
    return {
        name: table.derived[name].sources[0]
        for name, reason in table.left_out.items()
        if reason.startswith("indicator") and table.derived[name].sources[0] in names
    }


def _numbered(edges: Iterable[NamedEdge], node: dict[str, int]) -> set[Edge]:
    return {(node[cause], node[effect]) for cause, effect in edges}


def _place(name: str, number: int, tiers: dict[str, int]) -> None:
    if tiers.setdefault(name, number) != number:
        raise InputError(f"The knowledge puts {name!r} in tier {tiers[name]} and in tier {number}.")


def _spellings(knowledge: Knowledge, table: Table, lags: int) -> dict[str, list[str]]:
    """The columns that each name or pattern stands for. All unknown names are one error."""
    twins = (twin.column.name for twin in table.twins)
    known = dict.fromkeys((*table.names, *twins, *table.left_out, *table.design))
    present = [name for name in known if not lags or not split_lag(name)[1]]
    loose = defaultdict(list)
    for name in known:
        loose[_loosely(name)].append(name)
    groups = (*knowledge.tiers, *knowledge.forbidden, *knowledge.required)
    spelt = {}
    for text in dict.fromkeys(text for group in groups for text in group):
        if text in known:
            spelt[text] = [text]
        elif "*" in text:
            pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", text))), re.I | re.S)
            spelt[text] = [name for name in present if pattern.fullmatch(name)]
        else:
            matches = loose[_loosely(text)]
            options = [name for name in present if name.startswith(f"{text}=")]
            spelt[text] = matches if len(matches) == 1 else options
    unknown = [text for text, names in spelt.items() if not names]
    if unknown:
        others = f" Also unknown: {listed(map(repr, unknown[1:]), 10)}." if unknown[1:] else ""
        try:
            resolve_name(unknown[0], known)
        except InputError as error:
            raise InputError(f"The knowledge does not fit the table. {error}{others}") from None
        spelt |= {text: [resolve_name(text, known)] for text in unknown}
    return spelt


def _loosely(name: str) -> str:
    """Tetrad writes a period for a space in a name."""
    return ".".join(name.casefold().split())
