"""Which arrows a graph may and must have, on node numbers, in a form that kernels can read."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.graphs.pdag import Edge
from edgewise.runtime.jit import kernel

NO_TIER = -1


class Constraints(NamedTuple):
    """Made by `constrain`. A kernel takes it as one argument and calls `is_allowed` on it.

    Every required arrow is allowed, and together they have no cycle. A list of arrows is an int64
    array of target × size + source, sorted, so that the arrows into one node lie together.
    """

    # False if anything goes, so that callers can skip their checks.
    active: bool
    # Each node's tier, and the first and last tier that it may point into.
    tier: Ints
    first_reach: Ints
    last_reach: Ints
    # Nodes that are conditioned on: they get no parents and need no neighbourhood of their own.
    exogenous: Bools
    forbidden: Ints
    required: Ints

    @property
    def size(self) -> int:
        return len(self.tier)

    def allows(self, source: int, target: int) -> bool:
        return not self.active or is_allowed(self, source, target)

    def requires(self, source: int, target: int) -> bool:
        return _is_listed(self.required, target * self.size + source)

    def required_edges(self) -> list[Edge]:
        return [(key % self.size, key // self.size) for key in self.required.tolist()]

    def subset(self, nodes: Sequence[int] | Ints) -> "Constraints":
        """The constraints among these nodes, numbered in the order given."""
        chosen = np.asarray(nodes, dtype=np.int64)
        number = np.full(self.size, -1, dtype=np.int64)
        number[chosen] = np.arange(len(chosen))

        def renumbered(keys: Ints) -> Ints:
            targets, sources = number[keys // self.size], number[keys % self.size]
            return np.sort((targets * len(chosen) + sources)[(targets >= 0) & (sources >= 0)])

        return self._replace(
            tier=self.tier[chosen],
            first_reach=self.first_reach[chosen],
            last_reach=self.last_reach[chosen],
            exogenous=self.exogenous[chosen],
            forbidden=renumbered(self.forbidden),
            required=renumbered(self.required),
        )


def constrain(
    size: int,
    *,
    tiers: Sequence[Iterable[int]] = (),
    closed: Collection[int] = (),
    next_only: Collection[int] = (),
    exogenous: Iterable[int] = (),
    forbidden: Iterable[Edge] = (),
    required: Iterable[Edge] = (),
) -> Constraints:
    """Constraints on `size` nodes; with no other argument, none.

    No arrow points into an earlier tier. A `closed` tier has no edges inside it, and a
    `next_only` tier points no further than the next. Both list positions in `tiers`.
    """
    tier = np.full(size, NO_TIER, dtype=np.int32)
    first_reach = np.zeros(size, dtype=np.int32)
    last_reach = np.full(size, len(tiers), dtype=np.int32)
    for position, members in enumerate(map(list, tiers)):
        tier[members] = position
        first_reach[members] = position + (position in closed)
        last_reach[members] = position + 1 if position in next_only else len(tiers)
    conditioned_on = np.zeros(size, dtype=np.bool_)
    conditioned_on[list(exogenous)] = True
    needed = list(required)
    banned = [*forbidden, *((target, source) for source, target in needed)]
    return Constraints(
        active=bool(banned or conditioned_on.any() or (tier != NO_TIER).any()),
        tier=tier,
        first_reach=first_reach,
        last_reach=last_reach,
        exogenous=conditioned_on,
        forbidden=_keys(banned, size),
        required=_keys(needed, size),
    )


def _keys(edges: Iterable[Edge], size: int) -> Ints:
    return np.array(sorted({target * size + source for source, target in edges}), dtype=np.int64)


@kernel(helper=True)
def is_allowed(constraints: Constraints, source: int, target: int) -> bool:
    if not constraints.active:
        return True
    if constraints.exogenous[target]:
        return False
    tier = constraints.tier[target]
    if tier != NO_TIER and not (
        constraints.first_reach[source] <= tier <= constraints.last_reach[source]
    ):
        return False
    key = target * len(constraints.tier) + source
    return not _is_listed(constraints.forbidden, key)


@kernel(helper=True)
def _is_listed(keys: Ints, key: int) -> bool:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] == key:
            return True
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return False
