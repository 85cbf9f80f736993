"""Nothing is overwritten or leaked, and no slip ends in a traceback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import edgewise as ew
from edgewise.messages import InputError
from tests.data.examples import cohort, expression


@pytest.fixture
def causal(cli):
    cohort().to_csv("data.csv", index=False)
    Path("known.txt").write_text("/knowledge\naddtemporal\n1 age\n2 income\n")
    cli("causal data.csv --knowledge known.txt -o out")


@pytest.fixture
def layers(cli):
    genes = expression(60).rename("S{}".format)
    traits = expression(60, 2, seed=5).set_axis(genes.index).set_axis(["=weight", "-fat"], axis=1)
    Path("ward7").mkdir()
    genes.to_csv("genes.csv")
    (traits + genes[["APX"]].to_numpy()).to_csv("traits.csv")
    pd.DataFrame({"gene": genes.columns, "chr": 1, "pos": 9}).to_csv("ward7/at.csv", index=False)
    Path("ids.csv").write_text("S001,one\nS002,two\n")
    cli(
        "layers genes=genes.csv traits=traits.csv --positions ward7/at.csv -o out",
        "--id-map",
        "ids.csv",
        "--fit-root",
    )


@pytest.mark.parametrize("name", ["data.csv", "known.txt", "out/edges.csv", "out/run.json"])
def test_an_export_replaces_no_input(cli, causal, name):
    before = Path(name).read_bytes()
    assert "Choose another name" in cli(f"export out --format dot -o {name}", status=2).err
    with pytest.raises(InputError, match="Choose another name"):
        ew.load("out").export("dot", name)
    assert Path(name).read_bytes() == before
    for _ in range(2):
        cli("export out --format dot -o graph.dot")


def test_inputs_are_known_after_the_project_has_moved(cli, layers, tmp_path, monkeypatch):
    (moved := tmp_path / "moved").mkdir()
    for path in [path for path in tmp_path.iterdir() if path != moved]:
        path.rename(moved / path.name)
    monkeypatch.chdir(moved)
    Path("copy.csv").write_bytes(Path("traits.csv").read_bytes())
    Path("traits.csv").write_text(Path("traits.csv").read_text() + "S999,1,2\n")
    for name in ("traits.csv", "copy.csv", "ward7/at.csv", "ids.csv", "genes.csv"):
        refusal = cli(f"predict out genes=genes.csv --layer traits -o {name}", status=2)
        assert "Choose another name" in refusal.err


def test_a_prediction_spares_the_rest_of_a_plink_set(cli, layers):
    for suffix in ("bed", "bim", "fam"):
        Path(f"new.{suffix}").write_text("x")
    refusal = cli("predict out genes=new.bed --layer traits -o new.fam", status=2)
    assert "Choose another name" in refusal.err


def test_predictions_are_written_as_named_and_read_back(cli, layers):
    predict = "predict out genes=genes.csv --layer traits -o"
    assert "must end in" in cli(predict, "p.xlsx", status=2).err
    for name in ("p.csv", "p.tsv", "p.parquet"):
        cli(predict, name)
        cli(f"predict out traits={name} --layer genes -o back.csv")
        assert pd.read_csv("back.csv").shape == (60, 7)
    assert pd.read_csv("p.tsv", sep="\t").shape == pd.read_parquet("p.parquet").shape == (60, 3)


def test_the_report_names_no_folder(layers):
    sources = {"genes": "genes.csv", "traits": "traits.csv"}
    ew.learn_layers(sources, positions=[Path("ward7/at.csv")], output="again")
    for folder in ("out", "again"):
        assert "ward7" not in Path(folder, "report.html").read_text("utf-8")


def test_an_edited_run_record_is_not_replaced(cli, causal):
    run = json.loads(Path("out/run.json").read_text("utf-8"))
    Path("out/run.json").write_text(json.dumps(run | {"mine": 1}, indent=2), "utf-8")
    assert "run.json" in cli("causal data.csv -o out", status=2).err


def test_a_file_that_is_open_elsewhere_is_found_before_the_work(cli, causal, monkeypatch):
    def replace(path, target):
        if path.name == "edges.csv":
            raise PermissionError

    monkeypatch.setattr(Path, "replace", replace)
    assert "edges.csv cannot be replaced" in cli("causal absent.csv -o out", status=2).err


def test_output_that_is_not_unicode(causal):
    shown = "import edgewise as e; print(e.load('out'), e.inspect('data.csv'), '')"
    for words in (
        ["-m", "edgewise", "--help"],
        ["-m", "edgewise", "layers", "--help"],
        ["-c", shown],
    ):
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run([sys.executable, *words], env=env, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        assert b"\\u" not in done.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("causal ~draft.csv -o ~nobody-at-all", "no file ~draft.csv"),
        ("layers a=~draft.csv -o x", "no file ~draft.csv"),
        ("layers a=a.csv --alpha-within 1e308 -o x", "alpha_within"),
        ("simulate lucas --rows 99999999999999999999 -o x", "do not fit"),
        ("simulate genetic --snps 99999999999999 -o x", "do not fit"),
        ("causal a.csv --bootstrap 99999999999999999999 -o x", "bootstrap"),
    ],
)
def test_slips_get_a_message(cli, line, message):
    assert message in cli(line, status=2).err


def test_names_with_commas_and_arrows_go_in_quotes(cli):
    cohort().rename(columns={"age": "age, years", "income": "in->out"}).to_csv("d.csv", index=False)
    cli("causal d.csv -o out --tier", '"age, years", smoker', "--forbid", '"in->out" -> sport')
    known = ew.load("out").run["settings"]["knowledge"]
    assert (known["tiers"], known["forbidden"]) == (
        [["age, years", "smoker"]],
        [["in->out", "sport"]],
    )
