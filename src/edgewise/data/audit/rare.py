"""Levels with too few rows to learn from."""

from edgewise.data.columns.levels import level_counts, recoded
from edgewise.data.findings import NoteCollector
from edgewise.data.numbers import is_number
from edgewise.data.table import Column

POOLED = "(rare)"
_FEWEST_ROWS = 3
# In a smaller table, a level of one or two rows is not unusual.
_CHECKED_FROM = 100


def pool_rare_levels(column: Column, findings: NoteCollector, *, declared: bool) -> Column:
    """Make one level of several rare words. Notes name no level, which could name a person."""
    counts = level_counts(column.values, len(column.levels))
    if min(counts) >= _FEWEST_ROWS or sum(counts) < _CHECKED_FROM:
        return column
    common = [
        level for level, count in zip(column.levels, counts, strict=True) if count >= _FEWEST_ROWS
    ]
    ordered = declared or column.kind == "ordinal"
    if len(counts) - len(common) < 2 or ordered or not common or any(map(is_number, common)):
        template = (
            "A level has only one or two rows in {}. It was kept; check it for a typing slip."
        )
        findings.add("rare-level", template, column.name)
        return column
    template = "Levels with only one or two rows were pooled in {}. --skip-checks rare parts them."
    findings.add("rare-level", template, column.name)
    levels = tuple(dict.fromkeys([POOLED, *common]))
    new = [levels.index(level) if level in common else 0 for level in column.levels]
    return Column(column.name, column.kind, recoded(column.values, new), levels)
