"""New samples, put into the model's standard units."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from edgewise.arrays import Bools, Floats, Ints
from edgewise.data.layer import MISSING_CALL, CovariateTable, Layer, LayeredStudy
from edgewise.data.layers import read_new_samples
from edgewise.data.options import DEFAULTS, ReadOptions
from edgewise.layers.model.covariates import design as encode
from edgewise.layers.model.covariates import levels_of
from edgewise.layers.model.record import Ancestry, ChainModel, FittedLayer
from edgewise.messages import InputError, listed

_TILE_CELLS = 1 << 22


@dataclass(frozen=True)
class Observations:
    """Some layers' values, with a row for each of `samples` and NaN for what is not known.

    `untold` marks the cells of the design that only an absent layer could tell. They are 0.
    """

    samples: pd.Index
    values: dict[str, Floats]
    design: Floats
    untold: Bools

    def side_by_side(self, layers: Collection[FittedLayer]) -> Floats:
        absent = np.full((len(self.samples), 1), np.nan)
        return np.hstack(
            [
                np.broadcast_to(self.values.get(layer.name, absent), (len(absent), layer.size))
                for layer in layers
            ]
        )


def read_evidence(
    model: ChainModel,
    sources: Mapping[str, object],
    covariates: object = None,
    id_map: object = None,
    options: ReadOptions = DEFAULTS,
) -> Observations:
    """Read frames or files by layer. Variables are matched by name, and samples by ID."""
    if not isinstance(sources, Mapping) or not sources:
        example = next(iter(model.layers))
        raise InputError(f"Give the known layers by name, as in {{{example!r}: data}}.")
    named = {model.layer(name).name: source for name, source in sources.items()}
    levels = levels_of(model.covariates)
    if levels and covariates is None:
        raise InputError(
            f"The model was adjusted for {listed(levels)}, so it needs them for new samples too. "
            "Give them with --covariates (covariates=); an empty cell stands for the average."
        )
    if covariates is not None and not levels:
        raise InputError("The model was fitted without covariates, so leave them out.")
    variables = {name: _wanted(model, name) for name in named}
    study = read_new_samples(named, variables, covariates, levels, id_map, options)
    return _standardised(model, study)


def _wanted(model: ChainModel, name: str) -> pd.DataFrame:
    """The layer's own variables, then those that serve only to tell ancestry.

    Only those with an edge onward must be there.
    """
    own = model.layers[name].variables.assign(optional=~model.acting(name))
    if model.ancestry is None or model.ancestry.layer != name:
        return own
    further = model.ancestry.variables.drop(own.index, errors="ignore")
    return pd.concat([own, further.assign(optional=True)])


def _standardised(model: ChainModel, study: LayeredStudy) -> Observations:
    """A study whose layers start with the model's variables, in its order."""
    samples = study.layers[0].samples.append([layer.samples for layer in study.layers[1:]]).unique()
    design, untold = no_design(model, len(samples))
    if study.covariates is not None:
        design[:, : len(model.covariates)] = _encoded(model, study.covariates, samples)
    mapped = {}
    for layer in study.layers:
        rows, own = samples.get_indexer(layer.samples), model.layers[layer.name]
        if model.ancestry and model.ancestry.layer == layer.name:
            scores = _ancestry_scores(model.ancestry, layer)
            design[rows, len(model.covariates) : model.known_width] = scores
        raw = np.full((len(samples), own.size), np.nan)
        raw[rows] = _floats(layer, np.arange(own.size))
        if raw.size and np.isnan(raw).all():
            raise InputError(
                f"{layer.name} has no value for any of the model's variables: {listed(own.names)}."
            )
        mapped[layer.name] = own.units.mapped(raw)
    for name, each, columns in model.score_columns():
        if name in mapped:
            design[:, columns] = each.of(mapped[name], design)
            untold[:, columns] = np.isnan(mapped[name]).all(axis=1, keepdims=True)
    values = {
        name: model.layers[name].units.standardise(each, design) for name, each in mapped.items()
    }
    return Observations(samples, values, design, untold)


def no_design(model: ChainModel, count: int) -> tuple[Floats, Bools]:
    """Average covariates, and depths and factors that nothing has told."""
    untold = np.tile(np.arange(model.design_width) >= model.known_width, (count, 1))
    return np.zeros(untold.shape), untold


def _encoded(model: ChainModel, covariates: CovariateTable, samples: pd.Index) -> Floats:
    encoded = pd.DataFrame(encode(model.covariates, covariates.table), covariates.samples)
    return encoded.reindex(samples, fill_value=0.0).to_numpy()


def _ancestry_scores(ancestry: Ancestry, layer: Layer) -> Floats:
    variables = layer.variables.index.get_indexer(ancestry.variables.index)
    count = len(layer.samples)
    tiles = np.array_split(np.arange(count), -(-count * len(variables) // _TILE_CELLS))
    return np.vstack([ancestry.scores(_floats(layer, variables, tile)) for tile in tiles])


def _floats(layer: Layer, variables: Ints, samples: Ints | None = None) -> Floats:
    """Samples × variables, with NaN for a missing value."""
    stored = layer.matrix.select(samples=samples).read(variables).T
    return np.where(stored == MISSING_CALL, np.nan, stored) if stored.dtype == np.int8 else stored
