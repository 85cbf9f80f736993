"""The kernels must give the same edges as plain Python and compiled."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd

import edgewise as ew
from edgewise.simulate.networks import random_network
from edgewise.simulate.studies import genetic_study


def edges_by_case():
    rng = np.random.default_rng(0)
    tables = {
        kind: random_network(kind, 6, 300, seed=3).data for kind in ("categorical", "gaussian")
    }
    # Regressions pass over the rows many times, so their tables are small.
    x, noise = rng.normal(size=(2, 120))
    tables["mixed"] = pd.DataFrame({"v0": x, "v1": np.exp(x * x / 2 + noise / 2)})
    tables["mixed"]["v2"] = np.digitize(x + rng.normal(size=120), [-1, 0, 1])
    tables["mixed"]["v3"] = np.where(tables["mixed"]["v2"] + rng.normal(size=120) > 1.5, "a", "b")
    tables |= {f"gappy {k}": t.mask(rng.random(t.shape) < 0.05) for k, t in tables.items()}
    tables["many levels"] = random_network("categorical", 5, 600, levels=(7, 9), seed=1).data
    results = {name: ew.learn_causal(t, threads=1, arrows="all") for name, t in tables.items()}
    results["confidence"] = ew.learn_causal(tables["gaussian"], threads=1)
    for name, settings in {
        "paper": {"preset": "paper"},
        "ges": {"method": "ges"},
        "pc": {"method": "pc"},
        "hidden": {"hidden": True},
        "target": {"target": "v1", "knowledge": ew.Knowledge(tiers=[["v2"], ["*"]])},
    }.items():
        for kind in ("categorical", "gaussian"):
            table = tables[kind]
            results[f"{name} {kind}"] = ew.learn_causal(table, threads=1, arrows="all", **settings)
    layers = genetic_study(120, 12, 6, 2).layers
    for solver in ("column", "joint", "alternating", "block"):
        results[solver] = ew.learn_layers(layers, solver=solver, threads=1)
    genes = layers["genes"][:100]
    gappy = layers | {"genes": genes.mask(rng.random(genes.shape) < 0.05)}
    results["EM"] = ew.learn_layers(gappy, threads=1)
    alike = rng.normal(size=(60, 1)) + 0.15 * rng.normal(size=(60, 12))
    results["strong correlations"] = ew.learn_layers(
        {"genes": pd.DataFrame(alike).add_prefix("g")}, alpha_within=0.05, threads=1
    )
    return {
        name: result.edges[["source", "target", "kind"]].to_numpy().tolist()
        for name, result in results.items()
    }


def test_the_edges_are_the_same_with_the_jit_off():
    plain = subprocess.run(
        [sys.executable, __file__],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert plain.returncode == 0, plain.stderr
    compiled = edges_by_case()
    assert sum(map(len, compiled.values())) > 5 * len(compiled)
    assert json.loads(plain.stdout) == compiled


if __name__ == "__main__":
    print(json.dumps(edges_by_case()))
