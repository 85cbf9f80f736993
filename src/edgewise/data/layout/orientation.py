"""The ways in which a grid may hold its samples, and how likely each is on its own evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.grid import UNNAMED, Grid, column_names
from edgewise.data.headings import (
    at_the_edges,
    is_sample_name,
    is_variable_heading,
    may_hold_ids,
    position_columns,
)
from edgewise.data.layout.annotation import holds_prose, sample_columns
from edgewise.data.layout.bookkeeping import TALLY, is_tally
from edgewise.data.numbers import MARKS, is_number, spelt
from edgewise.data.options import ReadOptions
from edgewise.messages import Note

_VARIABLE = re.compile(
    r"(ens[a-z]*[gtp]\d|(rs|cg|ilmn_|gene_?|snp_?)\d|\d+(_\w)?_at$|hsa-|(chr)?\w\w?[:_]\d{4})",
    re.IGNORECASE,
)
_SAMPLE = re.compile(r"(GSM|[SED]RR|HG|NA)\d{5}|TCGA|GTEX|(?i:sam(ple)?|subject|patient)[\W_]?\d")

# How strongly a reading is suggested. Sharing IDs with another file outweighs any of these.
CERTAIN, NAMED, FIRST, LATER, POSSIBLE, ROW_NUMBERS, NO_IDS, WEAK = 4, 3, 2, 1.5, 1, 0.7, 0.6, 0.5


@dataclass(frozen=True)
class Orientation:
    ids: "pd.Index[Any]"
    prior: float
    # The samples are in columns.
    across: bool = False
    # The column of sample IDs, or across, of variable names. None for a frame's index.
    labels: int | None = None
    # Across: the columns that are samples.
    columns: tuple[int, ...] = ()
    # The IDs are only row numbers.
    numbered: bool = False
    # Whole numbers in a frame's index, which may be what is left of row numbers after a selection.
    from_numbering: bool = False
    # The IDs are without the family ID that PLINK joined to them.
    shortened: bool = False


def readings(name: str, grid: Grid, options: ReadOptions) -> list[Orientation]:
    chosen = {column.casefold() for column in options.id_column}
    named = [at for at, heading in enumerate(grid.names) if heading.casefold() in chosen]
    if name in options.samples_in_columns:
        return [_across(grid, CERTAIN)]
    if named:
        return [Orientation(_index(grid.texts(named[0])), CERTAIN, labels=named[0])]
    found = _down(grid, options)
    prior = 0 if name in options.samples_in_rows else _prior_across(grid)
    across = [_across(grid, prior)] if prior else []
    return found + [reading for reading in across if reading.columns]


def without_family_ids(reading: Orientation, *, from_plink: bool) -> list[Orientation]:
    """PLINK's exports call a sample FID_IID. In other files, only S1_S1 shows that."""
    texts = [str(text) for text in reading.ids]
    if not texts or not all("_" in text for text in texts):
        return []
    halves = [text[len(text) // 2 + 1 :] for text in texts]
    choices = [halves] if all(map(lambda t, half: t == f"{half}_{half}", texts, halves)) else []
    if from_plink and not choices:
        choices = [[text.split("_", 1)[1] for text in texts], [t.rsplit("_", 1)[1] for t in texts]]
    return [
        replace(reading, ids=_index(ids), prior=reading.prior - 0.1, shortened=True)
        for ids in choices
        if len(set(ids)) == len(ids)
    ]


def _index(texts: Sequence[str]) -> "pd.Index[Any]":
    return pd.Index(texts, dtype=object)


def _has_labels(grid: Grid) -> bool:
    return grid.index is not None and (
        grid.index.name is not None or not grid.index.equals(pd.RangeIndex(grid.rows))
    )


def row_labels(grid: Grid, column: int | None) -> list[str]:
    if column is not None:
        return grid.texts(column)
    if grid.index is None:
        return [str(number) for number in range(1, grid.rows + 1)]
    if isinstance(grid.index, pd.MultiIndex):
        return ["_".join(map(spelt, label)) for label in grid.index]
    return ["" if pd.isna(label) else spelt(label).strip() for label in grid.index]


def _down(grid: Grid, options: ReadOptions) -> list[Orientation]:
    found = []
    likely = may_hold_ids(grid.names, options)
    for at in at_the_edges(len(grid.names)):
        if at in likely or not grid.is_numeric(at):
            texts = grid.texts(at)
            if prior := _prior_down(at, grid.names[at], texts, from_file=grid.index is None):
                found.append(Orientation(_index(texts), prior, labels=at))
    ids = _index(row_labels(grid, None))
    if grid.index is not None and _has_labels(grid):
        loose = grid.index.name is None and grid.index.dtype.kind in "iu"
        found.append(
            Orientation(ids, POSSIBLE + 0.1 if loose else NAMED + 0.1, from_numbering=loose)
        )
    else:
        found.append(Orientation(ids, NO_IDS, numbered=True))
    # Row numbers that agree must never stand in for IDs that do not.
    return [reading for reading in found if reading.prior >= LATER] or found


def _prior_down(at: int, heading: str, texts: list[str], *, from_file: bool) -> float:
    distinct = set(texts) - MARKS
    glimpse = [text for text in texts[:50] if text not in MARKS]
    varied = 2 * len(distinct) > len(texts)
    numbers = 2 * sum(map(is_number, glimpse)) > len(glimpse)
    whole = numbers and all(re.fullmatch(r"\d+(\.0)?", text) for text in glimpse)
    if heading.startswith((UNNAMED, "Unnamed")):
        counted = any(texts == list(map(str, range(first, first + len(texts)))) for first in (0, 1))
        return ROW_NUMBERS if counted else FIRST if varied and at == 0 else 0
    if is_sample_name(heading) and (varied or (at == 0 and not numbers)):
        return NAMED - (heading.upper() == "FID") / 2 - min(at, 20) / 100
    if not varied or (numbers and not whole):
        return 0
    if not numbers:
        return FIRST if at == 0 else LATER if 10 * len(distinct) > 9 * len(texts) > 50 else 0
    if len(distinct) < len(texts):
        return 0
    if any(re.match(r"0\d", text) for text in texts):
        return LATER if at else FIRST
    if at or not from_file:
        return 0
    values = [float(text) for text in texts if text.isdecimal()]
    return FIRST if len(values) >= 10 and max(values) - min(values) + 1 == len(values) else WEAK


def _mostly(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return 2 * sum(pattern.match(text) is not None for text in texts[:50]) > len(texts[:50])


def _prior_across(grid: Grid) -> float:
    if _mostly(_VARIABLE, grid.names[1:]):
        return 0
    labels = _name_column(grid)
    if labels is None and not _has_labels(grid):
        return 0
    heading = str(getattr(grid.index, "name", "")) if labels is None else grid.names[labels]
    texts = row_labels(grid, labels)
    certain = (
        position_columns(grid.names[:8])
        or (is_variable_heading(heading) and not all(map(is_number, texts[:50])))
        or _mostly(_VARIABLE, texts)
        or _mostly(_SAMPLE, grid.names[1:])
    )
    if 2 * len(set(texts)) <= len(texts):
        return 0
    if certain:
        return CERTAIN
    return POSSIBLE if grid.index is None and not all(map(is_number, texts[:50])) else WEAK - 0.1


def _name_column(grid: Grid) -> int | None:
    """The column that names the variables, if they are in rows."""
    if _has_labels(grid) and grid.index is not None and grid.index.dtype.kind not in "iu":
        return None
    if position_columns(grid.names[:8]):
        for at, heading in enumerate(grid.names[:8]):
            if is_variable_heading(heading) or heading.casefold() in ("id", "name", "pid"):
                # Symbols that some probes lack are no names.
                return 0 if MARKS & {*grid.texts(at)} and holds_prose(grid, 0) else at
        if position_columns(grid.names[:2]) and len(grid.names) > 4:
            return 3  # As in BED.
    edges = at_the_edges(len(grid.names))
    first = grid.texts(0)[:50]
    if not all(is_number(text) or text in MARKS for text in first):
        calls = 2 * len(set(first)) <= len(first)  # Genotypes in letters name nothing.
        named = (at for at, heading in enumerate(grid.names) if is_variable_heading(heading))
        return next(named, 0) if calls else 0
    for at in edges:
        if is_variable_heading(grid.names[at]) or holds_prose(grid, at):
            return at
    return None if grid.is_numeric(0) or any("." in text for text in first) else 0


def _across(grid: Grid, prior: float) -> Orientation:
    labels = _name_column(grid)
    columns = sample_columns(grid, labels)
    ids = _index([grid.names[at] for at in columns])
    return Orientation(ids, prior, across=True, labels=labels, columns=tuple(columns))


def samples_in_rows(grid: Grid, reading: Orientation) -> Grid:
    """A grid of the variables alone, with a row for each of the reading's samples."""
    if not reading.across:
        kept = [at for at in range(len(grid.names)) if at != reading.labels]
        names, columns = [grid.names[at] for at in kept], [grid.columns[at] for at in kept]
        return replace(grid, names=names, columns=columns)
    cells = np.array([_objects(grid, at) for at in reading.columns], dtype=object)
    return replace(
        grid,
        names=column_names(row_labels(grid, reading.labels)),
        columns=list(cells.T),
        rows=len(cells),
        place=lambda row: f"sample {reading.ids[row]}",
    )


def _objects(grid: Grid, at: int) -> list[object]:
    cells = grid.cells(at)
    objects: list[object] = (cells if isinstance(cells, np.ndarray) else cells.texts()).tolist()
    return objects


def upright(grid: Grid, options: ReadOptions) -> Grid:
    """A lone table, turned if it is plainly an expression matrix with its samples in columns."""
    turn = bool(options.samples_in_columns)
    if grid.index is None and not turn and not options.samples_in_rows:
        headed = bool(is_variable_heading(grid.names[0]))
        bed = position_columns(grid.names[:2]) and ".bed" in grid.origin
        known = ".gct" in grid.origin or grid.names[0] == "ID_REF"
        turn = bool(bed or known or (headed and _mostly(_SAMPLE, grid.names[1:])))
        if headed and not turn:
            message = (
                f"Each row of {grid.origin} was taken as a sample, although its first column is "
                f"named {grid.names[0]}. If the samples are in columns, transpose it."
            )
            grid.notes.append(Note("orientation", message))
    if not turn:
        return grid
    grid.notes.append(Note("orientation", f"The samples of {grid.origin} are in columns."))
    turned = samples_in_rows(grid, _across(grid, CERTAIN))
    return replace(turned, set_apart={name: TALLY for name in turned.names if is_tally(name)})
