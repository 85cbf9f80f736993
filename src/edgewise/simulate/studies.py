"""Genetic studies drawn from a chain graph: SNPs → genes → traits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.linalg import splu

from edgewise.arrays import Array, Floats, Ints
from edgewise.checks import check_whole

MODULE_SIZE = 10
LINKAGE_BLOCK = 10
SNP_SPACING = 5000


@dataclass(frozen=True)
class SimulatedStudy:
    """A frame per layer, indexed by sample, and the true edges with `kind` and both layers.

    `positions` places the SNPs and genes on one chromosome.
    """

    layers: dict[str, pd.DataFrame]
    truth: pd.DataFrame
    positions: pd.DataFrame

    def files(self) -> dict[str, pd.DataFrame]:
        layers = {f"{name}.csv": frame.reset_index() for name, frame in self.layers.items()}
        return layers | {"positions.csv": self.positions, "true_edges.csv": self.truth}


def genetic_study(
    samples: int = 400, snps: int = 500, genes: int = 60, traits: int = 4, *, seed: int = 0
) -> SimulatedStudy:
    """Linked SNPs, half of the genes with a cis SNP, modules of genes, and two genes per trait."""
    for name, count in {"samples": samples, "snps": snps, "genes": genes}.items():
        check_whole(name, count, 2)
    check_whole("traits", traits, 1)
    check_whole("seed", seed, 0)
    rng = np.random.default_rng(seed)
    x = genotypes(samples, snps, rng)
    regulated = np.flatnonzero(rng.random(genes) < 0.5)
    cis = ((regulated + rng.random(len(regulated))) * snps / genes).astype(int)
    members = np.flatnonzero(np.arange(genes) % MODULE_SIZE)
    partners = members - 1 - rng.integers(members % MODULE_SIZE)
    y = _draw_layer(x, genes, (cis, regulated), (partners, members), rng)
    drivers = np.concatenate([rng.choice(genes, 2, replace=False) for _ in range(traits)])
    driven = np.repeat(np.arange(traits), 2)
    paired = np.arange(0, traits - 1, 2)
    z = _draw_layer(y, traits, (drivers, driven), (paired, paired + 1), rng)

    ids = pd.Index([f"sample{k + 1}" for k in range(samples)], name="sample")
    layers = {
        name: pd.DataFrame(values, ids, [f"{stem}{k + 1}" for k in range(values.shape[1])])
        for name, stem, values in [("snps", "rs", x), ("genes", "gene", y), ("traits", "trait", z)]
    }
    truth = [
        _edges(layers, "snps", cis, "genes", regulated),
        _edges(layers, "genes", partners, "genes", members),
        _edges(layers, "genes", drivers, "traits", driven),
        _edges(layers, "traits", paired, "traits", paired + 1),
    ]
    places = np.r_[np.arange(snps), (np.arange(genes) + 0.5) * snps / genes] * SNP_SPACING
    names = [*layers["snps"], *layers["genes"]]
    positions = pd.DataFrame({"name": names, "chr": 1, "pos": places.astype(int) + 1})
    return SimulatedStudy(layers, pd.concat(truth, ignore_index=True), positions)


def genotypes(samples: int, snps: int, rng: np.random.Generator) -> Array:
    """Samples × SNPs of int8 allele counts. In a block, each allele tends to copy the last."""
    blocks = -(-snps // LINKAGE_BLOCK)
    frequency = rng.uniform(0.15, 0.5, (blocks, 1, 1)).astype(np.float32)
    counts = np.empty((blocks, LINKAGE_BLOCK, samples), np.int8)
    alleles = np.zeros((blocks, 2, samples), bool)
    for place in range(LINKAGE_BLOCK):
        redrawn = 0.35 if place else 1.0
        draw = rng.random(alleles.shape, np.float32)
        alleles = np.where(draw < redrawn, draw < redrawn * frequency, alleles)
        counts[:, place] = alleles.sum(axis=1, dtype=np.int8)
    return counts.reshape(-1, samples)[:snps].T


def _draw_layer(
    inputs: Array,
    size: int,
    between: tuple[Ints, Ints],
    within: tuple[Ints, Ints],
    rng: np.random.Generator,
) -> Floats:
    """Draw y ~ N(Λ⁻¹ push, Λ⁻¹), where Λ = FFᵀ has one column of F per edge and per variable."""
    count = len(within[0])
    strength = np.sqrt(rng.uniform(0.6, 1.0, count))
    ends = (np.concatenate(within), np.tile(np.arange(count), 2))
    edges = sp.coo_array((np.concatenate([strength, -strength]), ends), shape=(size, count))
    factor = sp.hstack([edges, sp.eye_array(size) * np.sqrt(0.5)], format="csr")
    push = factor @ rng.standard_normal((factor.shape[1], len(inputs)))
    for source, target in zip(*between, strict=True):
        cause = inputs[:, source] - inputs[:, source].mean()
        push[target] += rng.choice([-1, 1]) * rng.uniform(0.6, 1.0) * cause / (cause.std() or 1)
    return np.asarray(splu((factor @ factor.T).tocsc()).solve(push).T)


def _edges(
    layers: dict[str, pd.DataFrame], upper: str, sources: Ints, lower: str, targets: Ints
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "source": layers[upper].columns[sources],
            "target": layers[lower].columns[targets],
            "kind": "undirected" if upper == lower else "directed",
            "source_layer": upper,
            "target_layer": lower,
        }
    )
