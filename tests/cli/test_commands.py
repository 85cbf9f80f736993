import hashlib
import json
import subprocess
import sys
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cyclopts import App
from rich.console import Console

import edgewise as ew
from edgewise.causal.options import CausalOptions
from edgewise.cli.derived import changed, flags_of
from edgewise.data.options import ReadOptions
from edgewise.layers.options import LayersOptions

STUDY = "snps=s/snps.csv genes=s/genes.csv traits=s/traits.csv"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def lucas(cli):
    cli("simulate lucas -o s --rows 5000")
    cli("causal s/data.csv -o out")


@pytest.fixture
def study(cli):
    cli("simulate genetic -o s --snps 100 --genes 20 --traits 2")


def test_the_demo_scores_both_engines_and_can_be_repeated(cli):
    printed = cli("demo").out
    assert "of the 12 true edges" in printed
    assert float(printed.split("F1 ")[1].split()[0]) > 0.9
    reports = [line.split()[-1] for line in printed.splitlines() if "Report:" in line]
    assert [Path(report).is_file() for report in reports] == [True, True]
    assert cli("demo --quiet").out == ""


def test_causal_recovers_lucas_and_records_the_run(cli, lucas):
    assert json.loads(cli("compare s/true_edges.csv out/edges.csv --json").out)["shd"] <= 1
    assert "LOCANET" in cli("compare s/true_edges.csv out --target smoking").out
    run = json.loads(Path("out/run.json").read_text("utf-8"))
    assert run["command"] == "edgewise causal s/data.csv -o out"
    assert run["inputs"][0]["sha256"] == hashlib.sha256(Path("s/data.csv").read_bytes()).hexdigest()
    assert run["versions"]["edgewise"] == ew.__version__
    pd.testing.assert_frame_equal(ew.load("out").edges, ew.learn_causal("s/data.csv").edges)


def test_knowledge_flags_are_obeyed(cli, lucas):
    cli(
        "causal s/data.csv -o known --tier Fatigue --tier * --forbid Genetics->Lung_cancer",
        *["--require", "Born_an_Even_Day -> Allergy"],
    )
    edges = ew.load("known").edges.query("kind == 'directed'")
    arrows = set(zip(edges.source, edges.target, strict=True))
    assert ("Born_an_Even_Day", "Allergy") in arrows
    assert ("Genetics", "Lung_cancer") not in arrows
    assert "Fatigue" not in set(edges.target)
    assert "Smoking" in cli("effect known Smoking Yellow_Fingers").out


def test_effect_checks_the_recorded_input(cli, lucas):
    first = cli("effect out Smoking Yellow_Fingers").out
    effect = ew.load("out").effect("Smoking", "Yellow_Fingers")
    assert effect.estimate == pytest.approx(0.95372 - 0.23119, abs=0.04)
    Path("s/data.csv").rename("moved.csv")
    assert "no longer there" in cli("effect out Smoking Yellow_Fingers", status=2).err
    Path("s/data.csv").write_text("other")
    assert "has changed" in cli("effect out Smoking Yellow_Fingers", status=2).err
    assert cli("effect out Smoking Yellow_Fingers --data moved.csv").out == first


@pytest.mark.parametrize("format", ["graphml", "dot", "dagitty", "tetrad", "bnlearn", "bif"])
def test_compare_reads_each_export_back(cli, lucas, format):
    cli(f"export out --format {format} -o graph.{format}")
    assert json.loads(cli(f"compare out graph.{format} --json").out)["shd"] == 0


def test_layers_then_predict(cli, study):
    cli(f"layers {STUDY} -o out --alpha-within 0.2 --alpha-between genes=0.3")
    chain = ew.load("out")
    assert chain.network.result.details["layers"][1]["alpha_between"] == 0.3
    cli("predict out genes=s/genes.csv --layer traits -o traits.csv --std std.csv")
    predicted, spread, true = (
        pd.read_csv(name, index_col=0).sort_index()
        for name in ("traits.csv", "std.csv", "s/traits.csv")
    )
    np.testing.assert_allclose((predicted - true).std(), spread.mean(), rtol=0.15)
    assert ((predicted - true).std() < 0.8 * true.std()).all()
    clash = cli("predict out snps=s/snps.csv --layer genes -o s/genes.csv", status=2)
    assert "Choose another name" in clash.err
    assert "causal engine" in cli("effect out gene1 trait1", status=2).err


