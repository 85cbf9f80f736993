"""The public Effect, and the question that gives one."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from edgewise.api.tables import recorded_options
from edgewise.causal.effects.answer import Answer
from edgewise.causal.effects.estimation import estimate_effect
from edgewise.causal.effects.question import Question
from edgewise.causal.effects.variables import Variables
from edgewise.causal.lags import split_lag
from edgewise.data.table import Table
from edgewise.messages import InputError
from edgewise.report.outputs import check_output
from edgewise.report.spreadsheet import write_csv
from edgewise.result import Result
from edgewise.runtime.executor import Runtime
from edgewise.runtime.files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Effect(Answer):
    """What setting the cause does to the outcome, in the data's units, from `Network.effect`.

    The properties speak of the first change of the cause and level of the outcome, which for
    numbers and two-level columns is the only one. docs/effects.md lists the frames' columns.

    Attributes:
        cause: The variable that is changed.
        outcome: The variable that responds.
        estimates: A row for each change of the cause, level of the outcome and adjustment set.
        estimand: "all" or "treated", or "overlap" if narrowed to the rows with counterparts.
        population: The same in words.
        notes: What was decided, and cautions.
        curve: For a continuous or ordered cause, the dose-response curve.
        balance: For a cause with levels, how far the groups differ before and after weighting.
        horizon: For a censored outcome, the time at which the risks are compared.
        undecided: The variables that may confound or mediate, and that move the estimate.
        confounded: Whether the graph allows for a hidden common cause.
        coverage: The confidence level of the intervals.

    Examples:
        >>> network = ew.learn_causal("lucas/data.csv")
        >>> effect = network.effect("Smoking", "Lung_cancer", adjust=["Genetics"])
        >>> "{:.2f} ({:.2f} to {:.2f})".format(effect.estimate, *effect.interval)
        '0.53 (0.49 to 0.57)'
    """

    # How the graph was made, as in `Network.run`.
    run: dict[str, Any] = field(default_factory=dict)

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw a forest plot of the adjusted and the crude estimates.

        Args:
            ax: The axes to draw on. By default, those of a new figure.

        Returns:
            The matplotlib figure.
        """
        from edgewise.report.effect_figures import forest_plot

        return forest_plot(self, ax)

    def plot_curve(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the dose-response curve of a continuous or ordered cause, with its band.

        Args:
            ax: The axes to draw on. By default, those of a new figure.

        Returns:
            The matplotlib figure.
        """
        from edgewise.report.effect_figures import curve_plot

        if self.curve is None:
            raise InputError(f"{self.cause} is not continuous or ordered, so it has no curve.")
        return curve_plot(self, self.curve, ax)

    def save(self, path: str | os.PathLike[str], table: str = "estimates") -> None:
        """Write one of the frames as a CSV file.

        Args:
            path: The file.
            table: "estimates", "curve" or "balance".
        """
        frames = {"estimates": self.estimates, "curve": self.curve, "balance": self.balance}
        if (frame := frames.get(table)) is None:
            known = ", ".join(name for name, frame in frames.items() if frame is not None)
            raise InputError(f"This effect has no table {table!r}. It has: {known}.")
        if table == "estimates":
            frame = frame.assign(adjustment=frame["adjustment"].map(", ".join))
            frame.insert(0, "outcome", self.outcome)
            frame.insert(0, "cause", self.cause)
            frame = frame.assign(estimand=self.estimand, horizon=self.horizon)
        with replacing(check_output(path, self.run)) as scratch:
            write_csv(frame, scratch)


def find_effect(
    result: Result,
    table: Table,
    cause: str,
    outcome: str,
    *,
    adjust: str | Iterable[str] | None,
    reference: object,
    **settings: Any,
) -> Effect:
    if isinstance(adjust, str):
        adjust = (
            [adjust] if adjust in table.header else filter(None, map(str.strip, adjust.split(",")))
        )
    question = Question(
        str(cause),
        str(outcome),
        adjust=None if adjust is None else tuple(map(str, adjust)),
        reference=None if reference is None else str(reference),
        **settings,
    )
    with Runtime() as runtime:
        if result.details.get("targets") and adjust is None:
            result = _around_both(result, table, question, runtime)
        return Effect(**vars(estimate_effect(result, table, question, runtime)), run=result.run)


def _around_both(result: Result, table: Table, question: Question, runtime: Runtime) -> Result:
    """A graph around a target is learned again if it lacks either end's neighbours."""
    from edgewise.causal.engine import learn

    variables = Variables.of(result, table, question.cause)
    ends = [variables.resolve(name) for name in (question.cause, question.outcome)]
    nodes = [node for end in ends for node in variables.nodes(end)]
    targets = tuple(dict.fromkeys(split_lag(n)[0] if variables.lags else n for n in nodes))
    if (set(result.nodes["name"]) - set(result.details.get("rim", ()))).issuperset(targets):
        return result
    wider = learn(table, replace(recorded_options(result), targets=targets), runtime)
    return replace(wider, run=result.run)
