"""Time series: the table with each variable's earlier values as further columns."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.columns import present, take_rows
from edgewise.data.table import MISSING_LEVEL, Column, Table
from edgewise.messages import InputError, Note, listed, resolve_name

_LAGGED = re.compile(r"(.+)\[t-([1-9]\d*)\]", re.DOTALL)
_FEWEST_ROWS = 10
_BYTES_PER_COLUMN = 400  # Its record, its name and its array's header.
# Dates that leave more steps empty than this, for each row, are no calendar to find seasons in.
_MOST_STEPS_PER_ROW = 10


def lag_name(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]" if lag else name


def split_lag(name: str) -> tuple[str, int]:
    """The inverse of `lag_name`."""
    match = _LAGGED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)


def lagged_table(table: Table, lags: int, series: str | None, memory: float = math.inf) -> Table:
    """One row for each time with `lags` earlier times in its series, less trends and seasons.

    Series may be interleaved. A column that never changes within one gets no lagged copies.
    `memory` bounds what is made here, and not what later stages make of it.
    """
    from edgewise.causal.trends.removal import bytes_needed

    for name in table.names:
        if split_lag(name)[1]:
            raise InputError(f"The column {name!r} is named like a lagged copy. Rename it.")
    series_of = _series_of(table, series)
    order, dates, notes = _in_time(table, series_of)
    times = np.arange(lags, table.rows)
    times = times[series_of[order[times]] == series_of[order[times - lags]]]
    if len(times) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(times)} rows have {lags} earlier ones in their series. "
            "Use fewer lags or longer series."
        )
    moving = {c.name for c in _variables(table) if not _is_fixed(c, order, series_of)}
    # In one series the lagged copies are views of the column.
    unbroken = times[-1] - times[0] == len(times) - 1
    copies = (lags + 1) * len(moving) * (_BYTES_PER_COLUMN + (0 if unbroken else 8 * len(times)))
    originals = [*_variables(table), *table.design.values()]
    needed = max(copies, bytes_needed(originals, table.rows)) + 16 * len(originals) * table.rows
    if needed > memory:
        raise InputError(
            f"{lags} lags of this table need {math.ceil(needed / 1e6):,} MB of memory, and there "
            f"are {memory // 1e6:,.0f} MB. Allow more, or use fewer lags or variables."
        )
    table = _with_rows(replace(table, notes=[*table.notes, *notes]), order)
    table = _without_trends(table, moving, _clock(dates, order, series_of), series_of[order])
    columns = [take_rows(column, times) for column in table.columns if column.name not in moving]
    for lag in range(lags + 1):
        rows = slice(times[0] - lag, times[-1] + 1 - lag) if unbroken else times - lag
        columns += [
            replace(take_rows(column, rows), name=lag_name(column.name, lag))
            for column in table.columns
            if column.name in moving
        ]
    table = _with_rows(replace(table, columns=[]), times)
    return replace(table, columns=sorted(columns, key=lambda column: column.name))


def given_beforehand(table: Table) -> list[int]:
    """The nodes of a lagged table that nothing in the present can cause: the past and the fixed."""
    names = set(table.names)
    return [node for node, name in enumerate(table.names) if lag_name(name, 1) not in names]


def _variables(table: Table) -> list[Column]:
    """The columns, and those that were set aside but whose effects can be asked for."""
    aside = [twin.column for twin in table.twins] + [d.column for d in table.derived.values()]
    return list({column.name: column for column in (*table.columns, *aside)}.values())


def _changed(table: Table, change: Callable[[Column], Column]) -> Table:
    return replace(
        table,
        columns=list(map(change, table.columns)),
        twins=[replace(twin, column=change(twin.column)) for twin in table.twins],
        derived={name: replace(d, column=change(d.column)) for name, d in table.derived.items()},
    )


def _with_rows(table: Table, rows: Ints) -> Table:
    design = {name: take_rows(column, rows) for name, column in table.design.items()}
    return replace(_changed(table, partial(take_rows, rows=rows)), rows=len(rows), design=design)


def _without_trends(table: Table, moving: set[str], clock: Ints, series: Ints) -> Table:
    from edgewise.causal.trends.removal import remove_trends

    removal = remove_trends([c for c in _variables(table) if c.name in moving], clock, series)
    gone = dict.fromkeys(removal.clocks, "time alone fixes its values")
    if gone.keys() >= set(table.names):
        raise InputError(f"Time alone fixes the values of every column: {listed(gone)}.")
    table = replace(
        table,
        columns=[column for column in table.columns if column.name not in gone],
        twins=[twin for twin in table.twins if twin.partner not in gone],
        derived={n: d for n, d in table.derived.items() if gone.keys().isdisjoint((n, *d.sources))},
        left_out=table.left_out | gone,
        notes=[*table.notes, *removal.notes],
    )
    return _changed(table, lambda column: removal.columns.get(column.name, column))


def _clock(dates: Floats | None, order: Ints, series_of: Ints) -> Ints:
    """Each ordered row's number of steps from the earliest date, or from its series' first row."""
    series = series_of[order]
    positions = np.arange(len(order)) - np.searchsorted(series, series)
    if dates is None:
        return positions
    known = ~np.isnan(dates[order])
    dates = np.interp(np.arange(len(order)), np.flatnonzero(known), dates[order][known])
    steps = np.diff(dates)[np.diff(series) == 0]
    usual = np.quantile(steps, 0.5, method="lower")
    if usual <= 0 or np.ptp(dates) > _MOST_STEPS_PER_ROW * usual * len(order):
        return positions
    step = steps[np.abs(steps - usual) <= usual / 4].mean()  # Months differ in length.
    return np.asarray(np.rint((dates - dates.min()) / step), np.int64)


def _series_of(table: Table, series: str | None) -> Ints:
    if series is None:
        return np.zeros(table.rows, dtype=np.int8)
    labels = table.design[resolve_name(series, table.design)].values
    if missing := int((labels == MISSING_LEVEL).sum()):
        raise InputError(f"The series column {series!r} is empty in {missing:,} rows. Fill it in.")
    return labels


def _in_time(table: Table, series_of: Ints) -> tuple[Ints, Floats | None, list[Note]]:
    """The rows series by series, in the file's order unless its dates differ; and those dates."""
    order = np.argsort(series_of, kind="stable")
    inside = np.diff(series_of[order]) == 0
    clocks = {
        name: dates
        for name, dates in table.dates.items()
        if dates is not None and (np.abs(np.diff(dates[order])[inside]) > 0).any()
    }
    for name, dates in clocks.items():
        steps = np.diff(dates[order])[inside]
        if not (steps < 0).any():
            return order, dates, _uneven(name, steps)
    if not clocks:
        return order, None, []
    (name, dates), *others = clocks.items()
    order = np.lexsort((dates, series_of))
    steps = np.diff(dates[order])[inside]
    if others or not (steps > 0).all():
        raise InputError(
            f"The rows are not in order of {listed(clocks)}, and the dates give no single order. "
            "If there are several series, name their column with --series. Otherwise sort the "
            "rows, earliest first, or leave the dates out with --ignore."
        )
    note = Note("time-order", f"The rows were put in order of {name}.", (name,))
    return order, dates, [note, *_uneven(name, steps)]


def _uneven(name: str, steps: Floats) -> list[Note]:
    steps = steps[~np.isnan(steps)]
    usual = np.median(steps)
    count = int(((steps == 0) | (np.abs(steps - usual) > usual / 2)).sum())
    message = (
        f"{name} repeats or skips a step {count:,} times, but a lag is always one row. Add a row "
        "for each missing time, or tell several series apart with --series."
    )
    return [Note("uneven-times", message, (name,))] if count else []


def _is_fixed(column: Column, order: Ints, series_of: Ints) -> bool:
    rows = order[present(column)[order]]
    return bool(((np.diff(column.values[rows]) == 0) | (np.diff(series_of[rows]) != 0)).all())
