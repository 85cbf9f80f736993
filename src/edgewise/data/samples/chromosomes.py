"""Chromosomes under their several names: chrX, X, and PLINK's 23."""

from collections.abc import Sequence

import pandas as pd

from edgewise.data.layer import Layer
from edgewise.messages import Note, listed

_NUMBERED = {"23": "X", "24": "Y", "25": "X", "26": "MT"}
_LETTERED = {"XY": "X", "PAR1": "X", "PAR2": "X", "M": "MT"}


def bare(name: object) -> str:
    return str(name).upper().removeprefix("CHR").removesuffix(".0")


def human(name: object) -> str:
    """One spelling for each human chromosome."""
    return (_NUMBERED | _LETTERED).get(bare(name), bare(name))


def agree_on_chromosomes(layers: Sequence[Layer]) -> list[Note]:
    """Rename PLINK's numbers where other layers use letters. In cattle, 23 is only 23."""
    placed = [layer for layer in layers if "chromosome" in layer.variables]
    used = [set(layer.variables["chromosome"].dropna().unique()) for layer in placed]
    notes = []
    for layer, own in zip(placed, used, strict=True):
        theirs = {bare(name): name for names in used if names is not own for name in names}
        ours = set(map(bare, own))
        spelling = {
            human(name): name for key, name in theirs.items() if key in ("X", "Y", "MT", "M")
        }
        numbers = {int(name) for name in ours if name.isdecimal()}
        renamed = {
            name: spelling[human(name)]
            for name in sorted(own, key=str)
            if human(name) in spelling and bare(name) not in theirs and bare(name) != "MT"
            if not bare(name).isdecimal() or (max(numbers) <= 26 and "X" not in ours)
        }
        if renamed:
            column = layer.variables["chromosome"].map(
                lambda name, new=renamed: new.get(name, name)
            )
            layer.variables["chromosome"] = pd.Categorical(column)
            shown = listed(f"{old} is {new}" for old, new in renamed.items())
            notes.append(Note("chromosomes", f"{layer.name}: chromosome {shown}."))
    return notes
