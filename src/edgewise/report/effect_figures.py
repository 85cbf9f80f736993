"""An effect as matplotlib figures: a forest plot and a dose-response curve."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from edgewise.causal.effects.answer import Answer
from edgewise.causal.effects.wording import measure, omission, plain, with_interval
from edgewise.report.look import INK, SIGN_COLOURS

_ADJUSTED, _CRUDE = SIGN_COLOURS["positive"], SIGN_COLOURS["unsigned"]


def forest_plot(answer: Answer, ax: Axes | None = None) -> Figure:
    frame = answer.estimates
    levels = frame["level"].dropna().unique()
    scale = 100 if len(levels) else 1
    lines: list[tuple[Any, ...]] = []
    for (change, level), group in frame.groupby(["change", "level"], sort=False, dropna=False):
        name = f"{change}, {answer.outcome} = {level}" if len(levels) > 1 else str(change)
        for adjustment, *numbers in group[["adjustment", "estimate", "low", "high"]].to_numpy():
            lines.append((f"{name}: {omission(answer, adjustment)}", _ADJUSTED, *numbers))
        lines.append(
            (f"{name}: crude", _CRUDE, *group.iloc[0][["crude", "crude_low", "crude_high"]])
        )
    if ax is None:
        width = 5.5 + 0.075 * max(len(line[0]) for line in lines)
        ax = plt.subplots(figsize=(width, 1.3 + 0.35 * len(lines)), layout="constrained")[1]
    ax.axvline(0, color=INK, linewidth=0.8)
    for place, (_, colour, value, low, high) in enumerate(lines):
        ax.plot([low * scale, high * scale], [place, place], color=colour)
        ax.plot(value * scale, place, "s", color=colour)
        text = with_interval(value, low, high, scale)
        ax.annotate(text, (1.02, place), xycoords=("axes fraction", "data"), va="center")
    ax.set_yticks(range(len(lines)), [line[0] for line in lines], parse_math=False)
    ax.set_ylim(len(lines) - 0.5, -0.5)
    ax.tick_params(left=False)
    ax.spines[["left", "top", "right"]].set_visible(False)
    what = "risk" if len(levels) > 1 else measure(answer, next(iter(levels), None))
    unit = ",\nin percentage points" if len(levels) else ""
    ax.set_xlabel(f"Difference in the {what}{unit}", parse_math=False)
    return _finished(ax, answer)


def curve_plot(answer: Answer, curve: pd.DataFrame, ax: Axes | None = None) -> Figure:
    if ax is None:
        ax = plt.subplots(figsize=(5.5, 3.8), layout="constrained")[1]
    levels = curve["level"].dropna().unique()
    scale = 100 if len(levels) else 1
    stepped = isinstance(curve["dose"].iloc[0], str)
    for level, group in curve.groupby("level", sort=False, dropna=False):
        doses = np.arange(len(group)) if stepped else group["dose"].to_numpy()
        mean, low, high = group[["mean", "mean_low", "mean_high"]].to_numpy().T * scale
        colour = None if len(levels) > 1 else _ADJUSTED
        (line,) = ax.plot(doses, mean, "o-" if stepped else "-", color=colour)
        ax.fill_between(doses, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        if len(levels) > 1:
            ax.text(doses[-1], mean[-1], f" {level}", color=line.get_color(), parse_math=False)
    what = (
        f"risk of each {answer.outcome}"
        if len(levels) > 1
        else measure(answer, next(iter(levels), None))
    )
    ax.set_ylabel(what[0].upper() + what[1:] + (", %" if len(levels) else ""), parse_math=False)
    ax.set_xlabel(answer.cause, parse_math=False)
    ax.yaxis.set_major_formatter(FuncFormatter(_tick))
    ax.spines[["top", "right"]].set_visible(False)
    figure = _finished(ax, answer)
    if stepped:
        ax.set_xticks(doses, group["dose"], parse_math=False)
    return figure


def _finished(ax: Axes, answer: Answer) -> Figure:
    kind = "Association of {} with {}" if answer.confounded else "Effect of {} on {}"
    title = kind.format(answer.cause, answer.outcome)
    ax.set_title(
        f"{title} ({plain(answer.coverage * 100)}% intervals)", parse_math=False, fontsize=11
    )
    ax.xaxis.set_major_formatter(FuncFormatter(_tick))
    return ax.figure.figure


def _tick(value: float, _: object) -> str:
    """With no exponent and no offset."""
    return f"{value:z,.10f}".rstrip("0").rstrip(".")
