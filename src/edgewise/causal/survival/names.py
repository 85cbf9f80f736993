"""The usual names of a follow-up time and of its event."""

import re
from collections.abc import Iterable
from enum import IntEnum

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_FOLLOW_UP = {"time", "futime", "survtime", "stime", "followup", "follow", "fu", "fup", "tte"}
_FOLLOW_UP |= {"survival", "surv", "ttevent", "lenfol", "pyears"}
_SPANS = {"duration", "length", "day", "days", "weeks", "months", "mos", "years", "yrs", "t"}
_FILLERS = {"to", "of", "up", "in", "until", "at", "last", "overall", "indicator", "flag", "is"}
_EVENTS = {"event", "status", "fustat", "fstat", "observed", "vital", "failure", "failed"}
_DEATHS = {"death", "dead", "died", "deceased", "mortality"}
# In some studies a 1 in these is the event, and in others it is the want of one.
_TWO_WAY = {"censor", "censored", "censoring", "cens", "cnsr", "alive", "survived"}
_ENDPOINTS = {"os", "pfs", "dfs", "rfs", "efs", "dss", "pfi", "relapse", "recurrence"}
_ENDPOINTS |= {"progression"}
_OUTCOMES = {"y", "outcome"}


class Match(IntEnum):
    """How surely two names are a time and its event."""

    NONE = 0
    # As time and outcome, which the data must bear out.
    POSSIBLE = 1
    # As followup and died.
    GENERAL = 2
    # As os_months and os_status, or time_to_stroke and stroke.
    NAMED = 3


def may_be_time(name: str) -> bool:
    return not _words(name).isdisjoint(_FOLLOW_UP | _SPANS)


def match(time: str, event: str) -> Match:
    timing, happening = _words(time), _words(event)
    follows = not timing.isdisjoint(_FOLLOW_UP)
    subject = timing - _FOLLOW_UP - _SPANS - _FILLERS - _EVENTS
    marked = not happening.isdisjoint(_EVENTS | _TWO_WAY)
    what = happening - _EVENTS - _TWO_WAY - _FILLERS - {"survival", "surv"}
    if subject:
        # Years of smoking beside a smoking status are no follow-up.
        sure = subject <= _ENDPOINTS | _DEATHS or "to" in timing or "event" in happening
        same = subject == what or (subject <= _DEATHS and what <= _DEATHS and bool(what or marked))
        return Match.NAMED if sure and same else Match.NONE
    if what <= _DEATHS | _ENDPOINTS and (what or marked):
        return Match.GENERAL if follows or "event" in happening else Match.POSSIBLE
    return Match.POSSIBLE if follows and what and what <= _OUTCOMES else Match.NONE


def reads_both_ways(event: str) -> bool:
    return not _words(event).isdisjoint(_TWO_WAY)


def are_fates(levels: Iterable[str]) -> bool:
    """Whether words such as dead or censored are among the levels."""
    fates = _DEATHS | _TWO_WAY | _ENDPOINTS | {"event", "living", "relapsed", "failed"}
    return any(not _words(level).isdisjoint(fates) for level in levels)


def _words(name: str) -> set[str]:
    return {word.casefold() for word in _WORD.findall(name)}
