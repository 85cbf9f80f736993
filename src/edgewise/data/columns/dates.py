"""The times in a table, for putting a series in order: dates, or years, quarters and months."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats
from edgewise.data import headings
from edgewise.data.grid import Grid, Words
from edgewise.data.options import ReadOptions

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR = r"(?P<year>(1[5-9]|2[01])\d\d)"
_NAMED_MONTH = rf"(?P<part>{'|'.join(_MONTHS)})[a-z]*\.?"
_PERIODS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}([-/. _:]?[mqwh]|[-/._])(?P<part>\d\d?)",
        rf"[mqwh]?(?P<part>\d\d?)[-/. _]{_YEAR}",
        rf"(?P<part>\d)q ?{_YEAR}",
        rf"{_YEAR}[-/ ]?{_NAMED_MONTH}",
        rf"{_NAMED_MONTH}[-/ ,']*(?P<year>(\d\d){{1,2}})",
        rf"(fy ?)?{_YEAR}(?P<part>)([-/]\d{{4}})?",
    )
]
# The parts of a time that is spread over several columns, from the largest.
_PARTS = ("(.*[ _])?(year|yr)", "quarter|qtr", "month", "week", "day", "hour")


def times_of(cells: Array | Words) -> Floats | None:
    """Numbers that rise with time, NaN where missing. None if day and month could be swapped."""
    if not isinstance(cells, Words):
        return cells.astype(np.float64)
    labels = [label.strip() for label in cells.labels]
    fields = [match.groups() for match in map(_DAY_AND_MONTH.match, labels) if match]
    day_first, month_first = (any(int(pair[at]) > 12 for pair in fields) for at in (0, 1))
    if fields and day_first == month_first:
        return None
    times = pd.to_datetime(labels, errors="coerce", dayfirst=day_first, utc=True, format="mixed")
    seconds = (times - times.min()).total_seconds().to_numpy()
    return np.append(seconds, np.nan)[cells.codes]


def numbered_times(
    grid: Grid, series: Sequence[str], options: ReadOptions
) -> dict[str, tuple[list[str], Floats]]:
    """Each clock that is no date, with the columns that make it and its times.

    A clock has no time twice within one series, which the columns in `series` tell apart.
    """
    ignored = {name.casefold() for name in (*options.ignore, *series)}
    found = {
        name: times
        for at, name in enumerate(grid.names)
        if name.casefold() not in ignored and (times := _times(grid, at)) is not None
    }
    keys = [_texts_or_numbers(grid, grid.names.index(name)) for name in series]

    def is_clock(times: Floats) -> bool:
        pairs = pd.DataFrame(dict(enumerate([times, *keys])))[times == times]
        return len(pairs) > 2 and not pairs.duplicated().any()

    clocks = {name: ([name], times) for name, times in found.items() if is_clock(times)}
    clocks = {name: clock for name, clock in clocks.items() if _ticks_evenly(clock[1])}
    parts = [name for part in _PARTS for name in found if re.fullmatch(part, name, re.IGNORECASE)]
    if clocks or not parts:
        return clocks
    columns = np.stack([found[name] for name in parts], axis=1)
    times = np.unique(columns, axis=0, return_inverse=True)[1].ravel().astype(np.float64)
    times[np.isnan(columns).any(axis=1)] = np.nan
    # Years that fall give no order within them, but must not pass for a series that runs forward.
    falling = np.nanmin(columns[:, 0]) > 1000 and (np.diff(columns[:, 0]) <= 0).all()
    usable = (len(parts) > 1 and is_clock(times)) or (falling and np.ptp(columns[:, 0]) > 0)
    return {" and ".join(parts): (parts, times)} if usable else {}


def _texts_or_numbers(grid: Grid, at: int) -> Array:
    cells = grid.cells(at)
    return cells.codes if isinstance(cells, Words) else cells


def _ticks_evenly(times: Floats) -> bool:
    """Unlike a measured time, a clock has one usual step."""
    steps = np.diff(np.unique(times[times == times]))
    return len(steps) > 0 and bool(np.isclose(steps, np.median(steps), rtol=0.15).mean() > 0.7)


def _times(grid: Grid, at: int) -> Floats | None:
    named = headings.is_time_name(grid.names[at])
    cells = grid.cells(at)
    if isinstance(cells, Words):
        labels = [label.strip().casefold() for label in cells.labels]
        periods = _periods([label for label in labels if label], named)
        if periods is None:
            return None
        return np.array([periods.get(label, np.nan) for label in [*labels, ""]])[cells.codes]
    values = cells.astype(np.float64)
    known = values[values == values]
    if not len(known):
        return None
    if named and 150001 <= known.min() <= known.max() <= 219912 and (known % 100 <= 12).all():
        return values // 100 * 12 + values % 100
    years = (
        1500 <= known.min() <= known.max() <= 2199 and (np.abs(np.diff(known)) == 1).mean() > 0.7
    )
    return values if named or years else None


def _periods(labels: Sequence[str], named: bool) -> dict[str, float] | None:
    """Each month, quarter or week as a count of such periods."""
    if named and labels and all(label[:3] in _MONTHS and label.isalpha() for label in labels):
        return {label: _MONTHS.index(label[:3]) for label in labels}
    if named and labels and all(re.fullmatch(r"q[1-4]", label) for label in labels):
        return {label: int(label[1]) for label in labels}
    for pattern in _PERIODS:
        if labels and all(map(pattern.fullmatch, labels)):
            matches = [match for match in map(pattern.fullmatch, labels) if match]
            years = np.array([int(match["year"]) for match in matches])
            if years.max() < 100:  # Two digits run on from 99 to 00.
                years += 100 * (years < 50) * (np.ptp(years) > 50)
            parts = [
                _MONTHS.index(part) if part in _MONTHS else int(part or 0)
                for part in (match["part"] for match in matches)
            ]
            times = years * (np.ptp(parts) + 1.0) + parts
            return dict(zip(labels, times.tolist(), strict=True))
    return None
