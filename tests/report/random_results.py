"""Random results of any size, with the engines' columns."""

import numpy as np
import pandas as pd

from edgewise.result import Result


def random_pairs(rng, sources, targets, count):
    """Distinct pairs, with a few hubs among the sources."""
    a = rng.choice(sources, 2 * count, p=(odds := rng.pareto(1.5, len(sources))) / odds.sum())
    pairs = pd.DataFrame({"a": a, "b": rng.choice(targets, 2 * count)})
    return pairs[pairs.a < pairs.b].drop_duplicates().head(count).to_numpy()


def causal_result(size, count, seed=0):
    rng = np.random.default_rng(seed)
    names = np.array([f"variable{k}" for k in range(size)], dtype=object)
    pairs = np.unique(np.sort(rng.integers(size, size=(2 * count, 2))), axis=0)
    pairs = rng.permutation(pairs[pairs[:, 0] < pairs[:, 1]])[:count]
    weight = rng.uniform(-1, 1, count)
    edges = pd.DataFrame({"source": names[pairs[:, 0]], "target": names[pairs[:, 1]]}).assign(
        kind="directed", weight=weight, strength=abs(weight), votes=rng.uniform(0.4, 1, count)
    )
    for member in ("pc", "epc", "ges", "mwst", "k2", "lingam"):
        edges[f"vote_{member}"] = rng.choice(["forward", "undecided", "none"], count)
    return Result("causal", pd.DataFrame({"name": names, "type": "continuous"}), edges)


def layers_result(count, seed=0):
    rng = np.random.default_rng(seed)
    sizes = {"snps": count // 5, "genes": count // 10, "traits": 20}
    nodes = pd.DataFrame(
        [(f"{layer[:-1]}{k}", layer) for layer, size in sizes.items() for k in range(size)],
        columns=["name", "layer"],
    )
    snps, genes, traits = (np.flatnonzero(nodes.layer == layer) for layer in sizes)
    nodes["module"] = pd.Series(rng.integers(1, 60, len(genes)), genes, dtype="Int64")
    nodes.loc[: genes[-1], "chromosome"] = rng.integers(1, 23, genes[-1] + 1).astype(str)
    nodes.loc[: genes[-1], "position"] = rng.integers(10**8, size=genes[-1] + 1)
    parts = [(snps, genes, 0.39), (genes, traits, 0.01)]
    pairs = [random_pairs(rng, a, b, int(share * count)) for a, b, share in parts]
    pairs.append(random_pairs(rng, genes, genes, 2 * count))
    a, b = np.vstack(pairs)[:count].T
    name, layer = nodes.name.to_numpy(), nodes.layer.to_numpy()
    weight = rng.normal(0, 0.2, count)
    edges = pd.DataFrame({"source": name[a], "target": name[b]}).assign(
        kind=np.where(layer[a] == layer[b], "undirected", "directed"),
        weight=weight,
        shrunk_weight=0.7 * weight,
        direct_effect=np.where(layer[a] == layer[b], np.nan, 2 * weight),
        total_effect=np.where(layer[a] == layer[b], np.nan, 2.3 * weight),
    )
    return Result("layers", nodes, edges, details={"layers": [{"name": name} for name in sizes]})
