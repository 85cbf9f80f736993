"""Simulated tables that the benchmarks use too: pure noise, and mixed networks that interact."""

import numpy as np
import pandas as pd

from edgewise.simulate.networks import random_parents


def _levels(count, lopsided, *, words):
    def draw(rng, rows):
        shares = 0.45 ** rng.permutation(count) if lopsided else np.ones(count)
        codes = rng.choice(count, rows, p=shares / shares.sum())
        return np.array(list("abcdefghijkl"))[codes] if words else codes + 1

    return draw


COLUMNS = {
    "yes/no": _levels(2, False, words=True),
    "rare yes": lambda rng, rows: (rng.random(rows) < rng.uniform(0.02, 0.1)) * 1,
    "3 levels": _levels(3, False, words=True),
    "1 to 5": _levels(5, False, words=False),
    "5 lopsided levels": _levels(5, True, words=True),
    "8 levels": _levels(8, False, words=True),
    "12 lopsided levels": _levels(12, True, words=True),
    "1 to 12": _levels(12, False, words=False),
    "counts": lambda rng, rows: rng.poisson(rng.uniform(0.3, 8) * rng.gamma(2, 0.5, rows)),
    "heap at zero": lambda rng, rows: rng.lognormal(size=rows) * (rng.random(rows) < 0.3),
    "normal": lambda rng, rows: rng.normal(size=rows),
    "log-normal": lambda rng, rows: rng.lognormal(0, rng.uniform(0.5, 2), rows),
    "heavy tails": lambda rng, rows: rng.standard_t(rng.integers(1, 5), rows),
    "mixture": lambda rng, rows: (
        rng.normal(size=rows) + 6 * (rng.random(rows) < rng.uniform(0, 0.5))
    ),
}
KINDS = (*COLUMNS, "all types")


def independent(kind, rows, columns, seed):
    rng = np.random.default_rng([seed, rows, columns, KINDS.index(kind)])
    kinds = rng.choice(list(COLUMNS), columns) if kind == "all types" else [kind] * columns
    return pd.DataFrame({f"v{at}": COLUMNS[own](rng, rows) for at, own in enumerate(kinds)})


def with_measurements(frame, edges, count, seed):
    """A categorical network with `count` more columns, each a noisy sum of one or two others."""
    rng = np.random.default_rng(seed)
    frame, edges, names = frame.copy(), list(edges), sorted(frame.columns[frame.nunique() > 1])
    for number in range(count):
        name, total = f"measured{number}", rng.normal(size=len(frame))
        for parent in rng.choice(names, rng.integers(1, 3), replace=False).tolist():
            codes, levels = pd.factorize(frame[parent], sort=True)
            total += rng.permutation(np.linspace(-1, 1, len(levels)))[codes]
            edges.append((parent, name))
        frame[name] = total
    return frame, edges


def interacting(variables, rows, seed, *, continuous):
    """A mixed network whose categories depend on each other through full tables."""
    rng = np.random.default_rng(seed)
    parents = random_parents(variables, 3, 4, rng)
    sizes = rng.integers(2, 5, variables) * (rng.random(variables) >= continuous)
    values = []
    for size, given in zip(sizes, parents, strict=True):
        shape = [sizes[parent] for parent in given if sizes[parent]]
        cell = tuple(values[parent] for parent in given if sizes[parent])
        if size:
            total = np.log(rng.dirichlet(np.full(size, 0.7), shape or ()))[cell]
            total = total + rng.gumbel(size=(rows, size))
        else:
            shifts = [rng.permutation(np.linspace(-0.7, 0.7, width)) for width in shape]
            total = rng.normal(size=(rows, 1))
            total[:, 0] += sum(shift[codes] for shift, codes in zip(shifts, cell, strict=True))
        for parent in (parent for parent in given if not sizes[parent]):
            slopes = rng.permutation(np.linspace(-1, 1, max(size, 2)))[: max(size, 1)]
            total += np.outer(values[parent], slopes * rng.uniform(0.3, 0.9))
        values.append(total.argmax(axis=1) if size else total[:, 0] / total.std())
    names = [f"v{number}" for number in rng.permutation(variables)]
    columns = zip(names, values, sizes, strict=True)
    frame = pd.DataFrame({n: [f"s{c}" for c in own] if size else own for n, own, size in columns})
    edges = [(names[parent], names[v]) for v, given in enumerate(parents) for parent in given]
    return frame.sort_index(axis=1), edges
