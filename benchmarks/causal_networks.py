"""Simulated networks of kinds that are hard for structure learners. The seed draws the graph."""

import numpy as np
import pandas as pd

from edgewise.simulate.networks import random_network, random_parents


def simulated(kind, variables, rows, seed, **settings):
    """A frame with text for its categories, and the true edges."""
    network = random_network(kind, variables, rows, seed=seed, **settings)
    frame, edges = network.data, network.truth
    labelled = frame.select_dtypes("category").columns
    return frame.astype(dict.fromkeys(labelled, object)), list(edges.itertuples(index=False))


def additive(variables, rows, seed, *, degree, levels, effect, ordered=False):
    """Each variable is a multinomial logit in its parents, or with `ordered` a binned sum."""
    rng = np.random.default_rng(seed)
    parents = random_parents(variables, degree, 8, rng)
    sizes = rng.integers(levels[0], levels[1] + 1, variables)
    codes = []
    for size, given in zip(sizes, parents, strict=True):
        if ordered:
            total = rng.normal(size=rows) + sum(
                rng.choice([-1, 1]) * rng.uniform(*effect) * codes[p] / codes[p].std()
                for p in given
            )
            codes.append(pd.cut(total, size, labels=False))
            continue
        utility = rng.gumbel(size=(rows, size)) + rng.normal(0, 0.5, size)
        for parent in given:
            table = rng.normal(size=(sizes[parent], size))
            table -= table.mean(axis=0)
            table -= table.mean(axis=1, keepdims=True)
            utility += (table / table.std() * rng.uniform(*effect))[codes[parent]]
        codes.append(utility.argmax(axis=1))
    names = [f"v{number}" for number in rng.permutation(variables)]
    frame = pd.DataFrame(
        {name: [f"s{c}" for c in own] for name, own in zip(names, codes, strict=True)}
    )
    edges = [(names[parent], names[v]) for v, given in enumerate(parents) for parent in given]
    return frame.sort_index(axis=1), edges


KINDS = {
    "dozens of levels": lambda seed: simulated(
        "categorical", 30, 5000, seed, levels=(10, 40), max_parents=2, concentration=0.2
    ),
    "binned measurements": lambda seed: additive(
        30, 5000, seed, degree=3, levels=(5, 30), effect=(0.7, 2), ordered=True
    ),
    "sparse tables": lambda seed: simulated(
        "categorical", 50, 500, seed, levels=(2, 6), concentration=0.1
    ),
    "faint parents": lambda seed: additive(
        40, 5000, seed, degree=6, levels=(2, 3), effect=(0.08, 0.25)
    ),
    "dense Gaussian": lambda seed: simulated("gaussian", 50, 1000, seed, degree=8, max_parents=12),
}
