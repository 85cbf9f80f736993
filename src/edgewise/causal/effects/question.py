"""A question about an effect."""

from dataclasses import dataclass
from typing import Literal

from edgewise.checks import check_choice, check_number

Estimand = Literal["all", "treated"]


@dataclass(frozen=True)
class Question:
    """Checked when made. Names are checked later, against the table."""

    cause: str
    outcome: str
    # The user's own adjustment set, in place of the one that knowledge and the graph give.
    adjust: tuple[str, ...] | None = None
    # Whose average effect: that of all rows, or of those that are not at the reference level.
    estimand: Estimand = "all"
    # The level or dose of the cause that the others are compared with.
    reference: str | None = None
    # For a censored outcome, the time at which risks are compared.
    horizon: float | None = None
    coverage: float = 0.95

    def __post_init__(self) -> None:
        check_choice("estimand", self.estimand, ("all", "treated"))
        check_number("coverage", self.coverage, 0, 1, inclusive=False)
        if self.horizon is not None:
            check_number("horizon", self.horizon, 0, inclusive=False)
