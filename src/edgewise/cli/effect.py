"""edgewise effect."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import edgewise
from edgewise.cli.terminal import say
from edgewise.messages import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURES = (".pdf", ".svg", ".png")


def effect(
    folder: Path,
    cause: str,
    outcome: str,
    /,
    *,
    adjust: tuple[str, ...] | None = None,
    estimand: Literal["all", "treated"] = "all",
    reference: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    horizon: float | None = None,
    data: Path | None = None,
    json: bool = False,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    plot: Path | None = None,
    curve: Path | None = None,
) -> None:
    """Estimate the effect of one variable on another, adjusted for their confounders.

    Args:
        folder: The result folder of edgewise causal.
        cause: The variable that is changed.
        outcome: The variable that responds.
        adjust: Your own confounders, with commas between them; "" adjusts for nothing.
        estimand: Whose average effect: that of all rows, or of the treated.
        reference: The level or dose of the cause to compare with (one such as control or placebo).
        horizon: For a censored outcome, the time at which risks are compared.
        data: The table, if the recorded input has moved or another is wanted.
        json: Print everything as JSON.
        output: Write the estimates to this CSV file.
        plot: Draw a forest plot in this PDF, SVG or PNG file.
        curve: Draw the dose-response curve in this PDF, SVG or PNG file, or write it as CSV.
    """
    from edgewise.report.folder import open_result
    from edgewise.report.outputs import check_output

    result = open_result(folder)[0]
    inputs = [data]
    for path, endings in ((output, (".csv",)), (plot, _PICTURES), (curve, (*_PICTURES, ".csv"))):
        if path:
            check_output(path, result.run, inputs)
            inputs.append(path)
            if path.suffix.lower() not in endings:
                raise InputError(f"{path} must end in {' or '.join(endings)}.")
    found = edgewise.Network(result).effect(
        cause,
        outcome,
        data,
        adjust=None if adjust is None else ",".join(adjust),
        estimand=estimand,
        reference=reference,
        horizon=horizon,
    )
    if curve and curve.suffix.lower() == ".csv":
        found.save(curve, "curve")
    elif curve:
        _write(found.plot_curve, curve)
    if plot:
        _write(found.plot, plot)
    if output:
        found.save(output)
    say(found.to_json() if json else found)


def _write(draw: "Callable[[], Figure]", path: Path) -> None:
    import matplotlib

    from edgewise.runtime.files import replacing, user_path

    matplotlib.use("agg")
    with replacing(user_path(path)) as scratch:
        draw().savefig(scratch, format=path.suffix[1:].lower(), dpi=300)
