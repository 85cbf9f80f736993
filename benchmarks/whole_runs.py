"""Whole default runs of the layers engine on large studies, each beside its yardstick."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import edgewise as ew
from benchmarks.common import (
    clocked,
    measured_command,
    print_table,
    problems,
    run_sections,
    shared_folder,
)
from benchmarks.gaussian import product_seconds
from benchmarks.gaussian_genomes import write_plink

SEED, SAMPLES = 21, 500


def _everything(snps, genes):
    return problems("gaussian", "studies").study("everything", SEED, SAMPLES, snps // 20, genes)


def _row(study, edges, seconds):
    snps, genes = (study.layers[name].shape[1] for name in ("snps", "genes"))
    product, judge = product_seconds(SAMPLES, snps, genes), problems("gaussian", "studies").judge
    row = {"SNPs × genes": f"{snps:,} × {genes:,}", "run (s)": seconds, "XᵀY (s)": product}
    return row | {"products": seconds / product} | dict([*judge(study, edges).items()][:4])


def genome():
    ew.learn_layers(_everything(4000, 200).layers)  # Loads the kernels.
    study = _everything(200_000, 5000)
    chain, seconds = clocked(partial(ew.learn_layers, study.layers))
    print_table("`learn_layers` on frames", [_row(study, chain.edges, seconds)])


def million():
    study = _everything(1_000_000, 15_000)
    with tempfile.TemporaryDirectory() as scratch:
        files = {"snps": Path(scratch, "snps.bed")}
        write_plink(files["snps"], study.layers["snps"])
        for name in ("genes", "traits"):
            files[name] = Path(scratch, f"{name}.csv")
            study.layers[name].to_csv(files[name])
        out, named = Path(scratch, "out"), (f"{name}={file}" for name, file in files.items())
        seconds, peak = measured_command("layers", *named, "-o", out, "--quiet")
        row = _row(study, pd.read_csv(out / "edges.csv"), seconds)
    print_table("The command, from PLINK to the report", [row | {"peak (MB)": peak}])


def liver():
    folder = shared_folder() / "data" / "mouse_liver"
    files = {"snps": "snps.csv", "genes": "genes.csv.gz", "traits": "traits.csv"}
    named = [f"{name}={folder / file}" for name, file in files.items()]
    with tempfile.TemporaryDirectory() as scratch:
        run = partial(measured_command, "layers", *named, "-o", Path(scratch, "out"), "--quiet")
        seconds, peak = min(run(), run())
    print_table("edgewise layers on mouse_liver", [{"seconds": seconds, "peak memory (MB)": peak}])


def one_factor(genes):
    rng = np.random.default_rng(SEED)
    factor = rng.normal(size=(SAMPLES, 1)) * rng.uniform(0.5, 1.5, genes)
    return factor + rng.normal(size=(SAMPLES, genes))


def connected(genes):
    """Each gene has a cause among the fifty before it, and half have another anywhere."""
    rng = np.random.default_rng(SEED)
    values = rng.normal(size=(genes, SAMPLES))
    for gene in range(1, genes):
        for cause in rng.integers([max(gene - 50, 0), 0], gene)[: rng.integers(1, 3)]:
            values[gene] += rng.choice([-1, 1]) * rng.uniform(0.4, 0.7) * values[cause]
        values[gene] /= values[gene].std()
    return rng.permutation(values).T


def _with_snps(genes):
    snps = np.random.default_rng(SEED).binomial(2, 0.3, (SAMPLES, 2000)).astype(np.int8)
    frames = {"snps": pd.DataFrame(snps).add_prefix("rs"), "genes": pd.DataFrame(genes)}
    return {name: frame.rename(index="s{}".format, columns=str) for name, frame in frames.items()}


def networks():
    ew.learn_layers(_with_snps(connected(300)))
    rows = []
    for draw in (one_factor, connected):
        (_, small), (chain, large) = (
            clocked(partial(ew.learn_layers, _with_snps(draw(genes)))) for genes in (2000, 20_000)
        )
        row = {"genes": draw.__name__.replace("_", " "), "2,000 (s)": small, "20,000 (s)": large}
        rows.append(row | {"ratio": large / small, "its edges": len(chain.edges)})
    print_table("Ten times the genes", rows)


def threads():
    generate, rows = problems("gaussian", "generate"), []
    real = {name: generate.problem(name) for name in ("liver", "yeast")}
    fits = {name: (problem.Y, problem.lam_lambda) for name, problem in real.items()}
    fits |= {f"connected, {genes:,}": (connected(genes), 0.2) for genes in (5000, 20_000)}
    runs = {
        f"`GraphicalLasso` on {name}": lambda threads, y=y, alpha=alpha: ew.GraphicalLasso(
            alpha, threads=threads
        ).fit(y)
        for name, (y, alpha) in fits.items()
    }
    runs["`learn_layers` on connected, 5,000"] = partial(
        ew.learn_layers, _with_snps(connected(5000))
    )
    for name, run in runs.items():
        turns = [[clocked(partial(run, threads=count))[1] for count in (1, 2)] for _ in range(3)]
        one, two = np.min(turns, axis=0).tolist()
        rows.append({"run": name, "one thread (s)": one, "two (s)": two, "gain": one / two})
    print_table("The second thread, on one connected network", rows)


if __name__ == "__main__":
    run_sections(__doc__, genome, million, liver, networks, threads)
