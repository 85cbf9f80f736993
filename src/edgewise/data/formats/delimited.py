"""CSV, TSV and space-separated text, through pyarrow."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from edgewise.data import limits
from edgewise.data.formats import wide
from edgewise.data.formats.buffers import arrow_buffer
from edgewise.data.formats.dialect import SPACE, find_separator, single_spaced, split_rows
from edgewise.data.formats.files import reading
from edgewise.data.formats.sheet import Row, is_blank, is_comment
from edgewise.data.formats.text import read_utf8
from edgewise.data.grid import Grid, Words, cells_of
from edgewise.data.headings import may_hold_ids
from edgewise.data.numbers import (
    MARKS,
    decimal_mark,
    is_ambiguous,
    is_number,
    may_list_options,
    tidy,
)
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, Note

_HEAD_LINES = 50
_HEAD_BYTES = 1 << 16
# Words are indexed as they are parsed, on all threads, in a column with at most this many.
_MOST_ENCODED = 200
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_IRREGULAR_SPACES = (b"\t", b"  ", b" \n", b" \r", b"\n ", b'\\"')


@dataclass(frozen=True)
class _Body:
    """The rows of data, as a span of the file."""

    path: Path
    content: bytes
    start: int
    stop: int
    first_line: int
    separator: str
    width: int

    def lines(self) -> Iterator[str]:
        return map(bytes.decode, self.raw_lines())

    def raw_lines(self) -> Iterator[bytes]:
        return (line[0] for line in _LINE.finditer(self.content, self.start, self.stop))

    def rows(self) -> Iterator[tuple[int, Row]]:
        for line, row in split_rows(self.lines(), self.separator):
            if not _is_filler(row, self.width):
                yield self.first_line + line - 1, row

    def place(self, row: int) -> str:
        return f"line {next(islice(self.rows(), row, None), ('?',))[0]}"


class TextSheet:
    """With `ids`, the columns that may hold IDs stay text, so that 001 is not read as 1."""

    def __init__(self, path: Path, options: ReadOptions, *, ids: bool = False) -> None:
        self.path, self.options, self.ids, self.origin = path, options, ids, path.name
        self.content, self.encoding = read_utf8(path, options.encoding)
        self.lines = _head(self.content, options.header_line or 0)
        texts = [line.decode() for line in self.lines]
        with reading(path, "a table"):
            top = max((options.header_line or 0) - 1, 0)
            self.separator = find_separator(texts[top:], options.separator)
            numbered = list(split_rows(texts, self.separator))
        self.head = [[] if row and row[0].startswith("sep=") else row for _, row in numbered]
        # How many lines stand above each row, since a quoted cell may span several.
        self.above = [0, *(line for line, _ in numbered)]

    def tail(self, first: int) -> list[list[str]]:
        with reading(self.path, "a table"):
            lines = map(bytes.decode, self._last_lines(first))
            return [next(split_rows([line], self.separator))[1] for line in lines]

    def grid(self, names: list[str], first: int, footer: int) -> Grid:
        remedy = "Put the variables in rows, or use PLINK files for genotypes."
        limits.check_width(len(names), limits.MOST_TEXT_COLUMNS, self.origin, remedy)
        last = self._last_lines(first)
        span = self._start(first), len(self.content) - sum(map(len, last[len(last) - footer :]))
        skipped = self.above[first]
        body = _Body(self.path, self.content, *span, skipped + 1, self.separator, len(names))
        sample = [row for row in self.head[first:] if len(row) == len(names)]
        lists = [] if self.options.decimal else _possible_lists(sample)
        voting = sample
        if lists and self.separator != ";":
            voting = [[cell for at, cell in enumerate(row) if at not in lists] for row in sample]
        decimal = self.options.decimal or _decimal(voting, self.separator, self.origin)
        as_text = [*lists, *(may_hold_ids(names, self.options) if self.ids else ())]
        converting, lines = self._converting(as_text, decimal), self.lines[skipped:]
        with reading(self.path, "a table"):
            columns = _read_if_wide(body, lines, sample, as_text, converting)
            columns = columns or _without_blank_rows(_read_body(body, lines, converting)).columns
        rows = len(columns[0])
        return Grid(
            self.origin, names, columns, rows, body.place, decimal, notes=self._notes(names)
        )

    def _start(self, first: int) -> int:
        return sum(map(len, self.lines[: self.above[first]]))

    def _last_lines(self, first: int) -> list[bytes]:
        start, longest = self._start(first), max(map(len, self.lines[self.above[first] :]))
        begin = max(start, len(self.content) - 2048 - 8 * longest)
        return self.content[begin:].splitlines(keepends=True)[begin > start :]

    def _converting(self, as_text: list[int], decimal: str | None) -> Any:
        marks = MARKS - {entry.rpartition("=")[2] for entry in self.options.not_missing}
        return arrow_csv.ConvertOptions(
            check_utf8=False,
            auto_dict_encode=True,
            auto_dict_max_cardinality=_MOST_ENCODED,
            column_types={str(at): pa.string() for at in as_text},
            null_values=list(marks),
            true_values=[],
            false_values=[],
            decimal_point=decimal or ".",
        )

    def _notes(self, names: list[str]) -> list[Note]:
        if self.encoding != "cp1252" or self.options.encoding:
            return []
        shown = next((f", which gives the name {n!r}" for n in names if not n.isascii()), "")
        message = (
            f"{self.origin} is not UTF-8, and was read as Windows-1252{shown}. If its letters are "
            "wrong, give --encoding: cp1250 for Polish, cp1251 for Cyrillic, gbk for Chinese."
        )
        return [Note("encoding", message)]


def _head(content: bytes, skipped: int) -> list[bytes]:
    """The first lines: all the comments, and then enough to see the layout."""
    lines, plain = [], -skipped
    for line in _LINE.finditer(content):
        lines.append(line[0])
        plain += bool(line[0].strip(b" \t\r\n,;")) and not line[0].startswith((b"#", b"!"))
        if plain >= _HEAD_LINES or (plain >= 12 and line.end() > _HEAD_BYTES):
            break
    return lines


def _possible_lists(sample: list[list[str]]) -> list[int]:
    """The columns that stay text, since their commas may be no decimal marks."""
    if not sample or len(sample[0]) >= wide.LEAST_COLUMNS:
        return []
    columns = enumerate(zip(*sample, strict=True))
    return [
        at for at, cells in columns if "," in "".join(cells) and may_list_options({*cells} - MARKS)
    ]


def _decimal(sample: list[list[str]], separator: str, origin: str) -> str | None:
    mark = decimal_mark(map(tidy, dict.fromkeys(chain.from_iterable(sample))))
    if mark is None and separator != ",":
        for column in zip(*sample, strict=True):
            dotted = [cell for cell in column if "." in cell and is_ambiguous(cell)]
            whole = {cell for cell in column if cell.isdecimal()}
            if dotted and len(whole) >= (1 if separator == ";" else 3):
                raise InputError(
                    f"In {origin}, {dotted[0]!r} may have a decimal point or a thousands point. "
                    "Give --decimal . or --decimal , to say which mark the file uses."
                )
    return mark


def _read_if_wide(
    body: _Body, head: list[bytes], sample: list[list[str]], as_text: list[int], converting: Any
) -> list[Any] | None:
    if body.width < wide.LEAST_COLUMNS or _is_padded(body, head):
        return None
    labels = max(
        [0, *as_text]
        + [
            at
            for row in sample
            for at, cell in enumerate(row[: wide.MOST_LABEL_COLUMNS])
            if cell not in MARKS and not is_number(cell)
        ]
    )
    if labels >= wide.MOST_LABEL_COLUMNS:
        return None
    return wide.read_wide(body.raw_lines(), body.separator, body.width, labels + 1, converting)


def _read_body(body: _Body, head: list[bytes], converting: Any) -> Any:
    quoted = body.content.find(b'"', body.start, body.stop) >= 0
    # Arrow pays for each column of each block, so a wide file needs large blocks.
    block = min(max(1 << 20, 2000 * max(map(len, head))), 1 << 30)
    settings = (
        arrow_csv.ReadOptions(column_names=list(map(str, range(body.width))), block_size=block),
        arrow_csv.ParseOptions(delimiter=body.separator, newlines_in_values=quoted),
        converting,
    )
    if not _is_padded(body, head):
        # Lines of other widths, which may be faults or only comments, take the slow way below.
        with suppress(pa.ArrowInvalid):
            text = arrow_buffer(memoryview(body.content)[body.start : body.stop])
            table = arrow_csv.read_csv(pa.BufferReader(text), *settings)
            if quoted and _may_have_swallowed_rows(table):
                _check_quotes(body)
            return table
    if quoted:
        _check_quotes(body)
    text = arrow_buffer(_rewritten(body) or b"\n")
    return arrow_csv.read_csv(pa.BufferReader(text), *settings)


def _is_padded(body: _Body, head: list[bytes]) -> bool:
    """Whether the body has spaces that Arrow would take for data."""
    if body.separator != SPACE:
        return all(f"{body.separator} ".encode() in line for line in head[:3])
    ends = body.content[body.start : body.start + 1], body.content[body.stop - 1 : body.stop]
    return b" " in ends or any(body.content.find(odd, body.start) >= 0 for odd in _IRREGULAR_SPACES)


def _is_filler(row: Row, width: int) -> bool:
    return is_blank(row) or (len(row) != width and is_comment(row))


def _may_have_swallowed_rows(table: Any) -> bool:
    """A quote that is never closed makes one cell of the lines that follow it."""

    chunks = (
        getattr(chunk, "dictionary", chunk)
        for column in table.columns
        if _is_text(column)
        for chunk in column.chunks
    )
    return any((np.frombuffer(chunk.buffers()[2] or b"", np.uint8) < 14).any() for chunk in chunks)


def _is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_dictionary(column.type))


def _check_quotes(body: _Body) -> None:
    # Spaces after a closing quote are harmless.
    padding = re.compile(r'(?<=") +(?=[,;|\t\r\n]|$)')
    tidied = single_spaced if body.separator == SPACE else partial(padding.sub, "")
    lines = map(tidied, body.lines())
    reader = csv.reader(lines, delimiter=body.separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for _ in reader:
            done = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"In {body.path.name}, a quote on line {body.first_line + done} is not closed where "
            "its cell ends. Remove the quote, or check that the file is whole."
        ) from error


def _rewritten(body: _Body) -> bytes:
    """The rows alone, without padding. One of another width is an error."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=body.separator)
    for line, row in body.rows():
        if len(row) != body.width:
            cause = (
                "The file may be truncated."
                if len(row) < body.width
                else "A cell may hold the separator without quotes around it."
            )
            raise InputError(
                f"In {body.path.name}, line {line} has {len(row):,} cells, but there are "
                f"{body.width:,} columns. {cause}"
            )
        writer.writerow(row)
    return text.getvalue().encode()


def _without_blank_rows(table: Any) -> Any:
    if any(not column.null_count and not _is_text(column) for column in table.columns):
        return table
    blank, only_ticks = np.ones(table.num_rows, bool), table.num_columns > 1
    for column in table.columns:
        cells = cells_of(column)
        if isinstance(cells, Words):
            blank &= np.array([*(not label.strip() for label in cells.labels), True])[cells.codes]
        else:
            blank &= np.isnan(cells)
        filled = (
            {*cells.labels} - {""} if isinstance(cells, Words) else {*cells[cells == cells][:99]}
        )
        only_ticks &= len(filled) == 1
        if not blank.any():
            return table
    # Among tick boxes alone, an empty row is someone who ticked none.
    return table if only_ticks else table.filter(pa.array(~blank))
