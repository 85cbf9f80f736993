"""Take trends and seasons out of a table's columns, and say so."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import chdtrc, fdtrc

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.columns import numbers_of, present
from edgewise.causal.trends.regression import NEGLIGIBLE, Timeline, TimeRegression, TimeTerm
from edgewise.causal.trends.selection import Pattern, find_pattern
from edgewise.data.table import Column
from edgewise.messages import Note, listed

# The chance that anything is removed from a stationary table is at most about 3 / rows, within
# these bounds. A pattern that a long table leaves in doubt is too faint to make an edge.
_LEVELS = (0.002, 0.05)
# Once there is a pattern, a column keeps its values unless the fit reaches this level.
_LEVEL_PER_COLUMN = 0.01
# A shorter series gets only what it shares with the others.
_OWN_PATTERN_ROWS = 20
# With fewer series at a time, that time's mean is too much of each one's own noise.
_SERIES_PER_TIME = 10
_ROWS_PER_TERM = 3
_MOST_TERMS = 120
_MOST_BASIS_CELLS = 1 << 24
_MOST_INDICATORS = 12
# A column is a switch if it changes no more often in a series. So many are allowed for.
_MOST_CHANGES = 2
_MOST_SWITCHES = 8
# Logarithms must fit better by so many nats per row, since they bend the linear relations.
_LOG_GAIN = 0.02
_EXPLAINED = 1e-6


@dataclass
class Removal:
    # The columns that changed, now continuous and in their own units, with the rows as given.
    columns: dict[str, Column] = field(default_factory=dict)
    # Those of which nothing was left, such as the number of the month.
    clocks: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def bytes_needed(columns: list[Column], rows: int) -> int:
    """The peak of `remove_trends`: a dozen copies of the numbers, and three of the terms."""
    return 8 * rows * (12 * sum(map(_width, columns)) + 3 * _most_terms(rows) + 24)


def remove_trends(columns: list[Column], clock: Ints, series: Ints) -> Removal:
    """What all series share goes first, and then what each long one has of its own.

    The rows come series by series, and `clock` counts their steps from a common start.
    """
    series = np.unique(series, return_inverse=True)[1]
    switches = {c.name: on for c in columns if (on := _as_switch(c, series)) is not None}
    columns = [column for column in columns if column.name not in switches]
    if not columns:
        return Removal()
    held = np.reshape(list(switches.values())[:_MOST_SWITCHES], (-1, len(clock)))
    timeline = Timeline(clock, series, held)
    owners = np.repeat(np.arange(len(columns)), list(map(_width, columns)))
    before = np.vstack([_as_numbers(column) for column in columns])
    discrete = np.array([column.kind != "continuous" for column in columns])[owners]
    values = before.copy()
    level = float(np.clip(3 / len(clock), *_LEVELS))
    patterns = [_remove(values, discrete, timeline, level)]
    by_time = not switches and _remove_time_means(values, before, clock, level)
    for rows in _long_series(timeline):
        stacked, first = values[:, rows].reshape(-1, rows.shape[1]), rows[0]
        own = Timeline(clock[first] - clock[first[0]], 0 * first, held[:, first])
        patterns.append(_remove(stacked, discrete, own, level * rows.size / len(clock)))
        values[:, rows] = stacked.reshape(-1, *rows.shape)
    removal, unordered = Removal(), []
    for owner in np.unique(owners[(np.abs(values - before) > 0).any(axis=1)]).tolist():
        name, its = columns[owner].name, owners == owner
        if np.nanvar(values[its], axis=1).sum() < _EXPLAINED * np.nanvar(before[its], axis=1).sum():
            removal.clocks.append(name)
        elif its.sum() > 1:
            unordered.append(name)
        else:
            removal.columns[name] = Column(
                name, "continuous", values[its][0], detrended_levels=bool(columns[owner].levels)
            )
    recoded = [c.name for c in columns if c.levels and c.name in removal.columns]
    removal.notes += _notes(removal, _described(patterns, by_time), recoded, unordered)
    return removal


def _as_switch(column: Column, series: Ints) -> Floats | None:
    """A column of two levels that seldom changes, with its missing values filled from nearby."""
    rows = np.flatnonzero(present(column))
    changes = (np.diff(column.values[rows]) != 0) & (np.diff(series[rows]) == 0)
    if len(column.levels) != 2 or changes.sum() > _MOST_CHANGES * (series[-1] + 1):
        return None
    return np.asarray(np.interp(np.arange(len(series)), rows, column.values[rows]))


def _width(column: Column) -> int:
    """One row of numbers, or an indicator for each of the first few levels that have no order."""
    ordered = column.kind != "categorical" or len(column.levels) <= 2
    if ordered or numbers_of(column) is not None:
        return 1
    return min(len(column.levels), _MOST_INDICATORS)


def _as_numbers(column: Column) -> Floats:
    numbers, width = numbers_of(column), _width(column)
    if numbers is not None:
        return numbers[None]
    codes = column.values == np.arange(width)[:, None] if width > 1 else column.values[None]
    return np.where(present(column), codes, np.nan)


def _most_terms(rows: int) -> int:
    return min(rows // _ROWS_PER_TERM, _MOST_TERMS, max(24, _MOST_BASIS_CELLS // rows))


def _long_series(timeline: Timeline) -> Iterator[Ints]:
    """Series × times of row numbers, for each set of long series with the same timeline."""
    clock, series, switches = timeline
    alike: dict[bytes, list[Ints]] = {}
    for rows in np.split(np.arange(len(series)), np.flatnonzero(np.diff(series)) + 1):
        if _OWN_PATTERN_ROWS <= len(rows) < len(series):
            alike.setdefault(
                np.diff(clock[rows]).tobytes() + switches[:, rows].tobytes(), []
            ).append(rows)
    return map(np.array, alike.values())


def _remove(values: Floats, discrete: Bools, timeline: Timeline, level: float) -> Pattern:
    """Change the rows of `values` in place. Each keeps its mean, or its geometric mean.

    A variable may have several rows, one for each series. It changes in all of them or in none.
    """
    # The scale and the pattern depend on each other, so each is chosen twice.
    pattern, logged = Pattern([TimeTerm(1), TimeTerm(2)], []), None
    for _ in range(2):
        offsets = _log_offsets(values, timeline, pattern)
        if logged is not None and (logged != np.isnan(offsets)).all():
            break
        logged, scaled = ~np.isnan(offsets), values.copy()
        scaled[logged] = np.log(values[logged] + offsets[logged, None])
        regression = TimeRegression(scaled, timeline)
        pattern = find_pattern(regression, level, _most_terms(values.shape[1]))
        if not pattern.terms:
            return pattern
    fit = regression.fit(pattern.terms)
    # Levels become numbers by this, so for them it takes a real pattern and not just a large fit.
    copies = len(values) // len(discrete)
    p_values = np.where(
        np.repeat(discrete, copies),
        regression.p_values(pattern.terms, fit),
        regression.white_p_values(fit),
    )
    together = chdtrc(
        2 * copies, -2 * np.log(p_values.clip(1e-300)).reshape(-1, copies).sum(axis=1)
    )
    scaled -= regression.fitted(pattern.terms, fit)
    scaled[logged] = np.exp(scaled[logged]) - offsets[logged, None]
    np.copyto(values, scaled, where=np.repeat(together < _LEVEL_PER_COLUMN, copies)[:, None])
    return pattern


def _remove_time_means(values: Floats, before: Floats, clock: Ints, level: float) -> bool:
    """In a panel of many series, take out each time's mean where those differ (time effects).

    Not if a column is the same in all series, such as the weather: its effects would go too.
    """
    times = np.unique(clock, return_inverse=True)[1]
    if len(clock) < _SERIES_PER_TIME * (times.max() + 1):
        return False
    within = np.nanvar(before - _time_means(before, times)[0], axis=1)
    if (within < _EXPLAINED * np.nanvar(before, axis=1)).any():
        return False
    means, seen = _time_means(values, times)
    free = (np.count_nonzero(~np.isnan(values), axis=1) - seen).clip(1)
    left = np.nanvar(values - means, axis=1)
    gained = (np.nanvar(values, axis=1) - left).clip(0) / (seen - 1).clip(1)
    p_values = fdtrc((seen - 1).clip(1), free, gained * free / left.clip(1e-300))
    if not p_values.min() * len(values) < level:
        return False
    chosen = p_values < _LEVEL_PER_COLUMN
    values[chosen] += np.nanmean(values[chosen], axis=1, keepdims=True) - means[chosen]
    return True


def _time_means(values: Floats, times: Ints) -> tuple[Floats, Ints]:
    """For each value the mean at its time, and for each column how many times it has."""
    sums, counts = (
        np.array([np.bincount(times, row) for row in part])
        for part in (np.nan_to_num(values), ~np.isnan(values))
    )
    return (sums / counts.clip(1))[:, times], np.count_nonzero(counts, axis=1)


def _log_offsets(values: Floats, timeline: Timeline, pattern: Pattern) -> Floats:
    """What to add before taking logarithms where the pattern multiplies, and otherwise NaN.

    Box and Cox's (1964) likelihood chooses. A column with zeros gets its least other value added.
    """
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    able = np.flatnonzero((lowest >= 0) & (highest > lowest))
    offsets = np.full(len(values), np.nan)
    if len(able):
        own = values[able]
        added = np.where(lowest[able] > 0, 0.0, np.where(own > 0, own, np.inf).min(axis=1))
        logs = np.log(own + added[:, None])
        plain, logged = (_log_noise(TimeRegression(v, timeline), pattern) for v in (own, logs))
        offsets[able] = np.where(
            plain - logged - np.nanmean(logs, axis=1) > _LOG_GAIN, added, np.nan
        )
    return offsets


def _log_noise(regression: TimeRegression, pattern: Pattern) -> Floats:
    """The log standard deviation of the innovations, or NaN for a constant."""
    news = regression.innovations(regression.fit(pattern.terms).residuals)
    shares = np.square(news).sum(axis=1) / regression.counts + NEGLIGIBLE
    return np.where(regression.varies, np.log(shares) / 2 + np.log(regression.scale[:, 0]), np.nan)


def _notes(removal: Removal, what: str, recoded: list[str], unordered: list[str]) -> Iterator[Note]:
    if removal.columns:
        message = (
            f"{what} removed from {listed(removal.columns)}, since series that "
            "merely follow time together would be joined. Edges and effects are about what is left."
        )
        if recoded:
            message += f" The levels of {listed(recoded)} are therefore taken as numbers."
        yield Note("trend", message, tuple(removal.columns))
    if removal.clocks:
        message = f"Left out, as time alone fixes the values: {listed(removal.clocks)}."
        yield Note("clock", message, tuple(removal.clocks))
    if unordered:
        message = (
            f"A trend or a season stays in {listed(unordered)}, whose levels have no order. It can "
            "join such columns to each other and to their own past. If there is an order, declare "
            "it with --ordinal."
        )
        yield Note("trend-kept", message, tuple(unordered))


def _described(patterns: list[Pattern], by_time: bool) -> str:
    """Such as "A trend and a season of 12 steps were". A season stands for its harmonics."""
    periods: list[float] = []
    for period in sorted({p for pattern in patterns for p in pattern.periods}, reverse=True):
        if all(abs(longer / period - round(longer / period)) > 0.05 for longer in periods):
            periods.append(period)
    parts = ["a trend"] if any(pattern.has_trend for pattern in patterns) else []
    if periods:
        lengths = listed(f"{round(period, 2):g}" for period in reversed(periods))
        parts.append(f"{'seasons' if periods[1:] else 'a season'} of {lengths} steps")
    if by_time:
        parts.append("what the series share at each time")
    return f"{' and '.join(parts).capitalize()} {'were' if parts[1:] or periods[1:] else 'was'}"
