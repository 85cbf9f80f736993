"""From a grid to a table of typed columns."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from edgewise.data.columns import identifiers
from edgewise.data.columns.levels import from_words, recoded
from edgewise.data.columns.reader import ColumnReader
from edgewise.data.columns.rules import ColumnRules
from edgewise.data.columns.ticks import TICK_BOX, as_tick_box
from edgewise.data.findings import NoteCollector
from edgewise.data.grid import Grid, Words, words_of
from edgewise.data.table import Column, Table
from edgewise.messages import InputError

# More columns than this that number the rows are ranks.
_MOST_COUNTERS = 2


def typed_table(
    grid: Grid,
    rules: Mapping[str, ColumnRules],
    design: Collection[str] = (),
    *,
    covariates: bool = False,
    faults: dict[str, str] | None = None,
) -> tuple[Table, NoteCollector]:
    """With `faults`, a column that cannot be read is listed there instead of raising an error."""

    def read(known: Mapping[float, float]) -> tuple[Table, NoteCollector]:
        findings = NoteCollector(grid.origin if covariates else "")
        table = Table([], grid.rows, list(grid.notes), header=tuple(grid.names))
        for at, name in sorted(enumerate(grid.names), key=lambda entry: entry[1]):
            reader = ColumnReader(grid, at, rules[name], findings, known)
            try:
                if name in design:
                    table.design[name] = design_column(reader)
                else:
                    _add(table, reader, reader.read(dates_are_levels=covariates))
            except InputError as error:
                if faults is None:
                    raise
                faults[name] = str(error)
        return table, findings

    table, findings = read({})
    if known := findings.known_codes():  # One column's codes are evidence for the others.
        table, findings = read(known)
    table.labels = dict(grid.labels)
    _leave_out_counters(table, rules)
    return table, findings


def _add(table: Table, reader: ColumnReader, column: Column | str) -> None:
    if isinstance(column, str):
        table.left_out[reader.name] = column
    elif box := as_tick_box(column):
        reader.findings.add("tick-box", TICK_BOX, box.name)
        table.columns.append(box)
    elif reason := identifiers.why_unusable(column):
        table.left_out[reader.name] = reason
    else:
        table.columns.append(column)


def design_column(reader: ColumnReader) -> Column:
    """Numbers are sorted by value and words by letter. Nothing in it is a code or an error."""
    rules = replace(
        reader.rules,
        kind="categorical",
        options=replace(reader.rules.options, skip_checks=("codes",)),
    )
    cells = replace(reader, rules=rules).cells()
    words = cells if isinstance(cells, Words) else words_of(cells)
    labels = [None if label.strip() in rules.marks else label.strip() for label in words.labels]
    column, _ = from_words(reader.name, words.codes, labels, respell=False)
    if isinstance(cells, Words):
        return column
    levels = sorted(column.levels, key=float)
    ranks = {level: rank for rank, level in enumerate(levels)}
    codes = recoded(column.values, [ranks[level] for level in column.levels])
    return replace(column, values=codes, levels=tuple(levels))


def _leave_out_counters(table: Table, rules: Mapping[str, ColumnRules]) -> None:
    counters = [
        column.name
        for column in table.columns
        if column.kind == "continuous" and identifiers.counts_rows(column.values)
    ]
    if len(counters) <= _MOST_COUNTERS and len(counters) < len(table.columns):
        free = [name for name in counters if not (rules[name].kind or rules[name].kept)]
        table.left_out |= dict.fromkeys(free, identifiers.IDENTIFIER)
        table.columns = [column for column in table.columns if column.name not in free]
