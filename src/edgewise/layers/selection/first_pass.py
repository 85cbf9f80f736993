"""The first pass over a layer: choose its penalties, and fit it over all its possible inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.layer_data import LayerData, fit_from_arrays, fit_to_arrays
from edgewise.layers.options import LayersOptions, Penalty
from edgewise.layers.problem import Fit, Weights
from edgewise.layers.selection.path import Path, by_extended_bic, is_screened, proposed_edges
from edgewise.layers.selection.validation import by_validation
from edgewise.layers.solvers import solve
from edgewise.messages import InputError, resolve_name
from edgewise.runtime.executor import Arrays, Runtime


@dataclass(frozen=True)
class Selected:
    """A layer's penalised fit. Θ has a row for each of `inputs`, the inputs that it uses.

    Outputs are in the matrix's units, and inputs in those of their own matrices.
    """

    fit: Fit
    inputs: Ints
    alphas: Floats
    weights: Weights
    points: Floats
    best: int


def fixed_penalties(options: LayersOptions, fitted: list[str]) -> dict[str, Floats]:
    """Each fitted layer's λΛ and λΘ as the user gave them, with NaN for one to choose."""
    within, between = (
        _by_layer(given, fitted) for given in (options.alpha_within, options.alpha_between)
    )
    return {name: np.array([within.get(name), between.get(name)], np.float64) for name in fitted}


def _by_layer(given: Penalty, fitted: list[str]) -> Mapping[str, float | None]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(fitted, given)
    try:
        return {resolve_name(name, fitted, "fitted layer"): alpha for name, alpha in given.items()}
    except InputError as error:
        hint = "A penalty belongs to the layer that the edges go into."
        raise InputError(f"{error} {hint}") from None


def select(
    data: LayerData, fixed: Floats, tol: float, options: LayersOptions, runtime: Runtime
) -> Selected:
    arrays = runtime.remember("layer", partial(_select, data, fixed, tol, options, runtime))
    points, best = arrays["points"], int(arrays["best"])
    fit = fit_from_arrays(arrays)
    weights = data.weights_of(arrays["inputs"])
    return Selected(fit, arrays["inputs"], points[best, :2], weights, points, best)


def _select(
    data: LayerData, fixed: Floats, tol: float, options: LayersOptions, runtime: Runtime
) -> Arrays:
    posed = data.pose(runtime)
    problem = posed.problem
    if not data.inputs:
        fixed = np.array([fixed[0], 1.0])
    if not np.isnan(fixed).any():
        path = Path(np.r_[fixed, 0, 0, np.nan][None], 0, None)
    elif options.selection == "ebic":
        path = by_extended_bic(posed, fixed, options, runtime)
    else:
        path = by_validation(data, posed, fixed, options, runtime)
    penalties = posed.penalties(path.points[path.best])
    fit = path.fit
    if fit is None or fit.subgradient > tol or is_screened(problem):
        fit = solve(problem, penalties, tol=tol, solver=options.solver, start=fit, runtime=runtime)
    if len(path.points) == 1 and np.isnan(path.points[0, -1]):
        path.points[0, 2:4] = proposed_edges(fit)
    used = np.union1d(fit.theta.nonzero()[0], data.mapped)
    fit = rescaled(fit, used, 1 / problem.inputs.scales[used], 1 / posed.scales)
    return fit_to_arrays(fit) | {
        "inputs": used,
        "points": path.points,
        "best": np.array(path.best),
    }


def rescaled(fit: Fit, inputs: Ints, input_factors: Floats, output_factors: Floats) -> Fit:
    """The fit on some of its inputs, for variables divided by these factors."""
    by_output = sp.diags_array(output_factors)
    theta = sp.csr_array(fit.theta)[inputs] * input_factors[:, None] @ by_output
    precision = sp.csr_array(by_output @ fit.precision @ by_output)
    symmetric = (precision + precision.T) / 2
    return Fit(symmetric, sp.csc_array(theta), fit.subgradient, fit.converged, fit.history)
