"""Simulated studies with hidden causes, with time, and with SNPs that anchor a gene DAG."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from edgewise.graphs.fci_rules import add_arrowheads, add_tails, orient_colliders
from edgewise.graphs.order import ancestors
from edgewise.graphs.pag import Pag
from edgewise.graphs.pdag import Pdag
from edgewise.graphs.separation import d_separated
from edgewise.simulate.networks import random_parents


def hide_common_causes(frame, truth, share, seed):
    """Drop a share of the columns, each with two or more effects. Returns the rest and its PAG."""
    names = list(frame.columns)
    dag = Pdag(len(names), [(names.index(a), names.index(b)) for a, b in truth])
    causes = [node for node in range(len(names)) if len(dag.children[node]) > 1]
    hidden = np.random.default_rng(seed).choice(causes, round(share * len(names)), replace=False)
    seen = set(range(len(names))) - set(hidden.tolist())

    def past(a, b):
        return (ancestors(dag, [a, b]) & seen) - {a, b}

    def is_collider(a, b, c):
        return b not in past(a, c)

    pairs = combinations(sorted(seen), 2)
    pag = Pag(len(names), [(a, b) for a, b in pairs if not d_separated(dag, a, b, past(a, b))])
    orient_colliders(pag, is_collider)
    add_arrowheads(pag, is_collider)
    add_tails(pag, is_collider)
    return frame.iloc[:, sorted(seen)], [(names[a], names[b], kind) for a, b, kind in pag.edges()]


def time_series(variables, rows, lags, seed):
    """A stable linear process: each variable keeps some of its past, and has 1.5 other causes.

    A third of those act at once.
    """
    rng = np.random.default_rng(seed)
    while True:
        weights = np.zeros((lags + 1, variables, variables))
        weights[1] = np.diag(rng.uniform(0.3, 0.8, variables))
        order = rng.permutation(variables)
        for link in range(variables * 3 // 2):
            ends = rng.choice(variables, 2, replace=False)
            lag = rng.integers(1, lags + 1) if link % 3 else 0
            cause, effect = ends if lag else order[np.sort(ends)]
            weights[lag, cause, effect] = rng.choice([-1, 1]) * rng.uniform(0.1, 0.5)
        at_once = np.linalg.inv(np.eye(variables) - weights[0])
        step = np.vstack(weights[1:]) @ at_once
        companion = np.hstack([step, np.eye(lags * variables, (lags - 1) * variables)])
        if np.abs(np.linalg.eigvals(companion)).max() < 0.98:
            break
    values = rng.normal(size=(rows + 200, variables)) @ at_once
    for t in range(lags, len(values)):
        values[t] += values[t - lags : t][::-1].ravel() @ step
    truth = [(f"x{a}[t-{lag}]" if lag else f"x{a}", f"x{b}") for lag, a, b in np.argwhere(weights)]
    return pd.DataFrame(values[200:], columns=[f"x{n}" for n in range(variables)]), truth


def tiered_with_hidden_causes(variables, rows, seed, binary=False):
    """A random DAG in three tiers, and a third as many hidden causes of two variables each.

    Returns the table, the tiers, and every pair (ancestor, descendant).
    """
    rng = np.random.default_rng(seed)
    hidden = variables // 3
    parents = [[] for _ in range(hidden)]
    parents += [[hidden + p for p in given] for given in random_parents(variables, 2.5, 4, rng)]
    for cause in range(hidden):
        for effect in rng.choice(variables, 2, replace=False):
            parents[hidden + effect].append(cause)
    values = rng.normal(size=(len(parents), rows))
    for node, given in enumerate(parents):
        weights = rng.choice([-1, 1], len(given)) * rng.uniform(0.3, 0.9, len(given))
        values[node] += weights @ values[given]
        values[node] = np.sign(values[node]) if binary else values[node] / values[node].std()
    names = [f"x{number}" for number in rng.permutation(len(parents))]
    dag = Pdag(len(parents), [(p, node) for node, given in enumerate(parents) for p in given])
    past = {(names[a], names[b]) for b in range(len(dag)) for a in ancestors(dag, [b]) - {b}}
    frame = pd.DataFrame(values[hidden:].T, columns=names[hidden:])
    return frame, [part.tolist() for part in np.array_split(names[hidden:], 3)], past


def unrelated_series(shape, rows, seed, variables=6, period=12):
    """Series with no effect on each other, that all have one of `SHAPES`."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame({f"x{n}": SHAPES[shape](rng, rows, period) for n in range(variables)})


def _noise(rng, rows, *weights):
    return lfilter([1], [1, *(-np.array(weights))], rng.normal(size=rows + 300))[300:]


def _slope(rng, rows):
    return np.linspace(0, rng.choice([-1, 1]) * rng.uniform(2, 8), rows)


def _wave(rng, rows, period):
    return rng.uniform(1, 3) * np.sin(2 * np.pi * (np.arange(rows) / period + rng.random()))


def _ramp(rows):
    return np.linspace(0, 1, rows)


SHAPES = {
    "white noise": lambda r, n, p: _noise(r, n),
    "heavy tails": lambda r, n, p: r.standard_t(2, n),
    "counts": lambda r, n, p: r.poisson(r.uniform(0.2, 20), n),
    "yes/no": lambda r, n, p: r.random(n) < r.uniform(0.05, 0.5),
    "AR(1), 0.5": lambda r, n, p: _noise(r, n, 0.5),
    "AR(1), 0.95": lambda r, n, p: _noise(r, n, 0.95),
    "AR(2) that swings": lambda r, n, p: _noise(r, n, 1.3, -0.7),
    "random walk": lambda r, n, p: _noise(r, n).cumsum(),
    "random walk with drift": lambda r, n, p: (_noise(r, n) + r.uniform(0.1, 1)).cumsum(),
    "random walk and noise": lambda r, n, p: 0.3 * _noise(r, n).cumsum() + _noise(r, n),
    "linear trend": lambda r, n, p: _slope(r, n) + _noise(r, n),
    "linear trend, AR(1)": lambda r, n, p: _slope(r, n) + _noise(r, n, 0.6),
    "S-shaped trend": lambda r, n, p: 3 * np.tanh(8 * (_ramp(n) - r.random())) + _noise(r, n),
    "growth": lambda r, n, p: np.exp(r.uniform(1, 4) * _ramp(n) + 0.1 * _noise(r, n)),
    "shared break": lambda r, n, p: r.uniform(1, 4) * (_ramp(n) > 0.4) + _noise(r, n),
    "season": lambda r, n, p: _wave(r, n, p) + _noise(r, n),
    "faint season": lambda r, n, p: 0.3 * _wave(r, n, p) + _noise(r, n),
    "season of odd length": lambda r, n, p: _wave(r, n, 1.37 * p) + _noise(r, n),
    "one busy step": lambda r, n, p: r.uniform(2, 6) * (np.arange(n) % p < 1) + _noise(r, n),
    "trend, season, AR(1)": lambda r, n, p: _slope(r, n) + _wave(r, n, p) + _noise(r, n, 0.5),
    "growing season": lambda r, n, p: np.exp(2 * _ramp(n) + (_wave(r, n, p) + _noise(r, n)) / 8),
    "seasonal counts": lambda r, n, p: r.poisson(r.uniform(0.5, 20) * np.exp(_wave(r, n, p) / 2)),
    "seasonal rain": lambda r, n, p: r.gamma(1, 5, n) * (_noise(r, n) < _wave(r, n, p) / 2),
    "seasonal yes/no": lambda r, n, p: _noise(r, n) < _wave(r, n, p) / 2,
}
