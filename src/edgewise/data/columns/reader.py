"""From a column's cells to a typed column, or to the reason why it is no variable."""

from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Array, Floats
from edgewise.data import headings
from edgewise.data.columns import identifiers
from edgewise.data.columns.identifiers import DATE, IDENTIFIER, IGNORED, MANY_LEVELS
from edgewise.data.columns.levels import few_values, from_numbers, from_words, in_order
from edgewise.data.columns.missing import extremes, flag_zero_spike, without_codes
from edgewise.data.columns.rules import Rules
from edgewise.data.findings import Findings
from edgewise.data.grid import Grid, Words, cells_of
from edgewise.data.limits import MOST_DECLARED_LEVELS
from edgewise.data.numbers import (
    NONE,
    AmbiguousNumberError,
    are_amounts,
    is_number,
    parse_numbers,
    tidy,
    without_unit,
)
from edgewise.data.table import Column
from edgewise.messages import InputError

MOST_LEVELS = 200

_GLIMPSE = 1000


@dataclass(frozen=True)
class ColumnReader:
    """Reads one column of a grid under its rules."""

    grid: Grid
    at: int
    rules: Rules
    findings: Findings

    @property
    def name(self) -> str:
        return self.grid.names[self.at]

    def read(self, *, dates_are_levels: bool = False) -> Column | str:
        """The column, which may be constant or empty, or else what it is instead."""
        if self.rules.kind == "ignored":
            return IGNORED
        if unique := self._glimpse():
            return unique
        cells = self.cells()
        if isinstance(cells, Words):
            column = self._from_words(cells, dates_are_levels)
        else:
            column = self._from_numbers(without_codes(self.name, cells, self.rules, self.findings))
        if self.rules.kind == "ordinal" and isinstance(column, Column):
            return in_order(column, self.rules.order)
        return column

    def cells(self) -> Array | Words:
        """Numbers, even if they were typed as text, or else words."""
        cells = self.grid.cells(self.at)
        if not isinstance(cells, Words):
            return cells
        numbers = self._parsed(cells)
        return cells if numbers is None else np.append(numbers, np.nan)[cells.codes]

    def _glimpse(self) -> str | None:
        """Spare a long column of distinct words the cost of indexing them."""
        step = self.grid.rows // _GLIMPSE
        if step < 20 or self.rules.kind or self.grid.is_numeric(self.at):
            return None
        column = self.grid.columns[self.at]
        if len(getattr(cells_of(column[:100]), "labels", ())) < 80:
            return None
        cells = cells_of(column.take(np.arange(0, self.grid.rows, step)))
        if not isinstance(cells, Words) or len(cells.labels) <= 2 * MOST_LEVELS:
            return None
        if any(map(is_number, cells.labels)) or without_unit(cells.labels[:50]):
            return None
        distinct = 10 * len(cells.labels) > 9 * len(cells.codes)
        if distinct or identifiers.are_dates(cells.labels[:100]):
            return identifiers.kind_of_unique(cells.labels[:100])
        return None

    def _parsed(self, words: Words) -> Floats | None:
        """Each label's value, or None for a column of words. Among numbers, a word is an error."""
        rules = self.rules
        marks = rules.marks | (NONE - rules.not_missing)
        texts = [tidy(label) for label in words.labels]
        filled = [at for at, text in enumerate(texts) if text not in marks]
        given = [texts[at] for at in filled]
        if not given and not NONE.isdisjoint(texts):
            return None
        if rules.kind != "continuous" and given and all(text[:1].isalpha() for text in given):
            return None
        if len(given) > rules.options.max_levels and rules.kind in (None, "continuous"):
            given = without_unit(given) or given
        try:
            values = parse_numbers(given, self.grid.decimal)
        except AmbiguousNumberError as error:
            if rules.kind in ("categorical", "ordinal"):
                return None
            code = filled[given.index(str(error))]
            advice = "Give --decimal , if its comma is a decimal mark, or --decimal . if not."
            raise self._error(words, [code], f"is ambiguous. {advice}") from error
        strays = np.isnan(values)
        if not strays.any():
            numbers = np.full(len(texts), np.nan)
            numbers[filled] = values
            return numbers
        count = len(np.unique(values[~strays]))
        most = rules.options.max_levels
        measured = count > max(most, strays.sum()) or (len(given) > most and are_amounts(given))
        if rules.kind == "continuous" or (
            measured and not rules.kind and not headings.is_sample_name(self.name)
        ):
            advice = "Correct it, or give --missing VALUE if it marks a gap."
            if rules.kind is None:
                advice += " If the column holds categories, give --categorical COLUMN."
            raise self._error(
                words, np.array(filled)[strays].tolist(), f"is not a number. {advice}"
            )
        return None

    def _error(self, words: Words, codes: list[int], fault: str) -> InputError:
        row = int(np.isin(words.codes, codes).argmax())
        cell = words.labels[words.codes[row]].strip()[:60]
        where = f"In {self.grid.origin}, column {self.name}, {self.grid.place(row)}"
        return InputError(f"{where}: {cell!r} {fault}")

    def _from_numbers(self, values: Array) -> Column | str:
        rules, name = self.rules, self.name
        if rules.kind in ("categorical", "ordinal"):
            distinct = np.unique(values[values == values]).tolist()
            self._check_declared(len(distinct))
            return from_numbers(name, values, distinct)
        most = 1 if rules.kind else max(rules.options.max_levels, 1)
        if (few := few_values(values, most)) is not None and not rules.kind:
            return from_numbers(name, values, few)
        if not (rules.kind or rules.kept) and (labelling := self._as_labels(values)):
            return labelling
        floats = np.ascontiguousarray(values, np.float64)
        if not rules.kind:
            flag_zero_spike(name, floats, self.findings)
        return Column(name, "continuous", floats)

    def _as_labels(self, values: Array) -> Column | str | None:
        """Numbers that label rows or groups, going by the column's name."""
        name = self.name
        if headings.is_date_name(name) and extremes(values)[0] > 20_000:
            return DATE
        if not headings.is_sample_name(name) or (values[values == values] % 1).any():
            return None
        distinct = np.unique(values[values == values])
        present = np.count_nonzero(values == values)
        if not headings.is_id_name(name):
            return IDENTIFIER if len(distinct) > 0.95 * present else None
        if 10 * len(distinct) > present or len(distinct) > MOST_LEVELS:
            return IDENTIFIER
        return from_numbers(name, values, distinct.tolist())

    def _from_words(self, words: Words, dates_are_levels: bool) -> Column | str:
        rules = self.rules
        labels = self._labels(words)
        levels = [label for label in labels if label is not None]
        declared = bool(rules.kind or rules.kept)
        if not declared and not dates_are_levels and identifiers.are_dates(levels[:_GLIMPSE]):
            return DATE
        column, merged = from_words(
            self.name, words.codes, labels, respell=rules.checks("spelling")
        )
        count = len(column.levels)
        if declared:
            self._check_declared(count)
        elif count > 2:
            present = np.count_nonzero(column.values >= 0)
            if 2 * count > present:
                return identifiers.kind_of_unique(levels[:_GLIMPSE])
            if count > MOST_LEVELS or (count > 20 and 4 * count > present):
                return IDENTIFIER if headings.is_id_name(self.name) else MANY_LEVELS
        if merged:
            template = "Levels that differ only in case or spaces were merged in {}."
            self.findings.add("spelling", template, self.name)
        return column

    def _labels(self, words: Words) -> list[str | None]:
        """The stripped labels, with None for each missing mark."""
        labels = [label.strip() for label in words.labels]
        marks = self.rules.marks
        if not marks.isdisjoint(labels):
            others = {label.casefold() for label in labels if label not in marks}
            # These are levels beside "+", or where only one other level would be left.
            if "+" in others:
                marks -= {"-", "--", "---"} - self.rules.missing
            if len(others) == 1:
                marks -= {"-", "null", "Null"} - self.rules.missing
        return [None if label in marks else label for label in labels]

    def _check_declared(self, levels: int) -> None:
        if levels > MOST_DECLARED_LEVELS:
            raise InputError(
                f"{self.name} has {levels:,} levels, and the limit for a category is "
                f"{MOST_DECLARED_LEVELS:,}. Group them, or leave it out with --ignore."
            )
