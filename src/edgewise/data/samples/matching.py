"""Samples are matched by ID, and never by position."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from edgewise.arrays import Ints
from edgewise.data.formats.sources import path_of
from edgewise.data.formulas import restore
from edgewise.data.layout.cells import read_cells
from edgewise.data.layout.orientation import FIRST, NAMED, Orientation
from edgewise.data.numbers import MARKS, spelt
from edgewise.messages import InputError, Note, listed

_PADDING = re.compile(r"^x?0*(?=\d)|(?<=^\d)\.0$|(?<=\d\d)\.0$")
_JOINERS = str.maketrans("-_ ", "...")


def align(samples: Sequence[pd.Index]) -> tuple[pd.Index, list[Ints]]:
    """Every ID, sorted, and where each stands in each of the lists, with -1 where it is absent."""
    everyone = pd.Index(sorted(set().union(*samples)), dtype=object)
    return everyone, [ids.get_indexer(everyone) for ids in samples]


def loose_key(text: str) -> str:
    """Equal for an ID and what a spreadsheet or R makes of it: 1 for 001, X1.a for 1-a."""
    return _PADDING.sub("", (restore(text) if "'" in text else text).casefold()).translate(_JOINERS)


@dataclass(frozen=True)
class IdMap:
    """Each row lists one sample's IDs. A file is translated into those of the first column."""

    columns: list[list[str]]

    @classmethod
    def read(cls, source: object) -> "IdMap":
        if path := path_of(source):
            frame = read_cells(path, header=False)
        elif isinstance(source, Mapping | pd.Series):
            frame = pd.DataFrame(list(source.items()))
        elif isinstance(source, pd.DataFrame):
            frame = pd.concat([source.columns.to_frame().T, source])
        else:
            raise InputError("The ID map must be a path, a data frame or a dictionary.")
        if frame.shape[1] < 2:
            raise InputError("The ID map needs two columns, each with the IDs that one file uses.")
        cells = frame.astype(object).where(frame.notna(), "").to_numpy().T
        return cls([[spelt(cell).strip() for cell in column] for column in cells])

    def translate(self, name: str, ids: Sequence[str]) -> list[str]:
        keys = set(map(loose_key, ids))
        shared = [len(keys.intersection(map(loose_key, column))) for column in self.columns]
        best = [c for c, count in zip(self.columns, shared, strict=True) if count == max(shared)]
        best = [column for column in best if column[0] == name] or best
        if not max(shared):
            return list(ids)
        first, *others = (self._through(column, ids) for column in best)
        if any(other != first for other in others):
            raise InputError(
                f"The IDs of {name} fit more than one column of the ID map. "
                "Give the map a header that names each column after its layer."
            )
        return first

    def _through(self, column: list[str], ids: Sequence[str]) -> list[str]:
        if column is self.columns[0]:
            return list(ids)
        known: dict[str, str] = {}
        for own, common in zip(column, self.columns[0], strict=True):
            if own not in MARKS and common not in MARKS and known.setdefault(own, common) != common:
                raise InputError(
                    f"The ID map pairs {own!r} with both {known[own]!r} and {common!r}."
                )
        # A number that the map lacks may be another sample's number in the other files.
        return [
            known.get(text, f"{text} (not in the ID map)" if text.isdecimal() else text)
            for text in respelt(ids, list(known))
        ]


def choose(
    choices: Mapping[str, Sequence[Orientation]], id_map: IdMap | None
) -> dict[str, Orientation]:
    """One reading of each file: those under which the files share their samples."""
    keys = {
        id(reading): _keys(name, reading, id_map) if len(choices) > 1 else set()
        for name, found in choices.items()
        for reading in found
    }

    def merit(reading: Orientation, others: Sequence[Orientation]) -> float:
        own = keys[id(reading)]
        shares = [
            len(own & keys[id(other)]) / max(min(len(own), len(keys[id(other)])), 1)
            for other in others
            if _comparable(reading, other)
        ]
        share = max(shares, default=0)
        return min(10, 100 * share) + share / 2 + reading.prior

    def completed(first: Orientation) -> tuple[float, list[Orientation]]:
        total, chosen = first.prior, [first]
        for found in list(choices.values())[1:]:
            best, at = max((merit(reading, chosen), -at) for at, reading in enumerate(found))
            total += best
            chosen.append(found[-at])
        # Variables that share their names are no reason to turn every file against its headings.
        turned = all(reading.across and reading.prior < NAMED for reading in chosen)
        headed = any(other.prior > FIRST for found in choices.values() for other in found)
        return -1 if turned and headed else total, chosen

    _, chosen = max(map(completed, next(iter(choices.values()))), key=lambda entry: entry[0])
    return dict(zip(choices, chosen, strict=True))


