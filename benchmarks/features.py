"""Time and peak memory of every feature, through each interface, on three sizes of input."""

import sys
import tempfile
import threading
from contextlib import chdir, contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import edgewise as ew
from benchmarks.common import clocked, measured, measured_command, print_table, run_sections
from edgewise.simulate.networks import lucas, random_network
from edgewise.simulate.studies import genetic_study

SEED = 41
# Variables and rows of a table; SNPs and genes of a study. The last has ten times the cells.
SIZES = {
    "small": ((15, 500), (300, 20)),
    "large": ((80, 5_000), (4_000, 100)),
    "10 × large": ((250, 16_000), (40_000, 1_000)),
}
SAMPLES = 300
LAYERS = {name: f"{name}.csv" for name in ("snps", "genes", "traits")}
LAYER_ARGUMENTS = [f"{name}={file}" for name, file in LAYERS.items()]
ALPHAS = {"alpha_within": 0.3, "alpha_between": 0.6}
CAUSAL = [
    *((kind, {}) for kind in ("categorical", "gaussian", "nongaussian", "mixed", "incomplete")),
    ("mixed", {"target": "outcome"}),
    ("mixed", {"knowledge": "knowledge.txt"}),
    ("set", {"intervention": "set"}),
    ("categorical", {"bootstrap": 5}),
    ("mixed", {"hidden": True}),
    ("gaussian", {"lags": 1}),
    ("categorical", {"effort": 3}),
    ("categorical", {"preset": "paper"}),
    *(("mixed", {"method": name}) for name in ("pc", "epc", "ges", "mwst", "k2")),
    ("mixed", {"method": "lingam", "scope": "local"}),
]
CHAINS = [
    {},
    ALPHAS,
    {"covariates": "covariates.csv"},
    {"graph": "snps->genes,snps->traits,genes->traits"},
    {"selection": "holdout"},
    {"selection": "cv"},
    {"bootstrap": 5},
    {"orient": True},
    *(ALPHAS | {"solver": name} for name in ("joint", "alternating", "block")),
]
_scratch = tempfile.TemporaryDirectory()


@cache
def inputs(size):
    """A folder with the tables and the study of one size, and a result of each engine."""
    folder = Path(_scratch.name, str(list(SIZES).index(size)))
    folder.mkdir()
    with chdir(folder):
        _write_tables(*SIZES[size][0])
        _write_study(*SIZES[size][1])
    return folder


def _write_tables(variables, rows):
    rng = np.random.default_rng(SEED)
    for kind in ("categorical", "gaussian", "nongaussian", "mixed"):
        study = random_network(kind, variables, rows, seed=SEED)
        names = dict(zip(study.truth.iloc[0], ("exposure", "outcome"), strict=True))
        data = study.data.rename(columns=names).round(5)
        data.to_csv(f"{kind}.csv", index=False)
    study.truth.replace(names).to_csv("truth.csv", index=False)
    data.mask(rng.random(data.shape) < 0.1).to_csv("incomplete.csv", index=False)
    data.assign(set=rng.choice(["", *data.columns[:3]], rows)).to_csv("set.csv", index=False)
    data.to_parquet("mixed.parquet")
    Path("knowledge.txt").write_text("/knowledge\naddtemporal\n1 exposure\n2 *\n")
    for kind in ("categorical", "mixed"):
        ew.learn_causal(f"{kind}.csv", output=kind)


