"""A labelled adjacency matrix, in which the row acts on the column."""

import numpy as np
import pandas as pd

from edgewise.messages import InputError
from edgewise.report.claims import numbers
from edgewise.report.exports.parsed import ParsedGraph
from edgewise.report.indexed import IndexedGraph
from edgewise.report.spreadsheet import cell
from edgewise.result import Result

MOST_VARIABLES = 10_000


def to_adjacency(result: Result, *, weighted: bool = False) -> pd.DataFrame:
    """1 or the weight for an edge, and 0 for none. An edge with no direction fills both cells."""
    graph = IndexedGraph(result)
    size = len(graph.names)
    if size > MOST_VARIABLES:
        raise InputError(
            f"An adjacency matrix takes at most {MOST_VARIABLES:,} variables, and this graph has "
            f"{size:,}. Use its edge table, NetworkX or GraphML."
        )
    values = numbers(result.edges, "weight") if weighted else np.ones(len(graph.source), int)
    matrix = np.zeros((size, size), values.dtype)
    matrix[graph.source, graph.target] = values
    both = ~graph.one_way
    matrix[graph.target[both], graph.source[both]] = values[both]
    return pd.DataFrame(matrix, index=graph.names, columns=graph.names, copy=False)


def write(result: Result) -> str:
    matrix = to_adjacency(result)
    names = [cell(name) for name in matrix.columns]
    digits = np.array(["0", "1"], dtype=object)
    rows = zip(names, matrix.to_numpy(), strict=True)
    lines = [",".join(["", *names]), *(",".join([name, *digits[row]]) for name, row in rows)]
    return "\n".join(lines) + "\n"


def read(cells: pd.DataFrame, graph: ParsedGraph) -> None:
    """`cells` is text, with the same names in the same order on both axes."""
    names = cells.columns.tolist()
    codes, texts = pd.factorize(cells.to_numpy().ravel())
    matrix = np.array([_number(text) for text in texts])[codes].reshape(cells.shape)
    for name in names:
        graph.add_node(name)
    for row, column in np.argwhere(matrix).tolist():
        source, target, back = names[row], names[column], matrix[column, row]
        if back and back != matrix[row, column]:
            raise InputError(
                f"The two cells of {source!r} and {target!r} differ and neither is 0. Write 1 "
                "where the row acts on the column, and 1 in both cells for an undirected edge."
            )
        if row != column:
            graph.add_edge(source, target, "undirected" if back else "directed")


def _number(text: str) -> float:
    word = text.casefold()
    try:
        value = float({"": "0", "false": "0", "true": "1"}.get(word, word).replace(",", "."))
    except ValueError:
        value = np.nan
    if np.isnan(value):
        raise InputError(f"The adjacency matrix holds {text!r}, which is no number.")
    return value
