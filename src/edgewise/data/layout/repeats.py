"""Rows that share an ID: copies, parts of one record, or the visits of one person."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from edgewise.arrays import Ints
from edgewise.data import headings
from edgewise.data.grid import UNNAMED, Grid, Words, cells_of
from edgewise.data.numbers import MARKS, tidy
from edgewise.messages import Note

# With no more groups than these, a column stays a category: an ID, and a place such as a hospital.
_FEW_IDS, _FEW_PLACES = 12, 20
# With fewer repeats than this share of the rows, an ID is only an ID.
_LEAST_REPEATS = 0.05
# Equal rows are no copies if this share of the rows also equal a row of another ID.
_EQUAL_BY_CHANCE = 0.01
_PROBE_ROWS = 20_000
_SERIAL = re.compile(r"([^\W\d]+[\W_]?)\d{2,}")
_INSTRUMENT, _INSTANCE, _EVENT = (
    f"redcap_{name}" for name in ("repeat_instrument", "repeat_instance", "event_name")
)


def one_row_a_record(
    grid: Grid, spared: Collection[str], design: Collection[str] = (), *, series: bool = False
) -> tuple[Grid, str | None]:
    """The grid without copied or split rows, and the ID that still repeats in it.

    The columns in `spared` are variables, and one in `design` is no cluster unless the user says
    so. In a time `series`, equal rows are never copies.
    """
    found = {
        name: codes
        for at, name in enumerate(grid.names)
        if name not in spared and (codes := _repeating_ids(grid, at)) is not None
    }
    if not found:
        return grid, None
    name = max(found, key=lambda name: (found[name].max(), name))
    if not series:
        grid = _without_copies(_joined(grid, name), name)
    ids = _codes(grid, grid.names.index(name))
    repeats = np.count_nonzero(ids >= 0) - ids.max() - 1
    return grid, name if repeats >= _LEAST_REPEATS * grid.rows and name not in design else None


def _codes(grid: Grid, at: int) -> Ints:
    """A number from 0 for each distinct value, and -1 for a missing value."""
    cells = grid.cells(at)
    if isinstance(cells, Words):
        texts = [None if (text := tidy(label)) in MARKS else text for label in cells.labels]
        return np.append(pd.factorize(np.array(texts, object))[0], -1)[cells.codes]
    return pd.factorize(cells)[0]


def _repeating_ids(grid: Grid, at: int) -> Ints | None:
    name, numeric = grid.names[at], grid.is_numeric(at)
    in_redcap = at == 0 and not {_INSTRUMENT, _EVENT}.isdisjoint(grid.names)
    named = in_redcap or headings.is_id_name(name) or headings.is_subject_name(name)
    if not (named or headings.is_place_name(name) or (not numeric and _are_serials(grid, at))):
        return None
    if name in grid.set_apart or (
        headings.is_code_name(name.removesuffix("_id")) and not headings.is_place_name(name)
    ):
        return None
    if grid.rows > _PROBE_ROWS and _look_distinct(grid, at):
        return None
    cells = grid.cells(at)
    if not isinstance(cells, Words) and (cells[cells == cells] % 1).any():
        return None
    ids = _codes(grid, at)
    groups, present = ids.max() + 1, np.count_nonzero(ids >= 0)
    if not (_FEW_IDS if named else _FEW_PLACES) < groups < present or 2 * present < grid.rows:
        return None
    if named or np.count_nonzero(np.diff(ids)) < 1.2 * groups < present / 1.5:
        return ids
    if not headings.is_place_name(name) or 2 * groups > present:
        return None
    # Years of school begin at 0, and a household's income leaves most numbers out.
    numbered = isinstance(cells, Words) or 0 < np.nanmin(cells) > np.nanmax(cells) - 1.2 * groups
    return ids if numbered else None


def _look_distinct(grid: Grid, at: int) -> bool:
    """Spare a long column of IDs its indexing. Repeats that matter would meet in such a sample."""
    size = min(grid.rows, max(_PROBE_ROWS, int(20 * grid.rows**0.5)))
    rows = np.sort(np.random.default_rng(0).choice(grid.rows, size, replace=False))
    cells = cells_of(grid.columns[at].take(rows))
    return len(cells.labels if isinstance(cells, Words) else np.unique(cells)) == size


def _are_serials(grid: Grid, at: int) -> bool:
    """Such as P001, P001, P002: under any name, these are IDs if each one's rows lie together."""
    cells = grid.glimpse(at)
    if not isinstance(cells, Words) or len(cells.labels) < 5:
        return False
    stems = {(match := _SERIAL.fullmatch(label)) and match[1] for label in cells.labels[:20]}
    together = np.count_nonzero(np.diff(cells.codes)) < len(cells.labels) < len(cells.codes)
    return len(stems) == 1 and None not in stems and bool(together)


