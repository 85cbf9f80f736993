"""Where SNPs and genes lie, from a file of positions or from annotation columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from edgewise.data.grid import Grid
from edgewise.data.headings import position_columns
from edgewise.data.layer import Layer
from edgewise.data.layout.grids import read_grid
from edgewise.data.numbers import MARKS, parse_numbers, tidy
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, Note, listed


def positions_in(grid: Grid, columns: tuple[int, int]) -> pd.DataFrame:
    """A row for each of the grid's. Megabases become bases; other units stay as they are."""
    chromosomes = [None if text in MARKS else text for text in grid.texts(columns[0])]
    positions = grid.cells(columns[1])
    if not isinstance(positions, np.ndarray):
        texts = [tidy(label) for label in positions.labels]
        positions = np.append(parse_numbers(texts, grid.decimal or "."), np.nan)[positions.codes]
    if "mb" in grid.names[columns[1]].casefold():
        positions = np.round(1e6 * positions)
    return pd.DataFrame({"chromosome": pd.Categorical(chromosomes), "position": positions})


def add_positions(layers: Sequence[Layer], sources: object) -> list[Note]:
    """Give positions to the variables that these tables name, in whichever layer they are."""
    notes = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        grid = read_grid(source, ReadOptions(), origin="the table of positions", ids=True)
        placed = {layer.name: _place(layer, grid) for layer in layers}
        if not any(placed.values()):
            raise InputError(
                f"No variable of any layer is named in {grid.origin}, "
                f"which begins with {listed(grid.texts(0)[:3])}."
            )
        counts = listed(f"{count:,} of {name}" for name, count in placed.items() if count)
        notes.append(Note("positions", f"Positions from {grid.origin} were given to {counts}."))
    return notes


def _place(layer: Layer, grid: Grid) -> int:
    columns = position_columns(grid.names)
    if columns is None:
        raise InputError(
            f"{grid.origin} needs a column of names, one named chr and one named pos or start. "
            f"It has {listed(grid.names, 8)}."
        )
    labels = [grid.texts(at) for at in range(min(len(grid.names), 6)) if at not in columns]
    if grid.index is not None and not isinstance(grid.index, pd.RangeIndex):
        labels.append([str(label) for label in grid.index])
    wanted = layer.variables.index
    names = pd.Index(max(labels, key=lambda texts: wanted.isin(texts).sum(), default=[]))
    count = int(wanted.isin(names).sum())
    if count:
        table = positions_in(grid, columns).set_axis(names)[~names.duplicated()].reindex(wanted)
        for key in ("chromosome", "position"):
            given = table[key].astype(object if key == "chromosome" else float)
            if key in layer.variables:
                given = given.where(given.notna(), layer.variables[key].to_numpy())
            layer.variables[key] = given.to_numpy()
    return count
