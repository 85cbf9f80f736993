"""Colours and sizes, shared by the page and the matplotlib figure. Lengths are in pixels."""

from collections.abc import Iterable

import numpy as np

from edgewise.arrays import Floats

# Okabe and Ito's blue and vermilion stay apart under every common colour blindness.
SIGN_COLOURS = {"positive": "#0072b2", "negative": "#d55e00", "unsigned": "#5f6b7a"}
SIGN_WORDS = {
    "positive": "rise together",
    "negative": "one falls as the other rises",
    "unsigned": "no sign",
}
WITHIN_LAYER = "linked within a layer"
LAYER_FILLS = ("#fdf0cf", "#dcf1e8", "#f6e1ee", "#dfeefa", "#ebebe6")
NODE_FILL = "#f3f5f8"
NODE_BORDER = "#a9b3c0"
INK = "#1b2430"

NODE_HEIGHT = 26
LINE_HEIGHT = 15
THINNEST, THICKEST = 1.0, 3.6
# An edge is dashed where the first of these columns that the result has falls below the bound.
DOUBTS = {
    "confidence": (0.8, "in under 80% of resamples"),
    "votes": (0.5, "under half of the votes"),
}


def sign(weight: float) -> str:
    return "positive" if weight > 0 else "negative" if weight < 0 else "unsigned"


def thicknesses(strengths: Floats) -> Floats:
    """Weights between layers can exceed 1, and one such must not make the rest hairlines."""
    full = min(strengths.max(initial=0), 1) or 1
    return THINNEST + (THICKEST - THINNEST) * np.minimum(strengths / full, 1)


def box_height(texts: Iterable[str]) -> float:
    """The boxes of one drawing are all as tall as its longest text needs."""
    return NODE_HEIGHT + LINE_HEIGHT * max((text.count("\n") for text in texts), default=0)
