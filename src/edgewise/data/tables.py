"""The causal engine's front door."""

from collections.abc import Iterable

from edgewise.data import limits
from edgewise.data.audit.table import audit_grid
from edgewise.data.columns.dates import times_of
from edgewise.data.columns.identifiers import DATE
from edgewise.data.layout.grids import read_grid
from edgewise.data.layout.orientation import upright
from edgewise.data.options import DEFAULTS, ReadOptions
from edgewise.data.table import Table
from edgewise.messages import InputError, Note, listed

_FEW_ROWS = 50


def read_table(
    source: object,
    options: ReadOptions = DEFAULTS,
    *,
    keep: Iterable[str] = (),
    design: Iterable[str] = (),
    dates: bool = False,
) -> Table:
    """Read, type and audit a file or a frame.

    The columns in `keep` are never set aside, and one that is unusable is an error. Those in
    `design` are read as plain categories, and are no variables. `dates` fills Table.dates.
    """
    grid = upright(read_grid(source, options), options)
    table = audit_grid(grid, options, keep=keep, design=design)
    check_learnable(table, grid.origin)
    for name, reason in table.left_out.items():
        if dates and reason == DATE:
            table.dates[name] = times_of(grid.cells(grid.names.index(name)))
    return table


def check_learnable(table: Table, origin: str) -> None:
    if table.rows < limits.LEAST_ROWS:
        raise InputError(
            f"There are {table.rows} rows in {origin}. Learning needs at least {limits.LEAST_ROWS}."
        )
    if not table.columns:
        reasons = listed(f"{name} ({reason})" for name, reason in table.left_out.items())
        raise InputError(f"No column of {origin} can be used as a variable: {reasons}.")
    if table.rows < _FEW_ROWS:
        message = (
            f"There are only {table.rows} rows, so all but the strongest edges will be missed."
        )
        table.notes.append(Note("few-rows", message))
