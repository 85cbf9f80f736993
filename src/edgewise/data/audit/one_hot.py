"""A category that was spread over 0/1 columns, of which no row has two."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from edgewise.data.columns.levels import from_words
from edgewise.data.table import MISSING_LEVEL, Column

BASELINE = "(other)"
_MOST_COLUMNS = 2000
_PROBE_ROWS = 2000
_JOINER = re.compile(r"[\W_]+")
# Without a full set, so many rows would have two ticks if the columns were independent.
_LEAST_MISSED = 10


def find_groups(
    columns: Sequence[Column], taken: Collection[str]
) -> Iterator[tuple[Column, list[Column]]]:
    """Each category, under a name that is not `taken`, and the columns that it was spread over."""
    free = {c.name: c for c in columns if _is_indicator(c)}
    by_stem = defaultdict(list)
    for name, column in free.items():
        for joiner in _JOINER.finditer(name, 1, len(name) - 1):
            by_stem[name[: joiner.end()]].append(column)
    for stem in sorted(by_stem, key=lambda stem: (len(stem), stem)):
        group = by_stem[stem]
        if len(group) > 1 and all(c.name in free for c in group) and _are_exclusive(group, False):
            yield _category(group, taken), [free.pop(column.name) for column in group]
    # Under any other names, only a full set counts. Logic in true and false can make one too.
    for group in _cliques([column for column in free.values() if column.levels == ("0", "1")]):
        if all(column.name in free for column in group) and _are_exclusive(group, True):
            yield _category(group, taken), [free.pop(column.name) for column in group]


def _is_indicator(column: Column) -> bool:
    return [level.casefold() for level in column.levels] in (["0", "1"], ["false", "true"])


def _are_exclusive(group: Sequence[Column], full: bool) -> bool:
    if (sum(column.values[:_PROBE_ROWS] == 1 for column in group) > np.ones(1)).any():
        return False
    values = np.stack([column.values for column in group])
    complete = (values >= 0).all(axis=0)
    ticks = (values == 1).sum(axis=0)
    if ticks.max() > 1 or 2 * complete.sum() < (values >= 0).any(axis=0).sum():
        return False
    counts = (values[:, complete] == 1).sum(axis=1).astype(float)
    missed = (counts.sum() ** 2 - counts @ counts) / 2 / complete.sum()
    return bool(ticks[complete].all() or (not full and missed >= _LEAST_MISSED))


def _cliques(columns: Sequence[Column]) -> Iterator[list[Column]]:
    """Sets of three or more that are never ticked together, and that tick about every row."""
    if not 3 <= len(columns) <= _MOST_COLUMNS or len(columns[0].values) < 30:
        return
    step = max(1, len(columns[0].values) // _PROBE_ROWS)
    probe = np.stack([column.values[::step] for column in columns])
    ticked = (probe == 1).astype(np.float32)
    apart, counts = ticked @ ticked.T == 0, ticked.sum(axis=1)
    order = np.argsort(-counts, kind="stable")
    for seed in order[apart.sum(axis=1)[order] >= 2]:
        members, allowed = [seed], apart[seed].copy()
        for other in order[allowed[order]]:
            if allowed[other] and other != seed:
                members.append(other)
                allowed &= apart[other]
        if len(members) > 2 and counts[members].sum() >= (probe[members] >= 0).all(axis=0).sum():
            yield [columns[at] for at in sorted(members)]


def _category(group: Sequence[Column], taken: Collection[str]) -> Column:
    names = [column.name for column in group]
    stem = os.path.commonprefix(names)  # noqa: RUF071
    if joiners := list(_JOINER.finditer(stem)):
        stem = stem[: joiners[-1].end()]
    name = re.sub(r"[\W_]+$", "", stem)
    if len(name) < 3 or stem in names:
        stem, name = "", "/".join(names)
    while name in taken:
        name += "_group"
    values = np.stack([column.values for column in group])
    unticked = np.where((values < 0).any(axis=0), MISSING_LEVEL, len(group))
    codes = np.where((values == 1).any(axis=0), values.argmax(axis=0), unticked)
    levels = [each.removeprefix(stem) for each in names] + [BASELINE] * int(len(group) in codes)
    return from_words(name, codes, levels, respell=False)[0]
