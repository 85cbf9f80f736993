"""Total effects, estimated directly: each target regressed on the sources that reach it.

Multiplying the network's weights along every route would multiply their errors too. So the network
only says which sources belong in the regression.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.evidence.mapping import Mapper
from edgewise.layers.inputs import deviations, row_means, stored
from edgewise.layers.model.effects import Route
from edgewise.layers.model.record import ChainModel, Totals
from edgewise.layers.scans.products import paired
from edgewise.layers.study.cohort import Cohort
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.runtime.jit import kernel

# Beyond its own edges, a target has at most this many sources, and one for each ten samples.
_MOST_SOURCES = 12
_TARGETS_PER_TASK = 256


@dataclass(frozen=True)
class Regression:
    """Some sources and all targets as residuals in standard units, on the samples that have both.

    Variants come before any factor, so no factor is held fixed for them. `measured` is each
    target's share of cells, and `spreads` is its standard deviation.
    """

    sources: Floats
    targets: Floats
    measured: Floats
    spreads: Floats
    freedom: int
    deviations: Floats

    @classmethod
    def of(cls, cohort: Cohort, source: str, target: str, variables: Ints) -> Self:
        samples = cohort.having(source, target)
        first, last = cohort.blocks[source], cohort.blocks[target]
        adjustment = last.adjustment.on(samples).without_factors(
            {source, *cohort.ancestors(source)}
        )
        raw = stored(first.on(samples).read(variables))
        centred = deviations(raw, row_means(raw))
        if first.scaling is None:
            centred /= np.maximum(first.scaling_of(variables).scales, 1e-12)[:, None]
        sources = adjustment.residuals(centred)
        values = last.values(np.arange(last.size), samples, adjustment)
        measured = np.maximum(1 - np.isnan(values).mean(axis=1), 1e-9)
        targets = adjustment.residuals(values)
        spreads = np.maximum(np.sqrt(np.vecdot(targets, targets) / measured / len(samples)), 1e-12)
        return cls(sources, targets, measured, spreads, adjustment.freedom, centred)

    def marginal(self, sources: Ints, targets: Ints) -> tuple[Floats, Floats]:
        """Each pair's slope with no other source, and its standard error."""
        measured = self.measured[targets]
        squares = np.maximum(np.vecdot(self.sources, self.sources)[sources] * measured, 1e-12)
        slopes = paired(self.sources, sources, self.targets, targets) / squares
        left = np.vecdot(self.targets, self.targets)[targets] / squares - slopes**2
        return slopes, np.sqrt(np.maximum(left, 0) / np.maximum(self.freedom * measured - 1, 1))

    def carriers(self) -> Floats:
        """For each source, the number of samples that its variance rests on."""
        squares = np.square(self.deviations)
        return np.asarray(
            squares.sum(axis=1) ** 2 / np.maximum(np.vecdot(squares, squares), 1e-300)
        )


