"""From a grid to a typed table without the columns that would mislead."""

from collections.abc import Iterable

import numpy as np

from edgewise.data import headings, limits
from edgewise.data.audit.one_hot import find_groups
from edgewise.data.audit.rare import pool_rare_levels
from edgewise.data.audit.redundancy import find_redundant
from edgewise.data.columns import identifiers
from edgewise.data.columns.identifiers import IDENTIFIER
from edgewise.data.columns.rules import column_rules
from edgewise.data.columns.table import typed_table
from edgewise.data.findings import NoteCollector
from edgewise.data.grid import UNNAMED, Grid
from edgewise.data.options import ReadOptions
from edgewise.data.table import Column, Derived, Table, Twin
from edgewise.messages import InputError, resolve_name

_MOST_COMPARED = 500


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
    kept = {name for name in grid.names if rules[name].kept}
    apart = {resolve_name(name, grid.names) for name in design}
    table, findings = typed_table(grid, rules, apart, covariates=covariates, faults=faults)
    keep = list(keep)
    if "derived" not in options.skip_checks and not covariates:
        _join_indicators(table, {name.strip().casefold() for name in keep}, kept, findings)
    needed = {resolve_name(name, dict.fromkeys([*grid.names, *table.names])) for name in keep}
    if not covariates:  # Projecting a redundant covariate out a second time changes nothing.
        _set_aside(table, needed, kept, options, findings)
        _note_strangers(table, findings)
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


def _join_indicators(
    table: Table, needed: set[str], kept: set[str], findings: NoteCollector
) -> None:
    """One variable for each one-hot group. An indicator that is needed stands for its group."""
    columns = {column.name: column for column in table.columns}
    taken = set(table.header)
    for category, members in find_groups(table.columns, taken):
        names = [member.name for member in members]
        if not kept.isdisjoint(names):
            continue
        taken.add(category.name)
        staying = [name for name in names if name.casefold() in needed]
        for member in members:
            sources = tuple(name for name in staying if name != member.name)
            table.derived[member.name] = Derived(member, (category.name, *sources))
            if member.name not in staying:
                table.left_out[member.name] = f"indicator: a level of {category.name}"
                del columns[member.name]
        if staying:
            template = "Set aside as other levels of a category that is needed: {}."
            for name in sorted({*names} - {*staying}):
                findings.add("one-hot", template, name)
        else:
            columns[category.name] = category
            template = "0/1 columns were joined into one category: {}. --keep COLUMN parts them."
            shown = f"{category.name} (from {len(names)} columns)"
            findings.add("one-hot", template, category.name, *names, shown=shown)
    table.columns = [columns[name] for name in sorted(columns)]


def _set_aside(
    table: Table, needed: set[str], kept: set[str], options: ReadOptions, findings: NoteCollector
) -> None:
    columns = {column.name: column for column in table.columns}
    compared = [c for c in table.columns if not (c.name in kept and _labels_rows(c))]
    found = find_redundant(compared, needed | kept, options, findings, formulas=True)
    # Categories may copy each other, but a measurement that is its own cause explains nothing.
    measured = {column.name for column in table.columns if column.kind == "continuous"}
    for first, second in map(sorted, found.clashes):
        if {first, second} <= (needed & measured) - kept:
            raise InputError(
                f"{first} and {second} are copies of each other. Name only one of them."
            )
    table.twins = [Twin(c, found.twins[c.name]) for c in table.columns if c.name in found.twins]
    table.left_out |= found.reasons
    table.derived |= {name: Derived(columns[name], of) for name, of in found.sources.items()}
    aside = found.twins.keys() | found.reasons.keys()
    table.columns = [column for column in table.columns if column.name not in aside]


def _labels_rows(column: Column) -> bool:
    """An ID that the user keeps is no copy of whatever else differs in every row."""
    if column.kind == "continuous":
        return headings.is_sample_name(column.name) or identifiers.counts_rows(column.values)
    return headings.is_sample_name(column.name) or 2 * len(column.levels) > len(column.values)


def _note_strangers(table: Table, findings: NoteCollector) -> None:
    """Name the columns that are never filled in one row."""
    if len(table.columns) > _MOST_COMPARED:
        return
    step = max(1, table.rows // 2000)

    def filled(column: Column, rows: slice) -> np.ndarray:
        values = column.values[rows]
        return np.asarray(values >= 0 if column.levels else values == values)

    incomplete = [c for c in table.columns if not filled(c, slice(None, None, step)).all()]
    probe = np.array([filled(column, slice(None, None, step)) for column in incomplete], np.float32)
    named: set[str] = set()
    for a, b in np.argwhere(np.triu(probe @ probe.T == 0, 1)).tolist() if incomplete else ():
        first, second = incomplete[a], incomplete[b]
        fresh = not named.issuperset((first.name, second.name))
        if fresh and not (filled(first, slice(None)) & filled(second, slice(None))).any():
            named |= {first.name, second.name}
            template = (
                "These columns share no row, so no edge between them can be found: {}. If one "
                "record is spread over several rows, give them one ID."
            )
            shown = f"{first.name} and {second.name}"
            findings.add("no-shared-row", template, first.name, second.name, shown=shown)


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
