"""A layer's predictors: one from each earlier layer, and one from all of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import gammaln

from edgewise.arrays import Array, Floats, Ints
from edgewise.layers.adjustment.ancestry import spaced
from edgewise.layers.adjustment.record import Adjustment
from edgewise.layers.adjustment.regression import regress
from edgewise.layers.evidence.mapping import Mapper
from edgewise.layers.fitting import Chain
from edgewise.layers.model.effects import network_means
from edgewise.layers.model.record import Predictor
from edgewise.layers.predictor.regression import Guess, fit_outputs
from edgewise.layers.study.transform import tiles

# Of each layer, so many evenly spaced inputs carry the small effects: fewer with many samples,
# where their kernel's eigenvectors would be the main cost.
_DENSE_INPUTS, _FEWEST_DENSE, _DENSE_CELLS = 5000, 1000, 3_000_000


def given_layers(mapper: Mapper, name: str) -> list[tuple[str, ...]]:
    earlier = mapper.cohort.ancestors(name)
    choices = dict.fromkeys([*((each,) for each in earlier), tuple(earlier)])
    return [given for given in choices if given and mapper.cohort.suffice(*given, name)]


def fit_predictor(mapper: Mapper, chain: Chain, given: tuple[str, ...], name: str) -> Predictor:
    """Its inputs are places in the cohort's layers, and its slopes go with the adjustment."""
    block, samples = mapper.cohort.blocks[name], mapper.cohort.having(*given, name)
    whole = block.adjustment.on(samples)
    adjustment = replace(whole.without_factors(), relatedness=None)
    pools, dense = _pools(mapper, chain, given, len(samples))
    parts = (_values(mapper, chain, source, pool, samples) for source, pool in pools.items())
    x = np.nan_to_num(np.vstack([*parts]), copy=False)
    y = _values(mapper, chain, name, np.arange(block.size), samples)
    network = _network(mapper, chain, pools, x, name)
    (inputs, x_lengths), (outputs, y_lengths), (guesses, lengths) = (
        _unit(adjustment, each) for each in (x, y, network)
    )
    prior, freedom = _Prior(mapper, pools, name), adjustment.freedom
    odds, edges = _network_odds(chain, prior, freedom)
    guess = Guess(guesses, odds * np.isfinite(lengths))
    fitted = fit_outputs(inputs, outputs, guess, dense, freedom, prior, mapper.runtime)

    # A missing value stood as the mean, which shrank each effect by the share that is missing.
    measured = np.maximum(1 - np.isnan(y).mean(axis=1), 1e-9)
    gains = np.where(np.isfinite(y_lengths), y_lengths, 0) / measured
    trust, loadings = fitted.trust / lengths * gains, fitted.loadings * gains
    sparse = sp.csr_array(fitted.sparse / x_lengths[:, None] * gains)
    basis = (fitted.basis / x_lengths[:, None]).astype(np.float32)
    scores = basis.T @ x
    del inputs, outputs, guess, guesses
    y -= trust[:, None] * network
    y -= sparse.T.astype(np.float32) @ x + loadings.T.astype(np.float32) @ scores
    left = np.maximum(1 - (1 - fitted.variances) / measured, fitted.variances / 4)
    # The slopes on the design, and the network's own weights, were fitted to these samples too.
    variances = left * gains**2 * measured * len(samples) / freedom**2
    variances *= 1 + 2 * edges * np.clip(trust, 0, 1) / np.maximum(freedom - edges, 1)

    acting = [np.isin(pool, chain.with_edges(source)) for source, pool in pools.items()]
    used = (np.diff(sparse.indptr) > 0) | basis.any(axis=1) | np.concatenate(acting)
    return Predictor(
        {source: pools[source][kept] for source, kept in _by_layer(used, pools).items()},
        whole.widened(regress(y.astype(np.float64), adjustment.design)[0], adjustment),
        sparse[used],
        basis[used],
        loadings.astype(np.float32),
        adjustment.residuals(scores).var(axis=1),
        np.where(variances > 0, variances, 1),
        trust,
    )


