"""Many outputs on many inputs: a few large effects each, plus many small ones, as in a Bayesian
sparse linear mixed model (Zhou, Carbonetto and Stephens, 2013).

Outputs share strength in three ways. What many have in common is predicted once, as a principal
component. An input that serves some is likelier to serve others. And the share of variance in
small effects has a prior that is learned from all.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import softmax

from edgewise.arrays import Floats, Ints
from edgewise.layers.adjustment.factors import above_noise, components
from edgewise.layers.predictor.single_effects import fit_single_effects
from edgewise.layers.problem import Sparse
from edgewise.layers.scans.products import Product
from edgewise.layers.scans.top_k import TopK
from edgewise.runtime.executor import Runtime

_SHARES = np.array([0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 0.99], np.float32)
_ROUNDS, _DEPTH = 3, 16
_MOST_COMPONENTS, _MOST_RANK = 8, 128
_OUTPUTS_PER_TASK, _TILE = 256, 480
# The odds that an output has one more large effect.
_EFFECT_ODDS = 2.0
# What the other outputs say of an input counts once they have about this many effects.
_PRIOR_EFFECTS = 10.0
# A weight this small moves a prediction by under half a percent of a standard deviation.
_NEGLIGIBLE = 0.005

# For pairs of an input and an output, the chance that one of the output's effects is at the input.
Prior = Callable[[Ints, Ints], Floats]


class Guess(NamedTuple):
    """A prediction of each output from elsewhere, as rows of length 1 or 0, with the prior odds
    that it is right. It competes with the inputs as one large effect."""

    rows: Floats
    odds: Floats


class Fitted(NamedTuple):
    """outputs ≈ trust × guess + sparse.T @ inputs + loadings.T @ basis.T @ inputs"""

    trust: Floats
    sparse: Sparse
    basis: Floats
    loadings: Floats
    variances: Floats


class _Parts(NamedTuple):
    """The sparse weights, the small effects' fit in the eigenbasis, and the error variances."""

    sparse: Sparse
    small: Floats
    variances: Floats


