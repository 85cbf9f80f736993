"""Wording to show beside the variables' names: gene symbols, or a codebook's questions."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from edgewise.data.layout.annotation import holds_prose, label_column
from edgewise.data.layout.grids import read_grid
from edgewise.data.numbers import MARKS
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, listed
from edgewise.report.claims import lagged_sources
from edgewise.result import Result

_CODEBOOK_HEADING = re.compile(r"label|question|wording|description", re.IGNORECASE)


def read_labels(source: Any, names: Iterable[str]) -> dict[str, str]:
    """By name, from a mapping or from a table with a column of names and one of labels."""
    if source is None:
        return {}
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["id", "label"], dtype=object)
    grid = read_grid(source, ReadOptions(), origin="the table of labels", ids=True)
    # The heading is a row too, since a file of words alone may have none.
    columns: dict[int | None, list[str]] = {
        at: [heading, *grid.texts(at)] for at, heading in enumerate(grid.names)
    }
    if grid.index is not None and not isinstance(grid.index, pd.RangeIndex):
        columns[None] = ["", *map(str, grid.index)]
    known = set(names)
    key = max(columns, key=lambda at: len(known.intersection(columns[at])))
    if known.isdisjoint(columns[key]):
        raise InputError(
            f"No variable is named in {grid.origin}, which begins with {listed(grid.texts(0)[:3])}."
        )
    worded = [at for at in range(len(grid.names)) if at != key and holds_prose(grid, at)]
    headed = (at for at in worded if _CODEBOOK_HEADING.search(grid.names[at]))
    candidates = (label_column(grid, {key}), *headed, *worded)
    wording = next((at for at in candidates if at is not None), None)
    if wording is None:
        raise InputError(f"{grid.origin} needs a column of labels beside its column of names.")
    pairs = zip(columns[key], columns[wording], strict=True)
    return {name: label for name, label in pairs if name in known and label not in MARKS}


def add_labels(result: Result, labels: Mapping[str, str]) -> None:
    """Give the nodes, and the variables that were left out, the labels that they have."""
    labels = {name: " ".join(text.split()) for name, text in labels.items() if text != name}
    if not labels:
        return
    for copy, (name, lag) in lagged_sources(result.edges).items():
        if name in labels:
            labels[copy] = f"{labels[name]} [t-{lag}]"
    names = result.nodes["name"].tolist()
    layers = result.nodes["layer"].tolist() if "layer" in result.nodes else [""] * len(names)
    result.nodes["label"] = [
        labels.get(name) or labels.get(name.removeprefix(f"{layer}:"))
        for name, layer in zip(names, layers, strict=True)
    ]
    for record in result.details.get("left_out", []):
        if record["name"] in labels:
            record["label"] = labels[record["name"]]
