"""The model of a fitted chain: its units and weights, its total effects and its predictors."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.layers.adjustment.record import Adjustment, Term
from edgewise.layers.evidence.mapping import Mapper
from edgewise.layers.fitting import Chain
from edgewise.layers.model.record import ChainModel, FittedLayer, Predictor, Sum
from edgewise.layers.model.units import Units
from edgewise.layers.options import LayersOptions
from edgewise.layers.pathways.totals import total_effects
from edgewise.layers.predictor.fitting import fit_predictor, given_layers
from edgewise.layers.study.cohort import Cohort
from edgewise.layers.study.roles import Block


def assemble_model(
    mapper: Mapper, chain: Chain, options: LayersOptions
) -> tuple[ChainModel, dict[str, Ints]]:
    """The model, and which of each layer's variables it keeps."""
    cohort = mapper.cohort
    with mapper.runtime.stage("fitting the predictors"):
        predictors = {
            name: [
                fit_predictor(mapper, chain, given, name) for given in given_layers(mapper, name)
            ]
            for name in cohort.blocks
            if options.weights == "auto" and not options.plain
        }
    kept: dict[str, Ints] = {}
    for name, block in cohort.blocks.items():
        inputs = [
            each.inputs[name] for own in predictors.values() for each in own if name in each.inputs
        ]
        used = np.concatenate([chain.panel.parts[name].variables, mapper.sources(name), *inputs])
        kept[name] = np.arange(block.size) if block.scores else np.unique(used).astype(np.int64)
    layers = {name: _layer(cohort, chain, name, kept, options) for name in cohort.blocks}
    model = ChainModel(layers, cohort.terms, cohort.ancestry)
    with mapper.runtime.stage("estimating total effects"):
        for name, layer in layers.items():
            totals = {
                source: total_effects(mapper, model, kept[source], source, name)
                for source in cohort.ancestors(name)
                if cohort.suffice(source, name)
            }
            layers[name] = replace(layer, totals=totals)
    for name, own in predictors.items():
        placed = tuple(_placed(cohort, name, predictor, kept) for predictor in own)
        layers[name] = replace(layers[name], predictors=placed)
    return model, kept


def _placed(cohort: Cohort, name: str, predictor: Predictor, kept: Mapping[str, Ints]) -> Predictor:
    """With the model's places for its inputs, and slopes on the model's design."""
    slopes = _in_model_order(cohort, cohort.blocks[name].adjustment, predictor.slopes[1:])
    inputs: dict[str, Ints] = {
        source: np.searchsorted(kept[source], own) for source, own in predictor.inputs.items()
    }
    return replace(predictor, inputs=inputs, slopes=np.vstack([predictor.slopes[0], slopes]))


def _layer(
    cohort: Cohort, chain: Chain, name: str, kept: Mapping[str, Ints], options: LayersOptions
) -> FittedLayer:
    block = cohort.blocks[name]
    scaling = block.scaling_of(kept[name])
    coefficients = scaling.coefficients.copy()
    if (means := chain.refitted.expected.means.get(name)) is not None:
        places = np.searchsorted(kept[name], chain.panel.parts[name].variables)
        coefficients[:, places] += means * scaling.scales[places]
    slopes = _in_model_order(cohort, block.adjustment, coefficients[1:])
    refitted, shrunk = (
        chain.weights(name, estimate, kept) if block.fitted else None
        for estimate in ("refitted", "shrunk")
    )
    scores = []
    for each in block.scores:
        terms = list(_model_terms(cohort))
        earlier = terms[: terms.index(Term(each.kind, name))]
        own = _in_model_order(cohort, block.adjustment, each.coefficients[1:], earlier)
        scores.append(replace(each, coefficients=np.vstack([each.coefficients[0], own])))
    return FittedLayer(
        name,
        block.layer.variables.iloc[kept[name]],
        Units(
            coefficients[0],
            scaling.scales,
            slopes if len(slopes) else None,
            scaling.curves,
            scaling.binary,
        ),
        block.layer.genotypes,
        refitted,
        shrunk,
        "refitted" if options.weights == "auto" else options.weights,
        tuple(scores),
        sums={name: _sum(block, name) for name in block.sums()},
    )


def _sum(block: Block, name: str) -> Sum:
    parts, weights = block.sums()[name]
    rows = np.nan_to_num(block.on(block.present).read(parts))
    return Sum(parts, weights, block.layer.totals[name].constant, np.atleast_2d(np.corrcoef(rows)))


def _model_terms(cohort: Cohort) -> dict[Term, int]:
    """The blocks of the model's design in order, with their widths."""
    return {
        term: columns.shape[1]
        for block in cohort.blocks.values()
        for term, columns in block.adjustment.blocks.items()
        if term.kind != "groups"
    }


def _in_model_order(
    cohort: Cohort, adjustment: Adjustment, slopes: Floats, terms: list[Term] | None = None
) -> Floats:
    """Slopes on one adjustment's first columns, as slopes on the model's design or these blocks."""
    widths, own, count = _model_terms(cohort), adjustment.split(slopes), slopes.shape[1]
    rows = [
        own[term] if len(own.get(term, ())) else np.zeros((widths[term], count))
        for term in (widths if terms is None else terms)
    ]
    return np.vstack([np.empty((0, count)), *rows])
