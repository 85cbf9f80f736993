"""Which of the columns that repeat each other stays."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from edgewise.arrays import Floats
from edgewise.data.audit.functions import find_functions
from edgewise.data.audit.products import find_products, find_switched
from edgewise.data.audit.sums import find_relations
from edgewise.data.audit.twins import find_twins
from edgewise.data.findings import NoteCollector
from edgewise.data.numbers import is_number, parse_number
from edgewise.data.options import ReadOptions
from edgewise.data.table import Column
from edgewise.runtime.resources import serial_blas

_NOTES = {
    "total": ("sum", "an exact sum of others: {}. --keep COLUMN sets a part aside instead."),
    "product": ("product", "a product or ratio: {}. --keep COLUMN sets a part aside instead."),
    "bands": ("bands", "cut from a number: {}. --keep COLUMN keeps it too."),
}
_TRANSFORMED = re.compile(r"(^|[\W_])(log|sqrt|(ln|sq|inv|rank|z)($|[\W_]))", re.IGNORECASE)


@dataclass
class Redundant:
    # Each copy's partner.
    twins: dict[str, str] = field(default_factory=dict)
    # Why each of the others is set aside, as "total: t = a + b".
    reasons: dict[str, str] = field(default_factory=dict)
    # What each column is computed from, even one that had to be kept.
    sources: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Each sum's weights on its parts.
    weights: dict[str, dict[str, float]] = field(default_factory=dict)
    # Pairs of copies that both had to be kept.
    clashes: list[tuple[str, str]] = field(default_factory=list)


def find_redundant(
    columns: Sequence[Column],
    kept: Collection[str],
    options: ReadOptions,
    findings: NoteCollector,
    *,
    formulas: bool = False,
) -> Redundant:
    """The columns to set aside. Those in `kept` never are, and position never decides.

    These are copies and sums, and with `formulas` also products, ratios and bands.
    """
    search = _Search({column.name: column for column in columns}, kept, options.skip_checks)
    formulas = formulas and "derived" not in options.skip_checks
    with serial_blas():  # The products are small, and must not depend on the thread count.
        if "twins" not in options.skip_checks:
            search.settle_twins(find_twins(columns))
        if any(column.kind == "continuous" for column in columns):
            search.settle_functions(bands=formulas)
            if "sums" not in options.skip_checks:
                search.settle_sums()
            if formulas:
                search.settle_products()
    found = search.finished()
    for copy, partner in found.twins.items():
        template = "Set aside as a copy of another column: {}. --keep COLUMN chooses which stays."
        findings.add("twin", template, copy, partner, shown=f"{copy} (of {partner})")
    for name, reason in found.reasons.items():
        what, _, formula = reason.partition(": ")
        findings.add(_NOTES[what][0], f"Set aside as {_NOTES[what][1]}", name, shown=formula)
    return found


@dataclass
class _Search:
    columns: dict[str, Column]
    kept: Collection[str]
    skipped: Collection[str]
    found: Redundant = field(default_factory=Redundant)
    # The columns that need no further search.
    gone: set[str] = field(default_factory=set)

    def settle_twins(self, partners: dict[str, str]) -> None:
        found = self.found
        groups: dict[str, list[str]] = {}
        for copy, partner in partners.items():
            groups.setdefault(partner, [partner]).append(copy)
        for group in groups.values():
            best, *copies = sorted(group, key=self._rank)
            found.clashes += [(best, copy) for copy in copies if copy in self.kept]
            self.gone.update(copies)
            copies = [copy for copy in copies if copy not in self.kept]
            found.twins |= {copy: best for copy, old in found.twins.items() if old in copies}
            found.twins |= dict.fromkeys(copies, best)

    def settle_functions(self, *, bands: bool) -> None:
        columns = [column for name, column in self.columns.items() if name not in self.gone]
        links = sorted(find_functions(columns), key=lambda link: link[2] != "copy")
        for number, other, link in links:
            if not self.gone.isdisjoint((number.name, other.name)):
                continue
            if link == "copy" and "twins" not in self.skipped:
                self.settle_twins({other.name: number.name})
            elif link == "bands" and bands:
                reason = f"bands: {other.name} (of {number.name})"
                self._set_aside(other.name, [number.name], reason)

    def settle_sums(self) -> None:
        for relation in find_relations(self._numbers(), self.gone):
            names = list(relation.weights)
            # Categories that determine each other are left to the search: networks have them.
            if not any(self.columns[name].kind == "continuous" for name in names):
                continue
            if len(names) > 2:
                aside = self._choice(names, relation.total())
                self._set_aside(aside, names, f"total: {relation.solved_for(aside)}")
                self.found.weights[aside] = relation.parts_of(aside)
            elif "twins" not in self.skipped:  # A copy that has missing values of its own.
                self.settle_twins({names[0]: names[1]})

    def settle_products(self) -> None:
        # A total can be a part of a ratio, as total fat is of the share of fat.
        totals = self.gone & self.found.weights.keys()
        self.gone -= totals
        numbers = self._numbers()
        measured = {name: v for name, v in numbers.items() if len(self.columns[name].levels) != 2}
        for product in chain(find_switched(numbers), find_products(measured, self.gone)):
            names = [name for name in product.powers if name not in totals]
            if any(not self.columns[n].levels for n in names) and self.gone.isdisjoint(
                product.powers
            ):
                aside = self._choice(names, names[0])
                self._set_aside(aside, product.powers, f"product: {product.solved_for(aside)}")

    def finished(self) -> Redundant:
        found = self.found
        found.sources |= {copy: (partner,) for copy, partner in found.twins.items()}
        found.sources |= {copy: (partner,) for partner, copy in found.clashes}
        # A copy of a column that was set aside goes with it.
        for copy in [copy for copy, partner in found.twins.items() if partner in found.reasons]:
            partner = found.twins.pop(copy)
            what = found.reasons[partner].partition(":")[0]
            found.reasons[copy] = f"{what}: {copy} (a copy of {partner})"
        return found

    def _choice(self, names: list[str], result: str | None) -> str:
        """The result of a formula, unless it must stay and a part need not."""
        free = [name for name in names if name not in self.kept] or names
        return result if result in free else max(free, key=self._rank)

    def _set_aside(self, name: str, involved: Iterable[str], reason: str) -> None:
        self.found.sources[name] = tuple(sorted({*involved} - {name}))
        self.gone.add(name)
        if name not in self.kept:
            self.found.reasons[name] = reason

    def _rank(self, name: str) -> tuple[bool, bool, int, bool, int, str]:
        column = self.columns[name]
        coded = column.kind == "continuous"
        missing = int(np.count_nonzero(np.isnan(column.values) if coded else column.values < 0))
        transformed = bool(_TRANSFORMED.search(name))
        return name not in self.kept, coded, missing, transformed, len(name), name

    def _numbers(self) -> dict[str, Floats]:
        return {
            name: _as_numbers(column)
            for name, column in self.columns.items()
            if name not in self.gone and all(map(is_number, column.levels))
        }


def _as_numbers(column: Column) -> Floats:
    if column.kind == "continuous":
        return column.values
    return np.array([*map(parse_number, column.levels), np.nan]).take(column.values, mode="wrap")
