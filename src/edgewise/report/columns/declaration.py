"""How a column is declared, and the columns that both engines have."""

from dataclasses import dataclass, field
from typing import Literal

# `name` is a variable, and `names` several with commas between them. The page links both.
Format = Literal["text", "name", "names", "signed", "decimal", "percent", "whole", "p", "cis"]


@dataclass(frozen=True)
class Column:
    label: str
    format: Format
    meaning: str
    # Whether the page's table lists it. The details of an edge or a variable show the others too.
    listed: bool = False
    # What each of a few set values means, as a sentence.
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Frame:
    meaning: str
    columns: dict[str, Column]
    # Only what the page shows goes into it, so that nothing else can be sent on by accident.
    on_page: bool = True


ENDS = {
    "source": Column("Source", "name", "the variable at the start"),
    "target": Column("Target", "name", "the variable at the end"),
}
NAMES = {
    "name": Column("Name", "text", "the variable's name"),
    "label": Column(
        "Label", "text", "its wording, from `--labels` or the file; only if any has one"
    ),
    "twin_of": Column("A copy of", "name", "the variable that stood for it in the search"),
}
