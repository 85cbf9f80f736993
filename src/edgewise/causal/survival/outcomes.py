"""The censored outcomes of a table, as the user names them or by their usual names."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.columns import numbers_of, present
from edgewise.causal.survival.names import Match, are_fates, match, may_be_time, reads_both_ways
from edgewise.data.table import Column, Table
from edgewise.messages import InputError, Note, listed, resolve_name

_NO_AND_YES = (("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"))
# An event column may tell a few causes apart; one with more levels is something else.
_MOST_FATES = 4
# By how many standard errors events must cut the time short, where the names leave a doubt.
_CLEARLY_SHORTER = 4.0
_OPT_OUT = "If they are ordinary variables, give --survival none."


@dataclass(frozen=True)
class Survival:
    """Each row's follow-up, NaN if it or the event is missing, and whether the event ended it."""

    name: str
    time_name: str
    level: str
    time: Floats
    event: Bools

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.time)


def parse_survival(setting: object) -> tuple[str, ...] | None:
    """A setting as (time, event), as () for none, or as None to go by the usual names."""
    if setting is None:
        return None
    parts = setting.split(",") if isinstance(setting, str) else setting or ()
    names = tuple(str(part).strip() for part in parts) if isinstance(parts, Sequence) else ("",)
    if names in ((), ("none",)):
        return ()
    if len(names) != 2 or "" in names or names[0] == names[1]:
        raise InputError(f"survival is TIME,EVENT or TIME,EVENT=LEVEL or none, not {setting!r}.")
    return names


def find_outcomes(
    table: Table, named: tuple[str, ...] | None, keep: Collection[str], clusters: Ints | None
) -> tuple[dict[str, Survival], list[Note]]:
    columns = {c.name: c for c in (*table.columns, *(twin.column for twin in table.twins))}
    if named is None:
        found = list(_recognised(table, columns, keep, clusters))
    else:
        found = [_named(table, columns, *named)] if named else []
    notes = [_note(one, columns[one.name], recognised=named is None) for one in found]
    return {outcome.name: outcome for outcome in found}, notes


def _named(table: Table, columns: Mapping[str, Column], time: str, event: str) -> Survival:
    level = None
    if "=" in event and event not in columns:
        event, level = (part.strip() for part in event.split("=", 1))
    event = resolve_name(event, [*columns, *table.left_out])
    if event in table.left_out:
        raise InputError(f"The event column {event} cannot be used ({table.left_out[event]}).")
    if not columns[event].levels:
        raise InputError(f"The event column {event} holds measurements. Give the time first.")
    times = {**columns, **table.design}
    time = resolve_name(time, times)
    if level is None:
        level = _event_level(columns[event])
    if level is None:
        raise _which_level(time, columns[event])
    level = resolve_name(level, columns[event].levels, f"level of {event}")
    return _outcome(times[time], columns[event], level)


def _recognised(
    table: Table, columns: Mapping[str, Column], keep: Collection[str], clusters: Ints | None
) -> Iterator[Survival]:
    spared = {name.casefold() for name in keep}
    times = [
        column
        for name, column in columns.items()
        if may_be_time(name) and name.casefold() not in spared and _is_follow_up(column, clusters)
    ]
    events = [c for c in columns.values() if 2 <= len(c.levels) <= _MOST_FATES] if times else []
    pairs = [
        (sureness, time, event)
        for time in times
        for event in events
        if (sureness := match(time.name, event.name)) and _borne_out(sureness, time, event)
    ]
    partner = {twin.column.name: twin.partner for twin in table.twins}
    while pairs:
        _, time, event = max(pairs, key=lambda pair: pair[0])
        taken = {partner.get(column.name, column.name) for column in (time, event)}
        best, rest = max(pair[0] for pair in pairs), []
        for pair in pairs:
            ends = {partner.get(column.name, column.name) for column in pair[1:]}
            if ends.isdisjoint(taken):
                rest.append(pair)
            elif ends != taken and pair[0] == best:
                raise InputError(
                    f"{listed(sorted(ends | taken))} look like follow-up times and events. Name "
                    f"the pair, as in --survival {time.name},{event.name}. {_OPT_OUT}"
                )
        pairs = rest
        if (level := _event_level(event)) is None:
            raise InputError(f"{_which_level(time.name, event)} {_OPT_OUT}")
        yield _outcome(time, event, level)


def _is_follow_up(column: Column, clusters: Ints | None) -> bool:
    """Not a clock, nor the schedule on which every cluster is seen."""
    times = numbers_of(column) if column.kind == "continuous" else None
    if times is None or (times < 0).any():
        return False
    if clusters is None:
        return True
    known = ~np.isnan(times)
    distinct, step = np.unique(times[known], return_inverse=True)
    once_each = len(np.unique(clusters[known] * len(distinct) + step)) == known.sum()
    return not (once_each and len(distinct) <= 2 * np.bincount(clusters).max())


def _borne_out(sureness: Match, time: Column, event: Column) -> bool:
    level = _event_level(event)
    if sureness > Match.POSSIBLE:
        coded = numbers_of(event) is not None or reads_both_ways(event.name)
        return level is not None or coded or are_fates(event.levels)
    if level is None:
        return False
    rows = present(time) & present(event)
    ranks = np.searchsorted(np.sort(time.values[rows]), time.values[rows])
    happened = event.values[rows] == event.levels.index(level)
    if happened.all() or not happened.any() or not ranks.any():
        return False
    return bool(np.corrcoef(ranks, happened)[0, 1] * np.sqrt(len(ranks)) < -_CLEARLY_SHORTER)


def _event_level(event: Column) -> str | None:
    folded = {level.casefold(): level for level in event.levels}
    for no, yes in _NO_AND_YES:
        if folded.keys() == {no, yes} and not reads_both_ways(event.name):
            return folded[yes]
    return None


def _which_level(time: str, event: Column) -> InputError:
    return InputError(
        f"{time} and {event.name} make a censored outcome, but which level of {event.name} is "
        f"the event: {listed(event.levels)}? Give --survival {time},{event.name}=LEVEL."
    )


def _outcome(time: Column, event: Column, level: str) -> Survival:
    times = numbers_of(time)
    if times is None or (times < 0).any() or np.isinf(times).any():
        raise InputError(f"The follow-up time {time.name} must be numbers that are not negative.")
    times = np.where(present(event), times, np.nan)
    happened = (event.values == event.levels.index(level)) & ~np.isnan(times)
    if not happened.any():
        raise InputError(f"No row with {event.name} = {level} has a follow-up time {time.name}.")
    return Survival(event.name, time.name, level, times, happened)


def _note(outcome: Survival, event: Column, *, recognised: bool) -> Note:
    message = (
        f"{outcome.name} is a censored outcome: {outcome.level} is the event, and "
        f"{outcome.time_name} its follow-up time."
    )
    if len(event.levels) > 2:
        message += " Every other level counts as censored."
    if recognised:
        message += f" {_OPT_OUT}"
    return Note("survival", message, (outcome.name,))
