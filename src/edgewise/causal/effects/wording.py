"""An effect in a few lines, with plain numbers."""

import math
from typing import TYPE_CHECKING, Any

import pandas as pd

from edgewise.messages import listed

if TYPE_CHECKING:
    from edgewise.causal.effects.answer import Answer

_DOSES_SHOWN = 5


def plain(value: float, precision: float | None = None, sign: str = "") -> str:
    """With no exponent, and to two digits of `precision` or else three of its own."""
    scale = abs(value / 10 if precision is None else precision)
    decimals = 1 - math.floor(math.log10(scale)) if 0 < scale < math.inf else 0
    text = f"{value:{sign}z,.{min(max(decimals, 0), 15)}f}"
    return text.rstrip("0").rstrip(".") if precision is None and "." in text else text


def describe(answer: "Answer") -> str:
    kind = "Adjusted association" if answer.confounded else "Effect"
    link = "with" if answer.confounded else "on"
    lines = [f"{kind} of {answer.cause} {link} {answer.outcome}, for {answer.population}"]
    for _, group in answer.estimates.groupby(["change", "level"], sort=False, dropna=False):
        lines += _comparison(answer, group.to_dict("records"))
    if answer.curve is not None:
        lines += _curve(answer.cause, answer.curve)
    lines.append(f"Adjusted for {listed(answer.adjustment, 30) or 'nothing'}.")
    return "\n".join([*lines, *(note.message for note in answer.notes)])


def measure(answer: "Answer", level: object) -> str:
    """What is compared, as in "risk of death = yes by time 5"."""
    if not isinstance(level, str):
        return f"mean of {answer.outcome}"
    by = "" if answer.horizon is None else f" by time {plain(answer.horizon)}"
    return f"risk of {answer.outcome} = {level}{by}"


def omission(answer: "Answer", adjustment: tuple[str, ...]) -> str:
    """How an adjustment set differs from the first."""
    omitted = [name for name in answer.undecided if name not in adjustment]
    return f"not adjusted for {listed(omitted, 4)}" if omitted else "adjusted"


def with_interval(value: float, low: float, high: float, scale: float = 1, sign: str = "+") -> str:
    value, low, high = value * scale, low * scale, high * scale
    precision = (high - low) / 4 or None
    return f"{plain(value, precision, sign)} ({plain(low, precision)} to {plain(high, precision)})"


def _comparison(answer: "Answer", rows: list[dict[Any, Any]]) -> list[str]:
    first = rows[0]
    of_risks = isinstance(first["level"], str)
    scale, unit = (100, ", in percentage points") if of_risks else (1, "")
    what = measure(answer, first["level"])
    table = [
        (
            omission(answer, row["adjustment"]),
            with_interval(row["estimate"], row["low"], row["high"], scale),
        )
        for row in rows
    ]
    if 1 < len(rows) < len(answer.estimates):
        others = sorted(row["estimate"] * scale for row in rows[1:])
        ends = dict.fromkeys(plain(others[at], first["std_error"] * scale, "+") for at in (0, -1))
        table[1:] = [("adjusted otherwise", " to ".join(ends))]
    table.append(
        ("crude", with_interval(first["crude"], first["crude_low"], first["crude_high"], scale))
    )
    if not math.isnan(first["reference_mean"]):
        precision = first["std_error"] * scale
        both = (
            plain(first[key] * scale, precision) + "%" * of_risks
            for key in ("mean", "reference_mean")
        )
        table.append(("risks" if of_risks else "means", " against ".join(both)))
    for key in ("risk_ratio", "odds_ratio") if of_risks else ():
        numbers = first[key], first[f"{key}_low"], first[f"{key}_high"]
        if math.isfinite(sum(numbers)) and numbers[2] < 1e6:
            table.append((key.replace("_", " "), with_interval(*numbers, sign="")))
            if key == "risk_ratio":
                limit = first["e_value_limit"]
                e_value = f"{first['e_value']:.2f}, and {limit:.2f} for the interval's nearer end"
                table.append(("E-value", e_value))
    table.sort(key=lambda line: line[0] == "E-value")
    width = max(len(label) for label, _ in table)
    heading = f"{answer.cause} {first['change']}: difference in the {what}{unit}"
    return [
        f"  {heading} ({answer.coverage * 100:g}% interval)",
        *(f"    {label:{width}}  {text}" for label, text in table),
    ]


def _curve(cause: str, curve: pd.DataFrame) -> list[str]:
    if curve["level"].nunique() > 1:
        return []
    scale, unit = (100, "%") if curve["level"].notna().any() else (1, "")
    step = max((len(curve) - 1) / (_DOSES_SHOWN - 1), 1)
    shown = curve.iloc[sorted({round(at * step) for at in range(min(_DOSES_SHOWN, len(curve)))})]
    precision = float((curve["mean_high"] - curve["mean_low"]).median()) / 4 * scale
    doses = (dose if isinstance(dose, str) else plain(dose) for dose in shown["dose"])
    means = (plain(mean * scale, precision) for mean in shown["mean"])
    points = [f"{mean}{unit} at {dose}" for mean, dose in zip(means, doses, strict=True)]
    return [f"  dose-response in {cause}: {', '.join(points)}"]
