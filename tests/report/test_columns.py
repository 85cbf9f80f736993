"""The registry of columns, against what the engines make and what the manual says."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgewise
from edgewise.report.columns import FRAMES

MANUAL = Path(__file__).parents[2] / "docs/results.md"


def as_markdown(frame):
    rows = []
    for name, column in frame.columns.items():
        values = "".join(f"<br>`{value}`: {words}" for value, words in column.values.items())
        rows.append(f"| `{name}` | {column.meaning}{values} |\n")
    return f"{frame.meaning}\n\n| column | meaning |\n|---|---|\n{''.join(rows)}"


def assert_declared(result):
    frames = {"edges": result.edges, "nodes": result.nodes, **result.tables}
    if "layers" in result.details:
        frames["layers"] = pd.DataFrame(result.details["layers"])
    for name, frame in frames.items():
        columns = {re.sub(r"^vote_.*", "vote_MEMBER", column) for column in frame}
        columns = {"FACTOR" if ":" in column else column for column in columns}
        assert columns <= FRAMES[result.engine][name].columns.keys(), name
    assert [key for key in result.details if f"`{key}`" not in MANUAL.read_text("utf-8")] == []


@pytest.mark.parametrize("engine", FRAMES)
def test_the_manual_has_every_column_as_it_is_declared(engine):
    text = MANUAL.read_text("utf-8")
    for name, frame in FRAMES[engine].items():
        assert f"### `{name}`\n\n{as_markdown(frame)}" in text


@pytest.mark.parametrize(
    "settings",
    [{"target": "a"}, {"bootstrap": 3, "lags": 1}, {"preset": "paper"}, {"hidden": True}],
)
def test_every_causal_column_is_declared(settings):
    values = np.random.default_rng(0).standard_normal((300, 3)).cumsum(axis=1)
    table = pd.DataFrame(values, columns=list("abc"))
    assert_declared(edgewise.learn_causal(table, labels={"a": "First"}, **settings).result)


def test_the_columns_of_curves_and_of_layers_are_declared(bent, fitted):
    assert_declared(bent.result)
    assert_declared(fitted)
