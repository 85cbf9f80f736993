"""What a variable is called in a picture: its label or its name, wrapped and distinct."""

import re
from collections import Counter
from unicodedata import east_asian_width

import pandas as pd

LINE_LENGTH = 28
_MOST_LINES = 4
# These join letters and emoji, and are no control codes.
_JOINERS = "\u200c\u200d"
_PIECE = re.compile(rf"[^ _]{{1,{LINE_LENGTH}}}[ _]?|[ _]")


def titles(nodes: pd.DataFrame) -> list[str]:
    """Each node's name, after its label if it has one."""
    names: list[str] = nodes["name"].tolist()
    if "label" not in nodes:
        return names
    pairs = zip(nodes["label"].tolist(), names, strict=True)
    return [f"{label} ({name})" if isinstance(label, str) else name for label, name in pairs]


def short_titles(nodes: pd.DataFrame) -> list[str]:
    """For boxes, where room is scarce: the label alone, if no other node goes by it."""
    if "label" not in nodes:
        return titles(nodes)
    labels = nodes["label"].tolist()
    counts = Counter([*labels, *nodes["name"].tolist()])
    pairs = zip(labels, titles(nodes), strict=True)
    return [own if isinstance(own, str) and counts[own] == 1 else title for own, title in pairs]


def box_texts(titles: list[str]) -> list[str]:
    """A title too long for a box loses its middle, unless that is where it differs from another."""
    whole = [wrapped(title) for title in titles]
    cut = [_cut(text) for text in whole]
    counts = Counter(cut)
    return [short if counts[short] == 1 else text for short, text in zip(cut, whole, strict=True)]


def wrapped(title: str) -> str:
    """In lines that break after a space or an underscore."""
    if not title.isprintable():
        title = "".join(c if c.isprintable() or c in _JOINERS else " " for c in title)
    if len(title) <= LINE_LENGTH:
        return title
    lines = [""]
    for piece in _PIECE.findall(title):
        if lines[-1] and len((lines[-1] + piece).rstrip()) > LINE_LENGTH:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def box_width(text: str) -> float:
    """Room for the text in a 13-pixel sans-serif font."""
    return max(36.0, 18 + max(sum(map(_letter_width, line)) for line in text.split("\n")))


def _cut(text: str) -> str:
    if text.count("\n") < _MOST_LINES:
        return text
    lines = text.split("\n")
    return "\n".join([*lines[: _MOST_LINES - 2], f"…{lines[-2]}", lines[-1]])


def _letter_width(char: str) -> float:
    if east_asian_width(char) in "WF":
        return 13.5
    if char in "MWmw@%…":
        return 12.5
    if char in "Iijlft.,:;'|!()[]/ ":
        return 4.0
    return 9.2 if char.isupper() or char in "<>=+&#~" else 7.3
