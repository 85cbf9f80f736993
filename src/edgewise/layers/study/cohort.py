"""A study made ready to fit: samples in one order, variables filtered and in standard units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from edgewise.arrays import Bools, Floats, Ints
from edgewise.data.layer import CovariateTable, Layer
from edgewise.data.samples.matching import align
from edgewise.layers.adjustment import relatedness
from edgewise.layers.adjustment.ancestry import memberships, population_components
from edgewise.layers.adjustment.covariates import encode
from edgewise.layers.adjustment.kinship import Kinship
from edgewise.layers.adjustment.record import Adjustment, Term
from edgewise.layers.adjustment.relatedness import Relatedness
from edgewise.layers.evidence.cis import CisBands
from edgewise.layers.model.record import Ancestry, CovariateTerm
from edgewise.layers.options import LayersOptions
from edgewise.layers.study.graph import layer_parents
from edgewise.layers.study.roles import (
    FEWEST_SAMPLES,
    Block,
    active_samples,
    complete_samples,
    require_samples,
    used_samples,
)
from edgewise.layers.study.scaling import factor_counts, standardised
from edgewise.layers.study.variants import common_variants
from edgewise.messages import InputError, Note
from edgewise.runtime.executor import Runtime

# A run holds about this many copies of its largest arrays at once.
_COPIES = 5
# What Python, the libraries and the compiled kernels take.
_LIBRARIES = 3e8


@dataclass(frozen=True)
class Cohort:
    """The layers, parents first, on the samples sorted by ID.

    `near` is for each pair of a parent and a child in which some variables are close together.
    """

    samples: pd.Index
    blocks: dict[str, Block]
    active: dict[str, Bools]
    near: dict[tuple[str, str], CisBands]
    terms: tuple[CovariateTerm, ...]
    ancestry: Ancestry | None
    notes: list[Note]

    def complete(self, name: str) -> Ints:
        return complete_samples(self.blocks, name)

    def having(self, *names: str) -> Ints:
        """The samples that have all these layers."""
        return np.flatnonzero(np.all([self.blocks[name].present for name in names], axis=0))

    def suffice(self, *names: str) -> bool:
        """Whether enough samples have all these layers for a regression of the last."""
        samples, adjustment = self.having(*names), self.blocks[names[-1]].adjustment
        return (
            len(samples) >= FEWEST_SAMPLES and adjustment.on(samples).freedom >= FEWEST_SAMPLES - 1
        )

    def triples(self) -> list[tuple[str, str, str]]:
        """Every three layers in a row that enough samples have."""
        return [
            (first, middle, last)
            for last, block in self.blocks.items()
            for middle in block.parents
            for first in self.blocks[middle].parents
            if self.suffice(first, middle, last)
        ]

    def ancestors(self, name: str) -> list[str]:
        parents = self.blocks[name].parents
        found = {*parents, *(each for parent in parents for each in self.ancestors(parent))}
        return [each for each in self.blocks if each in found]


def prepare(
    layers: Sequence[Layer],
    covariates: CovariateTable | None,
    options: LayersOptions,
    runtime: Runtime,
    kinship: Kinship | None = None,
) -> Cohort:
    layers = [_without_empty_samples(layer) for layer in layers]
    samples, blocks = _blocks(layers, options)
    require_samples(blocks)
    _require_room_for_values(blocks, len(samples), runtime.memory)
    active = active_samples(blocks, options.em)
    _require_room_for_em(blocks, active, runtime.memory)
    notes = [note for layer in layers for note in layer.notes]
    terms: tuple[CovariateTerm, ...] = ()
    shared = Adjustment(len(samples))
    marks: Floats = shared.design
    if covariates is not None:
        terms, design, marks, found = encode(covariates, samples, layers)
        shared = shared.plus(Term("covariates"), design)
        notes += covariates.table.notes + found
    for name, block in blocks.items():
        if block.layer.genotypes:
            used = block.columns[used_samples(blocks, name)]
            fits = [active[each] for each, own in blocks.items() if name in own.parents]
            fitted = block.columns[np.any(fits or [active[name]], axis=0) & block.present]
            layer, found = common_variants(block.layer, used, fitted, options.min_maf, runtime)
            blocks[name] = replace(block, layer=layer)
            notes += found
    roots = [block for block in blocks.values() if block.layer.genotypes and not block.parents]
    genome = max(roots, key=lambda root: root.size, default=None)
    if related := _relatedness(None if options.plain else genome, kinship, samples):
        shared = replace(shared, relatedness=related)
        notes += relatedness.describe(related.matrix, samples)
    ancestry, shared, found = _ancestry(genome, shared, options.ancestry_components)
    notes += found
    shared = shared.plus(Term("groups"), marks)
    blocks = {name: replace(block, adjustment=shared) for name, block in blocks.items()}
    require_samples(blocks)
    counts = factor_counts(blocks, options)
    for name, block in blocks.items():
        if block.fitted or not block.layer.genotypes:
            blocks[name], found = standardised(blocks, name, counts[name], options, runtime)
            notes += found
    require_samples(blocks)
    near = _neighbourhoods(blocks, options.cis_window)
    return Cohort(samples, blocks, active, near, terms, ancestry, notes)


def _blocks(layers: Sequence[Layer], options: LayersOptions) -> tuple[pd.Index, dict[str, Block]]:
    names = [layer.name for layer in layers]
    layer_parents(names, options.graph)  # Refuses an empty or wrong graph before anything else.
    samples, columns = align([layer.samples for layer in layers])
    # Genotypes may act by routes that were not measured, which samples with all three can show.
    direct = [
        names[k]
        for k in range(2, len(layers) if layers[0].genotypes else 0)
        if np.sum(np.min([columns[0], columns[k - 1], columns[k]], axis=0) >= 0) >= FEWEST_SAMPLES
    ]
    graph = layer_parents(names, options.graph, direct)
    given = {layer.name: (layer, own) for layer, own in zip(layers, columns, strict=True)}
    fit_roots, blocks = options.fit_root or len(layers) == 1, {}
    for name, parents in graph.items():
        # Beside a measured parent, genotypes that a sample lacks are merely missing calls.
        needs = tuple(parent for parent in parents if not given[parent][0].genotypes) or parents
        layer, own = given[name]
        fitted = bool(parents) or fit_roots
        blocks[name] = Block(layer, parents, fitted, own, needs, Adjustment(len(samples)))
    return samples, blocks


def _without_empty_samples(layer: Layer) -> Layer:
    """A sample whose every cell is empty lacks the layer."""
    if layer.genotypes:
        return layer
    kept = np.flatnonzero(~np.isnan(layer.matrix.read(slice(None))).all(axis=0))
    if len(kept) == len(layer.samples):
        return layer
    return replace(layer, matrix=layer.matrix.select(samples=kept), samples=layer.samples[kept])


def _require_room(needed: float, memory: int, what: str, remedy: str) -> None:
    needed += min(_LIBRARIES, memory / 2)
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
    """EM holds the covariance of all the variables of a layer that a sample lacks."""
    filled = sum(
        block.size for name, block in blocks.items() if (active[name] & ~block.present).any()
    )
    what = f"Inferring the missing values of {filled:,} variables"
    _require_room(_COPIES * 8.0 * filled**2, memory, what, "Use --no-em")


def _neighbourhoods(
    blocks: Mapping[str, Block], window: float | None
) -> dict[tuple[str, str], CisBands]:
    near = {
        (parent, name): found
        for name, block in blocks.items()
        for parent in block.parents
        if (window is not None or blocks[parent].layer.genotypes)
        and (found := CisBands.of(blocks[parent].layer.variables, block.layer.variables, window))
    }
    if window is not None and not near:
        raise InputError(
            f"No variable lies within {window:g} of one in a parent layer. "
            "--cis-window needs the chromosomes and positions of both (--positions), "
            "in the same units."
        )
    return near


def _relatedness(
    genome: Block | None, kinship: Kinship | None, samples: pd.Index
) -> Relatedness | None:
    if kinship is not None:
        matrix = kinship.matrix(samples)
    elif genome is None:
        return None
    else:
        matrix = relatedness.from_genotypes(genome.on(genome.present), genome.present)
    return None if matrix is None or matrix.nnz == len(samples) else Relatedness(matrix)


def _ancestry(
    genome: Block | None, shared: Adjustment, count: int | None
) -> tuple[Ancestry | None, Adjustment, list[Note]]:
    """The genotypes' principal components, and the adjustment with the samples' scores."""
    if count and genome is None:
        raise InputError("Ancestry components need a first layer of genotypes, and there is none.")
    if count == 0 or genome is None:
        return None, shared, []
    own = shared.on(genome.present)
    # Genotypes are wholly inherited. A little less keeps twins' covariance invertible.
    inherited = replace(own, relatedness=own.relatedness and replace(own.relatedness, share=0.9))
    found = population_components(
        genome.on(genome.present), own.design, count, inherited.whiten, inherited.distinct
    )
    if found is None:
        return None, shared, []
    groups = memberships(found.scores)
    for term, columns in (Term("ancestry"), found.scores), (Term("groups", "ancestry"), groups):
        scores = np.zeros((shared.samples, columns.shape[1]))
        scores[genome.present] = columns
        shared = shared.plus(term, scores)
    name, components = genome.layer.name, found.scores.shape[1]
    cause = "" if count else f"{name} shows population structure. "
    message = (
        f"{cause}Every layer was adjusted for {components} principal "
        f"component{'s' * (components > 1)} of {name}. --ancestry-components 0 turns this off."
    )
    variables = genome.layer.variables.iloc[found.variants]
    ancestry = Ancestry(name, variables, found.centre, found.loadings)
    return ancestry, shared, [Note("population structure", message)]
