from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import edgewise
from edgewise.messages import Note
from edgewise.result import Result
from edgewise.simulate.studies import genetic_study

HOSTILE = [
    "=1+1",
    "</script><b>bmi",
    "<!--<script>",
    '<img src=x onerror="console.error(1)">',
    'risk "a" -> b; {x}',
    "Vélo 血圧",
    "[a|b:c]",
    "back\\slash\\",
    "two\nlines",
    "$x^$",
    "_x0041_",
    "graph",
    "table",
    "__proto__",
    "007",
    "NA",
    "(latent)",
    "a,b",
]


def build(edges, names=None, **fields):
    frame = pd.DataFrame(edges, columns=["source", "target", "kind", "weight"])
    names = names or sorted({*frame.source, *frame.target})
    return Result("causal", pd.DataFrame({"name": names}, dtype=object), frame, **fields)


@pytest.fixture(scope="session")
def bent():
    """A risk that is high at both ends of BMI."""
    rng = np.random.default_rng(0)
    bmi, noise = rng.normal(27, 4, (2, 3000))
    risk = np.where(rng.random(3000) < expit((bmi - 27) ** 2 / 16 - 2), "yes", "no")
    table = pd.DataFrame({"bmi": bmi, "risk": risk, "noise": noise})
    knowledge = edgewise.Knowledge(tiers=[["bmi"], ["*"]], forbidden=["noise -> risk"])
    return edgewise.learn_causal(table, knowledge=knowledge, arrows="all")


@pytest.fixture(scope="session")
def study():
    return genetic_study(samples=500, snps=200, genes=30, traits=3, seed=1).layers


@pytest.fixture(scope="session")
def fitted(study):
    """The simulated study, with each gene among the SNPs that may act on it."""
    places = {name: (k + 0.5) / 30 for k, name in enumerate(study["genes"])}
    places |= {name: k / 200 for k, name in enumerate(study["snps"])}
    share = np.array(list(places.values()))
    positions = pd.DataFrame(
        {
            "id": list(places),
            "chr": 1 + (4 * share).astype(int),
            "pos": (4 * share % 1 * 1e8).round(),
        }
    )
    return edgewise.learn_layers(study, positions=positions, orient=True).network.result


@pytest.fixture
def result_of():
    """Makes a causal result from rows of source, target, kind and weight."""
    return build


@pytest.fixture
def hostile():
    """A chain through names that would break a page, a format or a spreadsheet."""
    rows = [(a, b, "directed", 0.5) for a, b in pairwise(HOSTILE)]
    roles = {"causes": [HOSTILE[0]], "effects": [HOSTILE[2]], "undecided": [], "blanket": []}
    notes = [Note("twin", f"{HOSTILE[3]} is a copy.")]
    return build(rows, HOSTILE, details={"targets": {HOSTILE[1]: roles}}, notes=notes)


@pytest.fixture
def every_kind():
    kinds = ["directed", "undirected", "two-way", "bidirected", "partial", "unknown"]
    rows = [(f"v{k}", f"v{k + 1}", kind, 0.1 * (k - 2.5)) for k, kind in enumerate(kinds)]
    return build(rows, [f"v{k}" for k in range(8)])


@pytest.fixture
def causal():
    result = build(
        [
            ("age", "pressure", "directed", 0.6),
            ("bmi", "pressure", "directed", 0.3),
            ("exercise", "bmi", "directed", -0.5),
            ("smoker", "risk", "directed", 0.2),
            ("pressure", "risk", "directed", 0.8),
            ("exercise", "sport", "undirected", np.nan),
        ],
        ["age", "bmi", "exercise", "height", "pressure", "risk", "smoker", "sport"],
        notes=[Note("constant", "site in /home/ann/secret/study.csv has one value.")],
        details={
            "rows": 2000,
            "members": {"pc": 1.0, "ges": 2.0},
            "assumptions": ["Every common cause was measured."],
            "targets": {
                "pressure": {
                    "causes": ["age", "bmi"],
                    "effects": ["risk"],
                    "undecided": [],
                    "blanket": ["age", "bmi", "risk", "smoker"],
                }
            },
        },
        run={
            "command": "edgewise causal secret/study.csv -o secret/out --target pressure",
            "inputs": [{"name": "data", "path": "/home/ann/secret/study.csv", "sha256": "ab12"}],
            "settings": {"knowledge": "/home/ann/secret/tiers.txt", "alpha": float("nan")},
        },
    )
    result.edges = result.edges.assign(
        strength=[0.6, 0.3, 0.5, 0.2, 0.8, 0.4],
        confidence=[1.0, 0.7, 0.95, 0.4, 1.0, 0.9],
        reason=["collider", "collider", "knowledge", "collider", "collider", None],
        votes=[1, 1 / 3, 1, 1, 1, 1],
        vote_pc="forward",
        vote_ges=["forward", "backward", "forward", "forward", "forward", "undecided"],
    )
    return result


@pytest.fixture
def layered():
    nodes = pd.DataFrame(
        {
            "name": ["rs1", "rs2", "Lep", "Ins1", "Apoe", "weight"],
            "layer": ["snps"] * 2 + ["genes"] * 3 + ["traits"],
            "module": pd.array([None, None, 1, 1, 2, None], dtype="Int64"),
            "chromosome": ["1", "X", "1", "2", "X", None],
            "position": [1_000_000, 5_123_456, 1_200_000, 9e6, 5e6, np.nan],
        }
    )
    edges = pd.DataFrame(
        [
            ("rs1", "Lep", "directed", 0.7, 1.5, 1.75, "rs9001"),
            ("rs2", "Apoe", "directed", -0.4, -0.8, -0.8, None),
            ("Lep", "Ins1", "undirected", 0.3, np.nan, np.nan, None),
            ("Lep", "weight", "directed", 0.5, 2.0, 2.0, None),
            ("rs2", "weight", "directed", 0.1, 0.2, 0.2, None),
        ],
        columns=["source", "target", "kind", "weight", "direct_effect", "total_effect", "proxies"],
    )
    tables = {
        "paths": {
            "source": ["rs1"],
            "mediator": "Lep",
            "target": "weight",
            "effect": 3.5,
            "weight": 0.35,
        },
        "proxies": {"source": ["rs1"], "proxy": "rs9001", "r": -0.95},
        "penalty_path": {
            "layer": "genes",
            "alpha_within": [0.5, 0.3, 0.1],
            "edges_within": [0, 1, 3],
            "criterion": [10.0, 4.0, 7.0],
            "chosen": [False, True, False],
        },
        "convergence": {"layer": "genes", "iteration": [1, 2, 3], "subgradient": [1, 0.01, 1e-5]},
        "oriented": {"source": ["Lep"], "target": "Ins1", "kind": "directed"},
    }
    layers = [
        {"name": "snps", "variables": 900, "samples": 150, "subgradient": float("nan")},
        {"name": "genes", "variables": 3, "samples": 100, "converged": True},
        {"name": "traits", "variables": 1, "samples": 150, "converged": False},
    ]
    frames = {name: pd.DataFrame(columns) for name, columns in tables.items()}
    return Result("layers", nodes, edges, tables=frames, details={"layers": layers})
