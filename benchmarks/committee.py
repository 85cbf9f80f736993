"""The committee of Mwebaze and Quinn: its members, thresholds, weights, and target mode."""

from dataclasses import replace
from functools import cache, partial
from itertools import product
from statistics import fmean

import numpy as np
import pandas as pd

import edgewise as ew
from benchmarks.common import clocked, print_table, problems, run_sections, shared_folder
from edgewise.causal.committee.voting import vote
from edgewise.causal.constraints import constrain
from edgewise.causal.engine import learn
from edgewise.causal.neighbourhoods.find import find_neighbourhoods
from edgewise.causal.options import MEMBER_NAMES, CausalOptions
from edgewise.causal.paper import without_reconciliation
from edgewise.causal.statistics.sample import encode
from edgewise.data.tables import read_table
from edgewise.graphs.compare import arcs_of, compare, confusion
from edgewise.graphs.equivalence import cpdag
from edgewise.graphs.locanet import locanet
from edgewise.graphs.pdag import Pdag
from edgewise.runtime.executor import Runtime
from edgewise.simulate.networks import lucas, random_network

SEEDS = range(5)
PAPER_NETWORKS = ("lucas", "alarm", "asia", "insurance", "hailfinder")
EQUAL = dict.fromkeys(MEMBER_NAMES, 1.0)


best_graph = partial(ew.learn_causal, arrows="all")


def _local(member):
    return {"preset": "paper", "method": member, "scope": "local"}


# Each row of the paper's Table 1: the settings, and the published scores on PAPER_NETWORKS.
TABLE_1 = {
    "PC, local": (_local("pc"), (1.91, 2.43, 2.08, 2.81, 1.79)),
    "EPC": (_local("epc"), (0.91, 0.57, 2.94, 2.20, 2.20)),
    "GES": (_local("ges"), (1.86, 1.50, 2.96, 3.38, 2.58)),
    "MWST": (_local("mwst"), (2.86, 2.21, 1.70, 2.70, 1.68)),
    "K2": (_local("k2"), (2.18, 2.10, 1.78, 2.15, 1.79)),
    "LiNGAM": (_local("lingam"), (1.73, 1.93, 1.38, 2.81, 1.43)),
    "committee (`paper`)": ({"preset": "paper"}, (1.65, 1.07, 2.86, 2.46, 2.39)),
    "committee, both ends counted together": ({"preset": "paper", "method": "committee"}, None),
    "PC, global": ({"method": "pc"}, (2.91, 2.72, 3.29, 2.81, 2.73)),
    "default": ({}, None),
}


@cache
def _problem(name, seed):
    if name == "lucas":
        study = lucas(2000, seed=seed)
        return study.data, study.truth
    data, truth = problems("causal", "generate").sample(name, seed=seed)
    return data.astype("category") if data.dtypes.eq(object).all() else data, truth


def _judged(name, judge, **settings):
    """The judge's verdict on each seed's graph."""
    samples = (_problem(name, seed) for seed in SEEDS)
    return [judge(truth, best_graph(data, **settings).edges) for data, truth in samples]


def _class_of(truth):
    return problems("causal", "judge").cpdag(arcs_of(truth))


def table1():
    rows, sums = [], {}
    for method, (settings, published) in TABLE_1.items():
        scores = [fmean(_judged(name, locanet, **settings)) for name in PAPER_NETWORKS]
        sums[method] = sum(scores)
        cells = [f"{score:.2f}" for score in (*scores, sum(scores))]
        if published:
            theirs = (*published, sum(published))
            cells = [f"{cell} ({score:.2f})" for cell, score in zip(cells, theirs, strict=True)]
        rows.append(dict(zip(("method", *PAPER_NETWORKS, "sum"), (method, *cells), strict=True)))
    floors = [
        locanet(truth, _class_of(truth)) for truth in (_problem(n, 0)[1] for n in PAPER_NETWORKS)
    ]
    cells = ("the true equivalence class", *(f"{score:.2f}" for score in (*floors, sum(floors))))
    rows.append(dict(zip(rows[0], cells, strict=True)))
    print_table("LOCANET over all targets (published in brackets)", rows)
    print(f"\ndefault / paper: {sums['default'] / sums['committee (`paper`)']:.2f}")
    counts = sum(_judged("alarm", confusion, preset="paper")) / len(SEEDS)
    print_table("`paper` on ALARM: true against learned", counts.reset_index().to_dict("records"))


