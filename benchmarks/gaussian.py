"""The column solver beside its peers, to a judged relative subgradient of 1e-4."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

import edgewise as ew
from benchmarks import gaussian_peers as peers
from benchmarks.common import (
    clocked,
    measured,
    measured_command,
    print_table,
    problems,
    run_sections,
)
from benchmarks.gaussian_genomes import BIOBANK, study_folder

TOL = 1e-4
CAP = 60
SEED = 1
PROBLEMS = "chain1000", "chain4000", "cluster", "eqtl", "brca", "liver", "yeast"
GENOMES = "genome", "million"


def _problem(name):
    return problems("gaussian", "generate").problem(name, SEED)


def _judged(*arguments):
    return problems("gaussian", "judge").judge(*arguments).relative_subgradient


def _compared(title, rows, peer):
    """Print the rows with their ratios. A peer that was stopped gives only a lower bound."""
    timed = [row for row in rows if peer in row]
    ratios = [row[peer] / row["edgewise (s)"] for row in timed]
    signs = ["> " * (row[peer] == CAP) for row in timed]
    for row, ratio, sign in zip(timed, ratios, signs, strict=True):
        row |= {peer: f"{sign}{row[peer]:.3g}", "times as fast": f"{sign}{ratio:.3g}"}
    if timed:
        mean = f"{max(signs)}{geometric_mean(ratios):.3g}"
        rows.append({"problem": "geometric mean", "times as fast": mean})
    print_table(title, rows)


def conditional():
    rows = []
    for name in PROBLEMS:
        X, Y, _, _, within, between = _problem(name)
        model = ew.ConditionalGGM(within, between, tol=TOL, standardize=False, threads=1)
        _, seconds = clocked(lambda: model.fit(X, Y), repeats=2)  # noqa: B023
        row = {"problem": name, "edgewise (s)": seconds}
        row["subgradient"] = _judged(X, Y, model.precision_, model.theta_, within, between)
        if peers.installed("fast_scggm"):
            fit = peers.perturbnet("fast_scggm", X, Y, within, between, tol=TOL, cap=CAP)
            row["fast_scggm (s)"] = fit.seconds
            if fit.precision is not None:
                row["its subgradient"] = _judged(X, Y, fit.precision, fit.theta, within, between)
        rows.append(row)
    _compared(f"ConditionalGGM on one thread (peer stopped at {CAP} s)", rows, "fast_scggm (s)")


def graphical_lasso():
    rows = []
    for name in (*PROBLEMS, "genome"):
        _, Y, _, _, alpha, _ = _problem(name)
        model = ew.GraphicalLasso(alpha, tol=TOL, standardize=False, threads=1)
        _, seconds = clocked(lambda: model.fit(Y), repeats=2)  # noqa: B023
        row = {"problem": name, "edgewise (s)": seconds}
        row["subgradient"] = _judged(None, Y, model.precision_, None, alpha)
        # glassoFast stops on another measure, so it gets the loosest threshold that passes.
        for threshold in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6) if peers.installed("glassoFast") else ():
            fit = peers.glasso_fast(Y, alpha, threshold)
            row["glassoFast (s)"] = fit.seconds
            row["its subgradient"] = _judged(None, Y, fit.precision, None, alpha)
            if row["its subgradient"] <= TOL:
                break
        rows.append(row)
    _compared("GraphicalLasso on one thread", rows, "glassoFast (s)")


def product_seconds(n, p, q):
    """One float32 XᵀY on two threads, in tiles that are thrown away."""
    rng = np.random.default_rng(0)
    height = 1000
    X, Y = (rng.standard_normal(shape, np.float32) for shape in ((height, n), (n, q)))

    def half(_):
        out = np.empty((height, q), np.float32)
        for _ in range(round(p / height / 2)):
            np.matmul(X, Y, out=out)

    with threadpool_limits(1), ThreadPoolExecutor(2) as pool:
        return clocked(lambda: list(pool.map(half, range(2))))[1]


def _layers_command(name, *options):
    folder = study_folder(name)
    layers = f"snps={folder / name}.bed", f"genes={folder / 'genes.csv'}"
    with tempfile.TemporaryDirectory() as out:
        return measured_command("layers", *layers, "-o", out, "--threads", 2, "--quiet", *options)


def genomes():
    generate, rows = problems("gaussian", "generate"), []
    for name in GENOMES:
        folder, (within, between) = study_folder(name), generate.PENALTIES[name]
        _, peak = measured(
            sys.executable, "-m", "benchmarks.gaussian_genomes", folder / f"{name}.npz"
        )
        seconds, product = (
            float((folder / "seconds").read_text()),
            product_seconds(*generate.GENETIC[name]),
        )
        command = _layers_command(name, "--alpha-within", within, "--alpha-between", between)
        rows.append(
            {
                "problem": name,
                "float32 XᵀY (s)": product,
                "estimator (s)": seconds,
                "products": seconds / product,
                "peak (MB)": peak,
                "command from PLINK (s)": command[0],
                "its peak (MB)": command[1],
            }
        )
    print_table("Whole genomes on two threads", rows)


def genomes_judged():
    """Judges the estimates that the section `genomes` left. This takes minutes."""
    rows = []
    for name in GENOMES:
        folder = study_folder(name)
        stored = np.load(folder / f"{name}.npz")
        X, Y, penalties = stored["X"], stored["Y"], (stored["lam_lambda"], stored["lam_theta"])
        precision, theta = (sp.load_npz(folder / f"{part}.npz") for part in ("precision", "theta"))
        used, deviations = np.flatnonzero(np.diff(theta.indptr)), np.ones(X.shape[1])
        deviations[used] = X[:, used].std(axis=0)
        theta = sp.diags_array(deviations) @ theta
        rows.append(
            {"problem": name, "subgradient": _judged(X, Y, precision, theta, *penalties, True)}
        )
    print_table("Whole genomes, judged", rows)


def biobank():
    rows = []
    for penalties, options in {
        "0.1, 0.12": ("--alpha-within", 0.1, "--alpha-between", 0.12),
        "automatic": (),
    }.items():
        seconds, peak = _layers_command("biobank", "--memory", "1GB", *options)
        rows.append({"penalties": penalties, "command (s)": seconds, "peak (MB)": peak})
    print_table("{:,} samples × {:,} SNPs × {:,} genes with --memory 1GB".format(*BIOBANK), rows)


if __name__ == "__main__":
    run_sections(__doc__, conditional, graphical_lasso, genomes, genomes_judged, biobank)
