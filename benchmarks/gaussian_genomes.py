"""The files of the largest Gaussian benchmarks, made once, and a fit of them in its own process."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from benchmarks.common import problems

BIOBANK = 10_000, 500_000, 200


def study_folder(name):
    """NAME.bed, .bim, .fam and genes.csv; for the shared problems also NAME.npz."""
    folder = Path(tempfile.gettempdir(), "edgewise-benchmarks", name)
    if not (folder / "genes.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        if name == "biobank":
            write_biobank(folder, *BIOBANK).to_csv(folder / "genes.csv")
        else:
            problems("gaussian", "generate").write_npz(name, folder)
            problems("gaussian", "generate").write_plink(name, folder)
    return folder


def write_biobank(folder, n, p, q):
    """Unlinked SNPs with 1% of calls missing. Returns chains of genes with one cis SNP each."""
    rng = np.random.default_rng(0)
    codes = rng.choice(4, (1 << 16, 4), p=[0.09, 0.01, 0.41, 0.49])
    packed, counts = (codes @ [1, 4, 16, 64]).astype(np.uint8), np.array([2, 0.6, 1, 0])[codes]
    genes = rng.standard_normal((q, n))
    with (folder / "biobank.bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for gene in range(q):
            drawn = rng.integers(len(codes), size=(p // q, n // 4), dtype=np.uint16)
            bed.write(packed[drawn].tobytes())
            genes[gene] += 0.4 * counts[drawn[0]].ravel() + 0.5 * (gene % 10 > 0) * genes[gene - 1]
    samples = pd.Index([f"sample{k}" for k in range(n)], name="sample")
    _write_names(folder / "biobank.bed", samples, [f"snp{k}" for k in range(p)])
    return pd.DataFrame(genes.T, samples, [f"gene{k}" for k in range(q)])


def write_plink(bed, genotypes):
    """From a frame of whole calls, with samples in rows."""
    codes = np.array([0b11, 0b10, 0b00], np.uint8)[genotypes.to_numpy().T]
    codes = np.pad(codes, ((0, 0), (0, -len(genotypes) % 4)))
    bed.write_bytes(b"\x6c\x1b\x01" + sum(codes[:, k::4] << 2 * k for k in range(4)).tobytes())
    _write_names(bed, genotypes.index, genotypes.columns)


def _write_names(bed, samples, variants):
    lines = (
        f"{1 + 22 * k // len(variants)}\t{name}\t0\t{1000 * (k + 1)}\tA\tG\n"
        for k, name in enumerate(variants)
    )
    bed.with_suffix(".bim").write_text("".join(lines))
    bed.with_suffix(".fam").write_text("".join(f"{s} {s} 0 0 0 -9\n" for s in samples))


def fit_stored(archive):
    """Fit NAME.npz on two threads, and leave the seconds and the estimate beside it."""
    from edgewise import ConditionalGGM

    stored = np.load(archive)
    X, Y = stored["X"], stored["Y"]
    model = ConditionalGGM(float(stored["lam_lambda"]), float(stored["lam_theta"]), threads=2)
    model.fit(X[:, :1000], Y[:, :50])  # Loads the kernels.
    start = time.perf_counter()
    model.fit(X, Y)
    archive.with_name("seconds").write_text(str(time.perf_counter() - start))
    sp.save_npz(archive.with_name("precision.npz"), model.precision_)
    sp.save_npz(archive.with_name("theta.npz"), model.theta_)


if __name__ == "__main__":
    fit_stored(Path(sys.argv[1]))
