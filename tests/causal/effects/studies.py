"""Small studies with a known effect of x on y, and a short way to ask for it."""

import numpy as np
import pandas as pd

import edgewise as ew

TIERS = ew.Knowledge(tiers=["*", "x", "y"])


def coin(logit, rng):
    return (logit + rng.logistic(size=len(logit)) > 0).astype(int)


def confounded(rows=2000, seed=0):
    """Two confounders, and an effect of 0.5."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    x = coin(0.7 * a - 0.4 * b, rng)
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": a - b + 0.5 * x + rng.normal(size=rows)})


def asked(frame, design=(), **question):
    return ew.learn_causal(frame, **{"arrows": "all", "knowledge": TIERS, **dict(design)}).effect(
        "x", "y", **question
    )


def holds(effect, truth):
    """Within three standard errors."""
    first = effect.estimates.iloc[0]
    return abs(first["estimate"] - truth) < 3 * first["std_error"]


def said(effect):
    return {note.kind: note.message for note in effect.notes}


def drawn(frame, arrows, **settings):
    """A network with these edges: "a>b" is a sure arrow, "a?b" a doubtful one and "a-b" none."""
    network = ew.learn_causal(frame, arrows="all", **settings)
    records = [
        (*edge.split(mark), "undirected" if mark == "-" else "directed", None, 1.0, sureness)
        for edge in arrows.split()
        for mark, sureness in {">": 1.0, "?": 0.6, "-": 0.5}.items()
        if mark in edge
    ]
    columns = ["source", "target", "kind", "reason", "confidence", "direction_confidence"]
    network.result.edges = pd.DataFrame(records, columns=columns)
    return network
