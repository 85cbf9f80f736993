"""A study's design: clusters of rows, survey weights and censored outcomes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.columns import numbers_of, take_rows
from edgewise.causal.survival.outcomes import Survival, find_outcomes
from edgewise.causal.survival.score import risk_score
from edgewise.data.columns.identifiers import why_unusable
from edgewise.data.table import MISSING_LEVEL, Column, Table
from edgewise.messages import InputError, Note, resolve_name

FOLLOW_UP = "follow-up time"


@dataclass(frozen=True)
class Design:
    """What the rows of a table are, beyond their variables."""

    # Each row's cluster, numbered from 0 with none skipped. A row without a label is its own.
    clusters: Ints | None = None
    # Each row's weight: above 0, with a mean of 1.
    weights: Floats | None = None
    # The censored outcomes, by the name of their event.
    survival: dict[str, Survival] = field(default_factory=dict)
    cluster_name: str | None = None
    weights_name: str | None = None

    def details(self) -> dict[str, Any]:
        """The names behind it, for a result's details."""
        return {
            "cluster": self.cluster_name,
            "sample_weights": self.weights_name,
            "survival": [
                {"time": outcome.time_name, "event": name, "level": outcome.level}
                for name, outcome in self.survival.items()
            ],
        }


def apply_design(
    table: Table,
    *,
    cluster: str | None = None,
    sample_weights: str | None = None,
    survival: tuple[str, ...] | None = None,
    keep: Collection[str] = (),
    scored: bool = True,
) -> tuple[Table, Design]:
    """The table to learn from, and the design of its rows.

    The cluster and the weights are among the table's design columns. `survival` is (time, event),
    () for no censored outcome, or None to go by the usual names, which spares a time in `keep`.
    Rows without weight are dropped, and a censored outcome becomes a score that rises with risk,
    or unless `scored` just its event.
    """
    weights = None
    if sample_weights is not None:
        sample_weights = resolve_name(sample_weights, table.design)
        table, weights = _weighted(table, table.design[sample_weights])
    cluster = table.cluster if cluster is None else resolve_name(cluster, table.design)
    clusters = None if cluster is None else _clusters(table.design[cluster])
    outcomes, notes = find_outcomes(table, survival, keep, clusters)
    table = replace(table, cluster=cluster, notes=[*table.notes, *notes])
    design = Design(clusters, weights, outcomes, cluster, sample_weights)
    return (_with_outcomes(table, design, scored) if outcomes else table), design


def _clusters(column: Column) -> Ints:
    codes = column.values.astype(np.int64)
    unlabelled = codes == MISSING_LEVEL
    codes[unlabelled] = len(column.levels) + np.arange(unlabelled.sum())
    if len(column.levels) < 2:
        raise InputError(f"The cluster column {column.name} must tell two or more clusters apart.")
    return np.unique(codes, return_inverse=True)[1]


def _weighted(table: Table, column: Column) -> tuple[Table, Floats]:
    weights = numbers_of(column)
    if weights is None or (weights < 0).any() or np.isinf(weights).any():
        raise InputError(f"The weights in {column.name} must be numbers that are not negative.")
    rows = np.flatnonzero(weights > 0)
    if len(rows) < 2:
        raise InputError(f"{column.name} gives a weight above 0 to {len(rows)} rows.")
    if dropped := table.rows - len(rows):
        message = f"{dropped:,} rows are left out, as their weight {column.name} is 0 or missing."
        table = _with_rows(table, rows)
        table.notes = [*table.notes, Note("weightless-rows", message, (column.name,))]
    return table, weights[rows] / weights[rows].mean()


def _with_rows(table: Table, rows: Ints) -> Table:
    columns = [take_rows(column, rows) for column in table.columns]
    table = replace(
        table,
        columns=columns,
        rows=len(rows),
        twins=[replace(twin, column=take_rows(twin.column, rows)) for twin in table.twins],
        derived={
            name: replace(derived, column=take_rows(derived.column, rows))
            for name, derived in table.derived.items()
        },
        design={name: take_rows(column, rows) for name, column in table.design.items()},
    )
    return _without(table, {c.name: why for c in columns if (why := why_unusable(c))})


def _without(table: Table, reasons: dict[str, str]) -> Table:
    """Leave these columns out, and their copies with them."""
    partners = {twin.column.name: twin.partner for twin in table.twins}
    reasons = {partners[name]: why for name, why in reasons.items() if name in partners} | reasons
    reasons = {twin: reasons[of] for twin, of in partners.items() if of in reasons} | reasons
    return replace(
        table,
        derived={
            name: derived
            for name, derived in table.derived.items()
            if reasons.keys().isdisjoint((name, *derived.sources))
        },
        columns=[column for column in table.columns if column.name not in reasons],
        twins=[twin for twin in table.twins if twin.column.name not in reasons],
        left_out=table.left_out | reasons,
    )


def _with_outcomes(table: Table, design: Design, scored: bool) -> Table:
    reasons = {name: f"copy of the event {name}" for name in design.survival}
    reasons |= {outcome.time_name: FOLLOW_UP for outcome in design.survival.values()}
    table = _without(table, reasons)
    scores = [
        Column(
            name,
            "continuous",
            risk_score(outcome, table.columns, design.weights) if scored else outcome.event * 1.0,
        )
        for name, outcome in design.survival.items()
    ]
    return replace(
        table,
        columns=sorted([*table.columns, *scores], key=lambda column: column.name),
        left_out={n: why for n, why in table.left_out.items() if n not in design.survival},
    )
