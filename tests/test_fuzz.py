"""Whatever a file holds, the parsers of this project give a result or an InputError."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import edgewise as ew
from edgewise.data.layers import read_study
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from edgewise.report import exports
from tests.data.examples import calls, cohort, expression

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CASES = 150
PIECES = [
    *',;\t"\' \n\r#!{}[]()<>|:=*-+.\\/%', "", "\n\n", ",,", "->", "--", "NA", "1e999", "-1", "99",
    "0", "9" * 30, "1,3", "<0.5", "²", "١٢", "é", "Total", "Mean", "Refused", "Response", "id",
    "2020-01", "inf", "H", "sep=", "/knowledge comma", "addtemporal", "subgraph", "chr", "pos",
]  # fmt: skip
TABLE = (
    cohort(30).assign(id=[k // 2 for k in range(30)], year=range(1990, 2020)).to_csv(index=False)
)
LETTERS = calls(12, 4).fillna(3).map(lambda call: "AHB-"[int(call)]).to_csv().splitlines()
LAYERS = {
    "t.csv": expression(12).T.rename_axis("gene").assign(chr=1, pos=5).to_csv(),
    "cross.csv": "\n".join(
        [LETTERS[0].replace("sample", "id"), ",1,1,2,X", ",0,5,0,7", *LETTERS[1:]]
    ),
    "t.gct": "#1.2\n6\t12\n"
    + expression(12).T.set_index([[*"uvwxyz"]], append=True).to_csv(sep="\t"),
    "t.raw": "FID IID PAT MAT SEX PHENOTYPE a_A(/G) a_HET b_C\n"
    + "".join(f"0 {k:03} 0 0 1 -9 {k % 3} {k % 2} 1\n" for k in range(1, 13)),
}
KNOWLEDGE = '/knowledge\naddtemporal\n1* a "b c"\n2 d\nforbiddirect\na d\nrequiredgroup\na\nd e\n'
STORED = next(path.parent for path in sorted(Path(__file__).parent.glob("api/stored/**/run.json")))


def mutants(text):
    for seed in range(CASES):
        rng, changed = random.Random(seed), text
        for _ in range(rng.choice([1, 2, 5, 20])):
            at = int(len(changed) * rng.random() ** 2)
            cut = rng.choice([0, 0, 1, 3, 12, 60]) if rng.random() > 0.02 else len(changed)
            piece = rng.choice(PIECES) if rng.random() > 0.1 else changed[at : at + 80]
            changed = changed[:at] + piece + changed[at + cut :]
        yield changed


def count_read(texts, path, read):
    count = 0
    for text in texts:
        path.write_text(text, "utf-8", newline="")
        with suppress(InputError):
            read(path)
            count += 1
    return count


@pytest.mark.parametrize("dates", [False, True])
@pytest.mark.parametrize("separator", [",", ";", " "])
def test_tables(tmp_path, separator, dates):
    texts = mutants(TABLE.replace(",", separator))
    assert 0 < count_read(texts, tmp_path / "t.txt", lambda p: read_table(p, dates=dates)) < CASES


@pytest.mark.parametrize("name", LAYERS)
def test_layers(tmp_path, name):
    def read(path):
        read_study({"first": path, "traits": expression(12)})

    assert 0 < count_read(mutants(LAYERS[name]), tmp_path / name, read) < CASES


@pytest.mark.parametrize("opening", ["/knowledge", "/knowledge comma"])
def test_knowledge(tmp_path, opening):
    text = KNOWLEDGE if opening == "/knowledge" else KNOWLEDGE.replace(" ", ",")
    texts = mutants(text.replace("/knowledge", opening))
    assert 0 < count_read(texts, tmp_path / "k.txt", ew.Knowledge.read) < CASES


@pytest.mark.parametrize("format", [*exports.FORMATS[:-1], "edges"])
def test_graphs(tmp_path, format):
    network = ew.load(STORED)
    text = network.edges.to_csv(index=False) if format == "edges" else network.export(format)
    assert 0 < count_read(mutants(text), tmp_path / "g.txt", exports.read_graph) < CASES


def test_bif(tmp_path):
    text = (
        "network n { }\nvariable a { type discrete [ 2 ] { x, y }; }\n"
        "variable b { type discrete [ 2 ] { x, y }; }\nprobability ( a ) { table 0.5, 0.5; }\n"
        "probability ( b | a ) { (x) 0.1, 0.9; (y) 0.5, 0.5; }\n"
    )
    assert 0 < count_read(mutants(text), tmp_path / "g.bif", exports.read_graph) < CASES


@pytest.mark.parametrize("name", ["network.json", "run.json"])
def test_stored_results(tmp_path, name):
    folder = shutil.copytree(STORED, tmp_path / "result")
    record = json.loads((folder / name).read_text("utf-8"))
    texts = [json.dumps(record | {key: bad}) for key in record for bad in (None, 3, "x", [1], {})]

    def use(_):
        network = ew.load(folder)
        network.export("dot", tmp_path / "g.dot")
        network.save(tmp_path / "again")

    assert 0 < count_read(texts, folder / name, use) < len(texts)
