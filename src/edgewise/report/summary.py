"""A result in a few lines of text."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from edgewise.arrays import Floats
from edgewise.messages import listed
from edgewise.report.kinds import KINDS
from edgewise.result import Result

_TARGET_ROLES = {
    "causes": "direct causes",
    "effects": "direct effects",
    "undecided": "direction undecided",
    "confounded": "hidden common cause",
}
_SHOWN = 5


def summarise(result: Result) -> str:
    """The size of the graph, and the answer that it was asked for or its strongest edges."""
    findings = _targets(result) or _loci(result) + _paths(result) or _strongest(result)
    lines = [headline(result), *_layers(result), *findings]
    return "\n".join(map(_printable, lines))


def headline(result: Result) -> str:
    """One sentence with the numbers of variables and edges."""
    what = "Causal graph" if result.engine == "causal" else "Layered network"
    kinds = result.edges["kind"].value_counts()
    split = ", ".join(f"{kinds[kind]:,} {kind}" for kind in KINDS if kind in kinds)
    edges = counted(len(result.edges), "edge") + (f" ({split})" if split else "")
    if len(kinds) == 1:
        edges = counted(len(result.edges), f"{kinds.index[0]} edge")
    rows = f", from {counted(result.details['rows'], 'row')}" if "rows" in result.details else ""
    return f"{what} of {counted(len(result.nodes), 'variable')} and {edges}{rows}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def strengths(edges: pd.DataFrame) -> Floats:
    """How strong each edge is: its strength, or else the size of its weight, or else 0."""
    strength, weight = numbers(edges, "strength"), numbers(edges, "weight")
    return np.nan_to_num(np.where(np.isnan(strength), np.abs(weight), strength))


def numbers(frame: pd.DataFrame, column: str) -> Floats:
    """A column as floats: all NaN if the frame lacks it."""
    if column not in frame:
        return np.full(len(frame), np.nan)
    return frame[column].to_numpy(dtype=float, na_value=np.nan)


def strongest_paths(result: Result, most: int) -> list[dict[Hashable, Any]]:
    """The first rows of the table of paths, which lists the strongest first."""
    paths = result.tables.get("paths")
    return [] if paths is None else paths.head(most).to_dict("records")


def _layers(result: Result) -> list[str]:
    lines = []
    for layer in result.details.get("layers", []):
        sizes = [counted(layer[f"{n}s"], n) for n in ("variable", "sample") if layer.get(f"{n}s")]
        if layer.get("converged") is False:
            sizes.append("did not converge")
        lines.append(f"  {layer['name']}: {', '.join(sizes)}")
    return lines


def _targets(result: Result) -> list[str]:
    lines = []
    for name, roles in result.details.get("targets", {}).items():
        lines.append(f"{name}:")
        lines += [
            f"  {words}: {listed(roles.get(role, []), 10) or 'none found'}"
            for role, words in _TARGET_ROLES.items()
            if roles.get(role) or role in ("causes", "effects")
        ]
    return lines


def _loci(result: Result) -> list[str]:
    loci = result.tables.get("loci")
    rows = [] if loci is None else loci.sort_values("p_value").head(2 * _SHOWN).to_dict("records")
    lines = [
        f"  {locus['target']}: {locus['source']}, p = {locus['p_value']:.0e}, "
        + ("no mediator found" if pd.isna(locus["mediators"]) else f"through {locus['mediators']}")
        for locus in rows
    ]
    return ["Strongest loci:", *lines] if lines else []


def _paths(result: Result) -> list[str]:
    lines = [
        f"  {path['source']} → {path['mediator']} → {path['target']}  "
        f"{path.get('weight', path['effect']):+.2f}"
        for path in strongest_paths(result, _SHOWN)
    ]
    return ["Strongest paths:", *lines] if lines else []


def _strongest(result: Result) -> list[str]:
    strength = strengths(result.edges)
    order = np.argsort(-strength, kind="stable")[:_SHOWN]
    lines = []
    for row, edge in zip(order, result.edges.iloc[order].to_dict("records"), strict=True):
        size = f"{strength[row]:.2f}" if pd.isna(edge.get("weight")) else f"{edge['weight']:+.2f}"
        lines.append(f"  {edge['source']} {KINDS[edge['kind']].symbol} {edge['target']}  {size}")
    return ["Strongest edges:", *lines] if lines else []


def _printable(line: str) -> str:
    """Names must not send control codes to a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
