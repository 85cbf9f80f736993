"""The layers engine with automatic penalties: edges, false alarms, cost and prediction."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import scipy.sparse as sp

import edgewise as ew
from benchmarks.common import (
    clocked,
    print_table,
    problems,
    run_sections,
    shared_folder,
)
from edgewise.data.layer import ArrayMatrix, Layer
from edgewise.layers.engine import learn
from edgewise.layers.inputs import Inputs
from edgewise.layers.options import LayersOptions
from edgewise.runtime.executor import Runtime
from edgewise.simulate.nips import nips_study
from edgewise.simulate.studies import genetic_study, genotypes

SEED = 21
# The values of λΛ and λΘ that hindsight chooses from. They bracket each problem's best.
HINDSIGHT = {
    "chain1000": ([0.75, 0.7, 0.65, 0.45, 0.27], [1.0, 0.9, 0.8, 0.7, 0.6]),
    "eqtl": ([0.55, 0.5, 0.45, 0.4, 0.3], [0.85, 0.77, 0.7, 0.65, 0.6]),
    "cluster": ([0.24, 0.21, 0.19, 0.17], [0.46, 0.41, 0.37, 0.33, 0.29]),
    "NIPS": ([0.55, 0.45, 0.35, 0.25, 0.15, 0.08], [0.9, 0.7, 0.55, 0.45, 0.35, 0.25, 0.15]),
}


def layer(name, values):
    """Samples are rows, and go by their number."""
    samples = pd.Index([f"{row:06}" for row in range(len(values))])
    variables = pd.DataFrame(index=pd.Index([f"{name}{j}" for j in range(values.shape[1])]))
    return Layer(name, ArrayMatrix(values.T), samples, variables, values.dtype == np.int8)


def fitted(layers, **options):
    with Runtime() as runtime:
        return learn(layers, None, LayersOptions(**options), runtime)


def overlap(true, found):
    """F1 and precision."""
    hits = len(true & found)
    return 2 * hits / max(len(true) + len(found), 1), hits / max(len(found), 1)


class Judge:
    """Scores one layer's Λ and Θ. An input's duplicate counts as the input."""

    def __init__(self, parent, name, precision, theta):
        self.parent, self.name = parent, name
        with Runtime() as runtime:
            inputs = Inputs([parent.matrix], len(parent.samples), runtime=runtime)
        self.group = inputs.representative
        self.true = self.edges(precision, theta, np.arange(len(self.group)))

    def edges(self, precision, theta, inputs):
        rows, columns = sp.csr_array(theta).nonzero()
        within = set(zip(*sp.triu(precision, 1).nonzero(), strict=True))
        return within, set(zip(self.group[inputs[rows]], columns, strict=True))

    def __call__(self, model, estimate="refitted"):
        weights, parent = model.layers[self.name].weights(estimate), self.parent
        inputs = parent.variables.index.get_indexer(model.layers[parent.name].names)
        found = self.edges(weights.precision, weights.thetas[parent.name], inputs)
        return np.array([overlap(*pair) for pair in zip(self.true, found, strict=True)])


def designs():
    for name in "chain1000", "eqtl", "cluster":
        made = problems("gaussian", "generate").problem(name, SEED)
        x, y = layer("x", made.X), layer("y", made.Y)
        yield name, [x, y], {name: Judge(x, "y", made.Lambda, made.Theta)}
    study = nips_study("cggm", SEED, samples=400)
    x, y, z = layer("x", study.x), layer("y", study.y[:200]), layer("z", study.z)
    judges = {
        "NIPS y": Judge(x, "y", study.y_truth.precision, study.y_truth.theta),
        "NIPS z": Judge(y, "z", study.z_truth.precision, study.z_truth.theta),
    }
    yield "NIPS", [x, y, z], judges


def recovery():
    rows = []
    for design, layers, judges in designs():
        scores = {name: [] for name in judges}
        for within, between in product(*HINDSIGHT[design]):
            model = fitted(
                layers, tol=1e-2, alpha_within=within, alpha_between=between, weights="shrunk"
            )[0]
            for name, judge in judges.items():
                scores[name].append([judge(model, "shrunk"), judge(model)])
        automatic = fitted(layers)[0]
        validated = fitted(layers, selection="holdout", refit=False)[0]
        for (name, judge), (kind, matrix) in product(judges.items(), enumerate("ΛΘ")):
            tried = np.array(scores[name])[:, :, kind]
            lasso, refitted = tried[:, :, 0].max(axis=0)
            f1, precision = judge(automatic)[kind]
            rows.append(
                {
                    "problem": name,
                    "edges": matrix,
                    "F1": f1,
                    "precision": precision,
                    "hindsight: lasso": lasso,
                    "its precision": tried[tried[:, 0, 0].argmax(), 0, 1],
                    "hindsight: refitted": refitted,
                    "F1 / best hindsight": f1 / max(lasso, refitted),
                    "F1: holdout, no refit": judge(validated)[kind, 0],
                }
            )
    print_table("Edges found with automatic penalties", rows)


def null_studies(rng, n=200, p=20_000, q=1000):
    common, normal = genotypes(n, p, rng), rng.standard_normal((n, q))
    yield "normal noise", common, normal
    yield "normal noise, 30 samples", common[:30], normal[:30]
    yield "rare variants", rng.binomial(2, rng.uniform(0.002, 0.03, p), (n, p)), normal
    yield "t, 2 degrees of freedom", common, rng.standard_t(2, (n, q))
    yield "counts", common, rng.negative_binomial(2, 0.05, (n, q))
    yield "counts, 95% zeros", common, rng.poisson(0.05, (n, q))
    yield "3 samples 10 times as noisy", common, normal * np.where(np.arange(n) < 3, 10, 1)[:, None]
    for fst in 0.1, 0.01, 0.002:
        base, group = rng.uniform(0.1, 0.9, p), np.arange(n) % 2
        frequency = rng.beta(base * (1 / fst - 1), (1 - base) * (1 / fst - 1), (2, p))
        shifted = normal + group[:, None] * rng.standard_normal(q)
        yield f"two populations, Fst {fst}", rng.binomial(2, frequency[group]), shifted


def noise():
    rows = []
    for name, x, y in null_studies(np.random.default_rng(SEED)):
        edges = fitted([layer("x", x.astype(np.int8)), layer("y", y.astype(float))])[1].edges
        rows.append({"data": name, "edges per 100 outputs": 100 * len(edges) / y.shape[1]})
    print_table("No true edge: 20,000 SNPs and 1,000 outputs", rows)


def cost_row(name, repeats):
    made = problems("gaussian", "generate").problem(name, SEED)
    layers = [layer("x", made.X), layer("y", made.Y)]
    (_, result), automatic = clocked(lambda: fitted(layers), repeats=repeats)
    alphas = {key: result.details["layers"][1][key] for key in ("alpha_within", "alpha_between")}
    given = clocked(lambda: fitted(layers, **alphas), repeats=repeats)[1]
    single = clocked(lambda: ew.ConditionalGGM(**alphas).fit(made.X, made.Y), repeats=repeats)[1]
    return {
        "problem": name,
        "automatic run (s)": automatic,
        "run with its penalties given (s)": given,
        "ConditionalGGM at them (s)": single,
        "single fits": automatic / single,
    }


def cost():
    rows = [cost_row(name, 3) for name in ("chain1000", "cluster", "eqtl")]
    print_table("The cost of choosing", [*rows, cost_row("genome", 1)])


TRAITS = [
    *("weight_g", "length_cm", "ab_fat", "other_fat", "Trigly", "HDL_Chol", "UC", "FFA"),
    *("Glucose", "Leptin_pg_ml"),
]
TASKS = [
    ("mouse_liver", "genes.csv.gz", "traits.csv"),
    ("mouse_btbr", "snps.csv.gz", "genes.csv"),
    ("yeast", "snps.csv", "genes.csv.gz"),
    ("brca", "methylation.csv.gz", "expression.csv.gz"),
    ("brca_mixomics", "train_mirna.csv", "train_mrna.csv"),
    ("brca_mixomics", "train_mrna.csv", "train_protein.csv"),
]


def per_output(method, inputs, outputs, new):
    """One cross-validated regression for each output, on standardised, mean-filled inputs."""
    from sklearn.linear_model import LassoCV, RidgeCV

    inputs = inputs.loc[inputs.index.intersection(outputs.index)]
    x, x_new = (((each - inputs.mean()) / inputs.std()).fillna(0) for each in (inputs, new))
    predicted = {}
    for name, column in outputs.loc[inputs.index].items():
        model = (
            LassoCV(cv=3, alphas=column.std() * np.geomspace(0.6, 0.04, 8), tol=1e-2)
            if method == "lasso"
            else RidgeCV(np.geomspace(1, 1e6, 25))
        )
        seen = column.notna().to_numpy()
        with warnings.catch_warnings(action="ignore"):
            predicted[name] = model.fit(x.to_numpy()[seen], column[seen]).predict(x_new.to_numpy())
    return pd.DataFrame(predicted, new.index)


def prediction_row(study, source, target):
    """Three folds. Lasso and ridge are slow, so all are scored on 60 of the outputs."""
    x, y = (
        pd.read_csv(shared_folder() / "data" / study / f, index_col=0) for f in (source, target)
    )
    x, y = x.loc[y.index], y[TRAITS] if study == "mouse_liver" else y
    names = [file.split(".")[0].removeprefix("train_") for file in (source, target)]
    rng = np.random.default_rng(SEED)
    fold, scored = rng.permutation(len(y)) % 3, y[rng.permutation(y.columns)[:60]]
    predicted, covered, shares = {"edgewise": [], "lasso": [], "ridge": []}, [], []
    for k in range(3):
        train, new = fold != k, x[fold == k]
        chain = ew.learn_layers(dict(zip(names, (x[train], y[train]), strict=True)))
        means, deviations = chain.predict({names[0]: new}, names[1], return_std=True)
        errors = (means - y[fold == k]).abs()
        covered.append(
            (errors < 1.96 * deviations.reindex_like(errors)).sum().sum() / errors.count().sum()
        )
        timings = chain.network.result.run["timings"]
        shares.append(timings["fitting the predictors"] / timings["total"])
        predicted["edgewise"].append(means)
        for method in "lasso", "ridge":
            predicted[method].append(per_output(method, x[train], scored[train], new))
    scores = {
        method: float(
            1
            - (
                ((pd.concat(own).reindex_like(scored) - scored) ** 2).mean() / scored.var(ddof=0)
            ).mean()
        )
        for method, own in predicted.items()
    }
    row = {"task": f"{study}, {' → '.join(names)}"} | scores
    return row | {
        "covered": float(np.mean(covered)),
        "predictor's share of the time": float(np.median(shares)),
    }


def prediction():
    rows = [prediction_row(*task) for task in TASKS]
    print_table("Held-out R², and the share that 95% intervals cover", rows)
    ours, peers = np.mean(
        [(row["edgewise"], max(row["lasso"], row["ridge"])) for row in rows], axis=0
    )
    print(f"Mean R²: {ours:.3f}, against {peers:.3f} for the better peer of each task")


def incomplete():
    rows = []
    for seed in range(SEED, SEED + 5):
        snps, genes, traits = genetic_study(1400, seed=seed).layers.values()
        row = {"seed": seed}
        for count in 60, 400:
            chain = ew.learn_layers(
                {"snps": snps[:count], "genes": genes[:60], "traits": traits[:count]}
            )
            for source, new in ("snps", snps), ("genes", genes):
                errors = (chain.predict({source: new[400:]}, "traits") - traits[400:]) ** 2
                row[f"from {source}, {count} samples"] = float(
                    1 - (errors.mean() / traits.var()).mean()
                )
        rows.append(row)
    print_table("R² of traits, with expression for 60 samples", rows)


if __name__ == "__main__":
    run_sections(__doc__, recovery, noise, cost, prediction, incomplete)
