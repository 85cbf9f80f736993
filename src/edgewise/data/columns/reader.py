"""From a column's cells to a typed column, or to the reason why it is no variable."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from edgewise.arrays import Array, Floats, Ints
from edgewise.data import headings
from edgewise.data.columns import identifiers
from edgewise.data.columns.identifiers import IDENTIFIER, IGNORED, MANY_LEVELS
from edgewise.data.columns.labels import labelled
from edgewise.data.columns.levels import (
    few_values,
    from_numbers,
    from_words,
    in_order,
)
from edgewise.data.columns.missing import extremes, flag_zero_spike, without_codes
from edgewise.data.columns.rules import ColumnRules
from edgewise.data.columns.scales import natural_order
from edgewise.data.findings import NoteCollector
from edgewise.data.grid import DATE, Grid, Words, cells_of
from edgewise.data.limits import MOST_DECLARED_LEVELS
from edgewise.data.numbers import (
    NONE,
    AmbiguousNumberError,
    are_amounts,
    at_limit,
    is_number,
    is_undetected,
    parse_numbers,
    tidy,
    with_minus,
    without_unit,
)
from edgewise.data.refusals import is_refusal, plain_words
from edgewise.data.table import Column
from edgewise.messages import InputError

MOST_LEVELS = 200

_GLIMPSE = 1000
_MOST_GROUPS, _MOST_IRREGULAR = 60, 20
# Beside one of these, "Refused" or "Declined" is what happened.
_OUTCOME = re.compile(r"accept|approv|grant|consent|complet|improv|increas|stable", re.IGNORECASE)
_WORDED_END = re.compile(r"\(?(\d\d?)\)? ?[-=.:) ] ?[^\W\d]\D*|[^\W\d]\D* \(?(\d\d?)\)?")


@dataclass(frozen=True)
class ColumnReader:
    """Reads one column of a grid under its rules."""

    grid: Grid
    at: int
    rules: ColumnRules
    findings: NoteCollector
    # The missing-value codes of the table's other columns.
    known: Mapping[float, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.grid.names[self.at]

    def read(self, *, dates_are_levels: bool = False) -> Column | str:
        """The column, which may be constant or empty, or else what it is instead."""
        if self.rules.kind == "ignored":
            return IGNORED
        if self.name in self.grid.set_apart and not (self.rules.kind or self.rules.kept):
            return self.grid.set_apart[self.name]
        if unique := self._glimpse():
            return unique
        cells = self.cells()
        if isinstance(cells, Words):
            column = self._from_words(cells, dates_are_levels)
        else:
            values = without_codes(self.name, cells, self.rules, self.findings, self.known)
            column = self._from_numbers(values)
        if self.rules.kind == "ordinal" and isinstance(column, Column):
            return in_order(column, self.rules.order or natural_order(column.levels) or ())
        return column

    def cells(self) -> Array | Words:
        """Numbers, even if they were typed as text, or else words."""
        cells = self.grid.cells(self.at)
        if not isinstance(cells, Words):
            labels = self.grid.value_labels.get(self.name)
            return (
                labelled(self.name, cells, labels, self.rules, self.findings) if labels else cells
            )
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
        if not filled and not NONE.isdisjoint(texts):
            return None
        worded = [texts[at] for at in filled if not texts[at][-1].isdigit()]
        if rules.kind != "continuous" and filled and all(texts[at][0].isalpha() for at in filled):
            return None
        refused = self._refusals(worded) if len(worded) <= MOST_LEVELS else set()
        filled = [at for at in filled if texts[at] not in refused]
        given = [texts[at] for at in filled]
        many = len(given) > rules.options.max_levels or rules.kind == "continuous"
        if many and rules.kind in (None, "continuous"):
            given = without_unit(given) or given
            if any(text[-1] in ")-" for text in worded) and len(worded) < len(given):
                given = list(map(with_minus, given))
        try:
            values = parse_numbers(given, self.grid.decimal)
            if np.isnan(values).any() and rules.kind in (None, "continuous"):
                values = self._with_worded_ends(given, values, many)
        except AmbiguousNumberError as error:
            if rules.kind in ("categorical", "ordinal"):
                return None
            code = next(at for at in filled if str(error) in texts[at])
            advice = "Give --decimal , if its comma is a decimal mark, or --decimal . if not."
            raise self._error(words, [code], f"is ambiguous. {advice}") from error
        if np.isnan(values).any():
            self._check_strays(words, np.array(filled), given, values)
            return None
        self._note_refusals(refused)
        numbers = np.full(len(texts), np.nan)
        numbers[filled] = values
        return numbers

    def _with_worded_ends(self, texts: list[str], values: Floats, many: bool) -> Floats:
        """The values, if all the others are limits such as <0.5, or ends such as "1 - Never"."""
        strays = np.flatnonzero(np.isnan(values)).tolist()
        if len(strays) > min(len(texts) - 1, MOST_LEVELS):
            return values
        ends = [_WORDED_END.fullmatch(texts[at]) for at in strays]
        if all(ends) and len(strays) <= 3 and not np.nansum(values % 1):
            steps = values.copy()
            steps[strays] = [float(end[1] or end[2]) for end in ends if end]
            if (np.diff(np.sort(steps)) == 1).all() and len(texts) > 3:
                return steps
        undetected = [is_undetected(text) for text in texts]
        limited = parse_numbers(list(map(at_limit, texts)), self.grid.decimal)
        limited[undetected] = np.nanmin(limited)
        if np.isnan(limited).any() or not many:
            return values
        template = "Values beyond a limit, such as <0.5, were read as that limit in {}."
        self.findings.add("limit", template, self.name)
        return limited

    def _check_strays(self, words: Words, codes: Ints, texts: list[str], values: Floats) -> None:
        rules, strays = self.rules, np.isnan(values)
        count, most = len(np.unique(values[~strays])), rules.options.max_levels
        measured = count > max(most, strays.sum()) or (len(texts) > most and are_amounts(texts))
        labelling = headings.is_sample_name(self.name) or headings.is_code_name(self.name)
        if rules.kind == "continuous" or (measured and not rules.kind and not labelling):
            advice = "Correct it, or give --missing VALUE if it marks a missing value."
            if any(plain_words(texts[at]) in ("nd", "n d") for at in np.flatnonzero(strays)):
                advice = "If it means not detected, write <LOD. If not done, give --missing ND."
            elif rules.kind is None:
                advice += " If the column holds categories, give --categorical COLUMN."
            raise self._error(words, codes[strays].tolist(), f"is not a number. {advice}")

    def _refusals(self, labels: list[str]) -> set[str]:
        if not self.rules.checks("codes"):
            return set()
        spared = {*self.rules.not_missing, *self.rules.order}
        return {label for label in labels if label not in spared and is_refusal(label)}

    def _note_refusals(self, refused: set[str]) -> None:
        for label in refused:
            template = "Read as missing, as no answer: {}. --not-missing COLUMN=VALUE keeps one."
            self.findings.add(
                "missing-word", template, self.name, shown=f"{label!r} in {self.name}"
            )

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
        most = max(rules.options.max_levels, 1)
        if not rules.kind and (coded := self._as_codes(values)):
            return coded
        few = None if rules.kind else few_values(values, max(most, _MOST_IRREGULAR))
        if few is not None and (len(few) <= most or _are_irregular(few, len(values))):
            amounts = not (headings.is_id_name(name) or self.grid.is_categorical(self.at))
            return replace(from_numbers(name, values, few), numbered=amounts)
        if not (rules.kind or rules.kept) and (labelling := self._as_labels(values)):
            return labelling
        floats = np.ascontiguousarray(values, np.float64)
        if not rules.kind:
            flag_zero_spike(name, floats, self.findings)
        return Column(name, "continuous", floats)

    def _as_codes(self, values: Array) -> Column | str | None:
        """Numbers that name kinds, such as diagnoses or batches, and are no amounts."""
        name = self.name
        if headings.is_code_name(name):
            distinct = np.unique(values[values == values]).tolist()
            if _too_many(len(distinct), len(values)) and not self.rules.kept:
                return MANY_LEVELS
            self._check_declared(len(distinct))
        elif headings.is_group_name(name):
            distinct = few_values(values, _MOST_GROUPS) or []
            whole = distinct and all(value % 1 == 0 for value in distinct)
            if not (whole and distinct[0] in (0, 1) and distinct[-1] <= 1.25 * len(distinct)):
                return None
            if _too_many(len(distinct), len(values)):
                return None
        else:
            return None
        if len(distinct) > self.rules.options.max_levels:
            template = "Read as codes of categories: {}. --continuous COLUMN reads them as amounts."
            self.findings.add("codes", template, name)
        return from_numbers(name, values, distinct)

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
            if _too_many(count, present):
                return IDENTIFIER if headings.is_id_name(self.name) else MANY_LEVELS
        self._note_lost(words, labels)
        if merged:
            template = "Levels that differ only in case or spaces were merged in {}."
            self.findings.add("spelling", template, self.name)
        if rules.kind is None and (order := natural_order(column.levels)):
            template = "Read as an ordered scale: {}. --categorical COLUMN drops the order."
            self.findings.add("scale", template, self.name)
            return in_order(column, order)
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
        answers = [label for label in labels if label not in marks]
        refused = self._refusals(answers) if len(answers) <= MOST_LEVELS else set()
        if any(map(_OUTCOME.match, answers)):
            refused = {label for label in refused if " " in label or label[0] not in "RrDd"}
        if len({label.casefold() for label in answers if label not in refused}) < 2:
            refused = set()  # "Known" or "Unknown" is the answer itself.
        return [None if label in marks or label in refused else label for label in labels]

    def _note_lost(self, words: Words, labels: list[str | None]) -> None:
        """Name the words that were read as missing. NA may be North America or Namibia."""
        for at, mark in enumerate(map(str.strip, words.labels)):
            if labels[at] is not None or mark in self.rules.missing:
                continue
            if mark not in self.rules.marks:
                self._note_refusals({mark})
            elif mark[:1].isalpha():
                count = np.count_nonzero(words.codes == at)
                template = (
                    f"{mark} was read as missing among the words of {{}}. If it is a level, give "
                    f"--not-missing COLUMN={mark}."
                )
                shown = f"{self.name} ({count:,} cell{'s' * int(count > 1)})"
                self.findings.add("missing-mark", template, self.name, shown=shown)

    def _check_declared(self, levels: int) -> None:
        if levels > MOST_DECLARED_LEVELS:
            raise InputError(
                f"{self.name} has {levels:,} levels, and the limit for a category is "
                f"{MOST_DECLARED_LEVELS:,}. Group them, or leave it out with --ignore."
            )


def _too_many(levels: int, rows: int | np.integer) -> bool:
    return bool(levels > MOST_LEVELS or (levels > 20 and 4 * levels > rows))


def _are_irregular(distinct: list[float], rows: int) -> bool:
    """A few large numbers of many digits, such as 272.4 and 486, that no scale or design has."""
    if rows < 20 * len(distinct) or len(distinct) < 4 or np.median(distinct) < 100:
        return False
    steps = np.diff(distinct)
    unround = np.mean([value % 5 != 0 for value in distinct])
    return bool(unround > 0.5 and np.median(steps) > 10 and np.ptp(steps) > np.median(steps))
