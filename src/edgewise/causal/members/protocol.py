"""What a committee member of the user's own sees and returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

import pandas as pd

# What a neighbour is to the variable. "undecided" is adjacent, in a direction left open.
Call = Literal["cause", "effect", "undecided", "neither"]


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    variable: str
    # Its parents and children as HITON-PC found them, the most strongly associated first. Many
    # that depend on each other come in groups, each in a call of its own.
    neighbours: tuple[str, ...]
    # Their columns, in the table's units, with missing values, and the rows in a canonical order.
    data: pd.DataFrame


class Member(Protocol):
    """It may be called from several threads at once, and on a cluster it must pickle."""

    @property
    def name(self) -> str: ...

    def vote(self, neighbourhood: Neighbourhood, /) -> Mapping[str, Call]:
        """A call for each neighbour, by name. Leaving one out abstains on it."""
        ...
