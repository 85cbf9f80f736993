"""How a column is declared, and the columns that both engines have."""

from dataclasses import dataclass, field
from typing import Literal

# `name` is a variable, and `names` several with commas between them. The page links both.
Format = Literal["text", "name", "names", "signed", "decimal", "percent", "whole", "p", "cis"]


@dataclass(frozen=True)
class ResultColumn:
    label: str
    format: Format
    meaning: str
    # Whether the page's table lists it. The details of an edge or a variable show the others too.
    listed: bool = False
    # What each of a few set values means, as a sentence.
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ResultFrame:
    meaning: str
    columns: dict[str, ResultColumn]
    # Only what the page shows goes into it, so that nothing else can be sent on by accident.
    on_page: bool = True


ENDS = {
    "source": ResultColumn("Source", "name", "the variable at the start"),
    "target": ResultColumn("Target", "name", "the variable at the end"),
}
NAMES = {
    "name": ResultColumn("Name", "text", "the variable's name"),
    "label": ResultColumn(
        "Label", "text", "its wording, from `--labels` or the file; only if any has one"
    ),
    "twin_of": ResultColumn("A copy of", "name", "the variable that stood for it in the search"),
}
