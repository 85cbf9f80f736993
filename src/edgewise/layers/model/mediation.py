"""An effect split by the genes or modules that it passes through.

The part of Bxz that goes through the middle variables K is Bxy[:, K] Byz[K, :].
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from edgewise.arrays import Ints
from edgewise.layers.model.effects import (
    MOST_ROWS,
    Cells,
    Route,
    largest,
    resolve,
    split,
    strongest,
)
from edgewise.layers.model.modules import modules
from edgewise.layers.model.names import Names, labels
from edgewise.layers.model.record import ChainModel, Estimate
from edgewise.messages import InputError, listed, resolve_name

Split = Literal["variable", "gene", "module"]


def mediation(
    model: ChainModel,
    source: Names,
    target: Names,
    *,
    through: str | None = None,
    by: Split = "variable",
    top: int = MOST_ROWS,
    estimate: Estimate = "refitted",
) -> pd.DataFrame:
    """The strongest parts of the effects. `share` is a part over its pair's total effect."""
    by_module = resolve_name(by, ["variable", "gene", "module"], "way to split") == "module"
    sources, targets, whole = resolve(model, source, target, estimate)
    middle = model.layers[_middle(whole, through)]
    first = Route(model, whole.source.name, middle.name, estimate)
    second = Route(model, middle.name, whole.target.name, estimate)
    module = modules(middle.weights(estimate).precision)
    groups = _groups(second, module) if by_module else None
    parts = (
        _variable_parts(first, second, sources.indices, targets.indices, top)
        if groups is None
        else _module_parts(first, second, sources.indices, targets.indices, top, groups)
    )
    cells = strongest(parts, top, width=3)
    rows, via, columns = cells.indices.T
    names = labels(model)
    implied, effects, weights = whole.total_at(rows, columns), cells.values, cells.values
    shares = cells.values / np.where(implied == 0, np.nan, implied)
    if (totals := whole.totals) is not None:
        # The network divides up the effect that was estimated directly, if they agree in sign.
        found = totals.find(rows, columns)
        effects, weights = (
            shares * np.r_[each, np.nan][found] for each in (totals.effects, totals.weights)
        )
    table = pd.DataFrame(
        {
            "source": names[whole.source.name][rows],
            **({} if by_module else {"mediator": names[middle.name][via]}),
            "target": names[whole.target.name][columns],
            "effect": whole.in_units(effects, rows, columns),
            "module": via if by_module else module[via],
            "weight": weights,
            "share": shares,
        }
    )[effects * cells.values > 0]
    return table.sort_values("weight", key=abs, ascending=False, kind="stable", ignore_index=True)


def _middle(route: Route, through: str | None) -> str:
    between = [step.name for step in route.steps[:-1]]
    ends = f"between {route.source.name!r} and {route.target.name!r}"
    if not between:
        raise InputError(f"No layer lies {ends}, so there is nothing to split the effect by.")
    if through is None and len(between) > 1:
        raise InputError(f"Several layers lie {ends}: {listed(between)}. Name one as `through`.")
    return resolve_name(through or between[0], between, f"layer {ends}")


def _mediators(onward: Route) -> Ints:
    """The middle variables with an edge toward the target."""
    thetas = (step.weights(onward.estimate).thetas.get(onward.source.name) for step in onward.steps)
    return np.unique(np.concatenate([theta.nonzero()[0] for theta in thetas if theta is not None]))


def _groups(onward: Route, module: Ints) -> dict[int, Ints]:
    mediators = _mediators(onward)
    numbers = module[mediators]
    return {number: mediators[numbers == number] for number in np.unique(numbers).tolist()}


def _variable_parts(
    first: Route, second: Route, rows: Ints, columns: Ints, top: int
) -> Iterator[Cells]:
    for mediators in split(_mediators(second), min(first.tile, second.tile)):
        into, onward = first.block(rows, mediators), second.block(mediators, columns)
        # A path in the top starts with a pair whose own best path is in the top.
        bounds = into * abs(onward).max(axis=1, initial=0)
        starts = largest(bounds, top, np.arange(len(rows)), np.arange(len(mediators))).indices
        for some in split(starts, second.tile):
            row, via = some.T
            cells = largest(into[row, via, None] * onward[via], top, np.arange(len(some)), columns)
            start, column = cells.indices.T
            indices = np.column_stack([rows[row[start]], mediators[via[start]], column])
            yield Cells(cells.values, indices)


def _module_parts(
    first: Route, second: Route, rows: Ints, columns: Ints, top: int, groups: dict[int, Ints]
) -> Iterator[Cells]:
    for some in split(columns, min(first.tile, second.tile)):
        onward = second.block(np.arange(second.source.size), some)
        for number, members in groups.items():
            masked = np.zeros_like(onward)
            masked[members] = onward[members]
            cells = largest(first.back(masked)[rows], top, rows, some)
            yield Cells(cells.values, np.insert(cells.indices, 1, number, axis=1))
