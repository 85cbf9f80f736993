"""The directed acyclic graph among the layers."""

import re
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from edgewise.messages import InputError, listed, resolve_name


def parse_links(graph: str) -> list[tuple[str, str]]:
    """The (parent, child) pairs in text such as "snps->genes->traits, snps->traits"."""
    links: list[tuple[str, str]] = []
    for chain in filter(str.strip, re.split(r"[,;\n]", graph)):
        names = [name.strip() for name in re.split(r"-+>|→", chain)]
        if len(names) < 2 or not all(names):
            raise InputError(
                f"Cannot read {chain.strip()!r} in the graph of layers. "
                "Write it as in 'snps->genes,genes->traits'."
            )
        links += pairwise(names)
    if not links:
        raise InputError("The graph of layers is empty. Write it as in 'snps->genes->traits'.")
    return links


def layer_parents(
    names: Sequence[str], graph: str | None, also_from_first: Collection[str] = ()
) -> dict[str, tuple[str, ...]]:
    """Each layer's parents, with parents before children.

    Without a graph, a chain as given. The first layer is then a parent of those named too.
    """
    if not names:
        raise InputError("There is no layer to learn from.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Each layer needs a name of its own, but {listed(repeated)} is repeated.")
    links = set(pairwise(names)) if graph is None else _resolved(graph, names)
    if graph is None:
        links |= {(names[0], later) for later in also_from_first}
    parents = {child: tuple(name for name in names if (name, child) in links) for child in names}
    try:
        return {name: parents[name] for name in TopologicalSorter(parents).static_order()}
    except CycleError as error:
        raise InputError(f"The graph of layers has a cycle: {' → '.join(error.args[1])}.") from None


def _resolved(graph: str, names: Sequence[str]) -> set[tuple[str, str]]:
    links = {
        (resolve_name(parent, names, "layer"), resolve_name(child, names, "layer"))
        for parent, child in parse_links(graph)
    }
    if absent := [name for name in names if not any(name in link for link in links)]:
        raise InputError(f"The graph of layers leaves out {listed(absent)}. Give each a link.")
    return links
