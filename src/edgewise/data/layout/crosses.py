"""R/qtl's file of a cross: phenotypes, then markers with a chromosome and a position each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from edgewise.data.formats.sheet import Row
from edgewise.data.grid import UNNAMED, Grid
from edgewise.data.numbers import MARKS, is_number, parse_number
from edgewise.messages import InputError, Note

_CHROMOSOME = re.compile(r"(chr|lg)?(\d\d?[a-z]?|[xyzw]|[ivx]+|mt?|un)", re.IGNORECASE)


def find_map(names: Sequence[str], body: Sequence[Row]) -> tuple[int, pd.DataFrame | None]:
    """How many rows under the header hold the map, and the markers' places."""
    body = list(takewhile(lambda row: len(row) == len(names), body))
    if len(body) < 4:
        return 0, None
    markers = [at for at, cell in enumerate(body[0]) if _CHROMOSOME.fullmatch(cell)]
    others = [at for at, cell in enumerate(body[0]) if cell and not _CHROMOSOME.fullmatch(cell)]
    if all(body[0]) or len(markers) < max(2, 4 * len(others)):
        return 0, None
    calls = _values(body[2:], markers[:200])
    # A column with other words in the map's rows holds remarks, unless it too holds calls.
    markers = sorted(markers + [at for at in others if set() < _values(body[2:], [at]) <= calls])
    chromosomes, positions = ([row[at] for at in markers] for row in body[:2])
    placed = all(map(is_number, positions)) and sum(map(is_number, body[1])) == len(markers)
    lettered = not any(map(is_number, calls)) and calls.isdisjoint(chromosomes)
    if not calls or not (lettered or (placed and len(calls) < 7 and len({*positions} - calls) > 1)):
        return 0, None
    places = pd.DataFrame(
        {"chromosome": pd.Categorical([*chromosomes])}, [names[at] for at in markers]
    )
    places["position"] = [parse_number(text) for text in positions] if placed else np.nan
    return 1 + placed, places


def _values(rows: Sequence[Row], columns: Sequence[int]) -> set[str]:
    return {row[at] for row in rows for at in columns} - MARKS


def is_cross(grid: Grid) -> bool:
    return grid.markers is not None or _is_rotated(grid)


def _is_rotated(grid: Grid) -> bool:
    if len(grid.names) < 5 or grid.names[:2] not in (
        [i, f"{UNNAMED}2"] for i in ("id", "ID", "Id")
    ):
        return False
    return all(map(_CHROMOSOME.fullmatch, set(grid.texts(1)) - {""})) and any(grid.texts(1))


def part_of(grid: Grid, *, markers: bool) -> Grid:
    """The markers or the phenotypes, so that one file can be given for two layers."""
    part = _rotated_part(grid, markers) if grid.markers is None else _upright_part(grid, markers)
    what = "markers" if markers else "phenotypes"
    if not part.rows or len(part.names) < 2:
        raise InputError(f"{grid.origin} is an R/qtl cross without {what}.")
    note = Note("layout", f"{grid.origin} is an R/qtl cross, and its {what} were read.")
    return replace(part, notes=[*grid.notes, note])


def _upright_part(grid: Grid, markers: bool) -> Grid:
    assert grid.markers is not None
    is_marker = pd.Index(grid.names).isin(grid.markers.index)
    named = [at for at, name in enumerate(grid.names) if name.casefold() == "id"]
    # Without IDs, the rows match only those of the same file.
    own = np.array([f"{grid.origin} row {row + 1}" for row in range(grid.rows)], object)
    kept = [at for at in np.flatnonzero(is_marker == markers).tolist() if at not in named]
    return replace(
        grid,
        names=["id", *(grid.names[at] for at in kept)],
        columns=[grid.columns[named[0]] if named else own, *(grid.columns[at] for at in kept)],
        markers=grid.markers if markers else None,
    )


def _rotated_part(grid: Grid, markers: bool) -> Grid:
    part = grid.take(np.flatnonzero(np.array(grid.texts(1), bool) == markers))
    names = ["marker" if markers else "trait", *grid.names[1:]]
    if markers and names[2].startswith(UNNAMED):
        names[1:3] = "chr", "cM"
    return replace(part, names=names)
