"""Small tables for the readers' tests, and a plain view of what was read."""

import numpy as np
import pandas as pd

from edgewise.data.layer import MISSING_CALL


def cohort(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 10, rows).round(1)
    return pd.DataFrame(
        {
            "age": age,
            "sport": rng.choice(["None", "Vélo", "Gym"], rows),
            "income": (rng.lognormal(7, 0.6, rows) + 10 * age).round(2),
            "smoker": rng.choice(["yes", "no"], rows),
            "change": rng.normal(0, 3, rows).round(2),
            "visits": rng.poisson(6, rows),
        }
    )


def contents(table):
    """Each variable's cells, with None for a gap."""
    return {
        column.name: [None if x != x else x for x in column.values.tolist()]
        if column.kind == "continuous"
        else [None if code < 0 else column.levels[code] for code in column.values]
        for column in table.columns
    }


def plain(frame):
    return {name: [None if pd.isna(x) else x for x in frame[name].tolist()] for name in frame}


def said(notes, kind):
    return " ".join(note.message for note in notes if note.kind == kind)


def expression(samples=30, genes=6, seed=1):
    values = np.random.default_rng(seed).normal(5, 1, (samples, genes)).round(3)
    ids = pd.Index([f"{number:03}" for number in range(1, samples + 1)], name="sample")
    return pd.DataFrame(values, ids, [f"{letter}PX" for letter in "ABCDEFGHIJKL"[:genes]])


def calls(samples=30, variants=12, seed=2):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 3, (samples, variants)).astype(float)
    values[rng.random(values.shape) < 0.05] = np.nan
    return pd.DataFrame(values, expression(samples).index, [f"rs{k}" for k in range(variants)])


def as_frame(layer):
    """Samples × variables, with NaN for a gap."""
    values = layer.matrix.read(slice(None))
    values = np.where((values == MISSING_CALL) & layer.genotypes, np.nan, values.astype(float))
    return pd.DataFrame(values.T, list(layer.samples), list(layer.variables.index))


def assert_holds(layer, frame):
    found = as_frame(layer)
    assert sorted(found.index) == sorted(frame.index)
    assert sorted(found.columns) == sorted(frame.columns)
    np.testing.assert_allclose(found.loc[frame.index, frame.columns], frame.astype(float), 1e-6)


def column(table, name):
    return next(column for column in table.columns if column.name == name)


def survey(rows=400, items=4, seed=0):
    """Independent items on a scale from 1 to 5."""
    answers = np.random.default_rng(seed).integers(1, 6, (rows, items))
    return pd.DataFrame(answers, columns=[f"q{number}" for number in range(1, items + 1)])


def spoilt(values, marks, share=0.08, seed=0):
    """A column with these marks in some rows, and the same column with gaps there."""
    rng = np.random.default_rng(seed)
    values = pd.Series(values)
    lost = rng.random(len(values)) < share
    chosen = np.array(marks, object)[rng.integers(len(marks), size=len(values))]
    return values.astype(object).mask(lost, chosen), values.mask(lost)
