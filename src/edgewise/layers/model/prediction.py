"""Any layer given any others: its mean and spread, the likelihood of data, and random draws."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from edgewise.arrays import Floats
from edgewise.checks import check_whole
from edgewise.layers.model.conditioning import Joint
from edgewise.layers.model.effects import Route, network_means, split
from edgewise.layers.model.new_samples import Observations, no_design
from edgewise.layers.model.record import ChainModel, Estimate, FittedLayer, Predictor, root_needed
from edgewise.messages import InputError


def predict(
    model: ChainModel,
    evidence: Observations,
    name: str,
    *,
    with_deviations: bool = False,
    estimate: Estimate | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The layer's means and, on request, standard deviations, in the data's units.

    They come from its predictors, or with an `estimate` from the network's weights. Variables that
    were set aside as sums follow the layer's own.
    """
    target = model.layer(name)
    if target.name in evidence.values:
        raise InputError(f"{target.name!r} is the layer to predict, so leave it out of the data.")
    units, slopes = target.units, target.units.standard_slopes(model.design_width)
    design = evidence.design
    untold: Floats = evidence.untold.astype(np.float64)
    if estimate is None and any(
        each.inputs.keys() <= evidence.values.keys() for each in target.predictors
    ):
        means, variances = _by_predictors(model, evidence, target)
        design, untold = map(model.without_factors, (design, untold))
    else:
        # Through a curve or to a probability, the spread moves the mean.
        wanted = with_deviations or bool(units.curves or units.binary)
        means, variances = _by_network(model, evidence, target, estimate, wanted)
    moments = units.restore_moments(means, np.sqrt(variances + untold @ slopes**2), design)
    centres, deviations = (_frame(each, evidence, target) for each in moments)
    for label, total in target.sums.items():
        centres[label] = total.constant + moments[0][:, total.parts] @ total.weights
        deviations[label] = total.deviation(moments[1][:, total.parts])
    return centres, deviations if with_deviations else None


def _by_predictors(
    model: ChainModel, evidence: Observations, target: FittedLayer
) -> tuple[Floats, Floats]:
    """Each sample takes the predictor that is surest of it. The network adds what the layers that
    do not come before the target say."""
    design, width = model.without_factors(evidence.design), model.design_width
    plain = {
        name: values + (evidence.design - design) @ model.layers[name].units.standard_slopes(width)
        for name, values in evidence.values.items()
    }
    means, variances = np.full((2, len(design), target.size), np.inf)
    weights = {name: layer.weights() for name, layer in model.layers.items() if layer.refitted}
    for predictor in target.predictors:
        if predictor.inputs.keys() <= plain.keys():
            x = np.hstack([plain[name][:, own] for name, own in predictor.inputs.items()])
            given = {
                name: (own, np.nan_to_num(plain[name][:, own].T))
                for name, own in predictor.inputs.items()
            }
            own_means, own_variances = predictor.moments(
                x, design, network_means(weights, given, target.name).T
            )
            if np.isnan(x).any():
                own_variances += predictor.trust**2 * _lost(model, plain, predictor, target.name)
            surer = np.log(own_variances).sum(axis=1) < np.log(variances).sum(axis=1)
            means[surer], variances[surer] = own_means[surer], own_variances[surer]
    before = {layer.name for layer in model.ancestral([target.name])}
    if evidence.values.keys() - before:
        earlier = {name: values for name, values in evidence.values.items() if name in before}
        first, then = (
            _by_network(model, each, target, None, True)
            for each in (replace(evidence, values=earlier), evidence)
        )
        means, variances = (
            means + then[0] - first[0],
            variances - np.minimum(variances, first[1]) * (1 - then[1] / first[1]),
        )
    return means, variances


def _lost(
    model: ChainModel, values: Mapping[str, Floats], predictor: Predictor, target: str
) -> Floats:
    """The variance that missing values take from the network's means, if they are independent."""
    lost = np.zeros((len(next(iter(values.values()))), model.layers[target].size))
    for name in predictor.inputs:
        missing = np.isnan(values[name]) & model.acting(name)
        route = Route(model, name, target, "refitted")
        for rows in split(np.flatnonzero(missing.any(axis=0)), route.tile):
            lost += missing[:, rows] @ route.block(rows, np.arange(lost.shape[1])) ** 2
    return lost


