"""Tick boxes: a column that holds one mark or nothing, and one that lists the ticked options."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from edgewise.data.grid import Grid, Words
from edgewise.data.numbers import MARKS, are_option_codes, is_number
from edgewise.data.refusals import is_refusal
from edgewise.data.table import Column
from edgewise.messages import Note

TICK_BOX = "Read as a tick box, with 0 for an empty cell: {}."

_TICK = re.compile(r"x|y|yes|true|on|checked|ticked|selected|ja|oui|s[ií]|[✓✔☑☒√]", re.IGNORECASE)
# Fewer blanks than this beside one value are missing values in a constant.
_LEAST_BLANK = 0.05
_MOST_OPTIONS = 30
_SEPARATORS = ";|,"


def as_tick_box(column: Column) -> Column | None:
    """1 where a column has its only level, and 0 where it is blank."""
    if len(column.levels) != 1:
        return None
    ticked, (level,) = column.values >= 0, column.levels
    mixed = ticked.sum() >= 3 and ticked.mean() <= 1 - _LEAST_BLANK
    if is_number(level):
        is_box = level == "1" and mixed
    else:  # Survey tools write the option's own wording.
        is_box = mixed or (_TICK.fullmatch(level) and not ticked.all())
    return Column(column.name, "categorical", ticked.view(np.int8), ("0", "1")) if is_box else None


def with_options_apart(grid: Grid, declared: set[str]) -> Grid:
    """A 0/1 column NAME=OPTION for each option of a column that lists several in a cell."""
    split = {
        at: options
        for at, name in enumerate(grid.names)
        if name.casefold() not in declared
        and not grid.is_numeric(at)
        and (options := _options(grid, at))
    }
    if not split:
        return grid
    names, columns, notes = list[str](), list[Any](), list(grid.notes)
    for at, name in enumerate(grid.names):
        parts = split.get(at)
        names += [f"{name}={option}" for option in parts] if parts else [name]
        columns += parts.values() if parts else [grid.columns[at]]
        if parts:
            message = (
                f"{name} lists ticked options, and became a 0/1 column for each of its "
                f"{len(parts)}. --categorical or --continuous keeps it whole."
            )
            notes.append(Note("options", message, tuple(names[-len(parts) :])))
    return replace(grid, names=names, columns=columns, notes=notes)


def _options(grid: Grid, at: int) -> dict[str, Any] | None:
    glimpse = grid.glimpse(at)
    text = "".join(glimpse.labels) if isinstance(glimpse, Words) else ""
    # ODK parts the options by spaces, which in words would part any phrase.
    marks = " " if text.replace(" ", "").isdecimal() else _SEPARATORS
    separator = next((mark for mark in marks if mark in text), None)
    if separator is None or not isinstance(glimpse, Words):
        return None
    if len(set(re.split(f"[{separator}\n] *", "\n".join(glimpse.labels)))) > 2 * _MOST_OPTIONS:
        return None
    cells = grid.cells(at)
    if not isinstance(cells, Words):
        return None
    labels = [label.strip() for label in cells.labels]
    lists = {
        label: [part.strip() for part in label.split(separator)]
        for label in labels
        if label not in MARKS and not is_refusal(label)
    }
    numeric = separator in ", " and all(part.isdecimal() for p in lists.values() for part in p)
    if not (
        are_option_codes([",".join(parts) for parts in lists.values()])
        if numeric
        else _are_options(list(lists.values()))
    ):
        return None
    options = {part for parts in lists.values() for part in parts if part}
    # A blank cell ticks nothing. A mark or a refusal leaves every option unknown.
    return {
        option: np.array(
            [option in lists[x] if x in lists else np.nan if x else 0 for x in [*labels, ""]], float
        )[cells.codes]
        for option in sorted(options, key=lambda option: (len(option) * numeric, option))
    }


def _are_options(lists: list[list[str]]) -> bool:
    """Options stand alone and in changing company, unlike the parts of "Leeds, UK" or of 0|1."""
    if any(len(set(parts)) < len(parts) for parts in lists):
        return False
    several = [parts for parts in lists if len(parts) > 1]
    joined = Counter(part for parts in several for part in parts if part)
    alone = {parts[0] for parts in lists if len(parts) == 1}
    mixed = 2 * len(alone & joined.keys()) >= len(joined)
    return len(several) >= 2 and mixed and len(alone | joined.keys()) <= _MOST_OPTIONS
