"""Excel and OpenDocument workbooks, through calamine."""

from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook

from edgewise.data.formats.files import reading
from edgewise.data.grid import Grid
from edgewise.data.limits import check_fits
from edgewise.data.numbers import spelt
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, Note, listed, resolve_name

_EDGE_ROWS = 50
_BYTES_PER_CELL = 100


class WorkbookSheet:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.origin = path.name
        self.rows, self.notes = read_sheet(path, options.sheet)
        self.head = as_texts(self.rows[: _EDGE_ROWS + (options.header_line or 0)])

    def tail(self, first: int) -> list[list[str]]:
        return as_texts(self.rows[first:][-_EDGE_ROWS:])

    def grid(self, names: list[str], first: int, footer: int) -> Grid:
        rows = self.rows
        kept = [at for at in range(first, len(rows) - footer) if set(rows[at]) - {"", " "}]
        cells = np.array([rows[at] for at in kept], dtype=object)
        cells[cells == ""] = None
        return Grid(
            self.origin,
            names,
            list(cells.T),
            len(kept),
            lambda row: f"row {kept[row] + 1}",
            notes=list(self.notes),
        )


def as_texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[spelt(cell).strip() for cell in row] for row in rows]


def read_sheet(path: Path, name: str | None) -> tuple[list[list[Any]], list[Note]]:
    """The rows of the named sheet, or of the only one that is more than a few lines of notes."""
    with reading(path, "a workbook"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        names = [resolve_name(name, book.sheet_names, "sheet")] if name else book.sheet_names
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in names}
        sizes = {title: sheet.height * sheet.width for title, sheet in sheets.items()}
        chosen = max(sizes, key=sizes.__getitem__)
        rivals = [title for title in names if 4 * sizes[title] > sizes[chosen]]
        if len(rivals) > 1:
            raise InputError(
                f"{path.name} has several tables: {listed(map(repr, rivals))}. "
                "Choose one with --sheet."
            )
        bottom, right = sheets[chosen].end or (0, 0)
        check_fits(_BYTES_PER_CELL * bottom * right, path.name)
        left = (sheets[chosen].start or (0, 0))[1]
        rows = [row[left:] for row in sheets[chosen].to_python(skip_empty_area=False)]
    message = f"The largest sheet of {path.name} was read: {chosen!r}. --sheet chooses another."
    return rows, [Note("layout", message)] if len(names) > 1 else []