def _keys(name: str, reading: Orientation, id_map: IdMap | None) -> set[str]:
    ids = reading.ids.tolist()
    return set(map(loose_key, id_map.translate(name, ids) if id_map else ids))


def _comparable(first: Orientation, second: Orientation) -> bool:
    if first.numbered and second.numbered:
        return first.ids.equals(second.ids) and first.ids[0] == "0"  # Frames count from 0.
    numbered = first.numbered or second.numbered
    return not numbered or first.from_numbering or second.from_numbering


def match(
    chosen: Mapping[str, Orientation], id_map: IdMap | None
) -> tuple[dict[str, pd.Index], list[Note]]:
    """Each file's IDs, spelt alike across the files, and notes that quote none of them."""
    notes = _check_numbered(chosen)
    matched: dict[str, pd.Index] = {}
    seen: dict[str, None] = {}
    for name, reading in chosen.items():
        ids = reading.ids.tolist()
        _check_distinct(name, ids, "")
        if reading.shortened:
            notes.append(
                Note("family-ids", f"The IDs of {name} were matched without their family.")
            )
        if id_map:
            ids = id_map.translate(name, ids)
            _check_distinct(name, ids, " once the ID map is applied")
        spelt_alike = respelt(ids, list(seen))
        if changed := sum(old != new for old, new in zip(ids, spelt_alike, strict=True)):
            how = "ignoring leading zeros, case and punctuation, which spreadsheets and R change"
            notes.append(Note("loose-ids", f"{changed:,} IDs of {name} were matched by {how}."))
        matched[name] = pd.Index(spelt_alike, dtype=object)
        seen |= dict.fromkeys(spelt_alike)
    if len(matched) > 1:
        _check_overlap(matched, chosen)
        notes.append(_overlap_note(matched))
    return matched, notes


def _check_numbered(chosen: Mapping[str, Orientation]) -> list[Note]:
    for pair in combinations(chosen, 2):
        if not _comparable(*(chosen[name] for name in pair)):
            lacking = " and ".join(name for name in pair if chosen[name].numbered)
            raise InputError(
                f"No sample IDs were found in {lacking}, and rows are never matched by position. "
                "Add a column of IDs and name it with --id-column, or put them in a frame's index."
            )
    numbered = [name for name, reading in chosen.items() if reading.numbered]
    if not numbered or len(chosen) == 1:
        return []
    return [
        Note("row-numbers", f"The default row index served as sample ID in {listed(numbered)}.")
    ]


def _check_distinct(name: str, ids: Sequence[str], when: str) -> None:
    if twice := [repr(text) for text, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"In {name}, more than one sample has the ID {listed(twice)}{when}. Remove or average "
            "the repeats, or name another column of IDs with --id-column."
        )


def respelt(ids: Sequence[str], known: Sequence[str]) -> list[str]:
    """IDs that are not known as they are take the known spelling, where only one can be meant."""
    if not known or set(known).issuperset(ids):
        return list(ids)
    own, theirs = list(map(loose_key, ids)), list(map(loose_key, known))
    own_counts, their_counts = Counter(own), Counter(theirs)
    spelling = dict(zip(theirs, known, strict=True))
    return [
        spelling[key] if own_counts[key] == 1 == their_counts[key] else text
        for text, key in zip(ids, own, strict=True)
    ]


def _check_overlap(matched: Mapping[str, pd.Index], chosen: Mapping[str, Orientation]) -> None:
    """Every file must be linked to the first, directly or through others."""
    first, *apart = matched
    reached = set(matched[first])
    while linked := [name for name in apart if not reached.isdisjoint(matched[name])]:
        reached.update(*(matched[name] for name in linked))
        apart = [name for name in apart if name not in linked]
    if apart:
        sides = "; ".join(f"{name} has {listed(chosen[name].ids, 3)}" for name in (first, apart[0]))
        raise InputError(
            f"{first} and {apart[0]} have no sample ID in common: {sides}. Rows are never matched "
            "by position. Give --id-map with a file that pairs the IDs, or name the column of "
            "IDs with --id-column. If these are variables, give --samples-in-columns LAYER."
        )


def _overlap_note(matched: Mapping[str, pd.Index]) -> Note:
    common = len(set.intersection(*map(set, matched.values())))
    if all(len(ids) == common for ids in matched.values()):
        return Note("samples", f"All {common:,} samples were matched by ID in every file.")
    counts = ", ".join(f"{name} has {len(ids):,}" for name, ids in matched.items())
    return Note("samples", f"Samples were matched by ID: {counts}; {common:,} are in every file.")
