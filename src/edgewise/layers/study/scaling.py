"""A layer in standard units, adjusted for its depth and factors, without unusable variables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.data.layer import ArrayMatrix
from edgewise.layers.adjustment.ancestry import spaced
from edgewise.layers.adjustment.factors import factor_weights, has_uneven_depth
from edgewise.layers.adjustment.record import Adjustment, Term
from edgewise.layers.adjustment.regression import standardise
from edgewise.layers.model.record import Scores, weighted_sums
from edgewise.layers.options import LayersOptions
from edgewise.layers.study.roles import FEWEST_SAMPLES, Block, Scaling, used_samples
from edgewise.layers.study.transform import choose_curves, tiles, two_valued
from edgewise.layers.study.variants import filled_calls
from edgewise.layers.thresholds import THRESHOLDS
from edgewise.messages import InputError, Note, listed, resolve_name
from edgewise.runtime.executor import Runtime

# Evenly spaced variables, so many of them, stand for a layer where its whole is not needed.
_WITNESSES = 2000


def factor_counts(blocks: Mapping[str, Block], options: LayersOptions) -> dict[str, int | None]:
    """The hidden factors asked for in each layer, with None for as many as are found."""
    measured = [
        name for name, block in blocks.items() if block.fitted and not block.layer.genotypes
    ]
    counts: dict[str, int | None] = dict.fromkeys(blocks, 0)
    counts |= dict.fromkeys(measured, 0 if options.plain else None)
    if isinstance(options.factors, Mapping):
        asked = options.factors.items()
        counts |= {resolve_name(name, measured, "fitted layer"): count for name, count in asked}
    elif options.factors is not None:
        large = [name for name in measured if blocks[name].size >= THRESHOLDS.factor_variables]
        if options.factors and not large:
            raise InputError(
                f"--factors {options.factors} is for layers of {THRESHOLDS.factor_variables} "
                "variables or more, and there is none. For a smaller one, write LAYER=NUMBER."
            )
        counts |= dict.fromkeys(large, options.factors)
    return counts


def standardised(
    blocks: Mapping[str, Block],
    name: str,
    factors: int | None,
    options: LayersOptions,
    runtime: Runtime,
) -> tuple[Block, list[Note]]:
    """The layer's parents must be done. What they are adjusted for, it is adjusted for too."""
    block = blocks[name]
    layer, names = block.layer, block.layer.variables.index
    values = block.on(block.present).read(slice(None))
    values = filled_calls(values) if layer.genotypes else values.astype(np.float64)
    how = "none" if layer.genotypes else options.transform
    uneven = how != "none" and not options.plain and has_uneven_depth(values)
    curves, notes = choose_curves(name, values, names.tolist(), how, counts=uneven)
    binary = {} if layer.genotypes else two_valued(values)
    curves = {variable: curve for variable, curve in curves.items() if variable not in binary}
    for variable, curve in curves.items():
        values[variable] = curve.apply(values[variable])
    inherited = {t: c for up in block.parents for t, c in blocks[up].adjustment.blocks.items()}
    adjustment = replace(block.adjustment, blocks={**block.adjustment.blocks, **inherited})
    work = _Standardiser(values, block, adjustment, used_samples(blocks, name), runtime)
    if uneven:
        work.add("depth", work.scales[work.telling, None])
        notes.append(Note("depth", f"{name}: the counts were adjusted for each sample's depth."))
    if factors != 0 and (found := work.add_factors(factors, [blocks[up] for up in block.parents])):
        message = (
            f"{name} was adjusted for {found} hidden factor{'s' * (found > 1)}, such as batches or "
            "cell mixtures. The table of factors says what acts on them, and what they act on."
        )
        notes.append(Note("hidden factors", message))
    scarce = work.scarce
    flat = ~scarce & (work.scales == 0)
    for dropped, kind, reason in [
        (scarce, "missing", "too few values"),
        (flat, "constant", "no variation in the samples used, beyond any covariates"),
    ]:
        if dropped.any():
            message = f"{name}: left out {listed(names[dropped])}, with {reason}."
            notes.append(Note(kind, message, tuple(names[dropped])))
    if not len(kept := np.flatnonzero(~scarce & ~flat)):
        raise InputError(f"No variable in {name} has enough values that vary.")
    layer = replace(
        layer,
        matrix=ArrayMatrix(values, None if len(kept) == len(names) else kept),
        samples=layer.samples[block.columns[block.present]],
        variables=layer.variables.iloc[kept],
    )
    return replace(
        block,
        layer=layer,
        columns=work.columns,
        adjustment=work.with_relatedness(kept) if block.fitted else work.adjustment,
        scaling=Scaling(work.coefficients, work.scales, curves, binary).select(kept),
        scores=tuple(Scores(s.kind, s.coefficients[:, kept], s.weights[kept]) for s in work.scores),
    ), notes


