"""The answer to a question about an effect."""

import json
import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from edgewise.causal.effects.wording import describe
from edgewise.messages import Note, printable

_IN_JSON = (
    *("cause", "outcome", "estimate", "interval", "range", "crude", "identified", "adjustment"),
    *("undecided", "estimand", "population", "horizon", "rows", "coverage"),
)


@dataclass(frozen=True, repr=False, eq=False)
class Answer:
    """What setting the cause does to the outcome, in the data's units.

    `estimates` has a row for each `change` of the cause, each `level` of the outcome whose risk is
    given, and each `adjustment` set. The properties speak of the first change and level, which for
    numbers and two-level columns is the only one. docs/effects.md lists the frames' columns.
    """

    cause: str
    outcome: str
    estimates: pd.DataFrame
    # "all" or "treated", or "overlap" where either was narrowed to the rows with counterparts.
    estimand: str
    # The same in words.
    population: str
    notes: list[Note]
    # For a continuous or ordered cause: the dose-response curve.
    curve: pd.DataFrame | None = None
    # For a cause with levels: how far the groups differ, before and after weighting.
    balance: pd.DataFrame | None = None
    # For a censored outcome: the time at which the risks are compared.
    horizon: float | None = None
    # The variables that may confound or mediate and that move the estimate, the most telling first.
    undecided: tuple[str, ...] = ()
    # Whether the graph allows for a hidden common cause, so that `estimates` are associations.
    confounded: bool = False
    coverage: float = 0.95

    @property
    def identified(self) -> bool:
        """Whether knowledge and the graph leave just one answer."""
        return len(self._first) == 1 and not self.confounded

    @property
    def estimate(self) -> float:
        """The difference in means or in risks, or the slope, with `adjustment` adjusted for."""
        return math.nan if self.confounded else float(self._first["estimate"].iloc[0])

    @property
    def adjustment(self) -> tuple[str, ...]:
        """The variables adjusted for, any undecided ones among them."""
        return tuple(self._first["adjustment"].iloc[0])

    @property
    def interval(self) -> tuple[float, float]:
        """The confidence interval. With undecided variables, it spans those of all the answers."""
        return self._span("low", "high")

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest of the answers."""
        return self._span("estimate", "estimate")

    @property
    def crude(self) -> float:
        """The estimate with nothing adjusted for."""
        return float(self._first["crude"].iloc[0])

    @property
    def rows(self) -> int:
        """The number of rows behind the estimate."""
        return int(self._first["rows"].iloc[0])

    def to_json(self) -> str:
        """Give everything as JSON.

        Returns:
            The text, with null for a number that is not defined.
        """
        record: dict[str, Any] = {name: getattr(self, name) for name in _IN_JSON}
        for name in ("estimates", "curve", "balance"):
            frame = getattr(self, name)
            record[name] = None if frame is None else frame.to_dict("records")
        record["notes"] = [vars(note) for note in self.notes]
        return json.dumps(json.loads(json.dumps(record), parse_constant=lambda _: None), indent=2)

    def __repr__(self) -> str:
        return printable(describe(self))

    @property
    def _first(self) -> pd.DataFrame:
        keys = self.estimates[["change", "level"]].fillna("")
        return self.estimates[(keys == keys.iloc[0]).all(axis=1)]

    def _span(self, low: str, high: str) -> tuple[float, float]:
        if self.confounded:
            return math.nan, math.nan
        return float(self._first[low].min()), float(self._first[high].max())
