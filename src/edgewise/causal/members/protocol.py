"""What a committee member of the user's own sees and returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

import pandas as pd

Call = Literal["cause", "effect", "undecided", "neither"]
"""What a neighbour is to the variable. "undecided" is adjacent, in a direction left open."""


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """One variable and its neighbours, on which a `Member` votes.

    Attributes:
        variable: Its name.
        neighbours: Its parents and children as HITON-PC found them, the most strongly associated
            first. Many that depend on each other come in groups, each in a call of its own.
        data: Their columns and its own, in the table's units, with missing values, and the rows in
            a canonical order.

    Examples:
        Make one to try a member of your own:

        >>> frame = pd.read_csv("lucas/data.csv")[["Smoking", "Anxiety"]]
        >>> ew.Neighbourhood("Smoking", ("Anxiety",), frame).neighbours
        ('Anxiety',)
    """

    variable: str
    neighbours: tuple[str, ...]
    data: pd.DataFrame


class Member(Protocol):
    """What a committee member of your own must have.

    It may be called from several threads at once, and on a cluster it must pickle.

    Examples:
        >>> class Alphabet:
        ...     name = "alphabet"
        ...
        ...     def vote(self, around):
        ...         own = around.variable
        ...         return {n: "cause" if n < own else "effect" for n in around.neighbours}
        >>> members = ["pc", "ges", Alphabet()]
        >>> network = ew.learn_causal("lucas/data.csv", method="committee", members=members)
        >>> "vote_alphabet" in network.edges
        True
    """

    @property
    def name(self) -> str:
        """Its name in `weights` and in the columns of votes."""
        ...

    def vote(self, neighbourhood: Neighbourhood, /) -> Mapping[str, Call]:
        """Say what each neighbour is to the variable.

        Args:
            neighbourhood: The variable, its neighbours and their data.

        Returns:
            A call for each neighbour, by name. Leaving one out abstains on it.
        """
        ...
