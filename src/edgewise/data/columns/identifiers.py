"""Columns that are no variables: identifiers, dates, free text and constants."""

import re
from collections.abc import Sequence

import numpy as np

from edgewise.arrays import Array
from edgewise.data.columns.levels import few_values
from edgewise.data.columns.missing import extremes
from edgewise.data.findings import NoteCollector
from edgewise.data.grid import DATE
from edgewise.data.layout.bookkeeping import BOOKKEEPING, TALLY
from edgewise.data.table import Column

IDENTIFIER, TEXT = "identifier", "text"
MANY_LEVELS, EMPTY, CONSTANT, IGNORED = "many levels", "empty", "constant", "ignored"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}"
    rf"|\d\d?[ -]?{_MONTH}[ -]?(\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)


_REASONS = {
    IDENTIFIER: "Left out as an identifier: {}. --keep COLUMN keeps it.",
    DATE: "Left out as a date: {}. To use one, turn it into a number.",
    TEXT: "Left out as free text: {}.",
    MANY_LEVELS: "Left out for having too many levels: {}. --categorical COLUMN keeps it.",
    BOOKKEEPING: "Left out as the exporting program's own: {}. --keep COLUMN keeps one.",
    TALLY: "Left out as a tally of the reads that fit no gene: {}.",
    EMPTY: "Left out as empty: {}.",
    CONSTANT: "Left out as constant: {}.",
}


def note_left_out(left_out: dict[str, str], findings: NoteCollector) -> None:
    for name, reason in left_out.items():
        if reason in _REASONS:
            findings.add(reason.replace(" ", "-"), _REASONS[reason], name)


def are_dates(labels: Sequence[str]) -> bool:
    return 3 * sum(_DATE.fullmatch(label) is not None for label in labels) > 2 * len(labels)


def kind_of_unique(labels: Sequence[str]) -> str:
    """What a column of words is if few of them come twice."""
    if are_dates(labels):
        return DATE
    return TEXT if 2 * sum(" " in label for label in labels) > len(labels) else IDENTIFIER


def why_unusable(column: Column) -> str | None:
    if column.kind != "continuous":
        return {0: EMPTY, 1: CONSTANT}.get(len(column.levels))
    distinct = few_values(column.values, 1)
    return None if distinct is None else CONSTANT if distinct else EMPTY


def counts_rows(values: Array) -> bool:
    """Whether the values number the rows, in any order."""
    if len(values) < 20 or not all(float(value).is_integer() for value in values[:8].tolist()):
        return False
    low, high = extremes(values)
    if high - low + 1 != len(values) or (values % 1 != 0).any():
        return False
    return bool(np.bincount((values - low).astype(np.intp)).all())
