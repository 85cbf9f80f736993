"""The study of McCarter and Kim (2014): chain graphs against regression, under either truth.

Of 400 training samples, 100 are complete, 200 lack y, and 100 choose the penalties. 200 more test.
EDGEWISE_REPEATS sets the number of repeats.
"""

import os
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, precision_recall_curve

import edgewise as ew
from benchmarks.common import print_table, run_sections
from edgewise.layers.model.new_samples import read_evidence
from edgewise.layers.model.prediction import predict
from edgewise.layers.model.record import ChainModel, FittedLayer, Parameters
from edgewise.layers.model.units import Units
from edgewise.simulate.nips import nips_study

REPEATS = int(os.environ.get("EDGEWISE_REPEATS", 30))
COMPLETE, TRAINING, VALIDATION, TEST = slice(100), slice(300), slice(300, 400), slice(400, 600)
PARENT = {"y": "x", "z": "y"}
TASKS = {
    "y given x": ("y", "x"),
    "z given x": ("z", "x"),
    "z given y": ("z", "y"),
    "y given x, z": ("y", "xz"),
}
RECALLS = np.linspace(0, 1, 101)
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def _climbed(score, place, moves):
    """Take the first move that gains, until none does."""
    for move in moves:
        near = place[0] + move[0], place[1] + move[1]
        if score(near) > score(place) + 0.002:
            return _climbed(score, near, moves)
    return place


def _validated(estimator, inputs, outputs, for_error):
    """Halve or double both penalties for held-out likelihood, then perhaps tune λΘ for R²."""
    held_out = inputs[VALIDATION], outputs[VALIDATION]

    @cache
    def fitted(exponents):
        model = estimator(2.0 ** exponents[0], 2.0 ** exponents[1], tol=1e-2, threads=1)
        return model.fit(inputs[COMPLETE], outputs[COMPLETE])

    def likelihood(exponents):
        return fitted(exponents).log_likelihood(*held_out) / outputs.shape[1]

    def accuracy(exponents):
        return fitted(exponents).score(*held_out)

    place = _climbed(likelihood, (-3, -1), [(1, 0), (0, -1), (0, 1), (-1, 0)])
    if for_error:
        place = _climbed(accuracy, place, [(0, 0.5), (0, -0.5)])
    return fitted(place).set_params(tol=1e-3).fit(inputs[COMPLETE], outputs[COMPLETE])


def _as_chain(frames, estimators):
    layers = {}
    for name, frame in frames.items():
        weights = None
        if name in PARENT:
            fit = estimators[name]
            weights = Parameters(fit.precision_, {PARENT[name]: fit.theta_})
        units = Units(frame[COMPLETE].mean().to_numpy(), np.ones(frame.shape[1]))
        layers[name] = FittedLayer(name, frame.T[[]], units, False, weights, weights)
    return ChainModel(layers)


def _models(frames):
    def fitted(kind, for_error):
        pairs = {name: (frames[parent], frames[name]) for name, parent in PARENT.items()}
        return {name: _validated(kind, *pair, for_error) for name, pair in pairs.items()}

    graphs = fitted(ew.ConditionalGGM, True)
    partly = {name: frame[COMPLETE if name == "y" else TRAINING] for name, frame in frames.items()}
    learn = partial(ew.learn_layers, threads=1, transform="none")
    with_em = learn(
        partly,
        alpha_within={name: fit.alpha_within for name, fit in graphs.items()},
        alpha_between={name: fit.alpha_between for name, fit in graphs.items()},
        refit=False,
        tol=1e-3,
    )
    return {
        "semi-supervised CGGM": with_em.model,
        "CGGM": _as_chain(frames, graphs),
        "regression": _as_chain(frames, fitted(ew.SparseRegression, True)),
        "regression, by likelihood": _as_chain(frames, fitted(ew.SparseRegression, False)),
        "learn_layers, automatic": learn(partly).model,
    }


