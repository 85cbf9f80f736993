"""Which of the columns that repeat each other stays."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from edgewise.arrays import Floats
from edgewise.data.audit.sums import find_relations
from edgewise.data.audit.twins import find_twins
from edgewise.data.findings import Findings
from edgewise.data.numbers import is_number, parse_number
from edgewise.data.options import ReadOptions
from edgewise.data.table import Column
from edgewise.runtime.resources import serial_blas


@dataclass
class Redundant:
    # Each copy's partner.
    twins: dict[str, str] = field(default_factory=dict)
    # Each total's equation.
    totals: dict[str, str] = field(default_factory=dict)
    # Pairs of copies that both had to be kept.
    clashes: list[tuple[str, str]] = field(default_factory=list)


def find_redundant(
    columns: Sequence[Column], kept: Collection[str], options: ReadOptions, findings: Findings
) -> Redundant:
    """The columns to set aside. Those in `kept` never are, and position never decides."""
    by_name = {column.name: column for column in columns}

    def rank(name: str) -> tuple[bool, bool, int, int, str]:
        column = by_name[name]
        gaps = np.isnan(column.values) if column.kind == "continuous" else column.values < 0
        coded = column.kind == "continuous"
        return name not in kept, coded, int(np.count_nonzero(gaps)), len(name), name

    found = Redundant()
    with serial_blas():  # The products are small, and must not depend on the thread count.
        if "twins" not in options.skip_checks:
            _settle_twins(find_twins(columns), rank, kept, found)
        if "sums" not in options.skip_checks and any(c.kind == "continuous" for c in columns):
            _settle_sums(by_name, rank, kept, options, found)
    for copy, partner in found.twins.items():
        template = "Set aside as a copy of another column: {}. --keep COLUMN chooses which stays."
        findings.add("twin", template, copy, partner, shown=f"{copy} (of {partner})")
    for total, equation in found.totals.items():
        template = (
            "Set aside as an exact sum of others: {}. --keep COLUMN sets a part aside instead."
        )
        findings.add("sum", template, total, shown=equation)
    return found


def _settle_twins(
    partners: dict[str, str],
    rank: Callable[[str], tuple[object, ...]],
    kept: Collection[str],
    found: Redundant,
) -> None:
    groups: dict[str, list[str]] = {}
    for copy, partner in partners.items():
        groups.setdefault(partner, [partner]).append(copy)
    for group in groups.values():
        best, *copies = sorted(group, key=rank)
        found.clashes += [(best, copy) for copy in copies if copy in kept]
        copies = [copy for copy in copies if copy not in kept]
        found.twins |= {copy: best for copy, partner in found.twins.items() if partner in copies}
        found.twins |= dict.fromkeys(copies, best)


def _settle_sums(
    columns: dict[str, Column],
    rank: Callable[[str], tuple[object, ...]],
    kept: Collection[str],
    options: ReadOptions,
    found: Redundant,
) -> None:
    numbers = {
        name: _as_numbers(column)
        for name, column in columns.items()
        if name not in found.twins and all(map(is_number, column.levels))
    }
    gone: set[str] = set()
    for relation in find_relations(numbers, gone):
        names = list(relation.weights)
        # Categories that determine each other are left to the search: networks really have them.
        if not any(columns[name].kind == "continuous" for name in names):
            continue
        if len(names) == 2:  # A copy that has gaps of its own.
            if "twins" not in options.skip_checks:
                _settle_twins({names[0]: names[1]}, rank, kept, found)
                gone.update(found.twins)
        elif free := [name for name in names if name not in kept]:
            total = relation.total()
            aside = total if total in free else max(free, key=rank)
            found.totals[aside] = relation.solved_for(aside)
            gone.add(aside)
    # A copy of a total goes with it.
    for copy in [copy for copy, partner in found.twins.items() if partner in found.totals]:
        found.totals[copy] = f"{copy} (a copy of {found.twins.pop(copy)})"


def _as_numbers(column: Column) -> Floats:
    if column.kind == "continuous":
        return column.values
    return np.array([*map(parse_number, column.levels), np.nan]).take(column.values, mode="wrap")
