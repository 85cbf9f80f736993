"""The layers engine's front door."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from edgewise.data.columns.identifiers import IGNORED
from edgewise.data.columns.rules import column_rules, named_columns
from edgewise.data.formats.sources import holds_genotypes, read_genotypes
from edgewise.data.formulas import restore
from edgewise.data.grid import Grid
from edgewise.data.headings import suggests_genotypes, suggests_measures
from edgewise.data.layer import Layer, LayeredStudy
from edgewise.data.layout.crosses import is_cross, part_of
from edgewise.data.layout.grids import read_grid
from edgewise.data.layout.orientation import (
    CERTAIN,
    Orientation,
    readings,
    row_labels,
    without_family_ids,
)
from edgewise.data.numbers import MARKS
from edgewise.data.options import DEFAULTS, ReadOptions
from edgewise.data.samples import matching
from edgewise.data.samples.chromosomes import agree_on_chromosomes
from edgewise.data.samples.covariates import build_covariates
from edgewise.data.samples.matrices import LayerBuilder, without
from edgewise.data.samples.positions import add_positions
from edgewise.data.samples.variables import conform
from edgewise.messages import InputError, resolve_name

COVARIATES = "covariates"


def read_layer(name: str, source: object, options: ReadOptions = DEFAULTS) -> Layer:
    return read_study({name: source}, options=options).layers[0]


def read_study(
    sources: Mapping[str, object],
    covariates: object = None,
    id_map: object = None,
    options: ReadOptions = DEFAULTS,
    positions: object = None,
) -> LayeredStudy:
    """Read and audit the layers together, since each one's IDs show how the others are laid out."""
    study = _read(sources, covariates, id_map, options)
    if positions is not None:
        study.notes += add_positions(study.layers, positions)
    study.notes += agree_on_chromosomes(study.layers)
    pa.default_memory_pool().release_unused()  # Arrow would keep what parsing took from the fit.
    return study


def read_new_samples(
    sources: Mapping[str, object],
    variables: Mapping[str, pd.DataFrame],
    covariates: object = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    id_map: object = None,
    options: ReadOptions = DEFAULTS,
) -> LayeredStudy:
    """Read data for a fitted model: exactly its `variables`, and covariates with its `levels`."""
    names = {name: variables[name].index for name in sources}
    study = _read(sources, covariates, id_map, options, names, levels or {})
    study.layers = [conform(layer, variables[layer.name]) for layer in study.layers]
    return study


def _read(
    sources: Mapping[str, object],
    covariates: object,
    id_map: object,
    options: ReadOptions,
    fitted: Mapping[str, pd.Index] | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
) -> LayeredStudy:
    opened = _open(sources, covariates, options)
    known = {**(fitted or {}), **({COVARIATES: pd.Index(list(levels))} if levels else {})}
    choices = {
        name: _readings(name, each, options, known.get(name)) for name, each in opened.items()
    }
    pairing = None if id_map is None else matching.IdMap.read(id_map)
    chosen = matching.choose(choices, pairing)
    for name, reading in chosen.items():
        _check_filled(opened[name], reading)
    ids, notes = matching.match(chosen, pairing)
    study = LayeredStudy([], notes=notes)
    for name in list(opened):
        # Each grid is let go as soon as it is converted.
        each, reading = opened.pop(name), replace(chosen[name], ids=ids[name])
        if isinstance(each, Layer):
            rules = column_rules(options, each.variables.index, strict=False)
            ignored = [variable for variable, rule in rules.items() if rule.kind == "ignored"]
            layer = without(each, ignored) if ignored else each
            study.layers.append(
                replace(layer, samples=reading.ids, left_out=dict.fromkeys(ignored, IGNORED))
            )
        elif name in sources:
            builder = LayerBuilder(name, each, reading, options, (fitted or {}).get(name))
            study.layers.append(builder.build())
        else:
            study.covariates = build_covariates(each, reading, options, levels)
    if fitted is None:
        _check_named(study, options)
    return study


def _open(
    sources: Mapping[str, object], covariates: object, options: ReadOptions
) -> dict[str, Grid | Layer]:
    if covariates is not None and COVARIATES in sources:
        raise InputError(f"A layer cannot be named {COVARIATES!r} when there are covariates too.")
    everything = {**sources, **({} if covariates is None else {COVARIATES: covariates})}
    for name in (*options.samples_in_rows, *options.samples_in_columns):
        if name not in everything:
            raise InputError(f"There is no layer named {name!r}. Known: {', '.join(everything)}.")
    opened: dict[str, Grid | Layer] = {
        name: read_genotypes(name, source, options)
        if name in sources and holds_genotypes(source)
        else read_grid(source, options, origin=name, ids=True)
        for name, source in everything.items()
    }
    for at, (name, each) in enumerate(opened.items()):
        if isinstance(each, Grid) and is_cross(each):
            again = str(everything[name]) in map(str, list(everything.values())[:at])
            phenotypes = name == COVARIATES or suggests_measures(name) or again
            opened[name] = part_of(each, markers=suggests_genotypes(name) or not phenotypes)
    headings = [name for each in opened.values() if isinstance(each, Grid) for name in each.names]
    for name in options.id_column:
        resolve_name(name, dict.fromkeys(headings))
    return opened


def _readings(
    name: str, opened: Grid | Layer, options: ReadOptions, variables: pd.Index | None
) -> list[Orientation]:
    if isinstance(opened, Layer):
        own = Orientation(opened.samples, CERTAIN)
        return [own, *without_family_ids(own, from_plink=True)]
    found, traw = readings(name, opened, options), opened.names[4:6] == ["COUNTED", "ALT"]
    found += [short for each in found for short in without_family_ids(each, from_plink=traw)]
    if variables is None:
        return found

    def fits(reading: Orientation) -> bool:
        names = row_labels(opened, reading.labels) if reading.across else opened.names
        return bool(variables.isin([*names, *map(restore, names)]).any()) and (
            reading.across or reading.labels is None or names[reading.labels] not in variables
        )

    return [reading for reading in found if fits(reading)] or found


def _check_filled(opened: Grid | Layer, reading: Orientation) -> None:
    if isinstance(opened, Grid) and not reading.across:
        for row in reading.ids.isin(MARKS).nonzero()[0].tolist():
            raise InputError(f"In {opened.origin}, {opened.place(row)} has no sample ID.")


def _check_named(study: LayeredStudy, options: ReadOptions) -> None:
    """A setting may name a column of any file, but must name one."""
    for name in named_columns(options):
        known = list(study.covariates.table.header) if study.covariates else []
        for layer in study.layers:
            known += [*layer.left_out, *layer.twins]
            known += [other.partition("=")[0] for other in layer.variables.index]
        resolve_name(name, dict.fromkeys(known))
