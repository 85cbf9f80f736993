"""From the words or numbers of a column to its levels."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from edgewise.arrays import Array, Ints
from edgewise.data.numbers import is_number, parse_number, spelt, tidy
from edgewise.data.table import MISSING_LEVEL, Column
from edgewise.messages import InputError, listed

_GLIMPSE = 50
_ONE_LETTER_TWICE = re.compile(r"([a-z])\1", re.IGNORECASE)


def recoded(codes: Ints, new: Sequence[int]) -> Ints:
    """Each code replaced by its entry in `new`, in a small type. Missing values stay missing."""
    if codes.dtype == np.int8 and len(new) <= 127:  # Twice as fast as `take`.
        translation = bytes(code & 255 for code in new).ljust(256, b"\xff")
        return np.frombuffer(
            bytearray(np.ascontiguousarray(codes).data).translate(translation), np.int8
        )
    table: Ints = np.array([*new, MISSING_LEVEL], np.int8 if len(new) <= 127 else np.int32)
    return table.take(codes, mode="wrap")


def level_counts(codes: Ints, levels: int) -> list[int]:
    if levels <= 12:
        return [int(np.count_nonzero(codes == level)) for level in range(levels)]
    counts: list[int] = np.bincount(codes.astype(np.intp) + 1, minlength=levels + 1)[1:].tolist()
    return counts


def few_values(values: Array, most: int) -> list[float] | None:
    """The distinct numbers in order, or None as soon as there are more than `most`."""
    found: set[float] = set()
    rest = values
    while len(rest):
        fresh = {value for value in rest[: _GLIMPSE + 2 * most].tolist() if value == value}
        found |= fresh
        if len(found) > most:
            return None
        unseen = rest == rest
        for value in fresh:
            unseen &= rest != value
        rest = rest[unseen] if unseen.any() else rest[:0]
    return sorted(found)


def from_numbers(name: str, values: Array, distinct: Sequence[float]) -> Column:
    # The least of the values that differ only by the error of arithmetic, as 0.1 + 0.2 and 0.3.
    digits = min(12, np.finfo(values.dtype).precision + 1) if values.dtype.kind == "f" else 0
    levels: dict[str, float] = {}
    for value in distinct:
        levels.setdefault(spelt(float(f"{value:.{digits}g}") if value % 1 else value), value)
    distinct = list(levels.values())
    if len(distinct) > 12:
        places = np.searchsorted(distinct, values, side="right") - 1
        codes = np.where(values == values, places, MISSING_LEVEL)
        codes = recoded(codes, range(len(distinct)))
    else:
        codes = np.full(len(values), MISSING_LEVEL, np.int8)
        for value in distinct:
            codes += (values >= value).view(np.int8)
    return Column(name, "categorical", codes, tuple(levels))


def spelling_key(label: str) -> str:
    """Equal for labels that differ only in case, spaces or a final full stop."""
    return "".join(tidy(label).casefold().split()).removesuffix(".")


def from_words(
    name: str, codes: Ints, labels: Sequence[str | None], *, respell: bool
) -> tuple[Column, bool]:
    """The column, and whether it had several spellings of a level. A label of None is missing."""
    words = [label for label in labels if label is not None]
    # In the genotypes AA, Aa and aa, the case is the difference.
    respell = respell and not all(map(_ONE_LETTER_TWICE.fullmatch, words))
    groups: dict[str, list[int]] = {}
    for code, label in enumerate(labels):
        if label is not None:
            groups.setdefault(spelling_key(label) if respell else label, []).append(code)
    merged = len(groups) < len(set(words))
    counts = level_counts(codes, len(labels)) if merged else [0] * len(labels)
    new, levels = [MISSING_LEVEL] * len(labels), list[str]()
    for key in sorted(groups, key=lambda key: (key.casefold(), key)):
        for code in groups[key]:
            new[code] = len(levels)
        _, commonest = max((counts[code], labels[code] or "") for code in groups[key])
        levels.append(unicodedata.normalize("NFC", commonest))
    return Column(name, "categorical", recoded(codes, new), tuple(levels)), merged


def level_key(level: str) -> str:
    """As spelling_key, and also equal for numbers of one value."""
    return spelt(parse_number(tidy(level))) if is_number(level) else spelling_key(level)


def in_order(column: Column, order: Sequence[str]) -> Column:
    """An ordinal column, in the declared order or else by value."""
    name, levels = column.name, column.levels
    if not order and not all(map(is_number, levels)):
        raise InputError(
            f"The order of the levels of {name} is not known. List them from lowest to highest. "
            f"They are: {listed(levels, 12)}."
        )
    ranks = {level_key(level): rank for rank, level in enumerate(order or levels)}
    if absent := [level for level in levels if level_key(level) not in ranks]:
        raise InputError(
            f"The order given for {name} lacks the levels {listed(map(repr, absent))}."
        )
    ordered = sorted(levels, key=lambda level: ranks[level_key(level)])
    codes = recoded(column.values, [ordered.index(level) for level in levels])
    return Column(name, "ordinal", codes, tuple(ordered))
