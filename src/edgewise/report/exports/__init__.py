"""Results in other tools' formats, and those formats read back."""

from os import PathLike
from pathlib import Path

import pandas as pd

from edgewise.data.formats.files import suffix_of
from edgewise.data.formats.sources import WORKBOOKS
from edgewise.data.formats.text import read_text
from edgewise.data.table import Table
from edgewise.messages import InputError, resolve_name
from edgewise.report.exports import (
    adjacency,
    bif,
    bnlearn,
    dagitty,
    dot,
    edge_list,
    graphml,
    tetrad,
)
from edgewise.report.exports.adjacency import to_adjacency
from edgewise.report.exports.networkx import to_dag, to_networkx
from edgewise.report.exports.parsed import ParsedGraph
from edgewise.result import Result

__all__ = ["FORMATS", "read_graph", "to_adjacency", "to_dag", "to_networkx", "to_text"]

_WRITERS = {
    "graphml": graphml.write,
    "dot": dot.write,
    "dagitty": dagitty.write,
    "tetrad": tetrad.write,
    "bnlearn": bnlearn.write,
    "adjacency": adjacency.write,
}
FORMATS = (*_WRITERS, "bif")
# DOT's reader takes dagitty too, which is a dialect of it.
_READERS = [(each.OPENING, each.read) for each in (graphml, tetrad, bnlearn, bif, dot)]


def to_text(result: Result, format: str, table: Table | None = None) -> str:
    """The result in one of FORMATS. BIF's probabilities are fitted to `table`."""
    name = resolve_name(format, FORMATS, "format")
    return bif.write(result, table) if name == "bif" else _WRITERS[name](result)


def read_graph(path: str | PathLike[str]) -> tuple[list[str], pd.DataFrame]:
    """A graph file's variables, and its edges' source, target and kind, in any format."""
    graph = ParsedGraph()
    text = "" if suffix_of(Path(path)) in WORKBOOKS else read_text(path)
    reader = next((read for opening, read in _READERS if opening.search(text)), None)
    try:
        if reader:
            reader(text, graph)
        else:
            edge_list.read(path, text, graph)
    except InputError as error:
        name = Path(path).name
        if name in str(error):
            raise
        raise InputError(f"{name}: {error}") from None
    return graph.names, graph.edges
