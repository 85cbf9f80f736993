"""Each edge's strength, weight and shape, from the model that scored it."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from edgewise.arrays import Floats
from edgewise.causal.describing.regressions import Description, describe_family
from edgewise.causal.describing.strengths import measure_edges
from edgewise.causal.fitting import FittedDag
from edgewise.causal.links import Link
from edgewise.causal.scores.regression.basis import CONTINUOUS, SCALES
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.statistics.sample import Sample
from edgewise.graphs.pdag import Edge, Pdag
from edgewise.runtime.executor import Runtime

_DIGITS = 4  # Single precision holds no more.
_LIKELIHOODS = ("continuous", "ordered probit", "logit")


def describe_edges(
    sample: Sample, graph: Pdag, links: Sequence[Link], fit: FittedDag | None, runtime: Runtime
) -> dict[Edge, Description]:
    """By the pair, in the direction in which the description was fitted."""
    described = _regressions(fit, links, runtime) if fit else {}
    rest = [link for link in links if not {link[:2], link[1::-1]} & described.keys()]
    measures = zip(rest, *measure_edges(sample, graph, rest, runtime), strict=True)
    return described | {
        link[:2]: Description(strength, weight, shape if fit else None)
        for link, strength, weight, shape in measures
    }


def curves_table(described: dict[Edge, Description], sample: Sample) -> pd.DataFrame:
    """A row for each point of each curve. A worded level's `x` is its place, from 0."""
    records = []
    for (source, target), description in sorted(described.items()):
        if description.curve is None:
            continue
        levels = sample.columns[source].levels
        values, typical = description.curve
        labels = levels if len(levels) == len(values) else [None] * len(values)
        ends = sample.names[source], sample.names[target]
        points = zip(_rounded(values), labels, _rounded(typical), strict=True)
        records += [(*ends, *point) for point in points]
    return pd.DataFrame(records, columns=["source", "target", "x", "level", "y"])


def family_model(fit: FittedDag, node: int) -> tuple[str | None, str | None]:
    """The model of a variable given its parents, and for a measurement its scale."""
    parents = fit.parents[node][fit.parents[node] >= 0]
    if not len(parents):
        return None, None
    model = fit.score.owner(node, parents)
    if not isinstance(model, RegressionModel):
        return model.name, None if model.sample.levels[node] else SCALES[0]
    family = model.family(node, parents)
    if family is None or family.kind != CONTINUOUS:
        return _LIKELIHOODS[model.basis.kinds[node]], None
    return _LIKELIHOODS[CONTINUOUS], SCALES[model.basis.scales[node, family.scale]]


def _regressions(
    fit: FittedDag, links: Sequence[Link], runtime: Runtime
) -> dict[Edge, Description]:
    model, dag = fit.score.model, fit.graph
    if not isinstance(model, RegressionModel):
        return {}
    wanted = {(a, b) if a in dag.parents[b] else (b, a) for a, b, *_ in links}
    # Levels without an order show no shape as an effect, but may show one as a cause.
    unordered = set(model.unordered.tolist())
    turned = {(b, a) for a, b in wanted if b in unordered and model.basis.predictors[a] == 1}
    families = {(b, tuple(sorted(dag.parents[b]))) for _, b in wanted}
    families |= {(b, tuple(sorted({a, *dag.parents[b]}))) for a, b in turned}

    def describe(child: int, parents: tuple[int, ...]) -> dict[Edge, Description]:
        family = model.family(child, np.array(parents))
        found = describe_family(model, family) if family else {}
        is_extra = len(parents) > len(dag.parents[child])
        return {
            (parent, child): own._replace(
                strength=round(own.strength, _DIGITS), weight=round(own.weight, _DIGITS)
            )
            for parent, own in found.items()
            if (parent, child) in (turned if is_extra else wanted) and (child, parent) not in turned
        }

    parts = runtime.map(lambda family: describe(*family), sorted(families))
    return {edge: description for part in parts for edge, description in part.items()}


def _rounded(values: Floats) -> list[float]:
    """To a thousandth of their range."""
    return list(values.round(3 - math.floor(math.log10(np.ptp(values) or 1.0))).tolist())