def _write_study(snps, genes):
    rng = np.random.default_rng(SEED)
    layers = genetic_study(SAMPLES, snps, genes, 5, seed=SEED).layers
    for name, frame in layers.items():
        frame.round(5).to_csv(LAYERS[name])
    expression = layers["genes"].round(5)
    expression[: 2 * SAMPLES // 3].to_csv("some.csv")
    expression.mask(rng.random(expression.shape) < 0.02).to_csv("gaps.csv")
    covariates = {"age": rng.normal(50, 9, SAMPLES), "batch": rng.choice(list("abc"), SAMPLES)}
    pd.DataFrame(covariates, expression.index).to_csv("covariates.csv")
    ew.learn_layers(LAYERS, output="chain")


@cache
def frame(folder, name):
    return pd.read_csv(folder / f"{name}.csv", index_col=0 if name in LAYERS else None)


@cache
def loaded(folder, name):
    return ew.load(folder / name)


def here(name):
    return frame(Path.cwd(), name)


def result(name):
    return loaded(Path.cwd(), name)


@contextmanager
def growth():
    """Yield a list whose one item becomes the most memory, in MB, that the block added."""
    process, done, peak = psutil.Process(), threading.Event(), [0.0]
    before = process.memory_info().rss

    def watch():
        while not done.wait(0.005):
            peak[0] = max(peak[0], (process.memory_info().rss - before) / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def timed_rows(feature, call=None, command=None, interface="function", prepare=None):
    """A row for the call and one for the command, with seconds (MB) at each size."""
    rows = {}
    for place, size in enumerate(SIZES):
        with chdir(inputs(size)):
            if prepare:
                prepare()
            if call:
                if place == 0:
                    call()  # Loads the kernels.
                with growth() as peak:
                    seconds = clocked(call)[1]
                rows.setdefault(interface, {})[size] = f"{seconds:.3f} ({peak[0]:.0f})"
            if command:
                seconds, megabytes = measured_command(*command)
                rows.setdefault("command", {})[size] = f"{seconds:.2f} ({megabytes:.0f})"
    return [{"feature": feature, "through": name, **cells} for name, cells in rows.items()]


def flags(settings):
    for name, value in settings.items():
        yield f"--{name.replace('_', '-')}"
        if value is not True:
            yield str(value)


def start_up():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lucas().data.to_csv("lucas.csv", index=False)
        _write_study(*SIZES["small"][1])
        causal_run = ("causal", "lucas.csv", "-o", "out", "--quiet")
        layers_run = ("layers", *LAYER_ARGUMENTS, "-o", "out", "--quiet")
        warm = {
            "`import edgewise`": partial(measured, sys.executable, "-c", "import edgewise"),
            "`edgewise --help`": partial(measured_command, "--help"),
            "`edgewise causal` on LUCAS": partial(measured_command, *causal_run),
            "`edgewise layers` on the small study": partial(measured_command, *layers_run),
        }
        figures = {name: min(run() for _ in range(4)) for name, run in warm.items()}
        for run in (causal_run, layers_run):
            empty = {"NUMBA_CACHE_DIR": str(Path(folder, run[0]))}
            figures[f"the first `edgewise {run[0]}`"] = measured_command(*run, env=empty)
    rows = [{"run": name, "seconds": s, "peak MB": mb} for name, (s, mb) in figures.items()]
    print_table("Start-up", rows)


def reading():
    rows = []
    for file in ("mixed.csv", "mixed.parquet", "snps.csv"):
        rows += timed_rows(f"inspect {file}", partial(ew.inspect, file), ["inspect", file])
    print_table("Reading and the audit: seconds (MB)", rows)


def causal():
    rows = []
    for kind, settings in CAUSAL:
        rows += timed_rows(
            " ".join([kind, *flags(settings)]),
            lambda kind=kind, settings=settings: ew.learn_causal(here(kind), **settings),
            ["causal", f"{kind}.csv", "-o", "out", "--quiet", *flags(settings)],
            prepare=partial(here, kind),
        )
    for function in (ew.relevances, ew.parents_and_children, ew.markov_blanket):
        rows += timed_rows(function.__name__, lambda f=function: f(here("mixed"), "outcome"))
    rows += timed_rows("MarkovBlanketSelector", _select, interface="estimator")
    print_table("The causal engine: seconds (MB)", rows)


def _select():
    data = here("gaussian")
    return ew.MarkovBlanketSelector().fit(data.drop(columns="outcome"), data["outcome"])


def layers():
    cases = [(" ".join(flags(settings)) or "default", LAYERS, settings) for settings in CHAINS]
    cases += [
        ("a third lack genes", LAYERS | {"genes": "some.csv"}, {}),
        ("2% of cells missing", LAYERS | {"genes": "gaps.csv"}, {}),
        ("genes → traits --fit-root", dict(list(LAYERS.items())[1:]), {"fit_root": True}),
    ]
    rows = []
    for name, files, settings in cases:
        arguments = [f"{layer}={file}" for layer, file in files.items()]
        rows += timed_rows(
            name.replace(" ".join(flags(ALPHAS)), "given alphas"),
            partial(ew.learn_layers, files, **settings),
            ["layers", *arguments, "-o", "out", "--quiet", *flags(settings)],
        )
    fits = {
        "ConditionalGGM": lambda: ew.ConditionalGGM(**ALPHAS).fit(here("snps"), here("genes")),
        "GraphicalLasso": lambda: ew.GraphicalLasso(0.3).fit(here("genes")),
        "SparseRegression": lambda: ew.SparseRegression(**ALPHAS).fit(here("snps"), here("genes")),
    }
    for name, fit in fits.items():
        rows += timed_rows(name, fit, interface="estimator", prepare=partial(here, "snps"))
    print_table("The layers engine: seconds (MB)", rows)


def results():
    given = {name: LAYERS[name] for name in ("snps", "traits")}
    features = {
        "effect": (
            lambda: result("mixed").effect("exposure", "outcome"),
            ["effect", "mixed", "exposure", "outcome"],
        ),
        "compare": (partial(ew.compare, "truth.csv", "mixed"), ["compare", "truth.csv", "mixed"]),
        "predict genes": (
            lambda: result("chain").predict(given, layer="genes", return_std=True),
            ["predict", "chain", *LAYER_ARGUMENTS[::2], "--layer", "genes", "-o", "new.csv"],
        ),
        "log_likelihood": (lambda: result("chain").log_likelihood(LAYERS),),
        "sample": (lambda: result("chain").sample({"snps": LAYERS["snps"]}),),
        "effects": (lambda: result("chain").effects("snps", "traits"),),
        "mediation": (lambda: result("chain").mediation("snps", "traits", by="module"),),
        "moralized": (lambda: result("chain").moralized(),),
        "save, with the report": (lambda: result("chain").save("copy"),),
        "load": (partial(ew.load, "chain"),),
        "plot": (lambda: result("mixed").plot().savefig("figure.png"),),
        "to_networkx": (lambda: result("chain").network.to_networkx(),),
    }
    for name in ("graphml", "dot", "dagitty", "tetrad", "bnlearn", "bif"):
        features[f"export {name}"] = (
            lambda name=name: result("categorical").export(name),
            ["export", "categorical", "--format", name, "-o", "graph"],
        )
    rows = [row for name, ways in features.items() for row in timed_rows(name, *ways)]
    print_table("Using a result: seconds (MB)", rows)


if __name__ == "__main__":
    run_sections(__doc__, start_up, reading, causal, layers, results)
