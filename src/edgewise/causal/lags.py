"""Time series: the table with each variable's earlier values as further columns."""

import math
import re
from dataclasses import replace

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.columns import present, take_rows
from edgewise.data.table import MISSING_LEVEL, Column, Table
from edgewise.messages import InputError, Note, listed, resolve_name

_LAGGED = re.compile(r"(.+)\[t-([1-9]\d*)\]", re.DOTALL)
_FEWEST_ROWS = 10
_BYTES_PER_CELL = 18  # The copy, and the statistics' two codings of it.


def lag_name(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]" if lag else name


def split_lag(name: str) -> tuple[str, int]:
    """The inverse of `lag_name`."""
    match = _LAGGED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)


def lagged_table(table: Table, lags: int, series: str | None, memory: float = math.inf) -> Table:
    """One row for each time that has `lags` earlier times in its series.

    Series may be interleaved. A column that never changes within one gets no lagged copies.
    """
    for name in table.names:
        if split_lag(name)[1]:
            raise InputError(f"The column {name!r} is named like a lagged copy. Rename it.")
    series_of = _series_of(table, series)
    order, notes = _in_time(table, series_of)
    times = np.arange(lags, table.rows)
    times = times[series_of[order[times]] == series_of[order[times - lags]]]
    if len(times) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(times)} rows have {lags} earlier ones in their series. "
            "Use fewer lags or longer series."
        )
    needed = (lags + 1) * len(times) * len(table.columns) * _BYTES_PER_CELL
    if needed > memory:
        raise InputError(
            f"{lags} lags of this table need about {needed / 2**30:.1f} GB of memory, and there "
            f"are {memory / 2**30:.1f} GB. Use fewer lags or variables."
        )
    rows = [order[times - lag] for lag in range(lags + 1)]
    columns = [
        replace(take_rows(column, rows[lag]), name=lag_name(column.name, lag))
        for column in table.columns
        for lag in range(1 if _is_fixed(column, order, series_of) else lags + 1)
    ]
    return replace(
        table,
        columns=sorted(columns, key=lambda column: column.name),
        rows=len(times),
        notes=[*table.notes, *notes],
        twins=[replace(twin, column=take_rows(twin.column, rows[0])) for twin in table.twins],
        derived={
            name: replace(derived, column=take_rows(derived.column, rows[0]))
            for name, derived in table.derived.items()
        },
        design={name: take_rows(column, rows[0]) for name, column in table.design.items()},
    )


def given_beforehand(table: Table) -> list[int]:
    """The nodes of a lagged table that nothing in the present can cause: the past and the fixed."""
    names = set(table.names)
    return [node for node, name in enumerate(table.names) if lag_name(name, 1) not in names]


def _series_of(table: Table, series: str | None) -> Ints:
    if series is None:
        return np.zeros(table.rows, dtype=np.int8)
    labels = table.design[resolve_name(series, table.design)].values
    if gaps := int((labels == MISSING_LEVEL).sum()):
        raise InputError(f"The series column {series!r} is empty in {gaps:,} rows. Fill it in.")
    return labels


def _in_time(table: Table, series_of: Ints) -> tuple[Ints, list[Note]]:
    """The rows series by series: in the file's order, unless its dates say otherwise."""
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
            return order, _uneven(name, steps)
    if not clocks:
        return order, []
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
    return order, [note, *_uneven(name, steps)]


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