def _rankings(model, study, frames, truth):
    """For each of four matrices, the true edges and the sizes of their estimates."""
    for name, true in {"y": study.y_truth, "z": study.z_truth}.items():
        layer, parent = model.layers[name], model.layers[PARENT[name]]
        rows = frames[parent.name].columns.get_indexer(parent.names)
        columns = frames[name].columns.get_indexer(layer.names)
        precision, between = np.zeros_like(true.precision), np.zeros_like(true.theta)
        own = layer.refitted.precision.toarray() / np.outer(layer.units.scale, layer.units.scale)
        theta = layer.refitted.thetas[parent.name].toarray() / np.outer(
            parent.units.scale, layer.units.scale
        )
        precision[np.ix_(columns, columns)] = own
        between[np.ix_(rows, columns)] = theta if truth == "cggm" else theta @ np.linalg.inv(own)
        upper = np.triu_indices_from(precision, 1)
        yield f"Λ{name}", true.precision[upper] != 0, abs(precision[upper])
        letter, sparse = ("Θ", true.theta) if truth == "cggm" else ("B", true.effects)
        yield f"{letter}{parent.name}{name}", sparse.ravel() != 0, abs(between.ravel()).round(10)


def _repeat(truth, seed):
    study = nips_study(truth, seed)
    ids = [f"s{k}" for k in range(600)]
    frames = {name: pd.DataFrame(getattr(study, name), ids).add_prefix(name) for name in "xyz"}
    for method, model in _models(frames).items():
        errors, areas, curves = {}, {}, {}
        for task, (target, given) in TASKS.items():
            evidence = read_evidence(model, {name: frames[name][TEST] for name in given})
            means = predict(model, evidence, target)[0]
            errors[task] = ((means - frames[target][TEST]) ** 2).to_numpy().mean()
        for matrix, true, sizes in _rankings(model, study, frames, truth):
            areas[matrix] = average_precision_score(true, sizes)
            precision, recall, _ = precision_recall_curve(true, sizes)
            curves[matrix] = [precision[recall >= level].max() for level in RECALLS]
        yield method, errors, areas, curves


def _summary(results, column):
    frame = pd.DataFrame([result[column] for result in results], [result[0] for result in results])
    groups = frame.groupby(level=0, sort=False)
    cells = groups.mean().map("{:.3g}".format) + groups.sem().map(" ± {:.2g}".format)
    return cells.reset_index(names="method").to_dict("records")


def _plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure((10, 3), layout="constrained")
    methods = dict.fromkeys(result[0] for result in results)
    for axes, matrix in zip(figure.subplots(1, 4, sharey=True), results[0][3], strict=True):
        for method, style in zip(methods, ["-", "--", "-.", "-.", ":"], strict=True):
            curves = [result[3][matrix] for result in results if result[0] == method]
            axes.plot(RECALLS, np.mean(curves, axis=0), style, label=method)
        axes.set(title=matrix, xlabel="recall", ylim=(0, 1.02))
    figure.axes[0].set_ylabel("precision")
    figure.legend(figure.axes[0].lines, methods, loc="outside lower center", ncols=5, frameon=False)
    IMAGES.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)


def _study(truth):
    # The search passes through penalties so small that regression does not settle.
    warnings.simplefilter("ignore", ew.ConvergenceWarning)
    results = [result for seed in range(REPEATS) for result in _repeat(truth, seed)]
    note = f"{truth} truth, mean ± standard error of {REPEATS} repeats"
    print_table(f"Mean squared error ({note})", _summary(results, 1))
    print_table(f"Average precision ({note})", _summary(results, 2))
    _plot(results, IMAGES / f"nips-{truth}.png")


def cggm_truth():
    _study("cggm")


def regression_truth():
    _study("regression")


if __name__ == "__main__":
    run_sections(__doc__, cggm_truth, regression_truth)