def total_effects(
    mapper: Mapper, model: ChainModel, kept: Ints, source: str, target: str
) -> Totals:
    """`kept` are the source layer's variables that the model has."""
    cohort = mapper.cohort
    least = len(cohort.having(source, target)) ** -0.5
    rows, columns, sizes = _candidates(mapper, model, kept, source, target, least)
    order = np.lexsort((rows, -sizes, columns))
    rows, columns, forced = rows[order], columns[order], np.isinf(sizes[order])
    distinct, slots = np.unique(rows, return_inverse=True)
    data = Regression.of(cohort, source, target, kept[distinct])
    count, found = len(data.targets), np.zeros((2, len(rows)))
    starts = np.searchsorted(columns, np.arange(count + 1))
    terms = (data.sources, data.targets, data.measured, float(data.freedom), starts, slots, forced)
    tasks = np.array_split(np.arange(count), -(-count // _TARGETS_PER_TASK))
    mapper.runtime.map(lambda some: _regress(*terms, THRESHOLDS.locus_r2, some, found), tasks)
    used = found[1] > 0
    effects, errors = found[:, used]
    cells = np.array([rows[used], columns[used]])
    return Totals(cells, effects, errors, effects / data.spreads[cells[1]])


def _candidates(
    mapper: Mapper, model: ChainModel, kept: Ints, source: str, target: str, least: float
) -> tuple[Ints, Ints, Floats]:
    """Pairs with the size that each may have: infinite for an edge, and otherwise at least a
    standard error. A pair may come more than once."""
    route, block = Route(model, source, target, "refitted"), mapper.cohort.blocks[target]
    outputs = np.arange(block.size)
    parts: list[tuple[Ints, Ints, Floats]] = [(outputs[:0], outputs[:0], np.empty(0))]
    thetas = [step.weights().thetas.get(source) for step in route.steps]
    acting = np.unique(np.concatenate([each.nonzero()[0] for each in thetas if each is not None]))
    for rows, columns, implied in route.tiles(acting, outputs):
        row, column = np.nonzero(np.abs(implied) > least)
        parts.append((rows[row], columns[column], np.abs(implied[row, column])))
    if source in block.parents:
        rows, columns = route.target.weights().thetas[source].nonzero()
        parts.append((rows, columns, np.full(len(rows), np.inf)))
    if mapper.cohort.blocks[source].layer.genotypes:
        if found := mapper.known(source, target):
            # Halved, so that a variant of the same locus with a route through the network leads.
            parts.append(
                (np.searchsorted(kept, found.sources), found.targets, abs(found.correlations) / 2)
            )
        assert block.scaling is not None
        slopes = block.adjustment.split(block.scaling.coefficients[1:] / block.scaling.scales)
        for term, loadings in slopes.items():
            if term.kind == "factors" and (found := mapper.known(source, term.layer, "factors")):
                acts = sp.csr_array(
                    (found.correlations, (found.sources, found.targets)),
                    (mapper.cohort.blocks[source].size, len(loadings)),
                )
                loci = np.unique(found.sources)
                implied = np.abs(acts[loci] @ loadings)
                row, column = np.nonzero(implied > 2 * least)
                parts.append((np.searchsorted(kept, loci[row]), column, implied[row, column]))
    rows, columns, sizes = map(np.concatenate, zip(*parts, strict=True))
    return rows.astype(np.int64), columns.astype(np.int64), sizes


@kernel(fastmath=True)
def _regress(
    sources: Floats,
    targets: Floats,
    measured: Floats,
    freedom: float,
    starts: Ints,
    slots: Ints,
    forced: Bools,
    locus_r2: float,
    chosen: Ints,
    found: Floats,
) -> None:
    """Take a target's candidates in turn, but for those that the earlier ones stand for. `found`
    gets their joint slopes and standard errors, by a Cholesky factor that grows a row at a time."""
    n = sources.shape[1]
    for j in chosen:
        room = min(starts[j + 1] - starts[j], int(freedom * measured[j] / 2))
        most = min(_MOST_SOURCES, int(freedom * measured[j] / 10))
        inverse, along, taken = np.zeros((room, room)), np.zeros(room), np.zeros(room, np.int64)
        products, size, left = np.zeros(room + 2), 0, 0.0
        for t in range(n):
            left += targets[j, t] * targets[j, t] / measured[j]
        for at in range(starts[j], starts[j + 1]):
            if size == room or (size >= most and not forced[at]):
                break
            for a in range(size + 2):
                other = targets[j] if a > size else sources[slots[at if a == size else taken[a]]]
                product = 0.0
                for t in range(n):
                    product += sources[slots[at], t] * other[t]
                products[a] = product
            rest, own = products[size], products[size + 1] / measured[j]
            for b in range(size + 1):
                inverse[size, b] = 1.0 if b == size else 0.0
            for a in range(size):
                shared = 0.0
                for b in range(a + 1):
                    shared += inverse[a, b] * products[b]
                rest, own = rest - shared * shared, own - shared * along[a]
                for b in range(a + 1):
                    inverse[size, b] -= shared * inverse[a, b]
            if rest > products[size] * (1e-6 if forced[at] else 1 - locus_r2):
                for b in range(size + 1):
                    inverse[size, b] /= math.sqrt(rest)
                along[size], taken[size] = own / math.sqrt(rest), at
                left -= along[size] ** 2
                size += 1
        noise = max(left, 1e-12) / max(freedom * measured[j] - size, 1.0)
        for b in range(size):
            slope, variance = 0.0, 0.0
            for a in range(b, size):
                slope += inverse[a, b] * along[a]
                variance += inverse[a, b] ** 2
            found[0, taken[b]], found[1, taken[b]] = slope, math.sqrt(noise * variance)
