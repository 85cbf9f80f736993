"""compare."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from edgewise.graphs import compare as measures
from edgewise.graphs.locanet import locanet
from edgewise.messages import InputError, listed
from edgewise.report.exports import read_graph
from edgewise.report.folder import open_result

_Pairs = list[tuple[str, str]]


def compare(
    true: Any, learned: Any, *, targets: Iterable[str] | None = None, depth: int = 3
) -> dict[str, float]:
    """Score a learned graph against the true one.

    Args:
        true: A result, a result folder, a graph file, a frame of edges or a list of pairs.
        learned: The same for the learned graph.
        targets: The variables around which the LOCANET score is taken. By default, all.
        depth: How many steps from a target LOCANET looks.

    Returns:
        The structural Hamming distance between the equivalence classes (`shd`) and as drawn
        (`dag_shd`); `skeleton_precision`, `skeleton_recall` and `skeleton_f1`; `arrow_precision`
        and `arrow_recall`; `locanet`, for which 0 is best; `true_edges` and `learned_edges`; and
        whether the learned graph is `acyclic` and `extendable` to a DAG.

    Examples:
        >>> scores = ew.compare([("a", "b"), ("b", "c")], [("a", "b")])
        >>> scores["shd"], scores["skeleton_recall"]
        (1, 0.5)
    """
    wanted, found = spelt_alike(true, learned)
    chosen = [targets] if isinstance(targets, str) else targets
    scores = asdict(measures.compare(wanted, found))
    return scores | {"locanet": locanet(wanted, found, targets=chosen, depth=depth)}


def spelt_alike(true: Any, learned: Any) -> tuple[_Pairs, _Pairs]:
    """Both graphs' arcs. Names that differ only in case are one."""
    wanted, found = (measures.arcs_of(_edges_of(graph)) for graph in (true, learned))
    names, others = ({name for arc in arcs for name in arc} for arcs in (wanted, found))
    forms = defaultdict(list)
    for name in (*(names - others), *(others - names)):
        forms[name.strip().casefold()].append(name)
    pairs = (alike for alike in forms.values() if len(alike) == 2)
    form = {other: name for name, other in pairs if name in names and other in others}
    if len(names) > 2 and len(others) > 2 and not form and names.isdisjoint(others):
        raise InputError(
            f"The graphs share no variable. One has {listed(sorted(names), 3)}, "
            f"and the other {listed(sorted(others), 3)}."
        )
    return list(wanted), [(form.get(a, a), form.get(b, b)) for a, b in found]


def _edges_of(graph: Any) -> pd.DataFrame | list[tuple[str, ...]]:
    if isinstance(graph, str | os.PathLike):
        return open_result(graph)[0].edges if Path(graph).is_dir() else read_graph(graph)[1]
    edges = graph if isinstance(graph, pd.DataFrame) else getattr(graph, "edges", graph)
    return edges if isinstance(edges, pd.DataFrame) else list(edges)
