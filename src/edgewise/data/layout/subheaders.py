"""Headers of several rows: questions over options, and wordings or units under names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from edgewise.data.formats.sheet import Row
from edgewise.data.numbers import MARKS, NONE, at_limit, is_number, is_undetected, without_unit
from edgewise.data.refusals import is_refusal

_MOST_ROWS = 4
_GLANCE = 200
_UNIT = re.compile(r"\(.*\)|\[.*\]")
# What SurveyMonkey writes under a question that has one column.
_PLACEHOLDERS = {"Response", "Open-Ended Response"}


def is_questionnaire(upper: Row, lower: Row) -> bool:
    """SurveyMonkey's questions, with a row of options under them."""
    numbered = bool(upper) and upper[0].casefold() in ("respondent id", "respondent_id")
    optioned = (numbered and not lower[0]) or not _PLACEHOLDERS.isdisjoint(lower)
    return len(upper) == len(lower) and optioned and _PLACEHOLDERS.isdisjoint(upper)


def joined(upper: Row, lower: Row) -> tuple[list[str], list[str]]:
    """Each column's name and full wording. An upper cell also spans the empty ones to its right."""
    spans = accumulate(upper, lambda left, cell: cell or left, initial="")
    lower = ["" if cell in _PLACEHOLDERS else cell for cell in lower]
    full = [
        f"{span}: {low}" if span and low and span != low else low or own
        for span, own, low in zip(list(spans)[1:], upper, lower, strict=True)
    ]
    counts = Counter([*lower, *(own for own, low in zip(upper, lower, strict=True) if not low)])
    alone = [bool(low) and counts[low] == 1 and not is_number(low) for low in lower]
    return [low if ok else text for low, text, ok in zip(lower, full, alone, strict=True)], full


def is_units(row: Row) -> bool:
    return all(cell in ("", "-") or _UNIT.fullmatch(cell) for cell in row)


def count_subheaders(body: Sequence[Row]) -> int:
    """How many of the rows under the header describe the columns."""
    for at, row in enumerate(body[:_MOST_ROWS]):
        if row and row[0].startswith('{"ImportId"'):  # Qualtrics
            return at + 1
    columns = list(zip(*(row[:_GLANCE] for row in body[_MOST_ROWS:] if len(row) > 1), strict=False))
    count = 0
    for row in body[:_MOST_ROWS]:
        if not (is_units(row) or _describes(row, columns)):
            break
        count += 1
    return count


def _describes(row: Row, columns: Sequence[Sequence[str]]) -> bool:
    """Whether the row has words over numbers, or new words over levels, and nothing else."""
    tested = over_numbers = over_levels = 0
    for cell, cells in zip(row, columns, strict=False):
        filled = [text for text in cells if text not in MARKS]
        if len(filled) < 5:
            continue
        numeric = all(map(is_number, filled[:5]))
        if not numeric and 4 * len(set(filled)) > len(filled):
            continue
        tested += 1
        if cell in MARKS or cell in NONE or is_refusal(cell) or is_undetected(cell):
            continue
        if cell in filled or is_number(at_limit(cell)) or without_unit([cell]):
            return False
        over_numbers += numeric
        over_levels += not numeric
    if over_numbers and over_numbers == sum(cell not in MARKS for cell in row):
        return True  # A unit or two, and no data.
    return 2 * (over_numbers + over_levels) >= tested and 3 * over_numbers + 2 * over_levels >= 5
