"""The causal default beside its peers: accuracy, speed, scale, and what each stage adds."""

import os
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

import edgewise as ew
from benchmarks import causal_peers as peers
from benchmarks.causal_networks import KINDS
from benchmarks.common import clocked, measured, print_table, problems, run_sections
from edgewise.causal import engine
from edgewise.causal.options import CausalOptions
from edgewise.causal.thresholds import CausalThresholds
from edgewise.data.tables import read_table
from edgewise.runtime.executor import Runtime
from edgewise.simulate.networks import random_network
from tests.causal.networks import KINDS as NOISE_KINDS
from tests.causal.networks import independent

DISCRETE = (
    "asia", "sachs", "child", "insurance", "alarm",
    "hailfinder", "hepar2", "win95pts", "andes", "pigs",
)  # fmt: skip
CONTINUOUS = ("ecoli70", "magic-niab", "arth150", "gauss100", "nongauss50", "gauss1000")
SHAPES = ("curved30", "gentle30", "spread30", "products30", "clinic40")
SEEDS = range(100, 105)
UNTUNED_SEEDS = range(100, 103)
# name: (module, the most variables that it finishes within about a minute, call)
DISCRETE_PEERS = {
    "bnlearn hc": ("bnlearn", 500, peers.bnlearn),
    "bnlearn tabu": ("bnlearn", 500, partial(peers.bnlearn, call="tabu(data)")),
    "bnlearn hc, BDe": ("bnlearn", 500, partial(peers.bnlearn, call="hc(data, score = 'bde')")),
    "bnlearn mmhc": ("bnlearn", 500, partial(peers.bnlearn, call="mmhc(data)")),
    "pyAgrum MIIC": ("pyagrum", 100, partial(peers.pyagrum, algorithm="MIIC")),
    "causal-learn PC": ("causallearn", 100, peers.pc),
}


def sample(name, seed=0):
    return problems("causal", "generate").sample(name, None, seed)


def judge(truth, edges):
    return problems("causal", "judge").judge(truth, edges)


def triples(edges):
    return list(edges[["source", "target", "kind"]].itertuples(index=False, name=None))


def learn(frame, **settings):
    """The best graph, with all its arrows, unless `settings` say otherwise."""
    return triples(ew.learn_causal(frame, **{"arrows": "all"} | settings).edges)


def shd(frame, truth, **settings):
    return judge(truth, learn(frame, **settings))["shd"]


def flop_shd(frame, truth, restarts):
    if not peers.installed("flopsearch"):
        return None
    return judge(truth, peers.flop(frame, restarts)[0])["shd"]


def average(values):
    values = list(values)
    return None if None in values else float(mean(values))


def with_sum(rows, label="sum"):
    first, *rest = rows[0]
    numeric = [key for key in rest if all(isinstance(row[key], int | float) for row in rows)]
    return [*rows, {first: label} | {key: sum(row[key] for row in rows) for key in numeric}]


def best_peer(frame, truth, names=DISCRETE_PEERS):
    """The least SHD of the installed peers, and whose it is."""
    if frame.dtypes.iloc[0].kind == "f":
        return flop_shd(frame, truth, 20), "FLOP, 20 restarts"
    found = [
        (judge(truth, call(frame)[0])["shd"], name)
        for name, (module, most, call) in DISCRETE_PEERS.items()
        if name in names and peers.installed(module) and frame.shape[1] <= most
    ]
    return min(found, default=(None, None))


def discrete():
    """Every peer is run, which takes a few minutes."""
    rows = []
    for name in DISCRETE:
        frame, truth = sample(name, UNTUNED_SEEDS[0])
        best, which = best_peer(frame, truth)
        rows.append(
            {"network": name, "edgewise": shd(frame, truth), "best peer": best, "which": which}
            | {"edgewise, mean of 5 seeds": average(shd(*sample(name, seed)) for seed in SEEDS)}
        )
    print_table(f"Discrete networks: SHD on seed {UNTUNED_SEEDS[0]}", with_sum(rows))


def continuous():
    rows = []
    for name in CONTINUOUS:
        samples = [sample(name, seed) for seed in SEEDS]
        restarts = 0 if name == "gauss1000" else 20
        own = average(shd(*drawn) for drawn in samples)
        flop = average(flop_shd(*drawn, restarts) for drawn in samples)
        rows.append({"problem": name, "edgewise": own, "FLOP": flop})
    table = [*with_sum(rows[:-1], "sum; FLOP with 20 restarts"), rows[-1]]
    print_table("Continuous problems: mean SHD of 5 seeds", table)


def directions():
    rows = []
    for name in ("nongauss50", "gauss100"):
        for seed in SEEDS:
            frame, truth = sample(name, seed)
            edges = ew.learn_causal(frame, arrows="all").edges
            rows.append(
                {"problem": name, "seed": seed, "DAG SHD": judge(truth, triples(edges))["dag_shd"]}
                | {"undirected": int((edges.kind == "undirected").sum())}
                | {"directed by non-Gaussian noise": int((edges.reason == "non-gaussian").sum())}
            )
    print_table("Directions from the noise", rows)


