"""Variables by name: what a query calls them, and what a result does."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from edgewise.arrays import Ints
from edgewise.layers.model.record import ChainModel, FittedLayer
from edgewise.messages import InputError, listed, resolve_name

# A layer, a variable (`name` or `layer:name`), or several of them.
Names = str | Sequence[str]


class Selection(NamedTuple):
    layer: FittedLayer
    indices: Ints


def labels(model: ChainModel) -> dict[str, pd.Index]:
    """Each layer's variables as results name them: `layer:name` where two layers share a name."""
    uses = Counter(name for layer in model.layers.values() for name in layer.names)
    return {
        layer.name: pd.Index(
            [name if uses[name] == 1 else f"{layer.name}:{name}" for name in layer.names],
            dtype=object,
        )
        for layer in model.layers.values()
    }


def select(model: ChainModel, names: Names) -> list[Selection]:
    """The named variables, layer by layer."""
    chosen = {name: np.zeros(layer.size, bool) for name, layer in model.layers.items()}
    mentioned = set()
    for name in [names] if isinstance(names, str) else names:
        layer, index = _find(model, str(name))
        chosen[layer][index] = True
        mentioned.add(layer)
    return [
        Selection(layer, np.flatnonzero(chosen[name]))
        for name, layer in model.layers.items()
        if name in mentioned
    ]


def with_parts(model: ChainModel, names: Names) -> tuple[list[str], list[str]]:
    """The names with each sum replaced by its parts, and the sums: those named, or a layer's."""
    wanted: list[str] = []
    sums: list[str] = []
    for name in [names] if isinstance(names, str) else names:
        owner = next((layer for layer in model.layers.values() if name in layer.sums), None)
        if owner is None:
            wanted.append(name)
            sums += model.layers[name].sums if name in model.layers else []
        else:
            wanted += [f"{owner.name}:{part}" for part in owner.names[owner.sums[name].parts]]
            sums.append(name)
    return wanted, sums


def select_in_one_layer(model: ChainModel, names: Names) -> Selection:
    selections = select(model, names)
    if len(selections) != 1:
        found = listed(selection.layer.name for selection in selections) or "none"
        raise InputError(f"Name one layer, or variables of one layer. These are from: {found}.")
    return selections[0]


def _find(model: ChainModel, name: str) -> tuple[str, int | slice]:
    if name in model.layers:
        return name, slice(None)
    found = [
        (layer.name, int(layer.names.get_indexer(pd.Index([bare]))[0]))
        for layer in model.layers.values()
        for bare in {name, name.removeprefix(f"{layer.name}:")}
        if bare in layer.names
    ]
    if len(found) > 1:
        choices = " or ".join(repr(f"{layer}:{name}") for layer, _ in found)
        raise InputError(f"Several layers have a variable named {name!r}. Write {choices}.")
    return found[0] if found else _find(model, _respelt(model, name))


def _respelt(model: ChainModel, name: str) -> str:
    known = [*model.layers, *(label for each in labels(model).values() for label in each)]
    try:
        return resolve_name(name, known, "layer or variable")
    except InputError as error:
        roots = [repr(layer.name) for layer in model.layers.values() if layer.refitted is None]
        hint = f" Of {listed(roots)}, the model has only the variables that it uses."
        raise InputError(f"{error}{hint if roots else ''}") from None
