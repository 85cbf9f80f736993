"""Where the table ends, above its footnotes and totals."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgewise.data.formats.sheet import Row, count_filled, is_blank, is_comment
from edgewise.data.grid import Grid, cells_of
from edgewise.data.numbers import is_number
from edgewise.messages import Note

_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average|median):?", re.I)
_FOOTNOTE = re.compile(r"[^\W\d]+: .*|\* ?\w.*|\S+( \S+){3,}")
_GLANCE = 200


def count_footer(rows: Sequence[Row], head: Sequence[Row], origin: str) -> tuple[int, list[Note]]:
    """How many of the last rows are blank, comments, footnotes or totals."""
    count, notes = 0, []
    for at, row in reversed(list(enumerate(rows))):
        label = next(filter(None, row), "")
        others = [cell for cell in row if cell and cell != label]
        # "average" is a level if it also stands in a row above.
        is_new = not any(label in other for other in (*rows[:at], *head) if other != row)
        if _SUMMARY.fullmatch(label) and is_new and others and all(map(is_number, others)):
            notes.append(Note("layout", f"The row {label!r} below {origin} was left out."))
        elif _is_footnote(row, head) and is_new:
            notes.append(Note("layout", f"A footnote below {origin} was left out."))
        elif not (is_blank(row) or (is_comment(row) and (not others or row[0][:2] == "# "))):
            break
        count += 1
    return count, list(dict.fromkeys(notes))


def _is_footnote(row: Row, head: Sequence[Row]) -> bool:
    alone = (
        count_filled(row) == 1
        and not is_comment(row)
        and any(count_filled(other) > 1 for other in head)
    )
    return alone and _FOOTNOTE.fullmatch(row[0]) is not None


def without_totals(grid: Grid) -> Grid:
    """The grid without its last row, if that has no label but only sums the rows above it."""
    totals = 0
    for column in grid.columns[:_GLANCE] if grid.rows > 10 else ():
        end = cells_of(column[-10:])
        if not isinstance(end, np.ndarray) or np.isnan(end[-1]):
            continue
        if (end[:-1] >= 0).all() and end[-1] < end[:-1].sum():
            return grid
        values = cells_of(column)
        if isinstance(values, np.ndarray):
            if not np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3):
                return grid
            totals += bool(np.count_nonzero(np.nan_to_num(values)) > 10)
    if totals < 2:
        return grid
    note = Note("layout", f"The last row of {grid.origin} holds totals, and was left out.")
    columns = [column[:-1] for column in grid.columns]
    return replace(grid, columns=columns, rows=grid.rows - 1, notes=[*grid.notes, note])
