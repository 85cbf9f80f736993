"""From a grid, and a way to read it, to a layer."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from edgewise.arrays import Array
from edgewise.data.audit.redundancy import Redundant, find_redundant
from edgewise.data.columns import genotypes, identifiers
from edgewise.data.columns.identifiers import IDENTIFIER
from edgewise.data.columns.indicators import indicators, ranks
from edgewise.data.columns.letters import Letters, read_letters
from edgewise.data.columns.levels import from_numbers
from edgewise.data.columns.missing import extremes, flag_zero_spike, without_codes
from edgewise.data.columns.reader import ColumnReader
from edgewise.data.columns.rules import ColumnRules, column_rules, numbers_in
from edgewise.data.columns.scales import natural_order
from edgewise.data.columns.ticks import TICK_BOX, as_tick_box
from edgewise.data.findings import NoteCollector
from edgewise.data.grid import UNNAMED, Grid, Words, column_names, unique_names, words_of
from edgewise.data.headings import (
    at_the_edges,
    is_id_name,
    is_sample_name,
    position_columns,
    suggests_genotypes,
    suggests_measures,
)
from edgewise.data.layer import MISSING_CALL, ArrayMatrix, Layer, Total
from edgewise.data.layout.annotation import label_column
from edgewise.data.layout.bookkeeping import TALLY, is_tally
from edgewise.data.layout.orientation import Orientation, row_labels
from edgewise.data.limits import MOST_TABLE_COLUMNS, check_fits
from edgewise.data.numbers import MARKS, is_number
from edgewise.data.options import ReadOptions
from edgewise.data.samples import plink
from edgewise.data.samples.positions import positions_in
from edgewise.data.table import Column
from edgewise.messages import InputError, Note, listed

ANNOTATION = "annotation"
_TRUTH = {"false": 0, "true": 1}
# In a wider layer, a column of words describes the samples and is no variable.
_MOST_BESIDE_CATEGORIES = 50
_MOST_INDICATED = 5


@dataclass
class LayerBuilder:
    name: str
    grid: Grid
    reading: Orientation
    options: ReadOptions
    # A fitted model's variables. With them, nothing is set aside.
    variables: Collection[str] | None = None

    def __post_init__(self) -> None:
        self.fitted: Collection[str] = () if self.variables is None else self.variables
        self.findings = NoteCollector(self.name)
        self.notes = list(self.grid.notes)
        self.left_out: dict[str, str] = {}
        self.labels = {} if self.reading.across else self.grid.labels

    def build(self) -> Layer:
        variables = self._variables_in_rows() if self.reading.across else None
        columns = list(self.reading.columns) if self.reading.across else self._variable_columns()
        if not columns:
            raise InputError(f"{self.grid.origin} has no columns of data.")
        if variables is None:
            variables = pd.DataFrame(
                index=pd.Index([self.grid.names[at] for at in columns], dtype=object)
            )
        self.rules: Mapping[str, ColumnRules] = column_rules(
            self.options, variables.index, strict=False
        )
        layer = self._layer(columns, variables)
        layer = self._without_ignored(layer)
        if not len(layer.variables):
            reasons = listed(f"{name} ({why})" for name, why in self.left_out.items())
            raise InputError(f"No column of {self.grid.origin} can be a variable: {reasons}.")
        identifiers.note_left_out(self.left_out, self.findings)
        layer.notes = self.notes + self.findings.notes()
        layer.left_out = self.left_out
        layer.labels = {n: label for n, label in self.labels.items() if label not in (n, *MARKS)}
        return layer

    def _variables_in_rows(self) -> pd.DataFrame:
        grid, reading = self.grid, self.reading
        names, notes = unique_names(column_names(row_labels(grid, reading.labels)), grid.origin)
        self.notes += [Note("orientation", f"{self.name}: the samples are in columns."), *notes]
        for at in sorted(set(range(len(grid.names))) - {reading.labels, *reading.columns}):
            if not grid.names[at].startswith(UNNAMED):
                self._leave_as_annotation(grid.names[at])
        if (wording := label_column(grid, {reading.labels, *reading.columns})) is not None:
            self.labels = dict(zip(names, grid.texts(wording), strict=True))
        located = position_columns(grid.names[:12])
        variables = positions_in(grid, located) if located else pd.DataFrame(index=range(grid.rows))
        if grid.names[4:6] == ["COUNTED", "ALT"]:  # PLINK's .traw
            variables = variables.assign(allele=grid.texts(4), other_allele=grid.texts(5))
        return variables.set_axis(names)

    def _leave_as_annotation(self, name: str) -> None:
        self.left_out[name] = ANNOTATION
        self.findings.add(ANNOTATION, "Kept out of the data as annotation: {}.", name)

    def _variable_columns(self) -> list[int]:
        grid = self.grid
        grid.check_names()
        columns = [at for at in range(len(grid.names)) if at != self.reading.labels]
        if plink.is_raw(grid):
            columns = [
                at
                for at in range(len(plink.PEDIGREE), len(grid.names))
                if not plink.is_dominance(grid.names[at])
            ]
        kept = {name.casefold() for name in (*self.options.keep, *self.options.continuous)}
        self.left_out |= {n: why for n, why in grid.set_apart.items() if n.casefold() not in kept}
        columns = [at for at in columns if grid.names[at] not in self.left_out]
        for at in at_the_edges(len(grid.names)):
            name = grid.names[at]
            if at in columns and name.casefold() not in kept and self._labels_samples(at):
                columns.remove(at)
                if not name.startswith(UNNAMED):
                    self.left_out[name] = IDENTIFIER
        return columns

    def _labels_samples(self, at: int) -> bool:
        name = self.grid.names[at]
        if not is_sample_name(name) or name in self.fitted:
            return False
        texts = [text for text in self.grid.texts(at) if text]
        if any(is_number(text) and "." in text for text in texts[:50]):
            return False
        return is_id_name(name) or len(set(texts)) >= 0.95 * len(texts)

    def _layer(self, columns: list[int], variables: pd.DataFrame) -> Layer:
        block = self.grid.columns
        if isinstance(block, np.ndarray) and block.dtype.kind in "iuf":
            rows = block if len(columns) == len(block) else block[columns]
            return self._from_numbers(rows, variables)
        if not suggests_measures(self.name) or suggests_genotypes(self.name):
            missing = self.rules[""].missing
            across, named = self.reading.across, suggests_genotypes(self.name)
            if letters := read_letters(self.grid, columns, missing, across=across, named=named):
                return self._from_letters(letters, variables)
        cells = [self._cells(at) for at in columns]
        if self.reading.across:
            return self._from_numbers(cells, variables)  # type: ignore[arg-type]
        coded: dict[str, Array] = {}
        for at, column in zip(columns, cells, strict=True):
            if isinstance(column, Words):
                coded |= self._categories(at, narrow=len(columns) <= _MOST_BESIDE_CATEGORIES)
            else:
                coded[self.grid.names[at]] = column
        variables = pd.DataFrame(index=pd.Index(list(coded), dtype=object))
        if not coded:
            return Layer(self.name, ArrayMatrix(np.empty((0, 0))), self.reading.ids, variables)
        return self._from_numbers(list(coded.values()), variables)

    def _cells(self, at: int) -> Array | Words:
        rules = self.rules[self.grid.names[at]]
        if rules.kind in ("categorical", "ordinal", "ignored") and not self.reading.across:
            return words_of(np.zeros(0))
        if self.grid.is_numeric(at) and self.grid.names[at] not in self.grid.value_labels:
            return self.grid.cells(at)
        reader = ColumnReader(self.grid, at, rules, self.findings)
        cells = reader.cells()
        if isinstance(cells, Words):
            labels = [label for label in cells.labels if label.strip() not in rules.marks]
            if labels and _TRUTH.keys() >= {label.lower() for label in labels}:
                truths = [_TRUTH.get(label.lower(), np.nan) for label in cells.labels]
                return np.array([*truths, np.nan])[cells.codes]
            stray = 2 * sum(map(is_number, labels)) > len(labels)
            if self.reading.across or (stray and not is_sample_name(reader.name)):
                return replace(reader, rules=replace(rules, kind="continuous")).cells()
        return cells

    def _categories(self, at: int, *, narrow: bool) -> dict[str, Array]:
        name = self.grid.names[at]
        fitted = [v.partition("=")[2] for v in self.fitted if v.startswith(f"{name}=")]
        rules = self.rules[name]
        if fitted:
            rules = replace(rules, kind="categorical", not_missing=rules.not_missing | {*fitted})
        column = ColumnReader(self.grid, at, rules, self.findings).read()
        if isinstance(column, str):
            self.left_out[name] = column
        elif narrow and not fitted and (box := as_tick_box(column)):
            self.findings.add("tick-box", TICK_BOX, name)
            return {name: box.values.astype(np.float64)}
        elif rules.kind == "ordinal":
            return {name: ranks(column, rules.order or natural_order(column.levels) or ())}
        elif fitted:
            return indicators(column, fitted)
        elif reason := identifiers.why_unusable(column):
            self.left_out[name] = reason
        elif rules.kind or rules.kept or (narrow and len(column.levels) <= _MOST_INDICATED):
            self.findings.add("indicators", "Coded as 0/1 against its first level: {}.", name)
            return indicators(column, column.levels[1:])
        else:
            self._leave_as_annotation(name)
        return {}

    def _from_letters(self, letters: Letters, variables: pd.DataFrame) -> Layer:
        if not self.reading.across:
            names = [self.grid.names[at] for at in letters.columns]
            for name in variables.index.difference(names):
                self._leave_as_annotation(name)
            variables = variables.loc[names]
        variables = variables.assign(allele=letters.allele, other_allele=letters.other_allele)
        return self._genotypes(letters.calls, variables, "in letters")

    def _genotypes(self, values: Array, variables: pd.DataFrame, coding: str) -> Layer:
        if plink.is_raw(self.grid):
            variables = plink.raw_variants(variables.index.tolist(), self.name)
        if self.grid.markers is not None:
            variables = variables.join(self.grid.markers)
        self.notes.append(Note("genotypes", f"{self.name} was read as genotypes, coded {coding}."))
        return Layer(self.name, ArrayMatrix(values), self.reading.ids, variables, genotypes=True)

    def _from_numbers(self, rows: Sequence[Array] | Array, variables: pd.DataFrame) -> Layer:
        across = self.reading.across
        named = suggests_genotypes(self.name) or suggests_genotypes(variables.index[0])
        small = isinstance(rows, np.ndarray) and rows.dtype == np.int8
        named = named or plink.is_raw(self.grid) or self.grid.markers is not None
        if named or ((small or len(variables) >= 10) and not suggests_measures(self.name)):
            calls = genotypes.pack_calls(rows, numbers_in(self.rules[""].missing))
            counts = {} if calls is None else genotypes.values_in(calls)
            if calls is not None and (coded := genotypes.as_counts(calls, counts)):
                return self._genotypes(coded[0].T if across else coded[0], variables, coded[1])
            if named and counts.keys() - {MISSING_CALL} == {0, 1, 2, 3}:
                raise InputError(
                    f"The genotypes in {self.grid.origin} have four values, 0 to 3. "
                    "Say which marks a missing call, with --missing 0 or --missing 3."
                )
        if named and genotypes.are_dosages(rows):
            dosages = np.asarray(rows, None if isinstance(rows, np.ndarray) else np.float32)
            return self._genotypes(dosages.T if across else dosages, variables, "as dosages")
        check_fits(8 * len(rows) * len(rows[0]), self.grid.origin)
        values = np.array(np.transpose(rows) if across else rows, np.float64, order="C")
        return self._audited(values, variables)

    def _audited(self, values: Array, variables: pd.DataFrame) -> Layer:
        layer = Layer(self.name, ArrayMatrix(values), self.reading.ids, variables)
        usable = []
        self._blank_codes(values, variables.index)
        for name, row in zip(variables.index, values, strict=True):
            rules = self.rules[name]
            if self.variables is None and is_tally(name) and not rules.kept:
                self.left_out[name] = TALLY
            elif self.variables is None and rules.kind != "ignored":
                low, high = extremes(row)
                if low < high:
                    usable.append(Column(name, "continuous", row))
                else:
                    self.left_out[name] = identifiers.CONSTANT if low == high else identifiers.EMPTY
                if low == 0 and len(values) <= _MOST_BESIDE_CATEGORIES:
                    flag_zero_spike(name, row, self.findings)
        if len(usable) <= MOST_TABLE_COLUMNS:
            kept = {column.name for column in usable if self.rules[column.name].kept}
            found = find_redundant(usable, kept, self.options, self.findings)
            layer.twins = found.twins
            layer.totals = _totals(found, {column.name: column.values for column in usable})
            self.left_out |= found.reasons
        return layer

    def _blank_codes(self, values: Array, names: pd.Index) -> None:
        assay = len(values) > _MOST_BESIDE_CATEGORIES
        # Among thousands of counts, some gene has a 99 twice.
        counts = (
            len(values) > _MOST_BESIDE_CATEGORIES
            and not (values[:, :20] > np.floor(values[:, :20])).any()
        )
        for name, row in (
            zip(names, values, strict=True) if plink.holds_phenotypes(self.grid) else ()
        ):
            self._blank_plink_codes(name, row)
        trial = NoteCollector()
        for name, row in zip(names, values, strict=True) if not assay else ():
            if extremes(row) == (1, 1) and (box := as_tick_box(from_numbers(name, row, [1]))):
                self.findings.add("tick-box", TICK_BOX, name)
                row[:] = box.values
            without_codes(name, row, self.rules[name], trial, {})
        known = None if assay else trial.known_codes()
        for name, row in zip(names, values, strict=True):
            kept = without_codes(name, row, self.rules[name], self.findings, known, counts=counts)
            if kept is not row:
                row[:] = kept

    def _blank_plink_codes(self, name: str, row: Array) -> None:
        rules = self.rules[name]
        for code in plink.missing_codes(row) if rules.checks("codes") else ():
            if code not in numbers_in(rules.not_missing):
                row[row == code] = np.nan
                template = (
                    f"{code} was read as missing in {{}}, as PLINK reads it. "
                    "--not-missing COLUMN=VALUE keeps it."
                )
                self.findings.add("missing-code", template, name)

    def _without_ignored(self, layer: Layer) -> Layer:
        ignored = [name for name, rules in self.rules.items() if rules.kind == "ignored"]
        self.left_out |= dict.fromkeys(ignored, identifiers.IGNORED)
        return without(layer, [*self.left_out, *layer.twins])


def without(layer: Layer, names: Collection[str]) -> Layer:
    kept = np.flatnonzero(~layer.variables.index.isin(names))
    if len(kept) == len(layer.variables):
        return layer
    matrix = layer.matrix.select(variables=kept)
    return replace(layer, matrix=matrix, variables=layer.variables.iloc[kept].copy())


def _totals(found: Redundant, values: Mapping[str, Array]) -> dict[str, Total]:
    def expanded(name: str, weight: float) -> Iterator[tuple[str, float]]:
        if name in found.weights and name in found.reasons:
            for part, share in found.weights[name].items():
                yield from expanded(part, weight * share)
        else:
            yield name, weight

    totals = {}
    for name in sorted(found.weights.keys() & found.reasons.keys()):
        weights: dict[str, float] = {}
        for part, weight in expanded(name, 1.0):
            weights[part] = weights.get(part, 0.0) + weight
        rest = values[name] - sum(weight * values[part] for part, weight in weights.items())
        totals[name] = Total(weights, float(np.nanmean(rest)))
    return totals
