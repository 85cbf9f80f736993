"""learn_layers."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edgewise.api.chain_graph import ChainGraph
from edgewise.api.network import Network
from edgewise.api.run import Run, RunOptions, call_text, is_path
from edgewise.api.settings import split_settings
from edgewise.data.layers import read_study
from edgewise.data.options import ReadOptions
from edgewise.layers.adjustment.kinship import read_kinship
from edgewise.layers.engine import learn
from edgewise.layers.options import LayersOptions
from edgewise.layers.results.findings import TABLES
from edgewise.messages import InputError
from edgewise.report.folder import MODEL_FILE

_FILES = (MODEL_FILE, *(f"{name}.csv" for name in TABLES))


def learn_layers(
    layers: Mapping[str, Any],
    covariates: Any = None,
    threads: int | None = None,
    *,
    id_map: Any = None,
    positions: Any = None,
    kinship: Any = None,
    **settings: Any,
) -> ChainGraph:
    """Fit a chain graph to layers given by name, as paths or frames, from first to last.

    Samples are matched by ID, through `id_map` where the files use different ones. `covariates`
    are adjusted for in every layer. `positions` gives the places of SNPs and genes. `kinship` is a
    table of relationships. Every other flag of `edgewise layers` is a keyword too, such as
    graph="a->b,a->c", bootstrap=100, memory="4GB" or output="result"; see docs/python.md.
    """
    if not isinstance(layers, Mapping) or not layers:
        raise InputError('Give the layers by name, as in {"snps": x, "genes": y}.')
    options, reading, running = split_settings(
        {"threads": threads, **settings}, LayersOptions, ReadOptions, RunOptions
    )
    named = (f"{k!r}: {repr(Path(v).name) if is_path(v) else '...'}" for k, v in layers.items())
    others = {
        "covariates": covariates,
        "id_map": id_map,
        "positions": positions,
        "kinship": kinship,
    }
    given = others | settings
    call = call_text("learn_layers", f"{{{', '.join(named)}}}", given)
    with Run(running, _FILES) as run:
        with run.runtime.stage("reading"):
            study = read_study(layers, covariates, id_map, reading, positions)
            related = None if kinship is None else read_kinship(kinship, id_map)
        inputs = {f"layer {name}": source for name, source in layers.items()} | others
        run.begin(call, inputs, vars(options) | {"reading": asdict(reading)})
        model, result = learn(study.layers, study.covariates, options, run.runtime, related)
        result.notes = list(dict.fromkeys([*study.notes, *result.notes]))
        chain = ChainGraph(model, Network(result))
        run.finish(result, chain.files)
    return chain
