"""learn_layers."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

from edgewise.api.chain_graph import ChainGraph
from edgewise.api.keywords import LayersKeywords
from edgewise.api.labels import add_labels, read_labels
from edgewise.api.network import Network
from edgewise.api.options import RunOptions
from edgewise.api.run import Run, call_text, is_path
from edgewise.api.settings import split_settings
from edgewise.data.layer import LayeredStudy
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
    labels: Any = None,
    **settings: Unpack[LayersKeywords],
) -> ChainGraph:
    """Fit a chain graph: a network inside each layer, and the edges between layers.

    Args:
        layers: Paths or frames by name, from first to last. Samples are matched by ID.
        covariates: A table of sex, batch and the like, adjusted for in every layer.
        threads: The number of threads. By default, every CPU that the process may use.
        id_map: A table whose rows give the different IDs of one sample.
        positions: One or more tables of SNPs' and genes' chromosomes and positions.
        kinship: A square table of relationships, or a list of pairs. By default, they are found
            from the genotypes.
        labels: A table or a mapping of wording to show beside the names.
        **settings: The other flags of `edgewise layers`, such as `fdr=0.1`, `graph="a->b,a->c"`,
            `memory="4GB"` or `output="result"`.

    Returns:
        The fitted chain, with its edges and the model behind them.

    Examples:
        >>> files = {name: f"genetic/{name}.csv" for name in ("snps", "genes", "traits")}
        >>> chain = ew.learn_layers(files, fdr=0.1)
        >>> eqtls = chain.edges.query("source_layer == 'snps' and target_layer == 'genes'")
        >>> print(eqtls["q_value"].max() <= 0.1)
        True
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
        "labels": labels,
    }
    given = {**others, **settings}
    call = call_text("learn_layers", f"{{{', '.join(named)}}}", given)
    with Run(running, _FILES) as run:
        with run.runtime.stage("reading"):
            study = read_study(layers, covariates, id_map, reading, positions)
            related = None if kinship is None else read_kinship(kinship, id_map)
            wording = {name: text for own in study.layers for name, text in own.labels.items()}
            wording |= read_labels(labels, _names(study))
        inputs = {f"layer {name}": source for name, source in layers.items()} | others
        run.begin(call, inputs, vars(options) | {"reading": asdict(reading)})
        model, result = learn(study.layers, study.covariates, options, run.runtime, related)
        result.notes = list(dict.fromkeys([*study.notes, *result.notes]))
        result.details["left_out"] = _left_out(study)
        add_labels(result, wording)
        chain = ChainGraph(model, Network(result))
        run.finish(result, chain.files)
    return chain


def _names(study: LayeredStudy) -> Iterator[str]:
    for layer in study.layers:
        yield from (*layer.variables.index, *layer.left_out, *layer.twins)


def _left_out(study: LayeredStudy) -> list[dict[str, str]]:
    """The columns that were read, but are no variables of a layer."""
    reasons = [pair for layer in study.layers for pair in layer.left_out.items()]
    if study.covariates:
        reasons += [(name, "a covariate") for name in study.covariates.table.names]
        reasons += study.covariates.table.left_out.items()
    return [{"name": name, "reason": reason} for name, reason in reasons]
