"""DirectLiNGAM (Shimizu et al. 2011), with Hyvärinen and Smith's (2013) pairwise measure."""

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.members.panel import MemberPanel
from edgewise.causal.statistics.moments import contrasts
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.statistics.scales import standardise

_FEWEST_ROWS = 20
_TILE_CELLS = 1 << 16
_RIDGE = 1e-6


def lingam(sample: Sample, panel: MemberPanel) -> tuple[Bools, Bools]:
    """Each row's DAG, and whether the sample had enough complete cases for it."""
    arcs, fitted = panel.required.copy(), np.zeros(len(panel.nodes), bool)
    for row, size in enumerate(panel.sizes.tolist()):
        nodes = panel.nodes[row, :size]
        complete = np.asarray((sample.codes[nodes] >= 0).all(axis=0))
        fitted[row] = complete.sum() >= size + _FEWEST_ROWS
        if fitted[row]:
            values = _as_numbers(sample, nodes, complete)
            covariance = values @ values.T / values.shape[1] + _RIDGE * np.eye(size)
            order = _causal_order(values, panel, row)
            for step, child in enumerate(order[1:], 1):
                earlier = order[:step][panel.allowed[row, order[:step], child]]
                arcs[row, _parents(covariance, child, earlier, values.shape[1]), child] = True
    return arcs, fitted


def _as_numbers(sample: Sample, nodes: Ints, complete: Bools) -> Floats:
    """Standardised raw values. Categories get the scores that correlate best with the others."""
    blocks = []
    for node in nodes.tolist():
        if sample.columns[node].kind == "categorical":
            codes = sample.codes[node, complete]
            blocks.append(contrasts(np.bincount(codes, minlength=2)).take(codes, axis=1))
        else:
            blocks.append(standardise(sample.raw(node)[complete])[None])
    columns = np.vstack(blocks)
    values = np.array([block[0] for block in blocks])
    for place, block in enumerate(blocks):
        if len(block) > 1:
            shared = block @ columns.T
            values[place] = standardise(np.linalg.eigh(shared @ shared.T)[1][:, -1] @ block)
    return values


def _causal_order(values: Floats, panel: MemberPanel, row: int) -> Ints:
    """Keep taking the variable that looks least like an effect, and regress it out of the rest."""
    order, places = [], np.arange(len(values))
    constrained = (panel.allowed[row] != panel.allowed[row].T).any()
    while len(places) > 1:
        values = values / np.sqrt((values * values).mean(axis=1, keepdims=True)).clip(_RIDGE)
        correlation = values @ values.T / values.shape[1]
        against = np.square(_cause_ratios(values, correlation).clip(max=0)).sum(axis=1)
        first = (
            np.lexsort((against, panel.waiting(row, places)))[0]
            if constrained
            else against.argmin()
        )
        order.append(places[first])
        rest = places != places[first]
        values, places = (
            values[rest] - np.outer(correlation[rest, first], values[first]),
            places[rest],
        )
    return np.array([*order, *places])


def _cause_ratios(values: Floats, correlation: Floats) -> Floats:
    """The log likelihood ratio per case of i → j against j → i."""
    single = values.astype(np.float32)
    scale = 1 / np.sqrt((1 - correlation**2).clip(_RIDGE))
    own, other = (factor.astype(np.float32)[:, :, None] for factor in (scale, scale * correlation))
    step = max(1, _TILE_CELLS // values.size)
    tiles = (slice(start, start + step) for start in range(0, len(values), step))
    residual = np.vstack([_negentropy(own[t] * single - other[t] * single[t, None]) for t in tiles])
    fit = _negentropy(single)[:, None] + residual
    return np.asarray(fit - fit.T)


def _negentropy(values: Floats) -> Floats:
    """Hyvärinen's (1998) approximation, for standardised values along the last axis."""
    size = np.abs(values)
    log_cosh = (size + np.log(1 + np.exp(-2 * size))).mean(axis=-1).astype(float) - np.log(2)
    odd = (values * np.exp(-0.5 * size * size)).mean(axis=-1).astype(float)
    return np.asarray(79.047 * (log_cosh - 0.37457) ** 2 + 7.4129 * odd**2)


def _parents(covariance: Floats, child: int, earlier: Ints, rows: int) -> Ints:
    """Regress on all earlier variables, and drop the weakest while extended BIC improves."""
    cost = np.log(rows) + np.log(max(len(earlier), 1))
    family = np.r_[child, earlier]
    precision = np.linalg.inv(covariance[np.ix_(family, family)])
    while len(family) > 1:
        shares = precision[0, 1:] ** 2 / (precision[0, 0] * precision.diagonal()[1:])
        weakest = 1 + shares.argmin()
        if shares[weakest - 1] > -np.expm1(-cost / rows):
            break
        kept = family != family[weakest]
        column = precision[kept, weakest]
        precision = (
            precision[kept][:, kept] - np.outer(column, column) / precision[weakest, weakest]
        )
        family = family[kept]
    return np.asarray(family[1:])
