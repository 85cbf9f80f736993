"""The causal default beside its peers: accuracy, speed, scale, and what each stage adds."""

import os
import pickle
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean
from unittest import mock

import numpy as np
import pandas as pd
from edgewise.causal.reconciliation.candidates import Candidates
from edgewise.causal.reconciliation.search import Search

import edgewise as ew
from benchmarks import causal_peers as peers
from benchmarks.causal_networks import KINDS
from benchmarks.common import clocked, measured, print_table, problems, run_sections, shared_folder
from edgewise.causal import discovery
from edgewise.simulate.networks import random_network

DISCRETE = (
    "asia", "sachs", "child", "insurance", "alarm",
    "hailfinder", "hepar2", "win95pts", "andes", "pigs",
)  # fmt: skip
CONTINUOUS = ("ecoli70", "magic-niab", "arth150", "gauss100", "nongauss50", "gauss1000")
SEEDS = range(5)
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


def learn(frame, **settings):
    edges = ew.learn_causal(frame, **settings).edges
    return list(edges[["source", "target", "kind"]].itertuples(index=False, name=None))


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
    """The peers' figures are those recorded with the problems, on seed 0."""
    recorded = pd.read_csv(shared_folder() / "problems" / "causal" / "peers.csv").dropna(
        subset="shd"
    )
    rows = []
    for name in DISCRETE:
        own = [shd(*sample(name, seed)) for seed in SEEDS]
        best = recorded[recorded.problem == name].nsmallest(1, "shd").iloc[0]
        rows.append(
            {"network": name, "edgewise": own[0], "best peer": int(best.shd), "which": best.peer}
            | {"edgewise, mean of 5 seeds": average(own)}
        )
    print_table("Discrete networks: SHD on seed 0", with_sum(rows))


def another_seed():
    """Every peer is run, which takes a few minutes."""
    rows = []
    for name in DISCRETE:
        frame, truth = sample(name, UNTUNED_SEEDS[0])
        best, which = best_peer(frame, truth)
        rows.append(
            {"network": name, "edgewise": shd(frame, truth), "best peer": best, "which": which}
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
            edges = ew.learn_causal(frame).edges
            triples = edges[["source", "target", "kind"]].itertuples(index=False, name=None)
            rows.append(
                {"problem": name, "seed": seed, "DAG SHD": judge(truth, triples)["dag_shd"]}
                | {"undirected": int((edges.kind == "undirected").sum())}
                | {"directed by non-Gaussian noise": int((edges.reason == "non-gaussian").sum())}
            )
    print_table("Directions from the noise", rows)


def independent():
    draws = {
        "normal": lambda rng, shape: rng.normal(size=shape),
        "2 levels": lambda rng, shape: rng.choice(list("ab"), shape),
        "4 uneven levels": lambda rng, shape: rng.choice(
            list("abcd"), shape, p=[0.6, 0.25, 0.1, 0.05]
        ),
    }
    rows = [
        {"columns": kind}
        | {
            f"{size:,} rows": max(
                len(
                    learn(
                        pd.DataFrame(draw(np.random.default_rng(seed), (size, 200))).add_prefix("v")
                    )
                )
                for seed in SEEDS
            )
            for size in (200, 1000, 5000)
        }
        for kind, draw in draws.items()
    ]
    print_table("200 independent columns: the most edges in 5 seeds", rows)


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
        frame, _ = sample(name)
        module, peer = (
            ("bnlearn", peers.bnlearn) if name in DISCRETE else ("flopsearch", peers.flop)
        )
        rows.append(
            {"problem": name, "variables": frame.shape[1]}
            | {"edgewise": clocked(partial(learn, frame), repeats=3)[1]}
            | {"one thread": clocked(partial(learn, frame, threads=1), repeats=2)[1]}
            | {"peer": peer(frame)[1] if peers.installed(module) else None}
        )
    rows = [*with_sum(rows[:-1]), rows[-1]]
    for row in rows:
        row["times faster"] = row["peer"] / row["edgewise"] if row.get("peer") else None
    print_table("Seconds, beside bnlearn's hc (discrete) and FLOP (gauss1000)", rows)


def scale():
    """Peak memory is that of a process which loads the frame and learns from it."""
    script = "import sys, pandas, edgewise; edgewise.learn_causal(pandas.read_pickle(sys.argv[1]))"
    rows = []
    for kind in ("gaussian", "categorical"):
        for shape in ((5000, 5000), (50, 100_000), (50, 1_000_000)):
            network = random_network(kind, *shape, seed=UNTUNED_SEEDS[0])
            truth = list(network.truth.itertuples(index=False, name=None))
            edges, two = clocked(partial(learn, network.data, threads=2), repeats=2)
            one = clocked(partial(learn, network.data, threads=1))[1]
            with tempfile.NamedTemporaryFile() as file:
                pickle.dump(network.data, file)
                file.flush()
                peak = measured(sys.executable, "-c", script, file.name)[1]
            rows.append(
                {"kind": kind, "variables × rows": "{:,} × {:,}".format(*shape)}
                | {"true edges": len(truth), "SHD": judge(truth, edges)["shd"]}
                | {"seconds": two, "one thread": one, "ratio": one / two, "peak MB": round(peak)}
            )
    print_table("Scale, on two threads", rows)


def ablation():
    """Each row takes one part away, by patching it out."""
    reconcile, ranked = discovery.reconcile, Candidates.ranked

    def unvoted(*arguments, order, arcs, **settings):
        return reconcile(*arguments, **settings)

    def unscreened(self, parents):
        return ranked(self, np.full_like(parents, -1))

    no_votes = mock.patch.object(discovery, "reconcile", unvoted)
    no_kicks = mock.patch.object(Search, "_kick", lambda *_: False)
    no_leaps = mock.patch.object(Search, "leap", lambda _: False)
    variants = {
        "the default": ((), {}),
        "effort 4": ((), {"effort": 4}),
        "no second screen, given the parents": (
            [mock.patch.object(Candidates, "ranked", unscreened)],
            {},
        ),
        "no committee: a random start": ([no_votes], {}),
        "no leaps": ([no_leaps], {}),
        "no kicks": ([no_kicks], {}),
        "descent alone": ([no_kicks, no_leaps], {}),
        "descent alone, from a random start": ([no_kicks, no_leaps, no_votes], {}),
        "no reconciliation: the votes": ((), {"method": "committee"}),
    }
    seeds = SEEDS[:3]
    groups = {"discrete": DISCRETE, "continuous": CONTINUOUS}
    samples = {
        group: [sample(n, s) for n in names for s in seeds] for group, names in groups.items()
    }
    rows = []
    for variant, (patches, settings) in variants.items():
        with ExitStack() as stack:
            for patch in patches:
                stack.enter_context(patch)
            rows.append(
                {"variant": variant}
                | {
                    group: sum(_judged(*one, settings) for one in drawn) / len(seeds)
                    for group, drawn in samples.items()
                }
            )
    print_table("Ablation: the sum of SHD, as a mean of 3 seeds", rows)


def _judged(frame, truth, settings):
    edges = [
        (a, b, kind.replace("two-way", "undirected")) for a, b, kind in learn(frame, **settings)
    ]
    return judge(truth, edges)["shd"]


if __name__ == "__main__":
    accuracy = (
        discrete,
        another_seed,
        continuous,
        directions,
        independent,
        hard_kinds,
        more_networks,
    )
    run_sections(__doc__, *accuracy, ablation, speed, scale)
