"""A study made ready to fit: samples in one order, variables filtered and in standard units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from edgewise.arrays import Bools, Floats, Ints
from edgewise.data.layer import Covariates, Layer
from edgewise.data.samples.matching import align
from edgewise.layers.layer_data import LayerData
from edgewise.layers.model.record import Ancestry, CovariateTerm
from edgewise.layers.options import LayersOptions
from edgewise.layers.problem import Sparse
from edgewise.layers.study.adjustment import encode
from edgewise.layers.study.cis import cis_weights
from edgewise.layers.study.graph import layer_parents
from edgewise.layers.study.roles import (
    Block,
    active_samples,
    complete_samples,
    require_samples,
    used_samples,
)
from edgewise.layers.study.scaling import standardised
from edgewise.layers.study.structure import memberships, population_components
from edgewise.layers.study.variants import common_variants
from edgewise.messages import InputError, Note
from edgewise.runtime.executor import Runtime

# A run holds about this many copies of its largest arrays at once.
_COPIES = 5


@dataclass(frozen=True)
class Cohort:
    """The layers, parents first, on the samples sorted by ID.

    `design` has a column for each of `terms` and for each ancestry component. Any further ones,
    for populations and missing covariates, serve the fit alone and are 0 for a typical sample.
    """

    samples: pd.Index
    blocks: dict[str, Block]
    active: dict[str, Bools]
    cis: dict[str, Sparse]
    design: Floats
    terms: tuple[CovariateTerm, ...]
    ancestry: Ancestry | None
    notes: list[Note]

    def complete(self, name: str) -> Ints:
        return complete_samples(self.blocks, name)

    def data(self, name: str) -> LayerData:
        """What a layer is fitted on: the samples that have it and all its parents."""
        samples, block = self.complete(name), self.blocks[name]
        inputs = tuple(self.blocks[parent].on(samples) for parent in block.parents)
        return LayerData(block.on(samples), inputs, self.design[samples], self.cis.get(name))


def prepare(
    layers: Sequence[Layer], covariates: Covariates | None, options: LayersOptions, runtime: Runtime
) -> Cohort:
    graph = layer_parents([layer.name for layer in layers], options.graph)
    layers = [_without_empty_samples(layer) for layer in layers]
    samples, columns = align([layer.samples for layer in layers])
    given = {layer.name: (layer, own) for layer, own in zip(layers, columns, strict=True)}
    fit_roots = options.fit_root or len(layers) == 1
    blocks = {
        name: Block(given[name][0], parents, bool(parents) or fit_roots, given[name][1])
        for name, parents in graph.items()
    }
    require_samples(blocks, np.empty((len(samples), 0)))
    _require_room_for_values(blocks, len(samples), runtime.memory)
    notes = [note for layer in layers for note in layer.notes]
    terms: tuple[CovariateTerm, ...] = ()
    design: Floats = np.empty((len(samples), 0))
    marks = design
    if covariates is not None:
        terms, design, marks, found = encode(covariates, samples, layers)
        notes += covariates.table.notes + found
    for name, block in blocks.items():
        if block.layer.genotypes:
            used = block.columns[used_samples(blocks, name)]
            layer, found = common_variants(block.layer, used, options.min_maf, runtime)
            blocks[name] = replace(block, layer=layer)
            notes += found
    ancestry, scores, found = _ancestry(blocks, design, options.ancestry_components)
    notes += found
    design = np.hstack([design, scores, marks])
    require_samples(blocks, design)
    for name, block in blocks.items():
        if block.fitted or not block.layer.genotypes:
            blocks[name], found = standardised(
                block, design, used_samples(blocks, name), options, runtime
            )
            notes += found
    active = active_samples(blocks, options.em)
    _require_room_for_em(blocks, active, runtime.memory)
    cis, found = _cis(blocks, options)
    return Cohort(samples, blocks, active, cis, design, terms, ancestry, notes + found)


def _without_empty_samples(layer: Layer) -> Layer:
    """A sample whose every cell is empty lacks the layer."""
    if layer.genotypes:
        return layer
    kept = np.flatnonzero(~np.isnan(layer.matrix.read(slice(None))).all(axis=0))
    if len(kept) == len(layer.samples):
        return layer
    return replace(layer, matrix=layer.matrix.select(samples=kept), samples=layer.samples[kept])


def _require_room(needed: float, memory: int, what: str, remedy: str) -> None:
    if needed > memory:
        raise InputError(
            f"{what} needs about {needed / 1e9:.2g} GB of memory, and {memory / 1e9:.2g} GB are "
            f"allowed. {remedy}, or allow more with --memory."
        )


def _require_room_for_values(blocks: Mapping[str, Block], samples: int, memory: int) -> None:
    """Only a first layer of genotypes can stay on disk."""
    rows = sum(
        block.size * (_COPIES if block.fitted else 2 * (not block.layer.genotypes))
        for block in blocks.values()
    )
    _require_room(8.0 * rows * samples, memory, "Holding the layers", "Use fewer variables")


def _require_room_for_em(
    blocks: Mapping[str, Block], active: Mapping[str, Bools], memory: int
) -> None:
    """EM holds the covariance of all the variables that it fills in."""
    hidden = [name for name, block in blocks.items() if (active[name] & ~block.present).any()]
    filled = sum(
        block.size
        if name in hidden
        else np.isnan(block.layer.matrix.read(slice(None))).any(axis=1).sum()
        for name, block in blocks.items()
        if block.fitted
    )
    remedy = "Use --no-em" if hidden else "Leave out the variables with most gaps"
    what = f"Inferring the missing values of {filled:,} variables"
    _require_room(_COPIES * 8.0 * filled**2, memory, what, remedy)


def _cis(
    blocks: Mapping[str, Block], options: LayersOptions
) -> tuple[dict[str, Sparse], list[Note]]:
    if options.cis_window is None:
        return {}, []
    cis, notes = {}, []
    for name, block in blocks.items():
        parents = [blocks[parent].layer.variables for parent in block.parents]
        samples = len(complete_samples(blocks, name))
        weights = cis_weights(
            parents, block.layer.variables, options.cis_window, samples, options.gamma
        )
        if weights is not None:
            cis[name] = weights
            message = (
                f"{name}: {weights.nnz:,} pairs are in cis, and their edges need less evidence."
            )
            notes.append(Note("cis", message))
    if not cis:
        raise InputError(
            f"No variable lies within {options.cis_window:g} of one in a parent layer. "
            "--cis-window needs the chromosomes and positions of both (--positions), "
            "in the same units."
        )
    return cis, notes


def _ancestry(
    blocks: Mapping[str, Block], design: Floats, count: int | None
) -> tuple[Ancestry | None, Floats, list[Note]]:
    """The principal components of the largest first layer of genotypes, and samples' scores."""
    roots = [block for block in blocks.values() if block.layer.genotypes and not block.parents]
    if count and not roots:
        raise InputError("Ancestry components need a first layer of genotypes, and there is none.")
    none = None, np.empty((len(design), 0)), list[Note]()
    if count == 0 or not roots:
        return none
    block = max(roots, key=lambda root: root.size)
    found = population_components(block.on(block.present), design[block.present], count)
    if found is None:
        return none
    components = found.scores.shape[1]
    columns = np.hstack([found.scores, memberships(found.scores)])
    scores = np.zeros((len(design), columns.shape[1]))
    scores[block.present] = columns
    name, variables = block.layer.name, block.layer.variables.iloc[found.variants]
    cause = "" if count else f"{name} shows population structure. "
    message = (
        f"{cause}Every layer was adjusted for {components} principal "
        f"component{'s' * (components > 1)} of {name}. --ancestry-components 0 turns this off."
    )
    ancestry = Ancestry(name, variables, found.centre, found.loadings)
    return ancestry, scores, [Note("population structure", message)]
