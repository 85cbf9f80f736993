"""How a file is read, and what is wrong with it, without learning anything."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from edgewise.arrays import Array
from edgewise.data.formats.sources import holds_genotypes, path_of
from edgewise.data.grid import Grid
from edgewise.data.layer import MISSING_CALL, Layer
from edgewise.data.layers import read_layer
from edgewise.data.layout.grids import read_grid
from edgewise.data.layout.orientation import FIRST, readings
from edgewise.data.options import DEFAULTS, ReadOptions
from edgewise.data.samples.matrices import LayerBuilder
from edgewise.data.table import Column, Table
from edgewise.data.tables import check_learnable, table_of
from edgewise.messages import InputError, Note, listed, printable

_HEADINGS = ["name", "type", "missing", "values"]
_MOST_SHOWN = 200
_MOST_DESCRIBED = 20_000
_CELLS_AT_A_TIME = 1 << 24


@dataclass
class Inspection:
    summary: str
    # A row for each column: its name, type, count of missing cells, and levels or range.
    columns: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_HEADINGS))
    notes: list[Note] = field(default_factory=list)
    # What would stop a run.
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [self.summary, self._listing()]
        parts.append("\n".join(f"Note: {note.message}" for note in self.notes))
        parts.append("\n".join(f"Problem: {problem}" for problem in self.problems))
        return printable("\n\n".join(filter(None, parts)))

    def _listing(self) -> str:
        shown = self.columns.head(20 if len(self.columns) > _MOST_SHOWN else _MOST_SHOWN)
        rows = [_HEADINGS, *([str(cell) for cell in row] for row in shown.to_numpy())]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        more = ["…"] if len(shown) < len(self.columns) else []
        return "\n".join(lines + more) if len(shown) else ""


def inspect(source: object, options: ReadOptions = DEFAULTS) -> Inspection:
    """Genotypes, and matrices that are wide or have samples in columns, are shown as layers.

    A file that cannot be read at all raises InputError. Faults in its columns are all listed.
    """
    path = path_of(source)
    name = path.name if path else "the table"
    across = (name,) if options.samples_in_columns else ()
    down = (name,) if options.samples_in_rows else ()
    options = replace(options, samples_in_columns=across, samples_in_rows=down)
    if holds_genotypes(source):
        return _of_layer(read_layer(name, source, options))
    grid = read_grid(source, options, ids=True)
    reading = max(readings(name, grid, options), key=lambda each: each.prior)
    if reading.prior >= FIRST and (reading.across or len(grid.names) > _MOST_SHOWN):
        return _of_layer(LayerBuilder(name, grid, reading, options).build())
    inspection = _of_grid(grid, options)
    if reading.prior > FIRST and len(ids := reading.ids[reading.ids.duplicated()].unique()):
        message = f"More than one row has the ID {listed(ids)}, which `edgewise layers` refuses."
        inspection.notes.append(Note("repeated-ids", message))
    return inspection


def _of_grid(grid: Grid, options: ReadOptions) -> Inspection:
    faults: dict[str, str] = {}
    table = table_of(grid, options, faults=faults)
    problems = list(faults.values())
    try:
        check_learnable(table, grid.origin)
    except InputError as error:
        problems.append(str(error))
    kinds = Counter(column.kind for column in table.columns)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items()))
    summary = (
        f"{grid.origin}: {table.rows:,} rows and {len(table.header):,} columns, of which "
        f"{len(table.columns):,} are variables ({counts or 'none'})."
    )
    return Inspection(summary, _listing(table, faults), table.notes, problems)


def _listing(table: Table, faults: dict[str, str]) -> pd.DataFrame:
    rows = {column.name: _described(column) for column in table.columns}
    for twin in table.twins:
        rows[twin.column.name] = (*_described(twin.column)[:2], f"copy of {twin.partner}")
    for name, reason in table.left_out.items():
        kind, _, detail = reason.partition(": ")
        rows[name] = kind, "", detail or "left out"
    rows |= {n: ("cluster", "", f"{len(c.levels):,} groups") for n, c in table.design.items()}
    rows |= dict.fromkeys(faults, ("unreadable", "", ""))
    names = dict.fromkeys([*table.header, *table.names])
    return pd.DataFrame([(n, *rows[n]) for n in names if n in rows], columns=_HEADINGS)


def _described(column: Column) -> tuple[str, object, str]:
    if column.kind == "continuous":
        missing = np.isnan(column.values)
        return column.kind, int(missing.sum()), _range(column.values[~missing], genotypes=False)
    levels = " < ".join(column.levels) if column.kind == "ordinal" else listed(column.levels, 8)
    return column.kind, int((column.values < 0).sum()), levels


def _of_layer(layer: Layer) -> Inspection:
    variables, samples = layer.matrix.shape
    described = min(variables, _MOST_DESCRIBED)
    step = max(1, _CELLS_AT_A_TIME // samples)
    kind = "genotype" if layer.genotypes else "continuous"
    rows, constant, missing = [], 0, 0
    for start in range(0, described, step):
        block = layer.matrix.read(slice(start, min(start + step, described)))
        names = layer.variables.index[start : start + len(block)]
        for name, values in zip(names, block, strict=True):
            known = values[
                (values != MISSING_CALL) if values.dtype == np.int8 else values == values
            ]
            constant += not len(known) or bool(known.min() == known.max())
            missing += samples - len(known)
            rows.append((name, kind, samples - len(known), _range(known, layer.genotypes)))
    what = "variants" if layer.genotypes else "variables"
    scope = "" if described == variables else f" Of the first {described:,}:"
    summary = (
        f"{layer.name}: {samples:,} samples ({listed(layer.samples, 3)}) × {variables:,} {what}."
        f"{scope} {missing:,} cells are missing, and {constant:,} {what} do not vary."
    )
    repeated = layer.samples[layer.samples.duplicated()].unique()
    problems = [f"More than one sample has the ID {listed(repeated)}."] if len(repeated) else []
    return Inspection(summary, pd.DataFrame(rows, columns=_HEADINGS), layer.notes, problems)


def _range(known: Array, genotypes: bool) -> str:
    if not len(known):
        return ""
    if genotypes:
        return f"allele frequency {known.mean() / 2:.3f}"
    return f"{known.min():.6g} to {known.max():.6g}"