def noise():
    """Every type of column, in tables of every shape."""
    shapes = {(50, 5): 40, (50, 200): 2, (300, 7): 20, (250, 50): 4, (5000, 10): 4, (5000, 200): 1}
    rows = []
    for kind in NOISE_KINDS:
        counts = [
            len(learn(independent(kind, *shape, seed)))
            for shape, tables in shapes.items()
            for seed in range(100, 100 + tables)
        ]
        rows.append(
            {"columns": kind, "tables": len(counts)}
            | {"with any edge": int(np.count_nonzero(counts)), "most edges": max(counts)}
        )
    print_table("Independent columns", rows)


def hard_kinds():
    rows = []
    for kind, draw in KINDS.items():
        samples = [draw(seed) for seed in UNTUNED_SEEDS]
        rows.append(
            {"kind": kind, "true edges": average(len(truth) for _, truth in samples)}
            | {"edgewise": average(shd(*drawn) for drawn in samples)}
            | {"best peer": average(best_peer(*drawn)[0] for drawn in samples)}
        )
    print_table("Hard kinds of network: mean SHD of 3 graphs", rows)


def more_networks():
    """Any further BIF or JSON networks, from the folder that EDGEWISE_NETWORKS names."""
    folder = os.environ.get("EDGEWISE_NETWORKS")
    rows = []
    for path in sorted(Path(folder).iterdir()) if folder else ():
        frame, truth = sample(path, UNTUNED_SEEDS[0])
        best, which = best_peer(frame, truth, ("bnlearn hc", "bnlearn tabu", "bnlearn hc, BDe"))
        rows.append(
            {"network": path.name.split(".")[0], "true edges": len(truth)}
            | {"edgewise": shd(frame, truth), "best peer": best, "which": which}
        )
    if rows:
        print_table("More networks: SHD", rows)


def speed():
    rows = []
    for name in (*DISCRETE, "gauss1000"):
        frame, _ = sample(name, SEEDS[0])
        module, peer = (
            ("bnlearn", peers.bnlearn) if name in DISCRETE else ("flopsearch", peers.flop)
        )
        rows.append(
            {"problem": name, "variables": frame.shape[1]}
            | {"edgewise": clocked(partial(learn, frame), repeats=3)[1]}
            | {"with confidences": clocked(partial(learn, frame, arrows="stable"), repeats=2)[1]}
            | {"peer": peer(frame)[1] if peers.installed(module) else None}
        )
    rows = [*with_sum(rows[:-1]), rows[-1]]
    for row in rows:
        for label, own in (("times faster", "edgewise"), ("and with them", "with confidences")):
            row[label] = row["peer"] / row[own] if row.get("peer") else None
    print_table("Seconds, beside bnlearn's hc (discrete) and FLOP (gauss1000)", rows)


def scale():
    """Peak memory is that of a process which loads the frame and learns with confidences."""
    script = "import sys, pandas, edgewise; edgewise.learn_causal(pandas.read_pickle(sys.argv[1]))"
    rows = []
    for kind in ("gaussian", "categorical"):
        for shape in ((5000, 5000), (50, 100_000), (50, 1_000_000)):
            network = random_network(kind, *shape, seed=UNTUNED_SEEDS[0])
            truth = list(network.truth.itertuples(index=False, name=None))
            edges, two = clocked(partial(learn, network.data, threads=2))
            with tempfile.NamedTemporaryFile() as file:
                pickle.dump(network.data, file)
                file.flush()
                whole, peak = measured(sys.executable, "-c", script, file.name)
            rows.append(
                {"kind": kind, "variables × rows": "{:,} × {:,}".format(*shape)}
                | {"true edges": len(truth), "SHD": judge(truth, edges)["shd"]}
                | {"seconds": two, "process with confidences": whole, "peak MB": round(peak)}
            )
    print_table("Scale, on two threads", rows)


def ablation():
    """Each row changes one threshold, on seeds that had no part in choosing it."""
    changes = [
        {},
        {"odds_multiplier": 1.0},
        {"first_edge_cost": 0.0},
        {"least_edge_cost": 0.0},
        {"term_cost": 0.0},
        {"term_cost": 6.0},
        {"regression_gain": 1e9},
        {"regression_gain": -1e9},
        {"perturbations": False},
        {"distant_parents": False},
    ]
    shapes = problems("causal", "shapes")
    groups = {
        "hard kinds": [draw(seed) for draw in list(KINDS.values())[2:] for seed in UNTUNED_SEEDS],
        "discrete": [sample(name, seed) for name in DISCRETE[:5] for seed in UNTUNED_SEEDS],
        "linear": [sample(name, seed) for name in CONTINUOUS[:4] for seed in UNTUNED_SEEDS],
        "shapes": [shapes.sample(name, None, seed) for name in SHAPES for seed in UNTUNED_SEEDS],
        "noise": [(independent(kind, 100, 7, s), []) for kind in NOISE_KINDS for s in range(20)],
    }
    rows = [
        {"change": ", ".join(f"{key} = {value:g}" for key, value in change.items()) or "none"}
        | {
            group: sum(
                judge(truth, with_thresholds(frame, **change))["shd"] for frame, truth in own
            )
            for group, own in groups.items()
        }
        for change in changes
    ]
    print_table("Ablation: the sum of SHD", rows)


def with_thresholds(frame, arrows="all", **changes):
    with Runtime() as runtime:
        options = CausalOptions(arrows=arrows)
        return triples(
            engine.learn(read_table(frame), options, runtime, CausalThresholds(**changes)).edges
        )


if __name__ == "__main__":
    accuracy = discrete, continuous, directions, noise, hard_kinds, more_networks
    run_sections(__doc__, *accuracy, ablation, speed, scale)
