"""Covariates: a typed table with sample IDs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from edgewise.data.audit.table import audit_grid
from edgewise.data.columns.codes import HIGH_CODES
from edgewise.data.columns.levels import level_key
from edgewise.data.columns.reader import ColumnReader
from edgewise.data.columns.rules import column_rules
from edgewise.data.columns.ticks import as_tick_box
from edgewise.data.findings import NoteCollector
from edgewise.data.grid import Grid
from edgewise.data.layer import CovariateTable
from edgewise.data.layout.orientation import Orientation, samples_in_rows
from edgewise.data.numbers import parse_number
from edgewise.data.options import ReadOptions
from edgewise.data.table import Column, Table
from edgewise.messages import InputError, resolve_name


def build_covariates(
    grid: Grid,
    reading: Orientation,
    options: ReadOptions,
    fitted: Mapping[str, Sequence[str]] | None,
) -> CovariateTable:
    """`fitted` names the covariates of a model, each with its levels, or none if it is a number."""
    grid = samples_in_rows(grid, reading)
    if fitted is not None:
        return CovariateTable(_as_fitted(grid, options, fitted), reading.ids)
    return CovariateTable(audit_grid(grid, options, covariates=True), reading.ids)


def _as_fitted(grid: Grid, options: ReadOptions, fitted: Mapping[str, Sequence[str]]) -> Table:
    grid.check_names()
    rules, findings = column_rules(options, grid.names, strict=False), NoteCollector(grid.origin)
    columns = []
    for name, levels in fitted.items():
        own = resolve_name(name, grid.names, "covariate")
        at, kind = grid.names.index(own), "categorical" if levels else "continuous"
        rule = replace(rules[own], kind=kind, not_missing=rules[own].not_missing | {*levels})
        if levels and (codes := _unfitted_codes(grid.texts(at), levels)):
            rule = replace(rule, missing=rule.missing | codes)
            template = "Codes that are none of the model's levels were read as missing in {}."
            findings.add("missing-code", template, name)
        column = ColumnReader(grid, at, rule, findings).read()
        if isinstance(column, Column) and tuple(levels) == ("0", "1"):
            column = as_tick_box(column) or column
        if not isinstance(column, Column):
            raise InputError(f"The covariate {name} cannot be used ({column}).")
        spelling = {level_key(level): level for level in levels}
        respelt = tuple(spelling.get(level_key(level), level) for level in column.levels)
        columns.append(replace(column, name=name, levels=respelt))
    return Table(columns, grid.rows, findings.notes(), header=tuple(grid.names))


def _unfitted_codes(texts: Sequence[str], levels: Sequence[str]) -> set[str]:
    """Refusals such as 9 or -1 beside a short scale, which the fit took for missing too."""
    if len(levels) > 6 or not all(map(str.isdecimal, levels)):
        return set()
    values = {text: parse_number(text) for text in {*texts}}
    top = max(map(parse_number, levels))
    return {
        text
        for text, value in values.items()
        if level_key(text) not in levels
        and ((value in HIGH_CODES and value > top + 1) or (value < 0 and value % 1 == 0))
    }
