"""Relevance learning vector quantisation (Bojer et al. 2001), the published screen."""

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.neighbourhoods.plan import thinned
from edgewise.causal.statistics.sample import Sample
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

_BINS = 3  # for a continuous variable
_MOST_CLASSES = 16
_MOST_ROWS = 20_000
_MOST_CELLS = 1 << 26
_STEPS = 20_000
_PROTOTYPE_RATE = 0.004
# A relevance starts at 1, and a step moves it by about this much.
_RELEVANCE_RATE = 0.002


class Rlvq:
    """A sample laid out for RLVQ: a row per case, and columns of equal mean absolute deviation."""

    def __init__(self, sample: Sample, runtime: Runtime, seed: int = 0) -> None:
        rows = min(sample.rows, _MOST_ROWS, max(1000, _MOST_CELLS // int(sample.widths.sum())))
        sample, rng = thinned(sample, rows, seed), np.random.default_rng(seed)
        moments = sample.moments(runtime, products=False)
        self._cases = np.ascontiguousarray(moments.values.T, np.float32)
        for variable in np.flatnonzero(sample.incomplete):
            # Filling a cell with the mean would make its column look steady, and so relevant.
            block = self._cases[:, moments.first[variable] : moments.first[variable + 1]]
            present = sample.codes[variable] >= 0
            if present.any():
                block[~present] = rng.choice(block[present], np.count_nonzero(~present))
        self._cases /= np.abs(self._cases).mean(axis=0).clip(1e-6)
        self._first, self._codes, self._levels = moments.first, sample.codes, sample.levels
        self._seed = seed

    def relevances(self, variable: int) -> Floats:
        """Each variable's λ for telling this one's classes apart: at least 0, and 1 in sum.

        λ jitters from step to step, so it is averaged over the training, and over the columns of
        a variable with several levels.
        """
        rng = np.random.default_rng(self._seed)
        classes = self._classes(variable)
        groups = [np.flatnonzero(classes == label) for label in np.unique(classes[classes >= 0])]
        usable = np.ones(self._cases.shape[1], np.float32)
        usable[self._first[variable] : self._first[variable + 1]] = 0
        summed = usable.copy()
        if len(groups) > 1:
            prototypes = np.array([self._cases[group].mean(axis=0) for group in groups])
            # Every class is shown equally often, or the commonest would win each match.
            steps = _STEPS // len(groups)
            shown = np.column_stack([np.resize(rng.permutation(group), steps) for group in groups])
            _train(self._cases, shown, prototypes, usable, usable.copy(), summed)
        widths = np.diff(self._first)
        owner = np.repeat(np.arange(len(widths)), widths)
        means = np.bincount(owner, summed, len(widths)) / widths.clip(1)
        return np.asarray(means / (means.sum() or 1.0))

    def _classes(self, variable: int) -> Ints:
        codes: Ints = self._codes[variable]
        if self._levels[variable]:
            return np.minimum(codes, _MOST_CLASSES - 1)
        values = self._cases[:, self._first[variable]]
        if (codes < 0).all():
            return codes
        cuts = np.quantile(values[codes >= 0], np.arange(1, _BINS) / _BINS)
        # A value on a cut has a class of its own, so that ties cannot merge all the classes.
        tied = np.array([np.count_nonzero(values == cut) > 1 for cut in cuts])
        classes = np.searchsorted(cuts, values) + np.searchsorted(cuts[tied], values, "right")
        return np.where(codes >= 0, classes, codes)


@kernel(allocates=False, fastmath=True)
def _train(
    cases: Floats,
    shown: Ints,
    prototypes: Floats,
    usable: Floats,
    relevance: Floats,
    summed: Floats,
) -> None:
    """Show the rows shown[step, class] in turn. `scale` keeps the relevances at a mean of 1."""
    scale, zero, width = np.float32(1), np.float32(0), np.float32(usable.sum())
    for step in range(len(shown)):
        for label in range(shown.shape[1]):
            case = cases[shown[step, label]]
            nearest, least = 0, np.float32(np.inf)
            for index in range(len(prototypes)):
                distance = zero
                for j in range(len(case)):
                    distance += relevance[j] * abs(prototypes[index, j] - case[j])
                if distance < least:
                    nearest, least = index, distance
            prototype = prototypes[nearest]
            sign = 1 if nearest == label else -1
            pull, change = np.float32(sign * _PROTOTYPE_RATE), np.float32(sign * _RELEVANCE_RATE)
            total = zero
            for j in range(len(case)):
                gap = case[j] - prototype[j]
                summed[j] += relevance[j] * scale
                relevance[j] = max(relevance[j] * scale - change * abs(gap), zero) * usable[j]
                prototype[j] += pull * gap
                total += relevance[j]
            scale = width / max(total, np.float32(1e-6))
