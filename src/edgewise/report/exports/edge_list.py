"""Graphs as people type them or save them from a spreadsheet: lists of edges, and matrices."""

import re
from os import PathLike

import pandas as pd

from edgewise.data.formulas import restore
from edgewise.data.layout.cells import read_cells
from edgewise.messages import InputError, listed
from edgewise.report.exports import adjacency
from edgewise.report.exports.parsed import ParsedGraph
from edgewise.report.kinds import KINDS

_ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("cause", "effect"),
    ("parent", "child"),
    ("node1", "node2"),
)
_KIND_TITLES = ("kind", "type", "edgetype", "edge", "interaction")
_ARROW = re.compile(r"<-+>?|o-+[>o]|-+>|---?|o→|o–o|[→←↔—]")
_TYPED_ARROW = re.compile(r"\s*(<-+>?|(?<=\s)o-+[>o]|-+>|---?|[→←↔—])\s*")


def read(path: str | PathLike[str], text: str, graph: ParsedGraph) -> None:
    """`text` is the file's content, or empty for a workbook."""
    lines = [line.strip() for line in text.split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    if lines and all(map(_TYPED_ARROW.search, lines)):
        _read_typed(lines, graph)
    else:
        _read_table(read_cells(path, header=False).map(restore), graph)


def _read_typed(lines: list[str], graph: ParsedGraph) -> None:
    """Lines such as `a -> b`, or `a -> b -> c`."""
    for line in lines:
        parts = [part.strip('" \t,;') for part in _TYPED_ARROW.split(line)]
        if not all(parts) or any(re.search(r"[,;\t]", name) for name in parts):
            raise InputError(f"{line[:80]!r} is not an edge such as 'a -> b'.")
        for k in range(1, len(parts), 2):
            graph.add_drawn(*parts[k - 1 : k + 2])


def _read_table(cells: pd.DataFrame, graph: ParsedGraph) -> None:
    rows = cells.to_numpy().tolist()
    if not rows:
        raise InputError("There is no graph in this file.")
    if (matrix := _as_matrix(cells)) is not None:
        adjacency.read(matrix, graph)
        return
    first, columns = _find_columns(rows)
    for line, row in zip(cells.index[first:], rows[first:], strict=True):
        source, target, *kind = (row[column] for column in columns)
        if source and target:
            _add_edge(graph, source, target, "".join(kind).lower(), line)
        elif source or target:
            raise InputError(f"Line {line} names only one end of an edge: {source or target!r}.")


def _as_matrix(cells: pd.DataFrame) -> pd.DataFrame | None:
    names = cells.iloc[1:, 0].tolist()
    header = cells.iloc[0].tolist()
    # Two rows of two cells are two edges, unless the corner is empty.
    least = 2 if all(header) else 1
    # R's write.table leaves out the corner cell.
    for columns in (header[1:], header[:-1]):
        if len(set(names)) == len(names) >= least and sorted(columns) == sorted(names):
            return pd.DataFrame(cells.iloc[1:, 1:].to_numpy(), names, columns).loc[columns]
    # Without row names, the rows are in the columns' order.
    if len(names) == len(set(header)) == len(header) and set(names) <= {"0", "1"}:
        body = cells.iloc[1:].to_numpy()
        if set(body.ravel()) <= {"0", "1"}:
            return pd.DataFrame(body, header, header)
    return None


def _find_columns(rows: list[list[str]]) -> tuple[int, list[int]]:
    """The first row of edges, and the columns of the source, the target and any kind."""
    for number, row in enumerate(rows[:20]):
        titles = [re.sub(r"[\s_]", "", title).casefold() for title in row]
        for ends in _ENDS:
            if set(ends) <= set(titles):
                kind = [title for title in _KIND_TITLES if title in titles][:1]
                return number + 1, [titles.index(title) for title in (*ends, *kind)]
    # With no header, the first row's names turn up again, as a header's would not.
    if len(rows[0]) in (2, 3) and any(set(rows[0][:2]) & set(row[:2]) for row in rows[1:]):
        third = "".join(rows[0][2:])
        if third.lower() in KINDS:
            return 0, [0, 1, 2]
        if re.fullmatch(r"([-+]?[.,]?\d[\d.,eE+-]*)?", third):
            return 0, [0, 1]
    raise InputError(
        "A table of edges needs the columns source and target (or from and to), and a matrix "
        "the same names in its first row and first column. "
        f"This file starts with {listed(repr(title[:40]) for title in rows[0])}."
    )


def _add_edge(graph: ParsedGraph, source: str, target: str, kind: str, line: int) -> None:
    if _ARROW.fullmatch(kind):
        graph.add_drawn(source, kind, target)
    elif kind in KINDS or not kind:
        graph.add_edge(source, target, kind or "directed")
    else:
        raise InputError(f"Line {line} has the kind {kind!r}. Known: {', '.join(KINDS)}.")
