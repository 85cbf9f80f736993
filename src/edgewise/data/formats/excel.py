"""Excel and OpenDocument workbooks, through calamine."""

from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from edgewise.arrays import Array
from edgewise.data.formats.files import reading
from edgewise.data.formats.ods import is_open_document, merged_ranges
from edgewise.data.grid import Grid, cells_of
from edgewise.data.limits import check_fits
from edgewise.data.numbers import spelt
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, Note, listed, resolve_name

Corners = tuple[tuple[int, int], tuple[int, int]]

_EDGE_ROWS = 50
_BYTES_PER_CELL = 100


class WorkbookSheet:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.origin = path.name
        self.rows, self.merged, self.notes = read_sheet(path, options.sheet)
        self.head = as_texts(self.rows[: _EDGE_ROWS + (options.header_line or 0)])

    def tail(self, first: int) -> list[list[str]]:
        return as_texts(self.rows[first:][-_EDGE_ROWS:])

    def grid(self, names: list[str], first: int, footer: int) -> Grid:
        rows = self.rows
        kept = [at for at in range(first, len(rows) - footer) if set(rows[at]) - {"", " "}]
        cells = np.array(rows, dtype=object)
        # From the last, since pandas writes OpenDocument spans that reach over the later ones.
        ranges = sorted(self.merged, reverse=True)
        filled = [_fill(cells, *corners) for corners in ranges if corners[0][0] >= first]
        cells = cells[kept]
        cells[cells == ""] = None
        message = f"Each merged cell of {self.origin} gave its value to all that it covers."
        return Grid(
            self.origin,
            names,
            [_typed(column) for column in cells.T],
            len(kept),
            lambda row: f"row {kept[row] + 1}",
            notes=self.notes + [Note("layout", message)] * any(filled),
        )


def _typed(column: Array) -> Array:
    cells = cells_of(column)
    return cells if isinstance(cells, np.ndarray) else column


def _fill(cells: Array, first: tuple[int, int], last: tuple[int, int]) -> bool:
    """A cell that spans the whole table is a caption, and stays as it is."""
    block = cells[first[0] : last[0] + 1, first[1] : last[1] + 1]
    if not block.size or block.shape[1] == cells.shape[1] > 1:
        return False
    block[block == ""] = block[0, 0]
    return True


def as_texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[spelt(cell).strip() for cell in row] for row in rows]


def read_sheet(path: Path, name: str | None) -> tuple[list[list[Any]], list[Corners], list[Note]]:
    """The rows and merged cells of the named sheet, or of the only visible one with a table."""
    with reading(path, "a workbook"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        every = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        visible = [each.name for each in every if each.visible == SheetVisibleEnum.Visible]
        names = [resolve_name(name, book.sheet_names, "sheet")] if name else visible
        is_ods = is_open_document(path)
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=not is_ods) for title in names
        }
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
        ranges = list(
            merged_ranges(path, chosen) if is_ods else sheets[chosen].merged_cell_ranges or ()
        )
    merged = [((a, b - left), (c, d - left)) for (a, b), (c, d) in ranges if b >= left]
    which = "largest" if len(visible) == len(every) else "largest visible"
    message = f"The {which} sheet of {path.name} was read: {chosen!r}. --sheet chooses another."
    return rows, merged, [Note("layout", message)] if len(every) > 1 and not name else []
