"""Directions inside a layer: the causal engine, run on the edges that the chain graph found."""

import numpy as np
import pandas as pd

from edgewise.arrays import Floats
from edgewise.causal.constraints import constrain
from edgewise.causal.directing.orientation import orient
from edgewise.causal.fitting import fit_dag
from edgewise.causal.problem import Problem
from edgewise.causal.statistics.sample import encode
from edgewise.data.layer import Study
from edgewise.data.table import Column
from edgewise.layers.model.new_samples import Evidence, evidence_of
from edgewise.layers.model.record import ChainModel
from edgewise.result import Result
from edgewise.runtime.executor import Runtime

_COLUMNS = ["source", "target", "kind", "layer", "reason"]


def orient_layers(
    result: Result, model: ChainModel, study: Study, runtime: Runtime
) -> pd.DataFrame:
    """The edges inside each layer that a DAG needs, directed where the data settle it.

    A layer's undirected graph is the moral graph of its DAG, so it holds every edge of that DAG
    and some that only join two causes of one variable. Those are left out here.
    """
    evidence = evidence_of(model, study)
    records = [
        record
        for layer, edges in result.edges.groupby("target_layer", sort=False)
        for record in _orient_layer(str(layer), edges, model, evidence, runtime)
    ]
    return pd.DataFrame(records, columns=_COLUMNS)


def _orient_layer(
    layer: str, edges: pd.DataFrame, model: ChainModel, evidence: Evidence, runtime: Runtime
) -> list[tuple[str | None, ...]]:
    """The parent layers' variables are exogenous, and so anchor the directions."""
    inside = edges[edges["source_layer"] == layer]
    members = {*inside["source"], *inside["target"]}
    if not members:
        return []
    edges = edges[edges["target"].isin(members)]
    home = dict.fromkeys(members, layer) | dict(edges[["source", "source_layer"]].to_numpy())
    names = sorted(home)
    node = {name: number for number, name in enumerate(names)}
    rows = ~np.isnan(evidence.values[layer]).all(axis=1)
    columns = [
        Column(name, "continuous", _values(name, home[name], model, evidence)[rows])
        for name in names
    ]
    pairs = [*edges[["source", "target"]].to_numpy(), *inside[["target", "source"]].to_numpy()]
    constraints = constrain(
        len(names),
        exogenous=[node[name] for name in names if name not in members],
        candidates=[(node[source], node[target]) for source, target in pairs],
    )
    sample = encode(columns, runtime)
    dag = fit_dag(Problem(sample, constraints), runtime)
    return sorted(
        (names[source], names[target], kind, layer, reason)
        for source, target, kind, reason in orient(dag, ())
        if names[source] in members
    )


def _values(name: str, layer: str, model: ChainModel, evidence: Evidence) -> Floats:
    """A result writes a name that occurs in two layers as `layer:name`."""
    known = model.layers[layer].names
    place = known.get_loc(name if name in known else name.removeprefix(f"{layer}:"))
    return np.ascontiguousarray(evidence.values[layer][:, place], dtype=np.float64)
