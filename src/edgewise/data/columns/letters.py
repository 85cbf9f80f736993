"""Genotypes in letters: AG, A/G, 0/1, IUPAC's R, or a cross's A, H and B."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Array
from edgewise.data.grid import Grid, Words, words_of
from edgewise.data.layer import MISSING_CALL
from edgewise.data.numbers import MARKS
from edgewise.messages import InputError, listed

_NO_CALL = MARKS | {"NN", "N/N", "N", "0", "00", "0 0", "./.", ".|.", "-/-", "NC", "NoCall", "??"}
_GENOTYPE = re.compile(r"([A-Za-z])[/|: ]?([A-Za-z])|(\d)[/|](\d)|[A-Za-z]")
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}


@dataclass(frozen=True)
class Letters:
    # The grid's columns that hold genotypes.
    columns: list[int]
    # Variants × samples: copies of `allele`, which is the later letter of the two.
    calls: Array
    allele: list[str]
    other_allele: list[str]


def read_letters(
    grid: Grid, columns: Sequence[int], missing: Collection[str], *, across: bool, named: bool
) -> Letters | None:
    """The genotypes in these columns, or None unless most of the columns hold genotypes.

    Any two letters are the parents of inbred lines only in a layer that is `named` as genotypes.
    """
    if 2 * sum(map(grid.is_numeric, columns)) > len(columns):
        return None
    cells = {at: grid.cells(at) for at in columns}
    words = {at: c if isinstance(c, Words) else words_of(c) for at, c in cells.items()}
    no_calls = _NO_CALL.union(missing)
    called = {at: set(map(str.strip, column.labels)) - no_calls for at, column in words.items()}
    strays = {
        at: {g for g in labels if not _GENOTYPE.fullmatch(g)} for at, labels in called.items()
    }
    kept = [at for at in columns if not strays[at]]
    if 2 * len(kept) <= len(columns):
        return None
    for at in columns:
        if strays[at] and (across or 2 * len(strays[at]) <= len(called[at])):
            shown = listed(map(repr, sorted(strays[at])))
            raise InputError(
                f"In {grid.origin}, column {grid.names[at]} has {shown} among its genotypes. "
                "Correct it, or give --missing VALUE if it marks a missing value."
            )
    labels = set().union(*(called[at] for at in kept))
    single = {label for label in labels if len(label) == 1}
    if (letters := _one_letter_calls(single, named or len(labels) > len(single))) is None:
        if named:
            raise InputError(
                f"The genotypes in {grid.origin} have the letters {listed(sorted(single), 12)}, "
                "which are no known coding. Give --missing VALUE for any that is no call."
            )
        return None
    pairs = {label: label[0] + label[-1] for label in labels - single} | letters
    alleles = np.stack([_alleles(words[at], pairs) for at in kept], axis=2 if across else 1)
    return _counted(kept, *alleles) if labels else None


def _one_letter_calls(letters: set[str], named: bool) -> dict[str, str] | None:
    """The two alleles that each letter stands for. A letter without them is a missing call."""
    if letters <= {*"ACGT", *_IUPAC}:
        return {letter: _IUPAC.get(letter, 2 * letter) for letter in letters}
    # GeneNetwork's U is unknown. Beside A and B, R/qtl's C and D only rule one of them out.
    parents = letters - {*"HhUu"} - ({*"CDcd"} if {*"AB"} <= {*"".join(letters).upper()} else set())
    usual = "H" in letters or parents in ({*"AB"}, {*"BD"})
    if not 0 < len(parents) <= 2 or not (named or usual):
        return None
    if len(parents) == 1:  # A backcross
        parents.add("B" if "A" in parents else "A")
    first, second = sorted(parents)
    return {first: 2 * first, second: 2 * second, "H": first + second, "h": first + second}


def _alleles(words: Words, pairs: dict[str, str]) -> Array:
    """Two rows of character codes, with 0 for a missing call."""
    letters = "".join(pairs.get(label.strip(), "\0\0") for label in [*words.labels, ""])
    return np.frombuffer(letters.encode("ascii", "replace"), np.uint8).reshape(-1, 2)[words.codes].T


def _counted(columns: list[int], first: Array, second: Array) -> Letters | None:
    counted = np.maximum(first, second).max(axis=1, keepdims=True)
    other = np.minimum(first, second).min(axis=1, keepdims=True, where=first > 0, initial=255)
    # Two-letter words that are no genotypes, such as states, have more than two letters.
    if ((first != counted) & (first != other) & (first > 0)).any(axis=1).mean() > 0.2:
        return None
    calls = (first == counted).view(np.int8) + (second == counted).view(np.int8)
    calls[first == 0] = MISSING_CALL
    other[other >= counted] = 0
    names = [[chr(code) if code else "" for code in side[:, 0]] for side in (counted, other)]
    return Letters(columns, calls, *names)
