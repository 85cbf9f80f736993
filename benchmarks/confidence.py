"""Which arrows the default draws, and how far its confidences can be believed."""

import json

import numpy as np
import pandas as pd

import edgewise as ew
from benchmarks.causal import DISCRETE, SHAPES, UNTUNED_SEEDS, learn, sample, with_thresholds
from benchmarks.common import print_table, problems, run_sections, shared_folder
from edgewise.simulate.networks import random_network


def _arrows(edges):
    return {(source, target) for source, target, kind in edges if kind == "directed"}


def _steps(frame, tiers, seed, arrows):
    """How many tiers each arrow between tiers goes forward, under one masking of the names."""
    places = np.random.default_rng(seed).permutation(frame.shape[1])
    masks = {column: f"v{place}" for column, place in zip(frame, places, strict=True)}
    tier = {masks[column]: at for at, own in enumerate(tiers) for column in own}
    found = _arrows(learn(frame.rename(columns=masks), arrows=arrows))
    return [tier[b] - tier[a] for a, b in found if tier.get(a, 0) != tier.get(b, 0)]


def cohorts():
    """No knowledge is given, and the names are masked. An arrow into an earlier tier is wrong."""
    folder, rows = shared_folder() / "data" / "cohorts", []
    for name, tiers in json.loads((folder / "tiers.json").read_text()).items():
        frame = pd.read_csv(folder / f"{name}.csv.gz")
        row = {"study": name}
        for label, arrows in (("best graph", "all"), ("default", "stable")):
            steps = [step for seed in UNTUNED_SEEDS for step in _steps(frame, tiers, seed, arrows)]
            row |= {label: len(steps), f"{label}, forward": sum(step > 0 for step in steps)}
        rows.append(row)
    total = {"study": "sum"} | {key: sum(row[key] for row in rows) for key in list(rows[0])[1:]}
    print_table("Arrows between tiers", [*rows, total])


def kept():
    shapes, seed = problems("causal", "shapes"), UNTUNED_SEEDS[0]
    groups = {
        "ten networks": [sample(name, seed) for name in DISCRETE],
        "shapes": [shapes.sample(name, None, seed) for name in SHAPES for seed in UNTUNED_SEEDS],
    }
    rows = []
    for group, studies in groups.items():
        for label, least in (("best graph", None), ("0.7", 0.7), ("0.9, the default", 0.9)):
            drawn = right = 0
            for frame, truth in studies:
                edges = (
                    with_thresholds(frame, "stable", arrow_confidence=least)
                    if least
                    else learn(frame)
                )
                drawn, right = drawn + len(_arrows(edges)), right + len(_arrows(edges) & set(truth))
            rows.append(
                {"problems": group, "arrow_confidence": label, "arrows": drawn, "right": right}
            )
    print_table("Arrows on simulations", rows)


def _judged(kind, hidden, seed, **settings):
    """Each edge's confidences, and whether it and its direction are true.

    Hidden variables are roots. Two of their effects are truly joined, in no direction.
    """
    study = random_network(kind, 30, (150, 400, 1000)[seed % 3], seed=seed)
    truth = set(map(tuple, study.truth.to_numpy()))
    roots = sorted({a for a, _ in truth} - {b for _, b in truth})[:hidden]
    joined = {frozenset(edge) for edge in truth}
    joined |= {frozenset((b, d)) for a, b in truth for c, d in truth if a == c and a in roots}
    edges = ew.learn_causal(study.data.drop(columns=roots), **settings).edges
    ends = list(zip(edges["source"], edges["target"], strict=True))
    return edges.assign(
        confidence_true=[frozenset(edge) in joined for edge in ends],
        direction_confidence_true=[edge in truth for edge in ends],
    )


def calibration():
    bands = {"near 0.6": (0.5, 0.7), "near 0.8": (0.7, 0.9), "near 0.95": (0.9, 1.01)}
    cases = [
        ("default", ("gaussian", "categorical", "mixed"), 0, {}),
        ("default, 3 hidden causes", ("gaussian", "categorical", "mixed"), 3, {}),
        ("descent alone", ("gaussian", "categorical"), 0, {}),
        ("the same with --bootstrap 20", ("gaussian", "categorical"), 0, {"bootstrap": 20}),
    ]
    rows = []
    for label, kinds, hidden, settings in cases:
        edges = pd.concat(
            _judged(kind, hidden, seed, **settings) for kind in kinds for seed in range(100, 115)
        )
        for column in ("confidence", "direction_confidence"):
            row = {"run": label, "column": column}
            for band, (low, high) in bands.items():
                own = edges[(edges[column] > low) & (edges[column] <= high)]
                row[band] = f"{own[f'{column}_true'].mean():.2f} of {len(own)}"
            rows.append(row)
    print_table("The share of edges, or of directions, that is true", rows)


if __name__ == "__main__":
    run_sections(__doc__, cohorts, kept, calibration)