class _Standardiser:
    """Keeps `values` standard, in place, as blocks are added to the adjustment."""

    def __init__(
        self, values: Floats, block: Block, adjustment: Adjustment, used: Ints, runtime: Runtime
    ) -> None:
        self.values, self.block, self.adjustment = values, block, adjustment
        self.columns = np.where(block.present, np.cumsum(block.present) - 1, -1)
        self.used, self.runtime = used, runtime
        self.coefficients, self.scales = np.zeros((1, len(values))), np.ones(len(values))
        self.seen = np.count_nonzero(~np.isnan(values)[:, self.columns[used]], axis=1)
        self.scores: list[Scores] = []
        self._standardise()
        # The variables that tell a sample's depth and factors.
        self.telling = np.flatnonzero((self.scales > 0) & (2 * self.seen > len(used)))

    @property
    def scarce(self) -> Bools:
        return np.asarray(self.seen < FEWEST_SAMPLES + len(self.adjustment.on(self.used).basis))

    def add(self, kind: Literal["depth", "factors"], weights: Floats) -> None:
        """Adjust for these weighted sums of the telling variables."""
        raw = np.zeros((len(self.values), weights.shape[1]))
        raw[self.telling] = weights / self.scales[self.telling, None]
        sums = weighted_sums(self.values.T * self.scales, raw)
        spread = sums.std(axis=0)
        self.scores.append(Scores(kind, self.coefficients, raw / spread))
        columns = np.zeros((self.adjustment.samples, len(spread)))
        columns[self.block.present] = sums / spread
        self.adjustment = self.adjustment.plus(Term(kind, self.block.layer.name), columns)
        self._standardise()

    def add_factors(self, count: int | None, parents: list[Block]) -> int:
        """Measured parents stand among the neighbours: what one of them moves is no factor."""
        own = replace(self.adjustment, relatedness=None).on(self.block.present)
        most = min(len(self.telling) - 1, own.freedom - FEWEST_SAMPLES)
        if count is not None and count > most:
            raise InputError(
                f"{self.block.layer.name} has room for {max(most, 0)} factors at most."
            )
        inputs = [np.empty((0, own.samples))] + [
            own.unit_residuals(up.on(self.block.present).read(spaced(up.size, _WITNESSES)))
            for up in parents
            if not up.layer.genotypes
        ]
        rows = own.unit_residuals(self.values[self.telling]).astype(np.float32)
        weights = factor_weights(rows, np.vstack(inputs, dtype=np.float32), own.freedom, count)
        if weights.size:
            self.add("factors", weights)
        return int(weights.shape[1])

    def with_relatedness(self, kept: Ints) -> Adjustment:
        if (related := self.adjustment.relatedness) is None:
            return self.adjustment
        residuals = np.nan_to_num(self.values[kept[spaced(len(kept), _WITNESSES)]])
        share = related.on(np.flatnonzero(self.block.present)).fitted(residuals)
        return replace(self.adjustment, relatedness=replace(related, share=share))

    def _standardise(self) -> None:
        values, design = self.values, self.adjustment.design[self.block.present]
        used = self.columns[self.used]
        coefficients, scales = np.empty((1 + design.shape[1], len(values))), np.empty(len(values))

        def convert(tile: slice) -> None:
            values[tile], coefficients[:, tile], scales[tile] = standardise(values[tile], design)
            if len(used) < len(design):
                scales[tile] *= standardise(values[tile][:, used], design[used])[2] > 1e-6

        self.runtime.map(convert, tiles(values))
        coefficients *= self.scales
        coefficients[: len(self.coefficients)] += self.coefficients
        self.coefficients, self.scales = coefficients, self.scales * scales
