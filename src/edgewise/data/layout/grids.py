"""From a file or a frame to a grid of its data alone."""

from dataclasses import replace
from pathlib import Path

from edgewise.data.formats.files import suffix_of
from edgewise.data.formats.sources import open_file, open_object, path_of
from edgewise.data.grid import Grid
from edgewise.data.layout.bookkeeping import bookkeeping_columns, without_previews
from edgewise.data.layout.footer import count_footer, without_summaries
from edgewise.data.layout.gct import gct_grid
from edgewise.data.layout.header import find_layout
from edgewise.data.layout.squares import check_not_triangular
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError


def read_grid(
    source: object, options: ReadOptions, *, origin: str = "the table", ids: bool = False
) -> Grid:
    """`origin` is what messages call a source that is no file."""
    path = path_of(source)
    grid = (
        without_summaries(_from_file(path, options, ids)) if path else open_object(source, origin)
    )
    grid.set_apart |= bookkeeping_columns(grid.names)
    grid = without_previews(grid)
    grid.decimal = options.decimal or grid.decimal
    if not grid.rows or not grid.names:
        raise InputError(f"There are no data in {grid.origin}.")
    return grid


def _from_file(path: Path, options: ReadOptions, ids: bool) -> Grid:
    is_gct = suffix_of(path) == ".gct"
    if is_gct:
        options = replace(options, separator="tab", header_line=3)
    sheet = open_file(path, options, ids=ids or is_gct)
    if isinstance(sheet, Grid):
        return sheet
    check_not_triangular(sheet.head, sheet.origin)
    layout = find_layout(sheet.head, sheet.origin, options.header_line)
    sample = [row for row in sheet.head[layout.first :] if len(row) == len(layout.names)]
    footer, footnotes = count_footer(sheet.tail(layout.first), sample, sheet.origin)
    grid = sheet.grid(layout.names, layout.first, footer)
    if not grid.rows:
        raise InputError(f"{sheet.origin} has column names but no rows of data.")
    grid.labels, grid.markers = layout.labels, layout.markers
    grid.notes += [*layout.notes, *footnotes]
    return gct_grid(grid, sheet.head[1]) if is_gct else grid
