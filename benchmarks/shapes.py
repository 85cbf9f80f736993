"""The causal default on bent effects, clinical columns and measured data, beside its peers."""

import json
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import causal_peers as peers
from benchmarks.causal import SHAPES, UNTUNED_SEEDS, judge, learn
from benchmarks.common import (
    clocked,
    measured_command,
    print_table,
    problems,
    run_sections,
    shared_folder,
)
from edgewise.simulate.networks import random_network


def simulated():
    rows = []
    for name in (*SHAPES, "curved300", "clinic40-long"):
        seeds = UNTUNED_SEEDS if name in SHAPES else UNTUNED_SEEDS[:1]
        row = dict.fromkeys(("SHD", "from the DAG", "FLOP", "seconds"), 0)
        for seed in seeds:
            frame, truth = problems("causal", "shapes").sample(name, None, seed)
            edges, seconds = clocked(partial(learn, frame))
            found = judge(truth, edges)
            row["SHD"] += found["shd"]
            row["from the DAG"] += found["dag_shd"]
            row["seconds"] = max(row["seconds"], seconds)
            if peers.installed("flopsearch"):
                row["FLOP"] += judge(truth, peers.flop(frame, 20 * (name in SHAPES))[0])["shd"]
        rows.append({"problem": name, "seeds": len(seeds)} | row)
    print_table("Shapes: errors summed over the seeds, and the slowest run", rows)


def measured():
    data, rows = shared_folder() / "data", []
    for file in ("light_tunnel/data.csv.gz", "sachs/observational_853.csv"):
        truth = pd.read_csv((data / file).with_name("true_edges.csv")).to_numpy().tolist()
        frame = pd.read_csv(data / file)
        found = judge(truth, learn(frame))
        flop = (
            judge(truth, peers.flop(frame, 20)[0])["shd"] if peers.installed("flopsearch") else None
        )
        rows.append(
            {"study": file, "edges": found["learned_edges"], "SHD": found["shd"], "FLOP": flop}
        )
    print_table("Measured data with a known graph", rows)
    pairs, rows = pd.read_csv(data / "pairs" / "pairs.csv.gz").groupby("pair"), []
    for arrows in ("all", "stable"):
        found = [
            learn(pair.drop(columns="pair"), arrows=arrows, skip_checks=["twins"])
            for _, pair in pairs
        ]
        sources = [source for edges in found for source, _, kind in edges if kind == "directed"]
        rows.append({"arrows": arrows, "drawn": len(sources), "right": sources.count("cause")})
    print_table(f"{len(pairs)} pairs of a cause and its effect", rows)


def _for_bnlearn(frame):
    """It takes no missing cell, so each gets its column's median or commonest level."""
    return frame.apply(
        lambda column: (
            "s" + column.fillna(column.mode()[0]).astype(str)
            if column.dtype == object or column.nunique() <= 5
            else column.fillna(column.median()).astype(float)
        )
    )


def one_factor(rows):
    rng = np.random.default_rng(UNTUNED_SEEDS[0])
    return pd.DataFrame(rng.normal(size=(rows, 30)) + rng.normal(size=(rows, 1))).add_prefix("v")


def dense():
    folder = shared_folder() / "data" / "cohorts"
    names = json.loads((folder / "tiers.json").read_text())
    frames = {name: pd.read_csv(folder / f"{name}.csv.gz") for name in names if name != "pima"}
    frames |= {f"one factor, {rows:,} rows": one_factor(rows) for rows in (500, 5000)}
    rows = [
        {"table": name, "edgewise": clocked(partial(learn, frame), repeats=3)[1]}
        | {"with confidences": clocked(partial(learn, frame, arrows="stable"))[1]}
        | {"hc": peers.bnlearn(_for_bnlearn(frame))[1] if peers.installed("bnlearn") else None}
        for name, frame in frames.items()
    ]
    print_table("Dense tables: seconds", rows)


def growth():
    modes = {"whole graph": {}, "hidden": {"hidden": True}, "target": {"target": "v0"}}
    rows = [
        {"run": mode}
        | {
            f"{rows:,} rows": clocked(partial(learn, one_factor(rows), **settings), repeats=2)[1]
            for rows in (500, 5000, 50_000)
        }
        for mode, settings in modes.items()
    ]
    print_table("Thirty columns with one factor: seconds", rows)


def memory():
    """Each run is refused first, and then given the amount that the refusal named."""
    rng = np.random.default_rng(UNTUNED_SEEDS[0])
    cases = {
        "50 × 12,000": (pd.DataFrame(rng.normal(size=(50, 12_000))).add_prefix("v"), []),
        "2,000 × 10, 500 lags": (
            pd.DataFrame(rng.normal(size=(2000, 10))).add_prefix("v"),
            ["--lags", 500],
        ),
        "2,000 × 30 mixed, bootstrap": (
            random_network("mixed", 30, 2000, seed=100).data,
            ["--bootstrap", 20],
        ),
        "200,000 × 30 mixed": (random_network("mixed", 30, 200_000, seed=100).data, []),
    }
    rows = []
    for name, (frame, flags) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            frame.to_parquet(file := Path(folder, "table.parquet"))
            command = list(
                map(str, ["causal", file, "-o", Path(folder, "out"), *flags, "--memory"])
            )
            refusal = subprocess.run(
                [sys.executable, "-m", "edgewise", *command, "100MB"],
                capture_output=True,
                text=True,
            )
            named = float(re.search(r"([\d.]+)\s+GB", refusal.stderr)[1])
            peak = measured_command(*command, f"{named}GB")[1]
        rows.append({"rows × columns": name, "GB named": named, "peak GB": peak / 1000})
    print_table("Memory", rows)


if __name__ == "__main__":
    run_sections(__doc__, simulated, measured, dense, growth, memory)
