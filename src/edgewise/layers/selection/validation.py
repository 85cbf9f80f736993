"""Penalties by the likelihood of held-out samples, in one fold or in all."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.layers.layer_data import LayerData, Posed, fit_from_arrays, fit_to_arrays
from edgewise.layers.model.factor import Factor
from edgewise.layers.options import LayersOptions
from edgewise.layers.selection.path import ROUGH, Path, chance_penalties, proposed_edges
from edgewise.layers.solvers import solve
from edgewise.messages import InputError
from edgewise.runtime.executor import Arrays, Runtime

_STEP = 0.7
# The search ends at this share of the penalty that chance correlations reach.
_DEEPEST = 0.1
# A step must lower the deviance per sample and output by this much to be worth the denser fit.
_LEAST_GAIN = 5e-3


@dataclass(frozen=True)
class _Folds:
    """What a fold's task needs. Each worker keeps the problems that it has posed."""

    data: LayerData
    whole: Posed
    fold_of: Ints
    solver: str
    memory: int
    posed: dict[int, Posed] = field(default_factory=dict)


def by_validation(
    data: LayerData, whole: Posed, fixed: Floats, options: LayersOptions, runtime: Runtime
) -> Path:
    """Lower one penalty or the other, for as long as the held-out deviance falls."""
    if data.samples < 2 * options.folds:
        raise InputError(f"{data.samples} samples are too few for {options.folds} folds.")
    fold_of = np.random.default_rng(options.seed).permutation(data.samples) % options.folds
    count = options.folds if options.selection == "cv" else 1
    memory = runtime.memory // min(runtime.width, count)
    folds = _Folds(data, whole, fold_of, options.solver, memory)
    # Likelihood favours smaller penalties than these, so the search need only descend.
    chance = chance_penalties(whole, options)
    free = np.isnan(fixed) & [whole.problem.q > 1, True]
    alphas = np.where(np.isnan(fixed), chance / _STEP, fixed)
    points: list[Floats] = []
    starts: list[Arrays | None] = [None] * count

    def score(trial: Floats) -> list[Arrays]:
        items = [(fold, trial, start) for fold, start in enumerate(starts)]
        fits = runtime.spread(_fold, folds, items, label="folds", pinned=True, checkpoint="folds")
        means = [np.mean([fit[key] for fit in fits], axis=0) for key in ("edges", "deviance")]
        points.append(np.r_[trial, means[0].round(), means[1]])
        return fits

    starts, best = list(score(alphas)), 0
    failures = 0
    for _, kind in product(range(100), np.flatnonzero(free)):
        trial = np.where(np.arange(2) == kind, alphas * _STEP, alphas)
        failures += 1
        if trial[kind] >= _DEEPEST * chance[kind]:
            fits = score(trial)
            gain = (points[best][-1] - points[-1][-1]) / whole.problem.q
            if gain > (_LEAST_GAIN if trial[kind] < 0.9 * chance[kind] else -_LEAST_GAIN):
                alphas, starts, best, failures = trial, list(fits), len(points) - 1, 0
        if failures == free.sum():
            break
    return Path(np.array(points), best, None)


def _fold(folds: _Folds, item: tuple[int, Floats, Arrays | None]) -> Arrays:
    fold, alphas, start = item
    with Runtime(threads=1, memory=folds.memory) as runtime:
        if fold not in folds.posed:
            folds.posed[fold] = folds.data.on(np.flatnonzero(folds.fold_of != fold)).pose(runtime)
        problem, scales, *_ = folds.posed[fold]
        problem.memo.clear()  # So that the fit is the same on another worker, or in a resumed run.
        fit = solve(
            problem,
            folds.posed[fold].penalties(alphas),
            tol=ROUGH,
            solver=folds.solver,
            start=None if start is None else fit_from_arrays(start),
            runtime=runtime,
        )
    whole, held = folds.whole.problem, folds.fold_of == fold
    used = np.unique(fit.theta.nonzero()[0])
    stretch = np.sqrt(whole.n / held.sum())
    to_fold = folds.whole.scales / scales
    y = whole.outputs[:, held] * (stretch * to_fold)[:, None]
    x = whole.inputs.rows(used)[:, held] * stretch
    x *= (whole.inputs.scales[used] / problem.inputs.scales[used])[:, None]
    factor = Factor(fit.precision)
    residuals = y + factor.solve(fit.theta.tocsr()[used].T @ x)
    deviance = np.vdot(residuals, fit.precision @ residuals) - factor.log_det
    deviance -= 2 * np.log(to_fold).sum()
    return fit_to_arrays(fit) | {"edges": proposed_edges(fit), "deviance": np.array(deviance)}
