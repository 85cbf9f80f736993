"""Mixed and incomplete tables, experiments, hidden causes and time."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import edgewise as ew
from benchmarks import causal_peers as peers
from benchmarks.common import clocked, print_table, problems, run_sections, shared_folder
from benchmarks.epidemiology_studies import (
    SHAPES,
    hide_common_causes,
    tiered_with_hidden_causes,
    time_series,
    unrelated_series,
)
from edgewise.simulate.networks import random_network
from tests.causal.networks import interacting, with_measurements

SEEDS = range(5)


def sample(name, seed=0, rows=None):
    return problems("causal", "generate").sample(name, rows, seed)


def judge(truth, edges):
    return problems("causal", "judge").judge(truth, edges)


def triples(edges):
    return list(edges[["source", "target", "kind"]].itertuples(index=False, name=None))


def learn(frame, **settings):
    return triples(ew.learn_causal(frame, arrows="all", **settings).edges)


def timed_learn(frame, repeats=3, **settings):
    return clocked(lambda: learn(frame, **settings), repeats=repeats)


def real_study(name, file):
    folder = shared_folder() / "data" / name
    truth = pd.read_csv(folder / "true_edges.csv").itertuples(index=False, name=None)
    return pd.read_csv(folder / file), list(truth)


def with_missing(frame, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < 0.1)


def half_exponentiated(frame):
    return frame.assign(**{name: np.exp(frame[name]) for name in frame.columns[::2]})


def means(rows):
    return {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}


def tables():
    rows = []
    for name, change, alter in [
        ("mixed60", "none", pd.DataFrame.copy),
        ("mixed60", "10% of cells missing", with_missing),
        ("gauss100", "none", pd.DataFrame.copy),
        ("gauss100", "half exponentiated", half_exponentiated),
        ("nongauss50", "none", pd.DataFrame.copy),
    ]:
        runs = []
        for frame, truth in (sample(name, seed) for seed in SEEDS):
            edges = ew.learn_causal(alter(frame), arrows="all").edges
            runs.append(
                judge(truth, triples(edges))
                | {"undirected": (edges["kind"] == "undirected").sum()}
                | {"by noise": (edges["reason"] == "non-gaussian").sum()}
            )
        each = {"SHD": "shd", "SHD from the DAG": "dag_shd", "undirected": "undirected"}
        each["directed by noise"] = "by noise"
        rows.append(
            {"problem": name, "change": change, "mean skeleton F1": means(runs)["skeleton_f1"]}
            | {title: ", ".join(str(run[key]) for run in runs) for title, key in each.items()}
        )
    print_table("Mixed, incomplete and skewed tables, on seeds 0 to 4", rows)


def measurements():
    """Mostly categorical tables, whose effects interact."""
    studies = {
        f"{name} and {count} measurements": lambda seed, name=name, count=count: with_measurements(
            *sample(name, seed), count, seed
        )
        for name, count in [
            ("alarm", 4),
            ("alarm", 20),
            ("child", 6),
            ("hepar2", 4),
            ("win95pts", 4),
        ]
    } | {
        f"random, {share:.0%} continuous": partial(interacting, 40, 3000, continuous=share)
        for share in (0.1, 0.3, 0.6)
    }
    rows = []
    for name, draw in studies.items():
        runs = []
        for frame, truth in map(draw, range(100, 105)):
            edges, seconds = timed_learn(frame)
            runs.append({"SHD": judge(truth, edges)["shd"], "seconds": seconds})
            if peers.installed("bnlearn"):
                edges, seconds = peers.bnlearn(frame)
                runs[-1] |= {"hc SHD": judge(truth, edges)["shd"], "hc seconds": seconds}
        rows.append({"problem": name} | means(runs))
    print_table("Categories that interact, beside measurements: means of five seeds", rows)


def sachs():
    frame, truth = real_study("sachs", "interventional_5400.csv")
    found = {
        "edgewise, without the column": learn(frame.drop(columns="INT")),
        "edgewise, `--intervention INT`": learn(frame, intervention="INT"),
    }
    if peers.installed("bnlearn"):
        text = frame.astype(str)
        prepare = """
            set <- sapply(1:11, function(v) which(data$V12 == v)); data <- data[1:11]
            names(set) <- names(data); set <- set[lengths(set) > 0]
            climb <- function(start)
                tabu(data, start, score = "mbde", exp = set, iss = 10, tabu = 50)
        """
        averaged = """averaged.network(custom.strength(
            lapply(random.graph(names(data), 200, "melancon", burn.in = 1e5, every = 100), climb),
            names(data), cpdag = FALSE))"""
        for title, call in {
            "bnlearn `hc`, without the column": "cpdag(hc(data))",
            "bnlearn `hc`, score `mbde`": 'hc(data, score = "mbde", exp = set)',
            "bnlearn `tabu`, score `mbde`, averaged over 200 starts": averaged,
        }.items():
            found[title] = peers.bnlearn(text, call, prepare)[0]
    rows = []
    for title, edges in found.items():
        arcs = problems("causal", "judge").to_arcs(edges)
        arrows = {arc for arc in arcs if arc[::-1] not in arcs}
        scores = judge(truth, edges)
        rows.append(
            {"learner": title, "edges": scores["learned_edges"]}
            | {"true directed": len(arrows & set(truth))}
            | {"reversed": len(arrows & {edge[::-1] for edge in truth})}
            | {"SHD from the DAG": scores["dag_shd"]}
        )
    print_table("Sachs's interventional data, against the 20 consensus edges", rows)


def speed():
    alarm, mixed, gauss = (sample(name)[0] for name in ("alarm", "mixed60", "gauss100"))
    clean = random_network("gaussian", *mixed.shape[::-1]).data
    long, counted = (random_network(kind, 50, 300_000).data for kind in ("gaussian", "categorical"))
    survey = interacting(50, 300_000, 0, continuous=0.3)[0]
    survey = survey.astype(dict.fromkeys(survey.select_dtypes(object), "category"))
    rows = []
    for title, frame, beside, plain in [
        ("mixed60", mixed, "60 × 3,000 continuous", clean),
        ("mixed60, 10% missing", with_missing(mixed), "mixed60", mixed),
        ("gauss100, 10% missing", with_missing(gauss), "gauss100", gauss),
        ("ALARM, 10% missing", with_missing(alarm), "ALARM", alarm),
        ("50 × 300,000 continuous, 10% missing", with_missing(long), "the same, whole", long),
        ("50 × 300,000 mixed, with interactions", survey, "the same size, categorical", counted),
    ]:
        slow, fast = timed_learn(frame)[1], timed_learn(plain)[1]
        rows.append(
            {"table": title, "seconds": slow, "clean table": beside, "its seconds": fast}
            | {"ratio": slow / fast}
        )
    rows.append(
        {"table": "ALARM, 200 resamples", "seconds": timed_learn(alarm, 1, bootstrap=200)[1]}
    )
    print_table("Time", rows)


def _differences(truth, edges):
    """The pairs whose edges differ in any mark, and the skeleton's F1."""
    one_way = ("directed", "partial")
    wanted, found = (
        {frozenset((a, b)): (kind, a if kind in one_way else None) for a, b, kind in graph}
        for graph in (truth, edges)
    )
    return {
        "SHD": sum(wanted.get(pair) != found.get(pair) for pair in wanted.keys() | found.keys()),
        "F1": 2 * len(wanted.keys() & found.keys()) / (len(wanted) + len(found)),
    }