def _groups(columns: Sequence[Ints]) -> Ints:
    """A number for each distinct row, in the order in which they first come."""
    groups = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        groups = pd.factorize(groups * (codes.max() + 2) + codes + 1)[0]
    return groups


def _own_groups(grid: Grid, name: str) -> Ints:
    """The IDs, with one of its own for each row that has none."""
    ids = _codes(grid, grid.names.index(name))
    return _groups([np.where(ids < 0, grid.rows + np.arange(grid.rows), ids)])


def _first_filled(groups: Ints, codes: Ints) -> Ints:
    """For each group, its first row with a value, or else any of its rows."""
    rows = np.empty(groups.max() + 1, np.intp)
    rows[groups] = np.arange(len(groups))
    filled = np.flatnonzero(codes >= 0)[::-1]
    rows[groups[filled]] = filled
    return rows


def _is_fixed(groups: Ints, codes: Ints) -> bool:
    return bool(((codes < 0) | (codes == codes[_first_filled(groups, codes)][groups])).all())


def _data_columns(grid: Grid) -> list[int]:
    """All but the bookkeeping and row numbers, which tell even copied rows apart."""
    return [
        at
        for at, name in enumerate(grid.names)
        if name not in grid.set_apart
        and name != _EVENT
        and not (name.startswith((UNNAMED, "Unnamed")) and _codes(grid, at).max() + 1 == grid.rows)
    ]


def _joined(grid: Grid, name: str) -> Grid:
    """One row for a record whose rows only repeat or complete each other, as REDCap's forms do."""
    records = visits = _own_groups(grid, name)
    if not all(_is_fixed(records, _codes(grid, at)) for at in _data_columns(grid)):
        if not {_INSTANCE, _EVENT} & {*grid.names}:
            return grid
        visits = _redcap_visits(grid, records)
    owners = records[_first_filled(visits, visits)]
    columns, completed = [], False
    for at in range(len(grid.names)):
        codes = _codes(grid, at)
        once = np.bincount(records[codes >= 0]).max(initial=0) <= 1
        rows = _first_filled(records, codes)[owners] if once else _first_filled(visits, codes)
        completed |= bool(((codes < 0) & (codes[rows][visits] >= 0)).any())
        columns.append(grid.columns[at].take(rows))
    if not completed and len(owners) == grid.rows:
        return grid
    message = (
        f"The rows of each {name} hold different parts of its record, and were joined: "
        f"{grid.rows:,} rows became {len(owners):,}."
    )
    note = Note("joined-rows", message, (name,)) if completed else _copies(grid, name, len(owners))
    joined = grid.take(_first_filled(visits, visits))
    return replace(joined, columns=columns, notes=[*grid.notes, note])


def _redcap_visits(grid: Grid, records: Ints) -> Ints:
    """A row for each event and instance. The forms that do not repeat join the first instance."""
    keys = [records]
    if _EVENT in grid.names:
        keys.append(_codes(grid, grid.names.index(_EVENT)))
    if _INSTANCE in grid.names:
        instances = [text or "1" for text in grid.texts(grid.names.index(_INSTANCE))]
        keys.append(pd.factorize(np.array(instances, object))[0])
    return _groups(keys)


def _without_copies(grid: Grid, name: str) -> Grid:
    ids = _own_groups(grid, name)
    columns = [_codes(grid, at) for at in _data_columns(grid)]
    rows = _groups([ids, *columns])
    distinct = rows.max() + 1
    if distinct == grid.rows:
        return grid
    # Only what changes from visit to visit can be equal by chance. A slip in a cell is no change.
    several = np.count_nonzero(np.bincount(ids) > 1)
    varying = [c for c in columns if _groups([ids, c]).max() - ids.max() > _LEAST_REPEATS * several]
    if varying:
        visits, contents = _groups([ids, *varying]).max() + 1, _groups(varying).max() + 1
        if visits - contents > _EQUAL_BY_CHANCE * visits:
            return grid
    kept = grid.take(_first_filled(rows, rows))
    return replace(kept, notes=[*grid.notes, _copies(grid, name, distinct)])


def _copies(grid: Grid, name: str, left: int) -> Note:
    message = (
        f"{grid.rows - left:,} rows repeat an earlier one, {name} included, and count once. "
        "--skip-checks repeats keeps them."
    )
    return Note("repeated-rows", message, (name,))
