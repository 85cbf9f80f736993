import json
import re

import pandas as pd
import pytest

from edgewise.api.network import Network
from edgewise.cli.terminal import show_result
from edgewise.messages import Note
from edgewise.report.page import render
from edgewise.report.provenance import provenance
from edgewise.report.summary import summarise


def content(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def test_the_page_names_files_but_no_folders(causal):
    page = render(causal)
    assert "secret" not in page
    assert content(page)["run"]["settings"] == {"knowledge": "tiers.txt", "alpha": None}
    assert content(page)["notes"][0]["message"] == "site in study.csv has one value."


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("edgewise causal '/home/a b/d.csv' -o ../x/out", "edgewise causal 'd.csv' -o out"),
        ("edgewise layers snps=geno/all 'y=a b/d.csv'", "edgewise layers snps=all 'y=d.csv'"),
        ("edgewise causal d.csv --output=me/out/ -o .", "edgewise causal d.csv --output=out -o ."),
        ("edgewise causal d.csv --knowledge me/k.txt", "edgewise causal d.csv --knowledge k.txt"),
        ("edgewise causal 'C:\\Users\\ann\\d.csv'", "edgewise causal 'd.csv'"),
        ("edgewise causal '/home/o'\"'\"'neil/d.csv'", "edgewise causal 'd.csv'"),
        ("learn_layers({'y': '~/study/d.csv'}, seed=1)", "learn_layers({'y': 'd.csv'}, seed=1)"),
        ("edgewise causal d.csv --target LDL/HDL --missing n/a --graph 'a->b,a->c'", None),
    ],
)
def test_a_command_loses_its_folders_and_nothing_else(command, shown):
    inputs = [{"name": "y", "path": "/home/a b/d.csv"}, {"name": "x", "path": "/geno/all.bed"}]
    assert provenance({"command": command, "inputs": inputs})["command"] == (shown or command)


def test_only_tables_that_the_page_shows_go_into_it(layered):
    layered.tables["fitted"] = pd.DataFrame({"sample": ["patient-17"]})
    layered.details["ids"] = ["patient-17"]
    assert "patient-17" not in render(layered)


def test_the_page_does_not_say_which_samples_are_twins(layered):
    message = "1 pairs of samples are genetically the same: patient-17 and patient-18."
    layered.notes.append(Note("duplicate samples", message))
    assert "patient-17" not in render(layered)
    assert "genetically the same" in render(layered)


def test_tiny_p_values_keep_their_size(layered):
    layered.edges["p_value"] = [1.234e-200, 5e-38, 0, 0.04, 1]
    shown = content(render(layered))["edges"]["p_value"]
    assert shown == pytest.approx(layered.edges["p_value"].tolist(), rel=1e-3, abs=0)


def test_positions_keep_every_digit(layered):
    assert content(render(layered))["nodes"]["position"][1] == 5_123_456


def test_past_its_limit_the_page_keeps_the_strongest_edges(causal):
    shown = content(render(causal, most_edges=2))
    assert shown["edges"]["strength"] == [0.6, 0.8]
    assert shown["totalEdges"] == 6


def test_the_library_keeps_its_notice(causal):
    assert "The Cytoscape Consortium" in render(causal)


def test_a_summary_gives_the_answer(causal, layered, every_kind):
    assert summarise(causal).splitlines() == [
        "Causal graph of 8 variables and 6 edges (5 directed, 1 undirected), from 2,000 rows.",
        "pressure:",
        "  direct causes: age, bmi",
        "  direct effects: risk",
    ]
    assert "rs1 moves weight through Lep  +0.35" in summarise(layered)
    assert "traits: 1 variable, 150 samples, did not converge" in summarise(layered)
    assert "v5 o–o v6  +0.25" in summarise(every_kind)


def test_a_summary_names_no_cause_that_is_reversed_or_seldom_found(causal):
    causal.edges["confidence"] = [1.0, 0.3, 0.95, 0.4, 1.0, 0.9]
    causal.edges["direction_confidence"] = [1.0, 0.3, 0.95, 0.4, 0.08, 0.5]
    assert summarise(causal).splitlines()[2:] == [
        "  direct causes: age",
        "  direct effects: none found",
        "  direction undecided: risk",
        "  seldom found: bmi",
    ]
    del causal.details["targets"]
    edges = [line.split("  ")[1] for line in summarise(causal).splitlines()[2:]]
    assert edges == ["age → pressure", "exercise → bmi", "pressure — risk", "exercise — sport"]


def test_the_command_prints_its_advice_after_any_number_of_notes(causal, capsys, tmp_path):
    advice = Note("undecided", "If nothing here causes age, add: --tier age --tier '*'")
    causal.notes = [Note("constant", f"Column {k} has one value.") for k in range(40)] + [advice]
    show_result(Network(causal), tmp_path, quiet=False)
    assert capsys.readouterr().err.endswith("--tier age --tier '*'\n")


def test_a_summary_sends_no_control_code_to_the_terminal(result_of):
    assert "a\\x1b[2J → b" in summarise(result_of([("a\x1b[2J", "b", "directed", 1)]))
