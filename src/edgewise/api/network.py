"""The public Network."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from edgewise.data.table import Table
from edgewise.messages import InputError, Note, printable
from edgewise.report.folder import Writers, save_result
from edgewise.report.summary import summarise
from edgewise.result import Result
from edgewise.runtime.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from edgewise.api.effect import Effect


class Network:
    """A learned graph. docs/results.md lists the columns of its frames."""

    def __init__(self, result: Result, *, table: Table | None = None) -> None:
        self.result = result
        # What a saved folder needs besides the result: for layers, the model.
        self.files: Writers = {}
        self._table = table

    @property
    def edges(self) -> pd.DataFrame:
        """The frame behind edges.csv."""
        return self.result.edges

    @property
    def nodes(self) -> pd.DataFrame:
        return self.result.nodes

    @property
    def notes(self) -> list[Note]:
        """What was decided about the data, and cautions."""
        return self.result.notes

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Further frames by name, such as a layers result's `paths`."""
        return self.result.tables

    @property
    def targets(self) -> dict[str, dict[str, list[str]]]:
        """Each target's `causes`, `effects`, `undecided` neighbours and Markov `blanket`."""
        return dict(self.result.details.get("targets", {}))

    @property
    def run(self) -> dict[str, Any]:
        """How it was made: command, settings, inputs, versions and timings."""
        return self.result.run

    def effect(
        self,
        cause: str,
        outcome: str,
        data: Any = None,
        *,
        adjust: str | Iterable[str] | None = None,
        estimand: Literal["all", "treated"] = "all",
        reference: object = None,
        horizon: float | None = None,
    ) -> "Effect":
        """The total effect of the cause on the outcome, adjusted for their confounders.

        It uses the table that the graph was learned from, unless `data` gives another. `adjust` is
        your own set of confounders, `estimand` says whose average effect is meant, `reference` is
        the level or dose to compare with, and `horizon` the time of a censored outcome's risk.
        """
        from edgewise.api.effect import find_effect

        table = self._data(data, "An effect")
        asked = {"estimand": estimand, "reference": reference, "horizon": horizon}
        return find_effect(self.result, table, cause, outcome, adjust=adjust, **asked)

    def plot(self, **options: Any) -> "Figure":
        """A matplotlib figure. Options: around, depth, layer, whole, curve, legend and ax."""
        from edgewise.report.figure import plot

        return plot(self.result, **options)

    def export(
        self, format: str, path: str | os.PathLike[str] | None = None, data: Any = None
    ) -> str:
        """The graph in another tool's format, also written to `path` if one is given."""
        from edgewise.report import exports
        from edgewise.report.outputs import check_output

        output = None if path is None else check_output(path, self.run, [data])
        table = self._data(data, "BIF") if format.lower() == "bif" else None
        text = exports.to_text(self.result, format, table)
        if output:
            with replacing(output) as scratch:
                scratch.write_text(text, encoding="utf-8", newline="")
        return text

    def to_networkx(self) -> Any:
        from edgewise.report.exports import to_networkx

        return to_networkx(self.result)

    def to_adjacency(self, *, weighted: bool = False) -> pd.DataFrame:
        """A labelled frame in which the row acts on the column."""
        from edgewise.report.exports import to_adjacency

        return to_adjacency(self.result, weighted=weighted)

    def to_dag(self) -> Any:
        """One DAG of the equivalence class, as the NetworkX graph that DoWhy takes."""
        from edgewise.report.exports import to_dag

        return to_dag(self.result)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a result folder, which `edgewise.load` opens."""
        save_result(self.result, path, self.files)

    def __repr__(self) -> str:
        return printable(summarise(self.result))

    def _repr_html_(self) -> str:
        from edgewise.report.page import embed

        return embed(self.result)

    def _data(self, data: Any, purpose: str) -> Table:
        from edgewise.api.tables import table_of

        if self.result.engine != "causal":
            raise InputError(f"{purpose} needs a result of the causal engine, not of layers.")
        if data is None and self._table is not None:
            return self._table
        return table_of(self.result, data)
