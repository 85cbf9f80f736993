"""The table's columns that are no nodes of the result, each with the reason."""

from collections.abc import Collection

from edgewise.causal.lags import split_lag
from edgewise.causal.options import CausalOptions
from edgewise.data.table import Table


def left_out(table: Table, listed: Collection[str], options: CausalOptions) -> list[dict[str, str]]:
    """The detail `left_out`. A lagged copy without an edge is no column of the table."""
    searched = [*table.names, *(twin.column.name for twin in table.twins)]
    present = (name for name in searched if not (options.lags and split_lag(name)[1]))
    steps = f"{options.depth} step{'s' * (options.depth != 1)}"
    reasons = (
        dict.fromkeys(table.design, "it describes the study's design")
        | table.left_out
        | dict.fromkeys(present, f"not within {steps} of a target (--depth)")
    )
    return [{"name": name, "reason": why} for name, why in reasons.items() if name not in listed]
