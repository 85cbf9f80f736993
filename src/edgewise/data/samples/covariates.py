"""Covariates: a typed table with sample IDs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from edgewise.data.audit.table import audit_grid
from edgewise.data.columns.levels import level_key
from edgewise.data.columns.reader import ColumnReader
from edgewise.data.columns.rules import column_rules
from edgewise.data.findings import Findings
from edgewise.data.grid import Grid
from edgewise.data.layer import Covariates
from edgewise.data.layout.orientation import Reading, samples_in_rows
from edgewise.data.options import ReadOptions
from edgewise.data.table import Column, Table
from edgewise.messages import InputError, resolve_name


def build_covariates(
    grid: Grid, reading: Reading, options: ReadOptions, fitted: Mapping[str, Sequence[str]] | None
) -> Covariates:
    """`fitted` names the covariates of a model, each with its levels, or none if it is a number."""
    grid = samples_in_rows(grid, reading)
    if fitted is not None:
        return Covariates(_as_fitted(grid, options, fitted), reading.ids)
    return Covariates(audit_grid(grid, options, covariates=True), reading.ids)


def _as_fitted(grid: Grid, options: ReadOptions, fitted: Mapping[str, Sequence[str]]) -> Table:
    grid.check_names()
    rules, findings = column_rules(options, grid.names, strict=False), Findings(grid.origin)
    columns = []
    for name, levels in fitted.items():
        own = resolve_name(name, grid.names, "covariate")
        kind = "categorical" if levels else "continuous"
        reader = ColumnReader(grid, grid.names.index(own), replace(rules[own], kind=kind), findings)
        column = reader.read()
        if not isinstance(column, Column):
            raise InputError(f"The covariate {name} cannot be used ({column}).")
        spelling = {level_key(level): level for level in levels}
        respelt = tuple(spelling.get(level_key(level), level) for level in column.levels)
        columns.append(replace(column, name=name, levels=respelt))
    return Table(columns, grid.rows, findings.notes(), header=tuple(grid.names))