def fit_outputs(
    inputs: Floats,
    outputs: Floats,
    guess: Guess,
    dense: Floats,
    freedom: int,
    prior: Prior,
    runtime: Runtime,
) -> Fitted:
    """Rows have length 1. `dense` is each input's share of the small effects, and adds up to 1.

    The prior is asked about a component as output −1.
    """
    used, count = np.flatnonzero(dense), len(outputs)
    roots = np.sqrt(dense[used, None], dtype=np.float32)
    spectrum = _Spectrum(inputs[used] * roots, freedom)
    rotated = np.vstack([spectrum.rotate(inputs), spectrum.rotate(guess.rows)])
    fit = partial(_fit_parts, rotated, len(inputs), spectrum, prior, runtime)
    sparse, small, variances = fit(outputs, count, guess.odds)
    sparse, trust = sparse[: len(inputs)], sparse[len(inputs) :].diagonal()
    rest = outputs - (trust[:, None] * guess.rows).astype(np.float32)
    shared, loadings = np.empty((len(inputs), 0)), np.empty((count, 0))
    if most := min(_MOST_COMPONENTS, freedom // 4, count // 3):
        values, scores = components(rest, most)
        scores = scores[:, : above_noise(values / np.mean(np.vecdot(rest, rest)), count, freedom)]
        if scores.size:
            # Components help where outputs share their causes, and harm where each has its own.
            # The mean of both fits beats either.
            loadings = rest @ scores
            parts = fit(np.vstack([rest - loadings @ scores.T, scores.T]), count, np.empty(0))
            weights = parts.sparse[: len(inputs)]
            sparse, shared = (sparse + weights[:, :count]) / 2, weights[:, count:].toarray() / 2
            small = (small + parts.small[:count] + loadings @ parts.small[count:]) / 2
            variances = (
                variances + parts.variances[:count] + loadings**2 @ parts.variances[count:]
            ) / 2
    # With less rank than there are samples, the basis cannot give any of them away.
    directions = components(small, min(_MOST_RANK, freedom // 2, *small.shape))[1]
    basis = np.zeros((len(inputs), directions.shape[1]))
    over_samples = spectrum.vectors @ (directions * freedom / spectrum.values[:, None])
    basis[used] = inputs[used] @ over_samples.astype(np.float32) * roots**2
    sparse.data[np.abs(sparse.data) < _NEGLIGIBLE] = 0
    sparse.eliminate_zeros()
    loadings = np.hstack([small @ directions, loadings]).T
    return Fitted(trust, sp.csr_array(sparse), np.hstack([basis, shared]), loadings, variances)


class _Spectrum:
    """The inputs' kernel over the samples, with a mean eigenvalue of 1. In its eigenbasis, the
    small effects are independent noise. What lies outside that basis follows, as it is."""

    def __init__(self, thinned: Floats, freedom: int) -> None:
        values, vectors = components(thinned, min(len(thinned), freedom))
        kept = values > 1e-5 * values[0]
        self.values, self.vectors, self.freedom = freedom * values[kept], vectors[:, kept], freedom
        self.rank = len(self.values)
        self.padded = np.r_[self.values, np.zeros(len(vectors) * (self.rank < freedom))]
        self.padded = self.padded.astype(np.float32)
        self.variances = _SHARES[:, None] * self.padded + 1 - _SHARES[:, None]
        outside = (freedom - self.rank) * np.log1p(-_SHARES)
        self.log_dets = np.log(self.variances[:, : self.rank]).sum(axis=1) + outside

    def noise(self, residuals: Floats, doubts: Floats) -> tuple[Floats, Floats]:
        """The small effects' part of each row, and a left-out sample's error variance."""
        posterior, precisions = self.shares(residuals, doubts), 1 / self.variances
        small = residuals * (
            posterior.astype(np.float32) @ (_SHARES[:, None] * self.padded * precisions)
        )
        inside = precisions[:, : self.rank].sum(axis=1)
        typical = (inside + (self.freedom - self.rank) / (1 - _SHARES)) / self.freedom
        # The sparse weights' errors count twice: the fit gained by them, and a new sample loses.
        squares = np.square(residuals) @ precisions.T + 2 * doubts[:, None]
        return small[:, : self.rank], np.sum(posterior * squares / typical, axis=1)

    def rotate(self, rows: Floats) -> Floats:
        inside = rows @ self.vectors
        parts = [inside] if self.rank == self.freedom else [inside, rows - inside @ self.vectors.T]
        return np.hstack(parts, dtype=np.float32)

    def logs(self, residuals: Floats, doubts: Floats | float = 0.0) -> Floats:
        """Each output's log-likelihood at each share."""
        squares = (np.square(residuals) @ (1 / self.variances.T)).astype(np.float64) + doubts
        return np.asarray(-(self.freedom * np.log(squares + 1e-12) + self.log_dets) / 2)

    def shares(self, residuals: Floats, doubts: Floats) -> Floats:
        """Each output's posterior over the shares, under a prior fitted to all by EM."""
        likelihoods, prior = (
            softmax(self.logs(residuals, doubts[:, None]), axis=1),
            np.ones(len(_SHARES)),
        )
        for _ in range(20):
            posterior = likelihoods * prior
            posterior /= posterior.sum(axis=1, keepdims=True)
            prior = posterior.sum(axis=0) + 1
        return np.asarray(posterior)


def _fit_parts(
    inputs: Floats,
    width: int,
    spectrum: _Spectrum,
    prior: Prior,
    runtime: Runtime,
    parts: Floats,
    named: int,
    odds: Floats,
) -> _Parts:
    """Past the first `width` inputs come the guesses, and past the `named` parts components."""
    count, lengths = len(parts), np.maximum(np.linalg.norm(parts, axis=1), 1e-6)
    outputs = spectrum.rotate(parts)
    outputs /= lengths[:, None]
    residuals, doubts, active = outputs.copy(), np.zeros((count, 1)), np.arange(count)
    guessed = np.flatnonzero(odds)
    keys, found = guessed << 32 | width + guessed, np.zeros((len(guessed), 2))
    left = _start(outputs, inputs[width:], odds, spectrum)
    for _ in range(_ROUNDS):
        share = (spectrum.shares(left, doubts[:, 0]) @ _SHARES)[:, None].astype(np.float32)
        precisions = 1 / (share * spectrum.padded + 1 - share)
        known, chances = keys, found[:, 1]
        new = _screen(inputs[:width], (residuals * precisions)[active], active, runtime)
        keys = np.union1d(known[(chances > 1e-4) | (known & 0xFFFFFFFF >= width)], new)
        columns, rows = keys >> 32, keys & 0xFFFFFFFF
        own = np.r_[chances, 0][pd.Index(known).get_indexer(pd.Index(keys))]
        others = np.bincount(known & 0xFFFFFFFF, chances, len(inputs))[rows] - own
        given = prior(np.minimum(rows, width - 1), np.where(columns < named, columns, -1))
        learned = (given * _PRIOR_EFFECTS + np.maximum(others, 0)) / (
            _PRIOR_EFFECTS + chances.sum()
        )
        priors = _EFFECT_ODDS * (given + learned) / 2
        priors[rows >= width] = odds[guessed]
        starts, found = np.searchsorted(columns, np.arange(count + 1)), np.zeros((len(keys), 2))
        terms = (inputs, outputs, precisions, float(spectrum.freedom), starts, rows, priors)
        tasks = np.array_split(np.arange(count), -(-count // _OUTPUTS_PER_TASK))
        runtime.map(partial(fit_single_effects, *terms, found, residuals, doubts), tasks)
        left, active = residuals, np.flatnonzero(np.bincount(columns, found[:, 1], count) > 0.5)
    small, variances = spectrum.noise(residuals, doubts[:, 0])
    sparse = sp.csc_array((found[:, 0] * lengths[columns], (rows, columns)), (len(inputs), count))
    small *= lengths[:, None]
    return _Parts(sparse, small, variances * lengths**2)


def _start(outputs: Floats, guesses: Floats, odds: Floats, spectrum: _Spectrum) -> Floats:
    """Each output with or without its guess, whichever is likelier. Small effects that were fitted
    to the whole could take what the guess explains, and hide it."""
    left, guessed = outputs.copy(), np.flatnonzero(odds)
    for some in np.array_split(guessed, len(guessed) // _OUTPUTS_PER_TASK + 1):
        own = outputs[some]
        less = own - np.vecdot(own, guesses[some])[:, None] * guesses[some]
        gains = spectrum.logs(less).max(axis=1) - spectrum.logs(own).max(axis=1)
        left[some] = np.where((gains > -np.log(odds[some]))[:, None], less, own)
    return left


def _screen(inputs: Floats, residuals: Floats, outputs: Ints, runtime: Runtime) -> Ints:
    """Each output's best inputs, as output << 32 | input."""

    def best(some: Ints) -> Ints:
        product, top_k = Product(residuals[some]), TopK(np.zeros(len(some)), _DEPTH)
        room = product.room(_TILE)
        for start in range(0, len(inputs), _TILE):
            tile = inputs[start : start + _TILE]
            top_k.offer(*product.times(tile, room=room), start + np.arange(len(tile)))
        rows, columns, _ = top_k.entries()
        return np.asarray(outputs[some[columns]] << 32 | rows)

    starts = range(0, len(outputs), 4 * _OUTPUTS_PER_TASK)
    tasks = [np.arange(start, min(start + starts.step, len(outputs))) for start in starts]
    return np.concatenate([np.empty(0, np.int64), *runtime.map(best, tasks)])
