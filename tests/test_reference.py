"""The reference is current, its examples run, and the typed keywords are the real ones."""

import doctest
import inspect
import re
import runpy
from dataclasses import MISSING, fields
from pathlib import Path

import pandas as pd
import pytest

import edgewise as ew
from edgewise.api import keywords
from edgewise.api.options import RunOptions, SelectionOptions
from edgewise.causal.options import CausalOptions
from edgewise.cli import run
from edgewise.data.options import ReadOptions
from edgewise.layers.options import LayersOptions

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "reference.md").read_text("utf-8")
EXAMPLES = re.findall(r"^## (\w+)\n(?:(?!^## ).)*?```pycon\n(.*?)```", PAGE, re.S | re.M)


def test_the_reference_is_current():
    built = runpy.run_path(str(DOCS / "build_reference.py"))["build"]()
    assert built == PAGE, "Run `make reference`."
    assert len(EXAMPLES) == PAGE.count("```pycon")


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    for kind, name in re.findall(r"^edgewise simulate (\w+) -o (\w+)$", PAGE, re.M):
        assert run(["simulate", kind, "-o", str(folder / name)]) == 0
    return folder


@pytest.mark.parametrize(("name", "code"), EXAMPLES, ids=[name for name, _ in EXAMPLES])
def test_an_example_prints_what_it_shows(name, code, studies, monkeypatch):
    monkeypatch.chdir(studies)
    example = doctest.DocTestParser().get_doctest(code, {"ew": ew, "pd": pd}, name, None, 0)
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert outcome.attempted
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize(
    ("function", "typed", "records"),
    [
        (ew.learn_causal, keywords.CausalKeywords, (CausalOptions, ReadOptions, RunOptions)),
        (ew.learn_layers, keywords.LayersKeywords, (LayersOptions, ReadOptions, RunOptions)),
        (ew.markov_blanket, keywords.SelectionKeywords, (SelectionOptions, ReadOptions)),
        (ew.inspect, keywords.ReadKeywords, (ReadOptions,)),
    ],
)
def test_the_typed_keywords_are_the_fields_of_the_records(function, typed, records):
    named = {"targets", *inspect.signature(function).parameters}
    every = [field for record in records for field in fields(record)]
    assert typed.__annotations__.keys() == {field.name for field in every} - named
    for field in every:
        if field.name not in named and field.default not in (None, (), MISSING):
            assert typed.__annotations__[field.name] == field.type, field.name