def _contest(title, studies, peer_name, peer, **settings):
    """One row: the means over the studies, for us and for the peer if it is there."""
    row = {"problem": title, "true edges": float(np.mean([len(truth) for _, truth in studies]))}
    for name, learner in {
        "edgewise": lambda f: timed_learn(f, **settings),
        peer_name: peer,
    }.items():
        if learner:
            runs = [(truth, *learner(frame)) for frame, truth in studies]
            scores = means([_differences(t, edges) | {"seconds": s} for t, edges, s in runs])
            row |= {f"{name} {key}": value for key, value in scores.items()}
    return row | (
        {"faster by": row[f"{peer_name} seconds"] / row["edgewise seconds"]} if peer else {}
    )


def hidden():
    peer = peers.fci if peers.installed("causallearn") else None
    rows = []
    for name in ("alarm", "ecoli70", "magic-niab", "gauss100"):
        studies = [hide_common_causes(*sample(name, seed), 0.1, seed) for seed in range(3)]
        rows.append(_contest(name, studies, "FCI", peer, hidden=True))
    print_table("A tenth of the variables hidden: against the true PAG, means of three seeds", rows)


def hidden_tiers():
    rows = []
    for binary, size in product((False, True), (500, 5000)):
        right = []
        for seed in range(1000, 1100):
            frame, tiers, past = tiered_with_hidden_causes(18, size, seed, binary)
            edges = learn(frame, hidden=True, knowledge=ew.Knowledge(tiers=tiers))
            right += [(a, b) in past for a, b, kind in edges if kind == "directed"]
        row = {"columns": "yes/no" if binary else "continuous", "rows": size}
        rows.append(row | {"plain arrows": len(right), "right": f"{np.mean(right):.1%}"})
    print_table("Hidden causes and true tiers, on 100 random graphs", rows)


def trends():
    rows = []
    for shape in SHAPES:
        row = {"each series": shape}
        for size, period in [(60, 12), (144, 12), (1000, 7)]:
            frames = (
                unrelated_series(shape, size, seed, period=period) for seed in range(500, 540)
            )
            results = [ew.learn_causal(frame, lags=2, arrows="all").result for frame in frames]
            false = [(r.edges.source.str[:2] != r.edges.target.str[:2]).sum() for r in results]
            changed = [any(note.kind == "trend" for note in r.notes) for r in results]
            row[f"{size:,} rows"] = f"{np.mean(false):.1f} ({np.mean(changed):.0%})"
        rows.append(row)
    print_table("False edges among six unrelated series (and the share of tables changed)", rows)


def lags():
    peer = (lambda frame: peers.pcmci_plus(frame, 3)) if peers.installed("tigramite") else None
    rows = []
    for variables, times in [(5, 300), (10, 1000), (30, 1000)]:
        drawn = (time_series(variables, times, 3, seed) for seed in range(3))
        studies = [(frame, [(*edge, "directed") for edge in truth]) for frame, truth in drawn]
        rows.append(_contest(f"{variables} × {times:,}", studies, "PCMCI+", peer, lags=3))
    print_table("Time series with three lags: against the true DAG, means of three seeds", rows)


if __name__ == "__main__":
    run_sections(
        __doc__,
        tables,
        measurements,
        sachs,
        speed,
        hidden,
        hidden_tiers,
        trends,
        lags,
    )