def _pools(
    mapper: Mapper, chain: Chain, given: tuple[str, ...], samples: int
) -> tuple[dict[str, Ints], Floats]:
    """Each layer's inputs, thinned but for those that were found; and each one's dense share."""
    most = int(np.clip(_DENSE_CELLS // samples, _FEWEST_DENSE, _DENSE_INPUTS))
    pools, dense = {}, []
    for source in given:
        thinned = spaced(mapper.cohort.blocks[source].size, most)
        pools[source] = np.unique(np.r_[thinned, mapper.sources(source), chain.with_edges(source)])
        dense.append(np.isin(pools[source], thinned) / len(thinned) / len(given))
    return pools, np.concatenate(dense)


def _by_layer(rows: Array, pools: Mapping[str, Ints]) -> dict[str, Array]:
    ends = np.cumsum([len(pool) for pool in pools.values()])
    return dict(zip(pools, np.split(rows, ends), strict=False))


def _network(
    mapper: Mapper, chain: Chain, pools: Mapping[str, Ints], x: Floats, name: str
) -> Floats:
    everything = {each: np.arange(block.size) for each, block in mapper.cohort.blocks.items()}
    weights = {each: chain.weights(each, "refitted", everything) for each in chain.selected}
    given = {source: (pools[source], own) for source, own in _by_layer(x, pools).items()}
    return network_means(weights, given, name).astype(np.float32)


def _values(mapper: Mapper, chain: Chain, name: str, variables: Ints, samples: Ints) -> Floats:
    """In the model's standard units, with the factors' part left in."""
    block = mapper.cohort.blocks[name]
    whole = block.adjustment.on(samples)
    plain = whole.without_factors()
    if block.scaling is None:
        values = block.standard(variables)[0][
            :, np.searchsorted(np.flatnonzero(block.present), samples)
        ]
    else:
        values = block.values(variables, samples, plain)
    if (means := chain.refitted.expected.means.get(name)) is not None:
        at = pd.Index(chain.panel.parts[name].variables).get_indexer(pd.Index(variables))
        shifts = whole.split(means[1:])
        slopes = np.vstack([means[0], *(shifts[term] for term in plain.blocks)])[:, at[at >= 0]]
        values[at >= 0] -= (slopes[0] + plain.design @ slopes[1:]).T
    return values.astype(np.float32)


def _unit(adjustment: Adjustment, values: Floats) -> tuple[Floats, Floats]:
    """Residuals of length 1, and the lengths that they had: infinite where nothing is left."""
    rows, lengths = np.empty(values.shape, np.float32), np.empty(len(values))
    for tile in tiles(values):
        own = adjustment.residuals(values[tile])
        lengths[tile] = np.where((sizes := np.linalg.norm(own, axis=1)) < 1e-6, np.inf, sizes)
        rows[tile] = own / lengths[tile, None]
    return rows, lengths


@dataclass(frozen=True)
class _Prior:
    """Each given layer has an equal share, which its variables split by their distance."""

    mapper: Mapper
    pools: Mapping[str, Ints]
    name: str

    def __call__(self, rows: Ints, outputs: Ints) -> Floats:
        priors, start = np.empty(len(rows)), 0
        for source, pool in self.pools.items():
            own = np.flatnonzero((start <= rows) & (rows < start + len(pool)))
            priors[own] = self.of(source, pool[rows[own] - start], outputs[own])
            start += len(pool)
        return priors

    def of(self, source: str, variables: Ints, outputs: Ints) -> Floats:
        cohort = self.mapper.cohort
        priors = np.full(len(outputs), 1 / cohort.blocks[source].size / len(self.pools))
        near, found = cohort.near.get((source, self.name)), self.mapper.known(source, self.name)
        if near is not None and found is not None:
            weights = found.search.weights / np.average(found.search.weights, weights=near.counts)
            priors *= np.where(outputs >= 0, weights[near.bands(variables, outputs)], 1)
        return priors


def _network_odds(chain: Chain, prior: _Prior, freedom: int) -> tuple[Floats, Ints]:
    """The prior odds of the network's prediction of each output, and its number of own edges.

    Those edges were chosen on these samples, so it pays for them as single effects would. What it
    borrows from neighbours and from layers in between is free.
    """
    count = len(chain.panel.parts[prior.name].variables)
    logs, edges = np.zeros(count), np.zeros(count, np.int64)
    for source in filter(prior.pools.__contains__, chain.panel.parts[prior.name].parents):
        sources, targets = chain.edges(source, prior.name)
        logs += np.bincount(targets, np.log(prior.of(source, sources, targets)), count)
        edges += np.bincount(targets, minlength=count)
    logs += gammaln(edges + 1) - np.maximum(edges - 1, 0) * np.log1p(freedom / 10) / 2
    return np.exp(np.clip(logs, -600, 0)), edges
