"""A typed, audited table: what the causal engine learns from, and how covariates are held."""

from dataclasses import dataclass, field
from typing import Literal

from edgewise.arrays import Array
from edgewise.messages import Note

Kind = Literal["continuous", "categorical", "ordinal"]
MISSING_LEVEL = -1


@dataclass(frozen=True)
class Column:
    """One variable, in the data's own units.

    A continuous column holds float64, NaN where missing. The others hold indices into `levels`,
    in a signed integer type, MISSING_LEVEL where missing. Every level occurs; ordinal levels are
    in their declared or natural order, and categorical ones are sorted (numbers by value).
    """

    name: str
    kind: Kind
    values: Array
    levels: tuple[str, ...] = ()
    # Categorical only because its numbers take few values, so they may well be ordered.
    numbered: bool = False
    # Continuous only because a trend or a season was taken from its levels.
    detrended_levels: bool = False


@dataclass(frozen=True)
class Twin:
    """A copy of another column. It leaves the search but stays in the result."""

    column: Column
    partner: str


@dataclass(frozen=True)
class Derived:
    """A column that others settle: a sum, product, ratio, band, indicator or copy of them."""

    column: Column
    sources: tuple[str, ...]


@dataclass
class Table:
    """The usable columns, sorted by name so that their order in the file cannot matter."""

    columns: list[Column]
    rows: int
    notes: list[Note] = field(default_factory=list)
    twins: list[Twin] = field(default_factory=list)
    # Columns that are no variables, each with the reason: an identifier, a constant, a total.
    left_out: dict[str, str] = field(default_factory=dict)
    # Every such column, by name. Twins are here too, and so is one that had to stay a variable.
    derived: dict[str, Derived] = field(default_factory=dict)
    # The wording that the file itself gives for a column, such as Stata's variable label.
    labels: dict[str, str] = field(default_factory=dict)
    # Columns that describe the design (interventions, series), as categories and unaudited.
    design: dict[str, Column] = field(default_factory=dict)
    # The design column that says whose rows belong together: an ID that repeats.
    cluster: str | None = None
    # Every name in the file's order, for settings that refer to a column by its number.
    header: tuple[str, ...] = ()
    # If asked for: the columns of dates, as numbers that rise with time, NaN where missing.
    # None is a column in which day and month cannot be told apart.
    dates: dict[str, Array | None] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]