def test_a_fit_that_falls_short_says_so_even_when_quiet(cli, study):
    assert "warning:" in cli(f"layers {STUDY} -o out --tol 1e-30 --quiet").err


def test_inspect_shows_types_and_takes_overrides(cli):
    cli("simulate mixed -o s --variables 4 --rows 50")
    assert "continuous" in cli("inspect s/data.csv").out
    cli("inspect s/data.csv --missing -9 --ignore v1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("causal absent.csv -o out", "absent.csv"),
        ("causal s/data.csv -o out --target Smokng", "Did you mean 'Smoking'"),
        ("causal s/data.csv -o out --threads 0", "threads"),
        ("causal s/data.csv -o out --memory 4", "such as 4GB"),
        ("causal s/data.csv -o out --bootstrap many", "many"),
        ("causal s/data.csv -o out --weight ges", "MEMBER=WEIGHT"),
        ("causal s/data.csv -o out --weight ges=heavy", "takes numbers"),
        ("causal s/data.csv -o s/data.csv", "is a file"),
        ("layers s/data.csv -o out", "NAME=FILE"),
        ("layers a=s/data.csv a=s/data.csv -o out", "twice"),
        ("layers -o out", "at least one layer"),
        ("predict out a=s/data.csv --layer b -o p.csv", "causal result"),
        ("export out --format gml -o g", "format"),
        ("export out --format dot -o out/edges.csv", "Choose another name"),
        ("export s --format dot -o g", "not a result folder"),
        ("simulate lucas -o s --seed 1", "already has data.csv"),
        ("simulate lucas -o t --genes 5", "--genes"),
        ("casual", "casual"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(cli, lucas, line, cause):
    before = snapshot(".")
    error = cli(line, status=2).err
    assert cause in error
    assert error.count("edgewise: error:") == 1
    assert snapshot(".") == before


def test_names_cannot_send_codes_to_the_terminal(cli, lucas):
    pd.read_csv("s/data.csv").add_prefix("\x1b[2J").to_csv("codes.csv", index=False)
    assert "\x1b" not in cli("causal codes.csv -o codes").out


@pytest.mark.parametrize(
    ("command", "options"), [("causal", CausalOptions), ("layers", LayersOptions)]
)
def test_every_setting_has_a_flag(cli, command, options):
    flags = cli(f"{command} --help").out.replace("--no-", "--").replace("-", "_")
    flags += cli("inspect --help").out.replace("-", "_")
    names = {field.name.removesuffix("s") for field in (*fields(options), *fields(ReadOptions))}
    assert {name for name in names if f"__{name}" not in flags} <= {"prior"}


def test_a_flag_takes_its_default_and_help_from_the_record():
    @dataclass
    class Options:
        steps: int = 7
        """How far to go."""
        tidy: bool = True
        """Clear up."""
        names: dict | None = None
        """Who comes."""

    @flags_of(Options)
    class Flags:
        names: str = ""

    app = App(result_action="return_value")

    @app.default
    def command(*, flags: Flags | None = None):
        return changed(flags)

    assert app("--steps 7 --no-tidy --names a,b") == {"tidy": False, "names": "a,b"}
    assert app("--steps 0") == {"steps": 0}
    console = Console(record=True, width=200)
    app.help_print([], console=console)
    shown = console.export_text()
    assert "How far to go. [default: 7]" in shown
    assert "Who comes." in shown


def test_importing_and_help_load_no_heavy_library():
    script = "import sys, edgewise.cli as c; c.run(['--help']); c.run(['layers', '--help']);"
    script += "c.run(['causal', '--help']);"
    script += "sys.exit(' '.join({'numpy', 'pandas', 'numba'} & set(sys.modules)) or 0)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
