"""Small studies as the engine takes them."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from edgewise.data.layer import ArrayMatrix, Layer
from edgewise.layers.engine import learn
from edgewise.layers.options import LayersOptions
from edgewise.layers.problem import Fit
from edgewise.layers.refitting.statistics import Statistics
from edgewise.runtime.executor import Runtime

CHAIN_EDGES = {("x0", "y0"), ("y0", "y1"), ("y1", "y2"), ("y0", "z0"), ("y1", "z1")}


def layer(name, values, rows=None):
    """Samples are rows. `rows` keeps only those."""
    rows = np.arange(len(values))[slice(None) if rows is None else rows]
    samples = pd.Index([f"s{row:05}" for row in rows])
    variables = pd.DataFrame(index=pd.Index([f"{name}{j}" for j in range(values.shape[1])]))
    return Layer(name, ArrayMatrix(values[rows].T), samples, variables, values.dtype == np.int8)


def fit(*layers, covariates=None, threads=1, **options):
    with Runtime(threads=threads) as runtime:
        return learn(layers, covariates, LayersOptions(**options), runtime)


def pairs(result):
    return set(zip(result.edges["source"], result.edges["target"], strict=True))


def kinds(result):
    return {note.kind for note in result.notes}


def calls(rng, samples, snps):
    return rng.binomial(2, rng.uniform(0.2, 0.5, snps), (samples, snps)).astype(np.int8)


def chain(samples, seed=0):
    """SNPs, genes and traits with CHAIN_EDGES."""
    rng = np.random.default_rng(seed)
    x, y, z = calls(rng, samples, 30), *(rng.standard_normal((samples, q)) for q in (6, 2))
    y[:, 0] += 1.5 * x[:, 0]
    y[:, 1] += y[:, 0]
    y[:, 2] += y[:, 1]
    z[:, 0] += 2 * y[:, 0]
    z[:, 1] += y[:, 1]
    return x, y, z


def with_gaps(values, share, seed=0):
    gaps = np.random.default_rng(seed).random(values.shape) < share
    return np.where(gaps, np.nan, values)


def statistics(outputs, inputs):
    rows = np.hstack([outputs, inputs]).T
    rows = (rows - rows.mean(axis=1, keepdims=True)) / np.sqrt(len(outputs))
    rows = np.ascontiguousarray(rows, np.float32)
    return Statistics(rows, np.arange(inputs.shape[1]), len(outputs) - 1, np.ones(len(rows)))


def everything(p, q):
    return Fit(sp.csr_array(np.eye(q) + 0.01), sp.csc_array(np.full((p, q), 0.01)), 0, True)


def frames(**layers):
    """Arrays with samples in rows, as learn_layers takes them. Columns start with the initial."""
    return {
        name: pd.DataFrame(values).add_prefix(name[0]).rename(index="id{:04}".format)
        for name, values in layers.items()
    }


def between(chain, source, target):
    return chain.edges.query("source_layer == @source and target_layer == @target")


def linked_calls(rng, samples, loci, size=10, family=1):
    """Loci of linked SNPs. Each `family` of neighbouring samples are full siblings."""
    total = np.zeros((samples, loci, size), np.int8)
    for _ in range(2):
        flips = rng.random((2, samples // family, loci, size)) < np.r_[0.5, [0.06] * (size - 1)]
        first, second = (np.cumsum(flips, axis=3) % 2).repeat(family, axis=1)
        total += np.where(rng.random((samples, loci, 1)) < 0.5, first, second).astype(np.int8)
    return total.reshape(samples, -1)
