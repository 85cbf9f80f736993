"""Columns that are exact sums of others, in whatever units each is given."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.data.audit.rounding import ARITHMETIC, LOOSEST_COPY, exact_weights, rounding_steps

# Up to this many columns are searched together. Past it, blocks of neighbours by name are.
MOST_TOGETHER = 500
_BLOCK = 100
_SPARE_ROWS = 30
_NEIGHBOURS = 12
_RIDGE = ARITHMETIC / 100


@dataclass(frozen=True)
class Relation:
    """The weighted columns add up to a constant."""

    weights: dict[str, float]

    def total(self) -> str | None:
        """The column that stands alone on one side of the equation, if one does."""
        rising = [name for name, weight in self.weights.items() if weight > 0]
        falling = [name for name, weight in self.weights.items() if weight < 0]
        return next((side[0] for side in (rising, falling) if len(side) == 1), None)

    def parts_of(self, name: str) -> dict[str, float]:
        own = self.weights[name]
        return {key: -weight / own for key, weight in self.weights.items() if key != name}

    def solved_for(self, name: str) -> str:
        text, parts = "", self.parts_of(name)
        for key in sorted(parts, key=lambda key: (parts[key] < 0, key)):
            size = f"{abs(parts[key]):.3g}"
            factor = "" if abs(abs(parts[key]) - 1) < 0.005 else f"{size} × "
            text += f" {'+' if parts[key] > 0 else '−'} {factor}{key}"
        return f"{name} = {text.removeprefix(' +').strip()}"


def find_relations(columns: Mapping[str, Floats], gone: set[str]) -> Iterator[Relation]:
    """Each relation among the columns. The caller adds to `gone` those that it sets aside."""
    names = sorted(columns)
    if len(names) < 2:
        return
    room = len(columns[names[0]]) - _SPARE_ROWS
    size = len(names) if len(names) <= min(MOST_TOGETHER, room) else min(_BLOCK, max(room, 8))
    for start in range(0, len(names), size):
        block = names[start : start + size]
        for group, probe in _groups(block, [columns[name] for name in block]):
            yield from _search(group, probe, columns, gone)


def _groups(names: list[str], columns: list[Floats]) -> Iterator[tuple[list[str], Floats]]:
    """Sets of columns, each with enough complete rows to show a relation."""
    wanted = 2 * len(names) + 200
    values = _spread_rows(columns, wanted)
    if np.isnan(values).any():
        values = _spread_rows(columns, 10 * wanted)
    complete = _complete(values)[:, :wanted]
    if complete.shape[1] >= min(len(names) + _SPARE_ROWS, values.shape[1]):
        yield names, complete
        return
    # Missing values leave too few rows, so try each column with those that explain it best.
    missing = np.isnan(values)
    means = np.nansum(values, axis=1) / np.maximum((~missing).sum(axis=1), 1)
    precision = np.linalg.inv(_standardised(np.where(missing, means[:, None], values))[0])
    scale = np.sqrt(precision.diagonal())
    for at in np.flatnonzero(precision.diagonal() * (1 - len(names) / values.shape[1]) > 2):
        nearest = np.argsort(-np.abs(precision[at]) / scale)[:_NEIGHBOURS]
        left = np.logical_and.accumulate(~missing[nearest]).sum(axis=1)
        group = np.sort(nearest[left >= _SPARE_ROWS])
        yield [names[member] for member in group], _complete(values[group])[:, :wanted]


def _spread_rows(columns: list[Floats], count: int) -> Floats:
    return np.stack([values[:: max(1, len(values) // count)] for values in columns])


def _complete(values: Floats) -> Floats:
    return values[:, ~np.isnan(values).any(axis=0)]


def _standardised(values: Floats) -> tuple[Floats, Floats]:
    """The correlation matrix, and each row's standard deviation."""
    centred = values - values.mean(axis=1, keepdims=True)
    spreads = np.sqrt((centred**2).mean(axis=1))
    spreads[np.ptp(values, axis=1) == 0] = np.inf
    centred /= spreads[:, None]
    correlation = centred @ centred.T / values.shape[1]
    np.fill_diagonal(correlation, 1 + _RIDGE)
    return correlation, spreads


def _search(
    names: list[str], probe: Floats, columns: Mapping[str, Floats], gone: set[str]
) -> Iterator[Relation]:
    if len(names) < 2 or probe.shape[1] < len(names) + 8:
        return
    correlation, spreads = _standardised(probe)
    noise, tried = None, set()
    while True:
        present = np.array([at for at, name in enumerate(names) if name not in gone], np.intp)
        precision = np.linalg.inv(correlation[np.ix_(present, present)])
        left = probe.shape[1] / (probe.shape[1] - len(present)) / precision.diagonal()
        if not (left < LOOSEST_COPY).any():
            return
        if noise is None:
            varying = np.isfinite(spreads)
            noise = (np.where(varying, rounding_steps(probe), 0) / spreads) ** 2 / 12
        weights = precision / precision.diagonal()[:, None]
        allowed = np.minimum(3 * weights**2 @ noise[present] + ARITHMETIC, LOOSEST_COPY)
        before = len(gone)
        for at in np.flatnonzero(left <= allowed).tolist():
            members = _fewest(correlation, present, at, weights[at], left[at], allowed[at])
            group = [names[member] for member in members]
            if frozenset(group) not in tried and len(group) > 1:
                tried.add(frozenset(group))
                found = exact_weights([columns[name] for name in group])
                if found is not None:
                    yield Relation(dict(zip(group, [-1.0, *found.tolist()], strict=True)))
            if len(gone) > before:
                break
        else:
            return


def _fewest(
    correlation: Floats, present: Ints, at: int, weights: Floats, left: float, allowed: float
) -> list[int]:
    """A column and the others that it cannot be explained without, the largest weight first."""
    order = np.argsort(-np.abs(weights), kind="stable")
    others = [int(present[k]) for k in order if k != at and weights[k] ** 2 > left / 10]
    target = int(present[at])

    def unexplained(parts: list[int]) -> float:
        link = correlation[parts, target]
        return float(1 - link @ np.linalg.solve(correlation[np.ix_(parts, parts)], link))

    for part in others[::-1]:
        fewer = [other for other in others if other != part]
        if unexplained(fewer) <= min(allowed, 4 * left + ARITHMETIC):
            others = fewer
    return [target, *others]
