"""The table of a result as its graph saw it, with the columns that a question may name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from edgewise.causal.design import FOLLOW_UP, Design, apply_design
from edgewise.causal.knowledge import Knowledge
from edgewise.causal.lags import lag_name, lagged_table, split_lag
from edgewise.data.table import Column, Table
from edgewise.messages import InputError, resolve_name
from edgewise.result import Result


@dataclass(frozen=True)
class Variables:
    table: Table
    design: Design
    knowledge: Knowledge
    # The result's details["design"].
    settings: dict[str, Any]
    # The variables of the search, and the columns that were set aside from it.
    columns: dict[str, Column]
    # For each computed column, the variables of the search that it is computed from.
    parts: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, result: Result, table: Table, cause: str) -> "Variables":
        """A time series reaches as far back from the cause as the graph did from the present."""
        settings = result.details["design"]
        if lags := settings["lags"]:
            name, lag = split_lag(cause)
            if lag > lags:
                raise InputError(f"The graph looks back only as far as {lag_name(name, lags)}.")
            table = lagged_table(table, lags + lag, settings["series"])
        stated = result.run.get("settings", {})
        survival = stated.get("survival")
        knowledge = Knowledge(**stated.get("knowledge") or {})
        table, design = apply_design(
            table,
            cluster=settings.get("cluster") if settings.get("cluster") in table.design else None,
            sample_weights=settings.get("sample_weights"),
            survival=() if lags else None if survival is None else tuple(survival),
            keep=(*stated.get("targets", ()), *knowledge.required_names()),
            scored=False,
        )
        columns = {c.name: c for c in (*table.columns, *(twin.column for twin in table.twins))}
        parts: dict[str, tuple[str, ...]] = {t.column.name: (t.partner,) for t in table.twins}
        columns = {name: derived.column for name, derived in table.derived.items()} | columns
        parts |= {name: _sources(table, name) for name in table.derived}
        return cls(table, design, knowledge, settings, columns, parts)

    @property
    def lags(self) -> int:
        return int(self.settings["lags"])

    def resolve(self, name: str) -> str:
        """The column that the user meant, or an error that says why it is no variable."""
        table = self.table
        name = resolve_name(name, dict.fromkeys([*self.columns, *table.left_out, *table.design]))
        if name in self.columns:
            return name
        if table.left_out.get(name) == FOLLOW_UP:
            events = (o.name for o in self.design.survival.values() if o.time_name == name)
            raise InputError(
                f"{name} is a follow-up time. Ask about its event, {next(events, name)}."
            )
        reason = table.left_out.get(name, "it describes the study's design")
        raise InputError(f"{name} is not a variable in this table ({reason}).")

    def nodes(self, name: str) -> tuple[str, ...]:
        """The variables of the search that stand for a column."""
        return (name,) if name in self.table.names else self.parts[name]

    def named(self, names: Iterable[str]) -> list[Column]:
        return [self.columns[name] for name in names]


def _sources(table: Table, name: str) -> tuple[str, ...]:
    variables, found, pending = set(table.names), {name}, [name]
    while pending:
        if derived := table.derived.get(pending.pop()):
            pending += {*derived.sources} - found - variables
            found.update(derived.sources)
    return tuple(sorted((found & variables) - {name}))