def _by_network(
    model: ChainModel,
    evidence: Observations,
    target: FittedLayer,
    estimate: Estimate | None,
    with_variances: bool,
) -> tuple[Floats, Floats]:
    layers = model.ancestral([target.name, *evidence.values])
    joint, values = _joint(layers, evidence, estimate)
    for root in _absent_roots(layers, evidence):
        if root.name in _reached(layers, target.name, evidence.values):
            raise _root_or_its_data(root, target)
        _hide_only_parents_of_missing(joint, values, root.name)
    place = joint.slices[target.name]
    means, variances = np.zeros((2, len(values), target.size))
    for rows, posterior, filled in joint.posteriors(values):
        means[rows] = filled[:, place]
        if with_variances:
            variances[rows] = posterior.variances(target.name)
    return means, variances


def log_likelihood(
    model: ChainModel, evidence: Observations, *, estimate: Estimate | None = None
) -> "pd.Series[float]":
    """Each sample's log density, given the first layers that were only conditioned on.

    Missing values and layers are integrated out. A transformed variable counts on its new scale.
    """
    layers = model.ancestral(evidence.values)
    joint, values = _with_all_roots(layers, evidence, estimate)
    if not joint.modelled.any():
        raise root_needed(layers[0].name)
    log_scales = np.log(np.concatenate([layer.units.scale for layer in layers])) * joint.modelled
    densities = -(~np.isnan(values) @ log_scales)
    for rows, posterior, filled in joint.posteriors(values):
        densities[rows] += posterior.log_likelihood(filled)
    return pd.Series(densities, evidence.samples.rename("sample"), name="log_likelihood")


def sample(
    model: ChainModel, evidence: Observations, *, seed: int, estimate: Estimate | None = None
) -> dict[str, pd.DataFrame]:
    """For each sample, one draw of all the layers that the evidence lacks."""
    check_whole("seed", seed, 0)
    layers = list(model.layers.values())
    joint, values = _with_all_roots(layers, evidence, estimate)
    # A draw from the joint, moved by the conditional mean of its distance from the evidence.
    rng = np.random.default_rng(seed)
    drawn = joint.draw(len(values), rng)
    design = evidence.design + evidence.untold * rng.standard_normal(evidence.design.shape)
    for rows, _, filled in joint.posteriors(values - drawn):
        drawn[rows] += filled
    return {
        layer.name: _frame(
            layer.units.restore(drawn[:, joint.slices[layer.name]], design),
            evidence,
            layer,
        )
        for layer in layers
        if layer.name not in evidence.values
    }


def no_evidence(model: ChainModel, count: int) -> Observations:
    """Samples of which nothing is known, with average covariates."""
    check_whole("The number of samples", count, 1)
    return Observations(pd.RangeIndex(count), {}, *no_design(model, count))


def _with_all_roots(
    layers: list[FittedLayer], evidence: Observations, estimate: Estimate | None
) -> tuple[Joint, Floats]:
    if absent := _absent_roots(layers, evidence):
        raise _root_or_its_data(absent[0])
    return _joint(layers, evidence, estimate)


def _joint(
    layers: list[FittedLayer], evidence: Observations, estimate: Estimate | None
) -> tuple[Joint, Floats]:
    joint, values = Joint.of(layers, estimate), evidence.side_by_side(layers)
    # A missing value matters only in a variable with some edge.
    values[:, ~joint.modelled & (np.diff(joint.theta.indptr) == 0)] = 0
    return joint, values


def _absent_roots(layers: list[FittedLayer], evidence: Observations) -> list[FittedLayer]:
    return [layer for layer in layers if not layer.refitted and layer.name not in evidence.values]


def _root_or_its_data(root: FittedLayer, target: FittedLayer | None = None) -> InputError:
    other_way = "" if root is target else f" Or give the samples' {root.name!r} too."
    return InputError(f"{root_needed(root.name)}{other_way}")


def _reached(layers: list[FittedLayer], start: str, given: Collection[str]) -> set[str]:
    """The layers that the given ones do not separate from `start`, once moralized.

    Beside a measured parent, absent genotypes are merely missing calls, as they are in a fit.
    """
    calls = {layer.name for layer in layers if layer.genotypes and not layer.refitted}
    families = [
        {layer.name, *(set(layer.parents) - calls or layer.parents)}.difference(given)
        for layer in layers
    ]
    reached = {start}
    for _ in layers:
        reached = reached.union(*(family for family in families if family & reached))
    return reached


def _hide_only_parents_of_missing(joint: Joint, values: Floats, root: str) -> None:
    """Complete layers cut an absent first layer off, so only its edges into missing cells count."""
    place = joint.slices[root]
    missing = np.isnan(values)
    values[:, place] = np.where((joint.theta[place] != 0) @ missing.T, np.nan, 0).T


def _frame(values: Floats, evidence: Observations, layer: FittedLayer) -> pd.DataFrame:
    return pd.DataFrame(values, evidence.samples.rename("sample"), layer.names)
