"""Rows of cells in which the table is yet to be found: a text file, or a workbook's sheet."""

import re
from collections.abc import Sequence
from typing import Protocol

from edgewise.data.grid import Grid
from edgewise.data.numbers import MARKS

Row = Sequence[str]

# GEO begins its own lines with "!".
_COMMENT = re.compile(r"#(?!\d)|```|!(?i:series|sample|platform)_")


class Sheet(Protocol):
    """Only the two ends are seen as text. The rows between them are parsed once, as columns."""

    @property
    def origin(self) -> str: ...

    @property
    def head(self) -> Sequence[Row]:
        """The first rows."""
        ...

    def tail(self, first: int) -> Sequence[Row]:
        """The last rows, none of which is above row `first` of the head."""
        ...

    def grid(self, names: list[str], first: int, footer: int) -> Grid:
        """The rows from `first` on, without the last `footer`."""
        ...


def is_blank(row: Row) -> bool:
    return not any(row)


def is_comment(row: Row) -> bool:
    return bool(row) and _COMMENT.match(row[0]) is not None and row[0] not in MARKS


def count_filled(row: Row) -> int:
    return len(row) - row.count("")
