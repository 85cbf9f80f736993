"""Direct and total effects between layers, tile by tile.

The direct effect −Θij / Λjj holds the target's other parents and its own layer fixed. The total
effect, B = −ΘΣ multiplied along every route between the layers, holds only the source's layer. A
fit also estimates it directly, and that estimate is the one reported.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from edgewise.arrays import Floats, Ints
from edgewise.checks import check_whole
from edgewise.layers.model.factor import Factor, unit_columns
from edgewise.layers.model.names import Names, Selection, labels, select_in_one_layer, with_parts
from edgewise.layers.model.record import ChainModel, Estimate, FittedLayer, Parameters, Totals
from edgewise.messages import InputError

TILE_CELLS = 1 << 19
MOST_ROWS = 100_000


class Cells(NamedTuple):
    """Standardised effects, each with a row of indices that says whose it is."""

    values: Floats
    indices: Ints


class Route:
    """The total effects of one layer on a later one, as an operator in standard units."""

    def __init__(self, model: ChainModel, source: str, target: str, estimate: Estimate) -> None:
        self.source, self.target, self.estimate = (
            model.layers[source],
            model.layers[target],
            estimate,
        )
        self.steps: list[FittedLayer] = []
        for layer in model.ancestral([target]):
            if {source, *(step.name for step in self.steps)} & set(layer.parents):
                self.steps.append(layer)
        widest = max(layer.size for layer in (self.source, self.target, *self.steps))
        self.tile = max(TILE_CELLS // max(widest, 1), 1)

    @property
    def totals(self) -> Totals | None:
        """The direct estimates, which go with the refitted network. Version 1 has none."""
        return self.target.totals.get(self.source.name) if self.estimate == "refitted" else None

    @cached_property
    def _factors(self) -> dict[str, Factor]:
        return {step.name: Factor(step.weights(self.estimate).precision) for step in self.steps}

    def back(self, on_target: Floats) -> Floats:
        """B times columns over the target's variables."""
        reached = {self.target.name: on_target}
        for step in reversed(self.steps):
            spread = np.ascontiguousarray(self._factors[step.name].solve(reached.pop(step.name)))
            for parent, theta in step.weights(self.estimate).thetas.items():
                if parent == self.source.name or parent in self._factors:
                    reached[parent] = reached.get(parent, 0) - theta @ spread
        return reached[self.source.name]

    def forward(self, on_source: Floats) -> Floats:
        """Bᵀ times columns over the source's variables."""
        reached = {self.source.name: on_source}
        for step in self.steps:
            thetas = step.weights(self.estimate).thetas
            drive = sum(thetas[name].T @ moved for name, moved in reached.items() if name in thetas)
            reached[step.name] = -self._factors[step.name].solve(np.asarray(drive))
        return reached[self.target.name]

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """B[rows, columns], by as many solves as the shorter list is long."""
        if len(rows) < len(columns):
            return self.forward(unit_columns(self.source.size, rows))[columns].T
        return self.back(unit_columns(self.target.size, columns))[rows]

    def tiles(self, rows: Ints, columns: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        if len(rows) < len(columns):
            return ((part, columns, self.block(part, columns)) for part in split(rows, self.tile))
        return ((rows, part, self.block(rows, part)) for part in split(columns, self.tile))

    def total_at(self, rows: Ints, columns: Ints) -> Floats:
        """B at pairs of indices."""
        totals = np.zeros(len(rows))
        for some_rows, some_columns, block in self.tiles(np.unique(rows), np.unique(columns)):
            here = np.isin(rows, some_rows) & np.isin(columns, some_columns)
            totals[here] = block[
                np.searchsorted(some_rows, rows[here]), np.searchsorted(some_columns, columns[here])
            ]
        return totals

    def direct_at(self, rows: Ints, columns: Ints) -> Floats:
        weights = self.target.weights(self.estimate)
        if self.source.name not in weights.thetas or not len(rows):
            return np.zeros(len(rows))
        theta = weights.thetas[self.source.name][rows, columns]
        return np.asarray(0 - theta / weights.precision.diagonal()[columns])

    def in_units(self, values: Floats, rows: Ints, columns: Ints) -> Floats:
        """Standardised effects as the change in the target per unit of the source."""
        return values * self.target.units.spans()[columns] / self.source.units.spans()[rows]


def network_means(
    weights: Mapping[str, Parameters], given: Mapping[str, tuple[Ints, Floats]], target: str
) -> Floats:
    """The target's variables × samples, passed down from these rows of the given layers.

    `weights` are those of the fitted layers, in order. Anything else stands at its mean.
    """
    reached, samples = dict(given), next(iter(given.values()))[1].shape[1]
    for name, own in weights.items():
        if name not in given:
            drive = np.zeros((own.precision.shape[0], samples))
            for parent in filter(reached.__contains__, own.thetas):
                drive -= own.thetas[parent][reached[parent][0]].T @ reached[parent][1]
            reached[name] = np.arange(len(drive)), Factor(own.precision).solve(drive)
        if name == target:
            break
    return reached[target][1]


def effects(
    model: ChainModel,
    source: Names,
    target: Names,
    *,
    top: int = MOST_ROWS,
    estimate: Estimate = "refitted",
) -> pd.DataFrame:
    """The strongest non-zero effects; `weight` is the total effect, standardised.

    Total effects are those that the fit estimated directly, or else the network's own.
    """
    check_whole("top", top, 1)
    wanted, sums = with_parts(model, target)
    sources, targets, route = resolve(model, source, wanted, estimate)
    if (totals := route.totals) is None:
        tiles = route.tiles(sources.indices, targets.indices)
        cells = strongest(
            (largest(block, top, rows, columns) for rows, columns, block in tiles), top
        )
        (rows, columns), values, weights, errors = (
            cells.indices.T,
            cells.values,
            cells.values,
            np.nan * cells.values,
        )
    else:
        own = np.isin(totals.cells[0], sources.indices) & np.isin(totals.cells[1], targets.indices)
        rows, columns = totals.cells[:, own]
        values, errors, weights = totals.effects[own], totals.errors[own], totals.weights[own]
    names = labels(model)
    table = pd.DataFrame(
        {
            "source": names[sources.layer.name][rows],
            "target": names[targets.layer.name][columns],
            "direct_effect": route.in_units(route.direct_at(rows, columns), rows, columns),
            "total_effect": route.in_units(values, rows, columns),
            "weight": weights,
            "std_error": route.in_units(errors, rows, columns),
        }
    )
    if sums:
        table = _with_sums(model, table, columns, targets.layer, target, sums)
    return table.sort_values(
        "weight", key=abs, ascending=False, kind="stable", ignore_index=True
    ).head(top)


def _with_sums(
    model: ChainModel,
    table: pd.DataFrame,
    columns: Ints,
    layer: FittedLayer,
    asked: Names,
    sums: list[str],
) -> pd.DataFrame:
    """Add each sum's rows, and drop those of parts that were not asked for themselves."""
    others = [name for name in ([asked] if isinstance(asked, str) else asked) if name not in sums]
    own = select_in_one_layer(model, others).indices if others else columns[:0]
    tables, spans = [table[np.isin(columns, own)]], layer.units.spans()
    for name in sums:
        total, parts = (
            layer.sums[name],
            table.assign(part=columns)[np.isin(columns, layer.sums[name].parts)],
        )
        if len(parts):
            wide = {
                key: parts.pivot(index="source", columns="part", values=key)
                .reindex(columns=total.parts)
                .fillna(0)
                for key in ("direct_effect", "total_effect", "weight", "std_error")
            }
            spread = total.deviation(spans[total.parts])
            summed = {
                "target": name,
                "direct_effect": wide["direct_effect"] @ total.weights,
                "total_effect": wide["total_effect"] @ total.weights,
                "weight": wide["weight"] @ (total.weights * spans[total.parts] / spread),
                "std_error": total.deviation(wide["std_error"].to_numpy()),
            }
            tables.append(pd.DataFrame(summed).reset_index())
    return pd.concat(tables)


def resolve(
    model: ChainModel, source: Names, target: Names, estimate: Estimate
) -> tuple[Selection, Selection, Route]:
    sources, targets = select_in_one_layer(model, source), select_in_one_layer(model, target)
    route = Route(model, sources.layer.name, targets.layer.name, estimate)
    if not route.steps:
        arrows = [f"{up} → {layer.name}" for layer in model.layers.values() for up in layer.parents]
        raise InputError(
            f"Effects run from a layer to a later one, and {sources.layer.name!r} does not lead "
            f"to {targets.layer.name!r}. The layers' graph: {', '.join(arrows) or 'no arrows'}."
        )
    return sources, targets, route


def split(indices: Ints, size: int) -> list[Ints]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def largest(block: Floats, top: int, rows: Ints, columns: Ints) -> Cells:
    """A block's largest non-zero cells, under the indices of its rows and columns."""
    row, column = np.nonzero(block)
    values = block[row, column]
    kept = np.argpartition(-abs(values), top)[:top] if len(values) > top else slice(None)
    return Cells(values[kept], np.column_stack([rows[row[kept]], columns[column[kept]]]))


def strongest(parts: Iterable[Cells], top: int, width: int = 2) -> Cells:
    """The largest of all the cells, in falling order."""
    check_whole("top", top, 1)
    best = Cells(np.empty(0), np.empty((0, width), np.intp))
    for part in parts:
        floor = abs(best.values[-1]) if len(best.values) == top else 0
        rivals = abs(part.values) > floor
        values = np.concatenate([best.values, part.values[rivals]])
        order = np.argsort(-abs(values), kind="stable")[:top]
        best = Cells(values[order], np.concatenate([best.indices, part.indices[rivals]])[order])
    return best