def thresholds():
    rows = []
    for threshold in (0.5, 0.6, 0.7, 0.8, 1.0):
        row = {"threshold": threshold}
        for label, settings in (
            ("paper", {"preset": "paper"}),
            ("weighted", {"method": "committee"}),
        ):
            settings = {**settings, "threshold": threshold}
            counts = sum(sum(_judged(name, confusion, **settings)) for name in PAPER_NETWORKS)
            right, claimed = counts.loc["cause", "cause"], counts["cause"].sum()
            if label == "paper":  # A two-way edge claims both arrows.
                right += counts.loc["cause", "undecided"]
                claimed += counts["undecided"].sum()
            row[f"{label}: precision"] = right / claimed
            row[f"{label}: recall"] = right / counts.loc["cause"].sum()
        rows.append(row)
    print_table("Arrows as the threshold rises, pooled over the five networks", rows)


def weights():
    def both(truth, edges):
        return locanet(truth, edges), compare(truth, edges).shd

    rows = []
    names = [name for name in problems("causal", "generate").DEFAULT_ROWS if name != "gauss1000"]
    for name in ("lucas", *names):
        plain = np.mean(_judged(name, both, method="committee", weights=EQUAL), axis=0)
        fitted = np.mean(_judged(name, both, method="committee"), axis=0)
        rows.append((name, plain[0], fitted[0], plain[1], fitted[1]))
    rows.append(("sum", *np.sum([row[1:] for row in rows], axis=0)))
    header = ("network", "LOCANET, plain", "LOCANET, weighted", "SHD, plain", "SHD, weighted")
    print_table("Plain majority against weights", [dict(zip(header, r, strict=True)) for r in rows])


def _wide(kind, seed):
    """The shapes of the challenge's REGED and SIDO."""
    if kind == "gaussian":
        return random_network(kind, 1000, 500, degree=4, seed=seed)
    study = random_network(kind, 5000, 12_000, degree=4, levels=(2, 2), seed=seed)
    codes = {name: column.cat.codes for name, column in study.data.items()}
    return replace(study, data=pd.DataFrame(codes))


def _near(edges, target):
    return edges[(edges.source == target) | (edges.target == target)]


def _targets(study, count):
    """The variable with the most neighbours, and then others at random."""
    degrees = pd.concat([study.truth.source, study.truth.target]).value_counts()
    degrees = degrees[study.data[degrees.index].nunique() > 1]
    return [degrees.idxmax(), *degrees.sort_index().sample(count - 1, random_state=0).index]


def target_accuracy():
    rows = []
    for kind in ("gaussian", "categorical"):
        study = _wide(kind, seed=11)
        table, targets = read_table(study.data), _targets(study, 40)
        with Runtime() as runtime:
            whole = learn(table, CausalOptions(), runtime).edges
            local = {t: learn(table, CausalOptions(targets=(t,)), runtime).edges for t in targets}
        for run, graphs in (("one target", local), ("whole graph", dict.fromkeys(targets, whole))):
            counts = sum(
                confusion(_near(study.truth, target), _near(edges, target), [target])
                for target, edges in graphs.items()
            ).to_numpy()
            rows.append(
                {
                    "table": "{1:,} × {0:,}".format(*study.data.shape),
                    "run": run,
                    "true neighbours": counts[:2].sum(),
                    "found": counts[:2, :3].sum(),
                    "rightly directed": counts[0, 0] + counts[1, 1],
                    "wrongly directed": counts[0, 1] + counts[1, 0],
                    "spurious": counts[2, :3].sum(),
                }
            )
    print_table("Direct neighbours of 40 targets", rows)


def speed():
    def seconds(data, **settings):
        return clocked(lambda: best_graph(data, threads=2, **settings))[1]

    hailfinder = problems("causal", "generate").sample("hailfinder")[0]
    seconds(hailfinder, preset="paper")
    rows = [{"run": "`paper`, HAILFINDER", "seconds": seconds(hailfinder, preset="paper")}]
    rows.append({"run": "global PC, HAILFINDER", "seconds": seconds(hailfinder, method="pc")})
    for kind, shape in (
        ("gaussian", "1,000 continuous × 500"),
        ("categorical", "5,000 binary × 12,000"),
    ):
        study = _wide(kind, seed=12)
        hub, *others = _targets(study, 4)
        seconds(study.data, target=hub)
        typical = fmean(seconds(study.data, target=target) for target in others)
        rows.append({"run": f"a random target, {shape}", "seconds": typical})
        rows.append(
            {"run": f"the largest hub, {shape}", "seconds": seconds(study.data, target=hub)}
        )
    print_table("The learning call, warm, on two threads", rows)


