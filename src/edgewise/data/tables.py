"""The causal engine's front door."""

from collections.abc import Iterable

from edgewise.data import limits
from edgewise.data.audit.table import audit_grid
from edgewise.data.columns.dates import numbered_times, times_of
from edgewise.data.columns.rules import typed_columns
from edgewise.data.columns.ticks import with_options_apart
from edgewise.data.grid import DATE, Grid
from edgewise.data.layout.grids import read_grid
from edgewise.data.layout.orientation import upright
from edgewise.data.layout.repeats import one_row_a_record
from edgewise.data.layout.squares import check_observations
from edgewise.data.options import DEFAULTS, ReadOptions
from edgewise.data.table import Table
from edgewise.messages import InputError, Note, listed, resolve_name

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
    table = table_of(grid, options, keep=keep, design=design, dates=dates)
    check_learnable(table, grid.origin)
    return table


def table_of(
    grid: Grid,
    options: ReadOptions,
    *,
    keep: Iterable[str] = (),
    design: Iterable[str] = (),
    dates: bool = False,
    faults: dict[str, str] | None = None,
) -> Table:
    """With `faults`, a column that cannot be read is listed there instead of raising an error."""
    check_observations(grid)
    keep, design = list(keep), list(design)
    declared = {name.strip().casefold() for name in typed_columns(options)}
    grid = with_options_apart(grid, declared | {name.casefold() for name in design})
    design = [resolve_name(name, grid.names) for name in design]
    declared |= {name.strip().casefold() for name in keep}
    spared = {name for name in grid.names if name.casefold() in declared}
    grid.set_apart = {name: why for name, why in grid.set_apart.items() if name not in spared}
    cluster = None
    if "repeats" not in options.skip_checks:
        grid, cluster = one_row_a_record(grid, spared, design, series=dates)
    design += [cluster] if cluster else []
    clocks = numbered_times(grid, design, options) if dates else {}
    timing = {name for parts, _ in clocks.values() for name in parts} - spared
    grid.set_apart |= dict.fromkeys(timing, DATE)
    table = audit_grid(grid, options, keep=keep, design=design, faults=faults)
    if cluster:
        table.cluster = cluster
        message = (
            f"{cluster} repeats, so it is no variable: it tells apart "
            f"{len(table.design[cluster].levels):,} clusters of rows that belong together. "
            "--categorical COLUMN makes it a variable."
        )
        table.notes.append(Note("cluster", message, (cluster,)))
    for name, reason in table.left_out.items():
        if dates and reason == DATE and name not in timing:
            table.dates[name] = times_of(grid.cells(grid.names.index(name)))
    table.dates |= {name: times for name, (_, times) in clocks.items()}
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
