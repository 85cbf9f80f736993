"""Small tables as plain text: edge lists, ID maps, positions."""

from os import PathLike
from pathlib import Path

import pandas as pd

from edgewise.data.formats.dialect import find_separator, split_rows
from edgewise.data.formats.files import reading, suffix_of
from edgewise.data.formats.sheet import is_blank
from edgewise.data.formats.sources import WORKBOOKS
from edgewise.data.formats.text import read_text
from edgewise.data.grid import column_names
from edgewise.messages import InputError
from edgewise.runtime.files import user_path


def read_cells(path: str | PathLike[str], *, header: bool = True) -> pd.DataFrame:
    """Every cell as stripped text, with "" for an empty one. The index holds line numbers."""
    file = user_path(path)
    rows = {line: row for line, row in _rows(file) if not is_blank(row)}
    if not rows:
        raise InputError(f"{file.name} is empty.")
    while len(rows) > 1 and _is_title(rows):
        del rows[next(iter(rows))]
    width = max(map(len, rows.values()))
    padded = [row + [""] * (width - len(row)) for row in rows.values()]
    frame = pd.DataFrame(padded, index=list(rows), dtype=object)
    frame = frame.loc[:, (frame != "").any()]
    if not header:
        return frame.set_axis(range(frame.shape[1]), axis=1)
    return frame.iloc[1:].set_axis(column_names(frame.iloc[0].tolist()), axis=1)


def _is_title(rows: dict[int, list[str]]) -> bool:
    """Whether the first row is a comment, or one cell above a table of several columns."""
    first, last = next(iter(rows.values())), next(reversed(rows.values()))
    alone = bool(first[0]) and is_blank(first[1:]) and not is_blank(last[1:])
    return alone or first[0].startswith(("# ", "##"))


def _rows(file: Path) -> list[tuple[int, list[str]]]:
    if suffix_of(file) in WORKBOOKS:
        from edgewise.data.formats.excel import as_texts, read_sheet

        return list(enumerate(as_texts(read_sheet(file, None)[0]), 1))
    lines = [
        "\n" if line.startswith("```") else f"{line}\n" for line in read_text(file).split("\n")
    ]
    with reading(file, "a table"):
        return list(split_rows(lines, find_separator(lines[:50], None)))
