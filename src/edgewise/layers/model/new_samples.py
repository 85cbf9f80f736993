"""New samples, put into the model's standard units."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from edgewise.arrays import Floats, Ints
from edgewise.data.layer import MISSING_CALL, Covariates, Layer, Study
from edgewise.data.layers import read_new_samples
from edgewise.data.options import DEFAULTS, ReadOptions
from edgewise.data.samples.variables import conform
from edgewise.layers.model.covariates import design, levels_of
from edgewise.layers.model.record import Ancestry, ChainModel, FittedLayer
from edgewise.messages import InputError, listed

_TILE_CELLS = 1 << 22


@dataclass(frozen=True)
class Evidence:
    """Some layers' values, with a row for each of `samples` and NaN for what is not known."""

    samples: pd.Index
    values: dict[str, Floats]
    design: Floats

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
) -> Evidence:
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


def evidence_of(model: ChainModel, study: Study) -> Evidence:
    """The values that the fit saw, from the study that it was given."""
    layers = [conform(layer, _wanted(model, layer.name)) for layer in study.layers]
    return _standardised(model, replace(study, layers=layers))


def _wanted(model: ChainModel, name: str) -> pd.DataFrame:
    """The layer's own variables, then those that serve only to tell ancestry."""
    own = model.layers[name].variables
    if model.ancestry is None or model.ancestry.layer != name:
        return own
    further = model.ancestry.variables.drop(own.index, errors="ignore")
    return pd.concat([own.assign(optional=False), further.assign(optional=True)])


def _standardised(model: ChainModel, study: Study) -> Evidence:
    """A study whose layers start with the model's variables, in its order."""
    samples = study.layers[0].samples.append([layer.samples for layer in study.layers[1:]]).unique()
    adjustment = np.zeros((len(samples), model.design_width))
    if study.covariates is not None:
        adjustment[:, : len(model.covariates)] = _encoded(model, study.covariates, samples)
    values = {}
    for layer in study.layers:
        rows = samples.get_indexer(layer.samples)
        if model.ancestry and model.ancestry.layer == layer.name:
            adjustment[rows, len(model.covariates) :] = _ancestry_scores(model.ancestry, layer)
        values[layer.name] = np.full((len(samples), model.layers[layer.name].size), np.nan)
        values[layer.name][rows] = _floats(layer, np.arange(values[layer.name].shape[1]))
    standard = {
        name: model.layers[name].units.standardise(raw, adjustment) for name, raw in values.items()
    }
    return Evidence(samples, standard, adjustment)


def _encoded(model: ChainModel, covariates: Covariates, samples: pd.Index) -> Floats:
    encoded = pd.DataFrame(design(model.covariates, covariates.table), covariates.samples)
    return encoded.reindex(samples, fill_value=0.0).to_numpy()


def _ancestry_scores(ancestry: Ancestry, layer: Layer) -> Floats:
    variables = layer.variables.index.get_indexer(ancestry.variables.index)
    count = len(layer.samples)
    tiles = np.array_split(np.arange(count), -(-count * len(variables) // _TILE_CELLS))
    return np.vstack([ancestry.scores(_floats(layer, variables, tile)) for tile in tiles])


def _floats(layer: Layer, variables: Ints, samples: Ints | None = None) -> Floats:
    """Samples × variables, with NaN for a gap."""
    stored = layer.matrix.select(samples=samples).read(variables).T
    return np.where(stored == MISSING_CALL, np.nan, stored) if stored.dtype == np.int8 else stored