def _one_factor(rows, items):
    """Thirty columns with r = 0.5, as they are or cut into answers from 1 to 5."""
    rng = np.random.default_rng(30)
    values = (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 30))) / np.sqrt(2)
    return pd.DataFrame(np.digitize(values, [-1.3, -0.5, 0.5, 1.3]) + 1 if items else values)


def _default_votes(data):
    with Runtime() as runtime:
        sample, options = encode(read_table(data).columns, runtime), CausalOptions()
        free = constrain(len(sample))

        def poll():
            found = find_neighbourhoods(sample, free, options, runtime)
            return vote(sample, found, free, options, runtime)

        return clocked(poll, repeats=3)[1]


def dense():
    def whole_call(**settings):
        return lambda data: clocked(lambda: best_graph(data, **settings), repeats=2)[1]

    runs = {"the default's neighbourhoods and votes": _default_votes}
    runs |= {f"`--method {name}`": whole_call(method=name) for name in ("ges", "pc", "committee")}
    runs["`--preset paper`"] = whole_call(preset="paper")
    tables = {
        f"{rows:,} rows{', items' * items}": _one_factor(rows, items).add_prefix("q")
        for items in (False, True)
        for rows in (500, 5000, 50_000)
    }
    rows = [
        {"run": run} | {t: time(data) for t, data in tables.items()} for run, time in runs.items()
    ]
    print_table("Seconds on thirty columns that share one factor", rows)
    cohorts = sorted((shared_folder() / "data" / "cohorts").glob("*.csv.gz"))
    seconds = {path.name.split(".")[0]: _default_votes(path) for path in cohorts}
    print_table("The default's neighbourhoods and votes on the cohorts", [seconds])


def _simulated_votes(kinds, runtime):
    """Every member's calls on random networks of many shapes, with the true arrows."""
    shapes = product(kinds, (500, 2000, 10_000), (2, 3, 4), ((2, 2), (2, 4), (2, 7)))
    for seed, (kind, rows, degree, levels) in enumerate(shapes, 1000):
        study = random_network(kind, 60, rows, degree=degree, levels=levels, seed=seed)
        sample = encode(read_table(study.data).columns, runtime)
        options = CausalOptions(method="committee", weights=EQUAL)
        votes = without_reconciliation(sample, constrain(len(sample)), options, runtime).votes
        number = {name: node for node, name in enumerate(sample.names)}
        ends = [(number.get(a), number.get(b)) for a, b in study.truth.to_numpy()]
        dag = Pdag(len(sample), [edge for edge in ends if None not in edge])
        yield votes, (_arcs(dag), _arcs(cpdag(dag)))


def _arcs(graph):
    return {(a, b) for a in range(len(graph)) for b in graph.children[a] | graph.siblings[a]}


def _errors(cases, weights):
    """Missed and spurious arcs, against the true DAG and against its equivalence class."""
    total = 0
    for votes, truths in cases:
        arcs = _arcs(replace(votes, weights=weights).graph())
        total += sum(len(arcs ^ truth) for truth in truths)
    return total


def fit():
    """Coordinate descent on a coarse grid. Only LiNGAM, which is costly, may fall silent."""
    rows, best = [], EQUAL
    for kinds in (["categorical"], ["gaussian", "mixed"], ["nongaussian"]):
        with Runtime() as runtime:
            cases = list(_simulated_votes(kinds, runtime))
        # Non-Gaussian noise changes only what LiNGAM is worth, so the others keep their weights.
        best, free = (best, ["lingam"]) if kinds == ["nongaussian"] else (EQUAL, MEMBER_NAMES[::-1])
        for name in 3 * free:
            grid = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, *((0.0, 8.0) if name == "lingam" else ()))
            trials = [best, *({**best, name: weight} for weight in grid)]
            best = min(trials, key=lambda weights: _errors(cases, weights))
        errors = {"errors, plain": _errors(cases, EQUAL), "errors, fitted": _errors(cases, best)}
        rows.append({"data": ", ".join(kinds), **best, **errors})
    print_table("Weights fitted on random networks", rows)


if __name__ == "__main__":
    run_sections(__doc__, table1, thresholds, weights, target_accuracy, speed, dense, fit)
