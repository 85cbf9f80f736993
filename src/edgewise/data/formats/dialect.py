"""Which separator and decimal mark a text file uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from edgewise.data.formats.sheet import Row, is_blank, is_comment

SPACE = " "
# In order of preference: a comma is the likeliest to be a part of a name or a number.
_SEPARATORS = ("\t", ";", "|", ",", SPACE)
_NAMED = {"tab": "\t", "space": SPACE}
_SPACED_FIELD = re.compile(r'(?:"(?:[^"\\]|\\.)*")+(?!\S)|\S+')


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's stripped cells, and the number of the line on which it ends."""
    if separator == SPACE:
        lines = map(single_spaced, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, list(map(str.strip, row))


def single_spaced(line: str) -> str:
    if '"' not in line:
        return " ".join(line.split())
    return " ".join(_SPACED_FIELD.findall(line)).replace('\\"', '""')


def find_separator(lines: Sequence[str], given: str | None) -> str:
    """The separator that splits the longest run of lines alike."""
    if given:
        return _NAMED.get(given, given)
    if lines and (hint := re.match(r'"?sep=(.)', lines[0])):
        return hint[1]
    scores = {
        separator: _regularity(lines, separator)
        for separator in _SEPARATORS
        if any(separator in line for line in lines)
    }
    best = max(scores, key=scores.__getitem__, default=",")
    return best if scores.get(best) else "\t"


def _regularity(lines: Sequence[str], separator: str) -> int:
    try:
        rows: list[Row] = [row for _, row in split_rows(lines, separator)]
    except csv.Error:
        return 0
    widths = [len(row) for row in rows if not is_blank(row) and not is_comment(row)]
    if not widths:
        return 0
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    if usual < 2:
        return 0
    if separator == SPACE and any(mark in line for line in lines[1:3] for mark in ";|"):
        return 1
    runs = [len(list(run)) for alike, run in groupby(widths, usual.__eq__) if alike]
    # Spaces also stand inside cells, so a chance match far from the table must not count.
    alike = max(runs) if separator == SPACE else sum(runs)
    first = widths.index(usual)
    with_row_names = first > 0 and widths[first - 1] == usual - 1 > 1
    return 2 * alike + with_row_names
