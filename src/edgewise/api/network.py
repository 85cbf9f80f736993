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
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from edgewise.api.effect import Effect


class Network:
    """A learned graph, from `learn_causal`, `load` or `ChainGraph.network`.

    docs/results.md lists the columns of its frames. In a notebook it shows its report.

    Examples:
        >>> network = ew.learn_causal("lucas/data.csv")
        >>> network.edges.query("target == 'Coughing'")[["source", "kind"]].to_numpy().tolist()
        [['Allergy', 'directed'], ['Lung_cancer', 'directed']]
        >>> network.plot(around="Lung_cancer").savefig("lung.pdf")
        >>> network.to_adjacency().shape
        (12, 12)
    """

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
        """The frame behind nodes.csv."""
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
        """Estimate the total effect of one variable on another, adjusted for their confounders.

        Args:
            cause: The variable that is changed.
            outcome: The variable that responds.
            data: Another table. By default, the one that the graph was learned from.
            adjust: Your own confounders; `[]` adjusts for nothing. By default, they follow from the
                knowledge and the graph.
            estimand: Whose average effect: that of all rows, or of the treated.
            reference: The level or dose to compare with. By default, one such as control.
            horizon: For a censored outcome, the time at which risks are compared.

        Returns:
            The estimate, with its interval and what was adjusted for.
        """
        from edgewise.api.effect import find_effect

        table = self._data(data, "An effect")
        asked = {"estimand": estimand, "reference": reference, "horizon": horizon}
        return find_effect(self.result, table, cause, outcome, adjust=adjust, **asked)

    def plot(
        self,
        *,
        around: str | Iterable[str] | None = None,
        depth: int = 1,
        layer: str | None = None,
        whole: bool = False,
        curve: tuple[str, str] | None = None,
        legend: bool = True,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw the report's overview, or one of `around`, `layer`, `whole` and `curve`.

        Args:
            around: Draw the neighbourhood of this variable, or these.
            depth: How many edges that neighbourhood reaches.
            layer: Draw one layer's own network.
            whole: Draw every edge of a large graph, up to 1,000.
            curve: Draw the fitted curve of this (cause, effect) in place of the graph.
            legend: Explain the marks under the graph.
            ax: The axes to draw on. By default, those of a new figure.

        Returns:
            The matplotlib figure.
        """
        from edgewise.report.figure import plot

        return plot(
            self.result,
            around=around,
            depth=depth,
            layer=layer,
            whole=whole,
            curve=curve,
            legend=legend,
            ax=ax,
        )

    def export(
        self, format: str, path: str | os.PathLike[str] | None = None, data: Any = None
    ) -> str:
        """Give the graph in another tool's format.

        Args:
            format: graphml, dot, dagitty, tetrad, bnlearn, bif or adjacency.
            path: A file to write it to as well.
            data: For bif, the table to fit the probabilities to. By default, the run's own.

        Returns:
            The text.
        """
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
        """Convert to NetworkX, which needs the extra `networkx`.

        Returns:
            A graph with the frames' columns as attributes; see docs/exports.md.
        """
        from edgewise.report.exports import to_networkx

        return to_networkx(self.result)

    def to_adjacency(self, *, weighted: bool = False) -> pd.DataFrame:
        """Convert to an adjacency matrix.

        Args:
            weighted: Give each edge's weight in place of 1.

        Returns:
            A labelled frame in which the row acts on the column.
        """
        from edgewise.report.exports import to_adjacency

        return to_adjacency(self.result, weighted=weighted)

    def to_dag(self) -> Any:
        """Choose one DAG of the equivalence class.

        Returns:
            The NetworkX graph that DoWhy takes.
        """
        from edgewise.report.exports import to_dag

        return to_dag(self.result)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a result folder with its report, which `load` opens.

        Args:
            path: The folder.
        """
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
