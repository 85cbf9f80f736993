"""What may be said of each edge. The findings, the panel and the terminal all say it from here."""

import re
from collections.abc import Container, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats, Ints
from edgewise.causal.thresholds import CausalThresholds
from edgewise.result import Result

_THRESHOLDS = CausalThresholds()


@dataclass(frozen=True)
class Claim:
    """Each pair is as seen from the edge's source, and then from its target."""

    verbs: tuple[str, str]
    headings: tuple[str, str]
    # What must be said with it, as the end of its sentence.
    doubt: str = ""


def _mutual(verb: str, heading: str, doubt: str = "") -> Claim:
    return Claim((verb, verb), (heading, heading), doubt)


# From the surest to the least sure.
CLAIMS = {
    "cause": Claim(
        ("acts directly on", "is directly caused by"), ("Direct effects", "Direct causes")
    ),
    "acts": Claim(("acts on", "is acted on by"), ("Acts on", "Acted on by")),
    "linked": _mutual("stays linked to", "Linked within its layer", " with the rest held fixed"),
    "possible": Claim(
        ("may act directly on", "may be directly caused by"),
        ("Possible direct effects", "Possible direct causes"),
        ", or they share a hidden cause",
    ),
    "confounded": _mutual("shares a hidden cause with", "Hidden common cause"),
    "undecided": _mutual(
        "is linked to", "Direction undecided", ", but the data do not settle which way"
    ),
    "open": _mutual(
        "is linked to",
        "Undecided, or a hidden common cause",
        ", but the data settle no direction and allow a hidden common cause",
    ),
    "seldom": _mutual(
        "may be linked to", "Seldom found", ", but most resamples do not find such a link"
    ),
}
_BY_KIND = {
    "causal": {
        "directed": "cause",
        "undirected": "undecided",
        "two-way": "undecided",
        "partial": "possible",
        "bidirected": "confounded",
        "unknown": "open",
    },
    "layers": {"directed": "acts", "undirected": "linked"},
}


def claims_of(result: Result) -> Array:
    """Each edge's key in CLAIMS. An arrow that the resamples do not bear out is no cause."""
    claims = result.edges["kind"].map(_BY_KIND[result.engine]).to_numpy(object, copy=True)
    found, forward = (numbers(result.edges, c) for c in ("confidence", "direction_confidence"))
    unstable = forward < _THRESHOLDS.arrow_confidence * found - 1e-9
    claims[(claims == "cause") & unstable] = "undecided"
    claims[found < _THRESHOLDS.edge_confidence] = "seldom"
    return claims


def surest_first(result: Result, claims: Array) -> Ints:
    """Edges by their claim, then by confidence, p-value and strength."""
    ranks = pd.Index(list(CLAIMS)).get_indexer(pd.Index(claims))
    found = np.nan_to_num(numbers(result.edges, "confidence"), nan=1)
    chance = np.nan_to_num(numbers(result.edges, "p_value"), nan=1)
    return np.lexsort((-strengths(result.edges), chance, -found, ranks))


def lagged_sources(edges: pd.DataFrame) -> dict[str, tuple[str, int]]:
    """For each lagged copy: the variable that it is an earlier value of, and by how many steps."""
    if "lag" not in edges:
        return {}
    pairs = zip(edges["source"].tolist(), edges["lag"].tolist(), strict=True)
    return {name: (name.removesuffix(f"[t-{lag}]"), lag) for name, lag in pairs if lag}


def with_directions(result: Result) -> Result:
    """The result with the arrows of `--orient` on its edges, each in its own row still."""
    oriented = result.tables.get("oriented")
    if oriented is None:
        return result
    arrows = oriented[oriented["kind"] == "directed"]
    edges = result.edges.copy()
    pairs = pd.MultiIndex.from_frame(edges[["source", "target"]])
    for ends in (["source", "target"], ["target", "source"]):
        rows = pairs.get_indexer(pd.MultiIndex.from_frame(arrows[ends]))
        for column in ("source", "target", "kind"):
            values = edges[column].to_numpy(object, copy=True)
            values[rows[rows >= 0]] = arrows[column].to_numpy(object)[rows >= 0]
            edges[column] = values
    return replace(result, edges=edges)


def route_of(path: Mapping[Hashable, Any], known: Container[str]) -> list[str]:
    """The variables along a path. Without a route, a step between them may be no edge."""
    steps = re.split(" [→–] ", path.get("route") or "")
    if all(step in known for step in steps):
        return steps
    return [path[end] for end in ("source", "mediator", "target")]


def strengths(edges: pd.DataFrame) -> Floats:
    """How strong each edge is: its strength, or else the size of its weight, or else 0."""
    strength, weight = numbers(edges, "strength"), numbers(edges, "weight")
    return np.nan_to_num(np.where(np.isnan(strength), np.abs(weight), strength))


def numbers(frame: pd.DataFrame, column: str) -> Floats:
    """A column as floats: all NaN if the frame lacks it."""
    if column not in frame:
        return np.full(len(frame), np.nan)
    return frame[column].to_numpy(dtype=float, na_value=np.nan)
