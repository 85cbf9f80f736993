"""A result in a few lines of text."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from edgewise.messages import listed
from edgewise.report.claims import CLAIMS, claims_of, lagged_sources, strengths, surest_first
from edgewise.report.kinds import KINDS
from edgewise.report.names import titles
from edgewise.result import Result

_SHOWN = 5


def summarise(result: Result) -> str:
    """The size of the graph, and the answer that it was asked for or its surest edges."""
    title = _Titles(zip(result.nodes["name"].tolist(), titles(result.nodes), strict=True))
    findings = _targets(result, title) or _loci(result, title) + _paths(result, title)
    lines = [headline(result), *_layers(result), *(findings or _surest(result, title))]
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


def strongest_paths(result: Result, most: int) -> list[dict[Hashable, Any]]:
    """The first rows of the table of paths, which lists the strongest first."""
    paths = result.tables.get("paths")
    return [] if paths is None else paths.head(most).to_dict("records")


class _Titles(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return name


def _layers(result: Result) -> list[str]:
    lines = []
    for layer in result.details.get("layers", []):
        sizes = [counted(layer["variables"], "variable")] if layer.get("variables") else []
        measured, fitted = layer.get("samples"), layer.get("samples_fitted")
        if fitted and fitted != measured:
            sizes.append(f"{counted(fitted, 'sample')} fitted ({measured:,} measured)")
        elif measured:
            sizes.append(counted(measured, "sample"))
        if layer.get("converged") is False:
            sizes.append("did not converge")
        lines.append(f"  {layer['name']}: {', '.join(sizes)}")
    return lines


def _targets(result: Result, title: _Titles) -> list[str]:
    if not result.details.get("targets"):
        return []
    claims, lagged, lines = claims_of(result), lagged_sources(result.edges), []
    ends = result.edges[["source", "target"]].to_numpy()
    order = surest_first(result, claims).tolist()
    for name in result.details["targets"]:
        groups: dict[str, dict[str, None]] = {h: {} for h in CLAIMS["cause"].headings[::-1]}
        for edge in order:
            source, target = ends[edge]
            if target == name:
                heading, other = CLAIMS[claims[edge]].headings[1], source
            elif lagged.get(source, (source,))[0] == name:
                heading, other = CLAIMS[claims[edge]].headings[0], target
            else:
                continue
            groups.setdefault(heading, {})[title[other]] = None
        lines.append(f"{title[name]}:")
        lines += [f"  {h.lower()}: {listed(own, 10) or 'none found'}" for h, own in groups.items()]
    return lines


def _loci(result: Result, title: _Titles) -> list[str]:
    loci = result.tables.get("loci")
    if loci is None or loci.empty:
        return []
    lines = [
        f"  {title[locus['target']]}: {title[locus['source']]}, p = {locus['p_value']:.0e}, "
        + _through(locus["mediators"], title)
        for locus in loci.sort_values("p_value").head(2 * _SHOWN).to_dict("records")
    ]
    return ["Strongest loci:", *lines]


def _through(mediators: object, title: _Titles) -> str:
    if not isinstance(mediators, str):
        return "no mediator found"
    return f"through {listed(title[name] for name in mediators.split(', '))}"


def _paths(result: Result, title: _Titles) -> list[str]:
    lines = [
        f"  {title[path['source']]} moves {title[path['target']]} through "
        f"{title[path['mediator']]}  {path.get('weight', path['effect']):+.2f}"
        for path in strongest_paths(result, _SHOWN)
    ]
    return ["Strongest paths:", *lines] if lines else []


def _surest(result: Result, title: _Titles) -> list[str]:
    claims, strength = claims_of(result), strengths(result.edges)
    is_weighed = bool({"confidence", "p_value"} & {*result.edges})
    ranked = surest_first(result, claims) if is_weighed else np.argsort(-strength, kind="stable")
    order = [edge for edge in ranked[:_SHOWN] if claims[edge] != "seldom"]
    lines = []
    for row, edge in zip(order, result.edges.iloc[order].to_dict("records"), strict=True):
        size = f"{strength[row]:.2f}" if pd.isna(edge.get("weight")) else f"{edge['weight']:+.2f}"
        if not pd.isna(edge.get("confidence")):
            size += f", in {edge['confidence']:.0%} of resamples"
        is_doubtful = (edge["kind"], claims[row]) == ("directed", "undecided")
        symbol = KINDS["undirected" if is_doubtful else edge["kind"]].symbol
        lines.append(f"  {title[edge['source']]} {symbol} {title[edge['target']]}  {size}")
    heading = "Surest edges:" if is_weighed else "Strongest edges:"
    return [heading, *lines] if lines else []


def _printable(line: str) -> str:
    """Names must not send control codes to a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
