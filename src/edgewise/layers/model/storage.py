"""The saved model: NumPy's .npz with a JSON manifest, and no pickle.

docs/layers-queries.md describes the format. A change to it takes a new VERSION.
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import scipy.sparse as sp

from edgewise.arrays import Array, Floats, Ints
from edgewise.layers.model.record import (
    Ancestry,
    ChainModel,
    CovariateTerm,
    FittedLayer,
    Parameters,
    Predictor,
    Scores,
    Sum,
    Totals,
)
from edgewise.layers.model.units import Curve, Units
from edgewise.messages import InputError
from edgewise.runtime.files import replacing

FORMAT, VERSION = "edgewise-chain-model", 2
_NEW_IN_VERSION_2: dict[str, Any] = {
    "scores": [],
    "totals": [],
    "predictors": [],
    "sums": {},
    "binary": [],
}
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, RuntimeError)


def write_model(model: ChainModel, destination: str | Path | IO[bytes]) -> None:
    """A path is replaced whole or not at all."""
    if isinstance(destination, str | Path):
        with replacing(Path(destination)) as scratch, scratch.open("wb") as file:
            return write_model(model, file)
    arrays: dict[str, Any] = {}
    manifest: dict[str, Any] = {"format": FORMAT, "version": VERSION, "layers": []}
    for number, layer in enumerate(model.layers.values()):
        arrays |= {
            f"{number}.{key}": array
            for key, array in _layer_arrays(layer, model.design_width).items()
        }
        manifest["layers"].append(
            {
                "name": layer.name,
                "parents": layer.parents,
                "fitted": layer.refitted is not None,
                "genotypes": bool(layer.genotypes),
                "preferred": layer.preferred,
                "variables": _columns(layer.variables),
                "scores": [scores.kind for scores in layer.scores],
                "totals": list(layer.totals),
                "predictors": [list(predictor.inputs) for predictor in layer.predictors],
                "sums": {name: total.constant for name, total in layer.sums.items()},
                "binary": [[variable, *ends] for variable, ends in layer.units.binary.items()],
            }
        )
    manifest["covariates"] = [asdict(term) for term in model.covariates]
    if ancestry := model.ancestry:
        manifest["ancestry"] = {"layer": ancestry.layer, "variables": _columns(ancestry.variables)}
        arrays |= {"ancestry.centre": ancestry.centre, "ancestry.loadings": ancestry.loadings}
    text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    return np.savez_compressed(destination, manifest=text, **arrays)


def read_model(source: str | Path | IO[bytes]) -> ChainModel:
    name = f"The model {source}" if isinstance(source, str | Path) else "The model"
    try:
        file = BytesIO(Path(source).read_bytes()) if isinstance(source, str | Path) else source
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            manifest = json.loads(arrays["manifest"].tobytes())
            _require(manifest["format"] == FORMAT)
            if manifest["version"] <= VERSION:
                return _model(manifest, arrays)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise InputError(
            f"{name} is damaged, or is not an edgewise model. Copy it again, or fit again."
        ) from error
    raise InputError(
        f"{name} has format version {manifest['version']}, and this edgewise reads up to "
        f"{VERSION}. Upgrade edgewise."
    )


def _layer_arrays(layer: FittedLayer, design_width: int) -> dict[str, Array]:
    units = layer.units
    knots = [
        np.column_stack([np.full(len(curve.raw), variable), curve.raw, curve.mapped])
        for variable, curve in sorted(units.curves.items())
    ]
    arrays = {
        "mean": units.mean,
        "scale": units.scale,
        "curves": np.vstack([np.empty((0, 3)), *knots]),
    }
    arrays["slopes"] = (
        np.zeros((design_width, layer.size)) if units.slopes is None else units.slopes
    )
    for estimate, weights in {"refitted": layer.refitted, "shrunk": layer.shrunk}.items():
        if weights:
            thetas = {f"theta{k}": weights.thetas[name] for k, name in enumerate(layer.parents)}
            for key, matrix in ({"precision": weights.precision} | thetas).items():
                arrays |= _sparse_arrays(f"{estimate}.{key}", matrix)
    groups = {
        "scores": layer.scores,
        "totals": layer.totals.values(),
        "predictor": layer.predictors,
        "sum": layer.sums.values(),
    }
    for group, records in groups.items():
        for k, record in enumerate(records):
            own = vars(record).items()
            arrays |= {
                f"{group}{k}.{key}": each for key, each in own if isinstance(each, np.ndarray)
            }
    for k, predictor in enumerate(layer.predictors):
        arrays |= _sparse_arrays(f"predictor{k}.sparse", predictor.sparse)
        arrays |= {
            f"predictor{k}.inputs{g}": own for g, own in enumerate(predictor.inputs.values())
        }
    return arrays


def _sparse_arrays(key: str, matrix: sp.sparray) -> dict[str, Array]:
    cells = sp.coo_array(matrix)
    return {f"{key}.cells": np.array([cells.row, cells.col]), f"{key}.values": cells.data}


def _columns(variables: pd.DataFrame) -> dict[str, list[Any]]:
    plain = variables.astype(object).where(variables.notna(), None)
    return {"name": variables.index.tolist()} | {key: plain[key].tolist() for key in plain.columns}


def _variables(columns: dict[str, list[Any]]) -> pd.DataFrame:
    names = pd.Index(columns.pop("name"), dtype=object)
    _require(names.is_unique)
    return pd.DataFrame(columns, names)


def _model(manifest: dict[str, Any], arrays: Mapping[str, Array]) -> ChainModel:
    terms = tuple(
        CovariateTerm(**term | {"levels": tuple(term["levels"])}) for term in manifest["covariates"]
    )
    ancestry = None
    if entry := manifest.get("ancestry"):
        variables = _variables(entry["variables"])
        centre = _numbers(arrays["ancestry.centre"], len(variables))
        loadings = arrays["ancestry.loadings"]
        loadings = _numbers(loadings, len(variables), loadings.shape[1])
        ancestry = Ancestry(entry["layer"], variables, centre, loadings)
    model = ChainModel({}, terms, ancestry)
    for number, entry in enumerate(manifest["layers"]):
        if manifest["version"] == 1:
            entry |= _NEW_IN_VERSION_2
        prefix = f"{number}."
        own = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
        model.layers[entry["name"]] = _layer(entry, own, model)
    for layer in model.layers.values():
        for slopes in [layer.units.slopes, *(each.slopes[1:] for each in layer.predictors)]:
            _require(slopes is not None and len(slopes) == model.design_width)
    return model


def _layer(entry: dict[str, Any], arrays: dict[str, Array], earlier: ChainModel) -> FittedLayer:
    variables = _variables(entry["variables"])
    size = len(variables)

    def matrix(key: str, height: int) -> sp.csr_array:
        cells = arrays[f"{key}.cells"]
        values = _numbers(arrays[f"{key}.values"], cells.shape[1])
        return sp.csr_array((values, tuple(cells)), (height, size))

    def weights(estimate: str) -> Parameters:
        thetas = {
            name: matrix(f"{estimate}.theta{k}", earlier.layers[name].size)
            for k, name in enumerate(entry["parents"])
        }
        precision = matrix(f"{estimate}.precision", size)
        _require((precision.diagonal() > 0).all())
        return Parameters(precision, thetas)

    def predictor(key: str, given: list[str]) -> Predictor:
        inputs = {
            name: _places(arrays[f"{key}.inputs{g}"], earlier.layers[name].size)
            for g, name in enumerate(given)
        }
        height, rank = sum(map(len, inputs.values())), len(arrays[f"{key}.spreads"])
        shapes = {
            "basis": (height, rank),
            "loadings": (rank, size),
            "spreads": (rank,),
            "variances": (size,),
            "trust": (size,),
        }
        dense = (_numbers(arrays[f"{key}.{name}"], *shape) for name, shape in shapes.items())
        return Predictor(
            inputs,
            _numbers(arrays[f"{key}.slopes"], -1, size),
            matrix(f"{key}.sparse", height),
            *dense,
        )

    def totals(key: str, source: str) -> Totals:
        rows, columns = arrays[f"{key}.cells"]
        cells = np.array([_places(rows, earlier.layers[source].size), _places(columns, size)])
        return Totals(
            cells,
            *(
                _numbers(arrays[f"{key}.{name}"], len(rows))
                for name in ("effects", "errors", "weights")
            ),
        )

    def scores(key: str, kind: Any) -> Scores:
        return Scores(
            kind,
            _numbers(arrays[f"{key}.coefficients"], -1, size),
            _numbers(arrays[f"{key}.weights"], size, -1),
        )

    def total(key: str, constant: float) -> Sum:
        parts = _places(arrays[f"{key}.parts"], size)
        correlations = _numbers(arrays[f"{key}.correlations"], len(parts), len(parts))
        return Sum(
            parts, _numbers(arrays[f"{key}.weights"], len(parts)), float(constant), correlations
        )

    units = Units(
        _numbers(arrays["mean"], size),
        _numbers(arrays["scale"], size),
        _numbers(arrays["slopes"], -1, size),
        _curves(arrays["curves"], size),
        {
            range(size)[variable]: (float(low), float(high))
            for variable, low, high in entry["binary"]
        },
    )
    _require((units.scale > 0).all())
    estimates = map(weights, ["refitted", "shrunk"]) if entry["fitted"] else (None, None)
    refitted, shrunk = estimates
    return FittedLayer(
        *(
            entry["name"],
            variables,
            units,
            entry["genotypes"],
            refitted,
            shrunk,
            entry["preferred"],
        ),
        tuple(scores(f"scores{k}", kind) for k, kind in enumerate(entry["scores"])),
        {name: totals(f"totals{k}", name) for k, name in enumerate(entry["totals"])},
        tuple(predictor(f"predictor{k}", given) for k, given in enumerate(entry["predictors"])),
        {
            name: total(f"sum{k}", constant)
            for k, (name, constant) in enumerate(entry["sums"].items())
        },
    )


def _curves(knots: Floats, size: int) -> dict[int, Curve]:
    owners, starts = np.unique(_numbers(knots, len(knots), 3)[:, 0], return_index=True)
    _require(((owners >= 0) & (owners < size)).all())
    parts = np.split(knots, starts)[1:]
    return {int(part[0, 0]): Curve(part[:, 1], part[:, 2]) for part in parts}


def _numbers(array: Array, *shape: int) -> Floats:
    """A length of -1 may be any."""
    _require(all(wanted in (-1, length) for wanted, length in zip(shape, array.shape, strict=True)))
    _require(np.isfinite(array).all())
    return array


def _places(array: Array, size: int) -> Ints:
    _require(array.ndim == 1 and array.dtype.kind == "i" and ((array >= 0) & (array < size)).all())
    return array


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("The contents do not fit the format.")
