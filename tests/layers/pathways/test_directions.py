import numpy as np
import pandas as pd

import edgewise as ew
from tests.layers.studies import calls, frames

ARROWS = {("g0", "g1"), ("g1", "g2")}


def oriented(layers, **settings):
    return ew.learn_layers(layers, orient=True, **settings).network.tables["oriented"]


def arrows(table):
    return set(map(tuple, table.query("kind == 'directed'")[["source", "target"]].to_numpy()))


def study():
    """s3 acts on the head of g0 → g1 → g2. g3 → g4 has no anchor. s5 acts on g5, which shares a
    hidden cause with g6, and s7 acts on both g7 and g8, which share one too."""
    rng = np.random.default_rng(0)
    x, y = calls(rng, 800, 20), rng.standard_normal((800, 9))
    y[:, [0, 5, 7, 8]] += x[:, [3, 5, 7, 7]] * [1, 1, 1.5, 1.2]
    for head, tail in (0, 1), (1, 2), (3, 4):
        y[:, tail] += 0.8 * y[:, head]
    y[:, 5:] += rng.standard_normal((800, 2)).repeat(2, axis=1)
    return frames(snps=x, genes=y)


def test_only_an_anchor_directs_an_edge():
    table = oriented(study())
    directed = table.query("kind == 'directed'")
    assert arrows(table) == ARROWS
    assert len(table) == 5
    assert set(directed.anchor) == {"s3"}
    assert directed.confidence.between(0.9, 1).all()


def test_shuffled_genotypes_direct_nothing():
    layers = study()
    layers["snps"] = layers["snps"].sample(frac=1, random_state=0).set_axis(layers["genes"].index)
    assert not arrows(oriented(layers))


def test_covariates_gaps_absent_samples_and_shared_names_change_nothing():
    snps, genes = study().values()
    batch = pd.DataFrame({"batch": np.tile(["x", "y"], 400)}, genes.index)
    genes = genes.add(3.0 * (batch["batch"] == "x"), axis=0).iloc[100:].copy()
    genes.iloc[:30, 1] = np.nan
    table = oriented({"snps": snps.rename(columns={"s3": "g0"}), "genes": genes}, covariates=batch)
    assert arrows(table.replace("genes:g0", "g0")) == ARROWS


def test_the_seed_fixes_the_confidences():
    layers = {name: frame[:130] for name, frame in study().items()}
    first, again, other = (oriented(layers, seed=seed).confidence for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_a_layer_without_edges_gives_an_empty_table():
    snps, genes = study().values()
    table = oriented({"snps": snps, "genes": genes[["g2", "g3", "g6"]]})
    assert table.empty
    assert list(table.columns)[:5] == ["source", "target", "kind", "layer", "reason"]
