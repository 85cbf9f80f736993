"""Where the table begins, below the titles and comments of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

from edgewise.data.formats.sheet import Row, count_filled, is_blank, is_comment
from edgewise.data.grid import column_names
from edgewise.data.layout.crosses import find_map
from edgewise.data.layout.subheaders import count_subheaders, is_questionnaire, is_units, joined
from edgewise.data.numbers import MARKS, is_number, parse_number
from edgewise.messages import InputError, Note

# Enough of a row to tell names from data.
_GLANCE = 200


@dataclass(frozen=True)
class Layout:
    names: list[str]
    # The index of the first row of data.
    first: int
    notes: list[Note]
    labels: dict[str, str] = field(default_factory=dict)
    # The places of a cross's markers.
    markers: pd.DataFrame | None = None


def find_layout(rows: Sequence[Row], origin: str, header_row: int | None = None) -> Layout:
    """Find the header among the first rows, unless it is given: from 1, or 0 for none."""
    filled = [index for index, row in enumerate(rows) if not is_blank(row)]
    if header_row:
        filled = [index for index in filled if index >= header_row - 1]
    plain = [index for index in filled if not is_comment(rows[index])]
    if not plain:
        raise InputError(f"{origin} holds no table.")
    width = Counter(len(rows[index]) for index in reversed(plain)).most_common(1)[0][0]
    asked = (b for a, b in pairwise(plain[:6]) if is_questionnaire(rows[a], rows[b]))
    options = None if header_row == 0 else next(asked, None)
    top = options or (filled[0] if header_row else _top_row(rows, filled, plain, width))
    below = [index for index in plain if index > top]
    body = [rows[index] for index in below]
    named = header_row != 0 and bool(
        header_row or options or len(rows[top]) == width - 1 or _is_header(rows[top], body)
    )
    if not named:
        names = [f"V{number}" for number in range(1, len(rows[top]) + 1)]
        note = Note("layout", f"{origin} has no header, so its columns are named V1, V2 and so on.")
        return Layout(names, top, [note])
    cells = wordings = _header(rows[top], body, width)
    upper = rows[max((index for index in plain if index < top), default=top)]
    if options or (not header_row and _can_mend(cells, upper)):
        cells, wordings = joined(upper, cells)
    extra, markers = find_map(column_names(cells), body)
    notes = []
    if markers is None and (extra := count_subheaders(body)):
        if _can_mend(cells, body[0]) and len(set(joined(cells, body[0])[0])) == len(cells):
            cells, wordings = joined(cells, body[0])
        elif not is_units(body[0]) and " " in "".join(body[0]):
            wordings = list(body[0])
        count = "row" if extra == 1 else f"{extra} rows"
        message = f"Passed over as a part of the header: the {count} under the names in {origin}."
        notes.append(Note("layout", message))
    if not below[extra:]:
        raise InputError(f"{origin} has column names but no rows of data.")
    names = column_names(cells)
    labels = {n: text for n, text in zip(names, wordings, strict=False) if text not in ("", n)}
    return Layout(names, below[extra], notes, labels, markers)


def _can_mend(names: Row, other: Row) -> bool:
    """Whether the names have blanks or repeats that the row beside them can mend."""
    if other is names or len(other) != len(names) or count_filled(other) < 2 or [*other] == names:
        return False
    blanks = any(cell and not name for name, cell in list(zip(names, other, strict=True))[1:])
    return blanks or len({*names} - {""}) < count_filled(names) or (not names[0] and "" in other)


def _header(row: Row, body: Sequence[Row], width: int) -> list[str]:
    names = [re.sub(r"^#+ ?(?! |of |$|\d)", "", row[0]), *row[1:]]
    if len(names) != width - 1:
        return names
    # One name short: the rows end with a separator, or begin with R's row names.
    return ["", *names] if any(cells[-1] for cells in body) else [*names, ""]


def _top_row(rows: Sequence[Row], filled: list[int], plain: list[int], width: int) -> int:
    """The first row that is neither a title, a comment, nor a row of group names."""
    fullest = max(count_filled(rows[index]) for index in plain if len(rows[index]) == width)
    least = min(fullest, max(2, fullest // 2))
    wide = [
        index
        for index in plain
        if len(rows[index]) >= width - 1
        and (count_filled(rows[index]) >= least or (fullest == 2 and _lacks_corner(rows[index])))
    ]
    top, *rest = wide
    body = [rows[index] for index in rest]
    earlier = [rows[index] for index in filled if index < top]
    if earlier and not _are_names(rows[top], body):
        above = earlier[-1]
        spans = len(above) == width and count_filled(above) >= least
        # Names behind a #, or names that do not fit the rows, which is for the parser to report.
        misfit = len(above) != width or not _is_header(rows[top], body)
        if spans or (
            misfit and not is_comment(above) and count_filled(above) > 1 and _are_names(above, body)
        ):
            return filled[len(earlier) - 1]
    if body and count_filled(body[0]) > count_filled(rows[top]) and _are_names(body[0], body[1:]):
        blanks = sum(bool(low) and not high for high, low in zip(rows[top], body[0], strict=False))
        if blanks > (not rows[top][0]):
            return rest[0]
    return top


def _lacks_corner(row: Row) -> bool:
    return len(row) == 2 and not row[0]


def _fresh_words(row: Row, body: Sequence[Row]) -> list[bool]:
    """For each filled cell, whether it is a word that does not come again in its column."""
    return [
        cell not in MARKS
        and not is_number(cell)
        and not any(cell in other[at : at + 1] for other in body)
        for at, cell in enumerate(row[:_GLANCE])
        if cell
    ]


def _are_names(row: Row, body: Sequence[Row]) -> bool:
    return all(_fresh_words(row, body)) and not is_units(row)


def _is_header(row: Row, body: Sequence[Row]) -> bool:
    fresh = _fresh_words(row, body)
    if any(fresh):
        # After an ID, fractions are data, unless they rise or fall as wavelengths do.
        numbers = [parse_number(cell) for cell in row[1:_GLANCE] if is_number(cell)]
        ordered = sorted(numbers) in (numbers, numbers[::-1])
        return any(fresh[1:]) or ordered or not any(number % 1 for number in numbers)
    names = [cell for cell in row[:_GLANCE] if cell]
    if len(set(names)) < len(names):
        return False
    if not any(map(is_number, names)):
        # Names can come again, as when files are joined end to end, but only all together.
        return row in body and _has_numbers(body)
    if not all(name.isdecimal() for name in names):
        return False
    if not row[0]:
        return all(other[0] for other in body)
    # Rising whole numbers are names if they count the columns, or stand above fractions.
    numbers = [int(name) for name in names]
    counted = len(numbers) > 4 and numbers[0] < 2 and numbers[-1] - numbers[0] == len(numbers) - 1
    fractional = all(any("." in cell for cell in cells) for cells in zip(*body, strict=False))
    return numbers == sorted(numbers) and (counted or (fractional and len(numbers) > 1))


def _has_numbers(body: Sequence[Row]) -> bool:
    return any(is_number(cell) for row in body for cell in row[:_GLANCE])
