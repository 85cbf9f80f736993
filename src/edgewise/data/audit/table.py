"""From a grid to a typed table without the columns that would mislead."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from edgewise.data import limits
from edgewise.data.audit.rare import pool_rare_levels
from edgewise.data.audit.redundancy import find_redundant
from edgewise.data.columns import identifiers
from edgewise.data.columns.identifiers import IDENTIFIER
from edgewise.data.columns.levels import from_words, recoded
from edgewise.data.columns.reader import ColumnReader
from edgewise.data.columns.rules import Rules, column_rules
from edgewise.data.findings import Findings
from edgewise.data.grid import UNNAMED, Grid, Words, words_of
from edgewise.data.options import ReadOptions
from edgewise.data.table import Column, Table, Twin
from edgewise.messages import InputError, resolve_name

# More columns than this that number the rows are ranks.
_MOST_COUNTERS = 2


def audit_grid(
    grid: Grid,
    options: ReadOptions,
    *,
    keep: Iterable[str] = (),
    design: Iterable[str] = (),
    covariates: bool = False,
    faults: dict[str, str] | None = None,
) -> Table:
    """With `faults`, a column that cannot be read is listed there instead of raising an error."""
    remedy = "If its variables are in rows, transpose it."
    limits.check_width(len(grid.names), limits.MOST_TABLE_COLUMNS, grid.origin, remedy)
    grid.check_names()
    rules = column_rules(options, grid.names, strict=not covariates)
    needed = {resolve_name(name, grid.names) for name in keep}
    apart = {resolve_name(name, grid.names) for name in design}
    findings = Findings(grid.origin if covariates else "")
    table = Table([], grid.rows, list(grid.notes), header=tuple(grid.names))
    for at, name in sorted(enumerate(grid.names), key=lambda entry: entry[1]):
        reader = ColumnReader(grid, at, rules[name], findings)
        if name in apart:
            table.design[name] = _design_column(reader)
            continue
        try:
            column = reader.read(dates_are_levels=covariates)
        except InputError as error:
            if faults is None:
                raise
            faults[name] = str(error)
            continue
        if isinstance(column, str):
            table.left_out[name] = column
        elif reason := identifiers.why_unusable(column):
            table.left_out[name] = reason
        else:
            table.columns.append(column)
    _leave_out_counters(table, rules)
    _set_aside(table, needed, {name for name in grid.names if rules[name].kept}, options, findings)
    _check_needed(table, needed)
    if "rare" not in options.skip_checks and not covariates:
        table.columns = [
            pool_rare_levels(column, findings, declared=bool(rules[column.name].kind))
            if column.levels
            else column
            for column in table.columns
        ]
    for name, reason in list(table.left_out.items()):
        # Row names, and separators at the ends of lines, are not worth a note.
        if reason in (identifiers.EMPTY, IDENTIFIER) and name.startswith(UNNAMED):
            del table.left_out[name]
    identifiers.note_left_out(table.left_out, findings)
    table.notes += findings.notes()
    return table


def _design_column(reader: ColumnReader) -> Column:
    """Numbers are sorted by value and words by letter. Nothing in it is a code or an error."""
    rules = replace(reader.rules, kind="categorical")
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


def _leave_out_counters(table: Table, rules: Mapping[str, Rules]) -> None:
    counters = [
        column.name
        for column in table.columns
        if column.kind == "continuous" and identifiers.counts_rows(column.values)
    ]
    if len(counters) <= _MOST_COUNTERS and len(counters) < len(table.columns):
        free = [name for name in counters if not (rules[name].kind or rules[name].kept)]
        table.left_out |= dict.fromkeys(free, IDENTIFIER)
        table.columns = [column for column in table.columns if column.name not in free]


def _set_aside(
    table: Table, needed: set[str], kept: set[str], options: ReadOptions, findings: Findings
) -> None:
    found = find_redundant(table.columns, needed | kept, options, findings)
    # Categories may copy each other, but a measurement that is its own cause explains nothing.
    measured = {column.name for column in table.columns if column.kind == "continuous"}
    for first, second in map(sorted, found.clashes):
        if {first, second} <= (needed & measured) - kept:
            raise InputError(
                f"{first} and {second} are copies of each other. Name only one of them."
            )
    table.twins = [Twin(c, found.twins[c.name]) for c in table.columns if c.name in found.twins]
    table.left_out |= {name: f"total: {equation}" for name, equation in found.totals.items()}
    aside = found.twins.keys() | found.totals.keys()
    table.columns = [column for column in table.columns if column.name not in aside]


def _check_needed(table: Table, needed: set[str]) -> None:
    for name in sorted(needed):
        if reason := table.left_out.get(name):
            hopeless = reason in (identifiers.EMPTY, identifiers.CONSTANT, identifiers.IGNORED)
            advice = (
                ""
                if hopeless
                else " If it is a variable, declare it --categorical or --continuous."
            )
            raise InputError(f"{name} is needed, but it cannot be used ({reason}).{advice}")
        if name in table.design:
            raise InputError(f"{name} describes the design, so it cannot be a variable as well.")
