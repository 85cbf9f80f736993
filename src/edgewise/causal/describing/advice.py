"""What the user could say about time, to settle the edges that the data leave undecided."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import Any

from edgewise.causal.innate import is_innate
from edgewise.causal.links import Link
from edgewise.messages import Note, listed

_MOST_NAMED = 5


def advice(links: Sequence[Link], names: Sequence[str]) -> tuple[dict[str, Any], list[Note]]:
    """The detail `advice`, and a note that says it."""
    undecided = [link[:2] for link in links if link.kind in ("undirected", "unknown")]
    if not undecided:
        return {}, []
    left = undecided
    chosen: list[int] = []
    while 2 * len(left) >= len(undecided) and len(chosen) < _MOST_NAMED:
        chosen.append(Counter(node for edge in left for node in edge).most_common(1)[0][0])
        left = [edge for edge in left if chosen[-1] not in edge]
    key = [names[node] for node in chosen]
    first = [name for name in names if is_innate(name)]
    flags = f"--tier {shlex.quote(','.join(first))} --tier '*'" if first else None
    message = (
        f"The data leave the direction of {len(undecided):,} of {len(links):,} edges undecided. "
        f"Placing {listed(key)} in time with --tier would settle up to "
        f"{len(undecided) - len(left):,} of them."
    )
    if flags:
        message += f" If nothing here causes {listed(first, 10)}, add: {flags}"
    detail = {"undecided": len(undecided), "variables": key, "first_tier": first, "flags": flags}
    return detail, [Note("undecided", message, tuple(key))]
