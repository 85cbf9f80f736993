import numpy as np
import pandas as pd
import pytest

import edgewise
from edgewise.api.labels import read_labels
from edgewise.messages import InputError

WORDING = {"sbp": "Blood pressure, mmHg", "age": "Âge"}


@pytest.fixture
def table():
    values = np.random.default_rng(0).standard_normal((200, 3)).cumsum(axis=1)
    return pd.DataFrame(values, columns=["age", "sbp", "dbp"])


@pytest.mark.parametrize(
    "text",
    [
        'name,label\nsbp,"Blood pressure, mmHg"\nage,Âge\ndbp,\nother,Other\n',
        "sbp\tBlood pressure, mmHg\nage\tÂge\n",
        "Field Name;Form Name;Field Label\nsbp;visit;Blood pressure, mmHg\nage;base;Âge\n",
        'entrez,symbol,probe\n17,"Blood pressure, mmHg",sbp\n18,Âge,age\n19,NA,dbp\n',
    ],
)
def test_a_file_of_labels_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    assert read_labels(tmp_path / "labels.csv", ["age", "sbp", "dbp"]) == WORDING


def test_labels_in_memory_may_be_a_mapping_a_series_or_a_frame():
    series = pd.Series(WORDING)
    for source in (WORDING, series, series.to_frame("text"), series.reset_index()):
        assert read_labels(source, ["age", "sbp"]) == WORDING


def test_labels_that_cannot_serve_are_refused():
    with pytest.raises(InputError, match="No variable is named"):
        read_labels({"height": "Height"}, ["age"])
    with pytest.raises(InputError, match="needs a column of labels"):
        read_labels(pd.DataFrame({"name": ["age"], "code": [3]}), ["age"])


def test_statas_labels_serve_unless_a_file_overrules_them(table, tmp_path):
    data, labels = tmp_path / "study.dta", tmp_path / "codebook.csv"
    table.to_stata(data, write_index=False, variable_labels=WORDING)
    labels.write_text("name,label\nage,Years\n")
    network = edgewise.learn_causal(data, labels=labels, arrows="all", output=tmp_path / "out")
    nodes = edgewise.load(tmp_path / "out").nodes.set_index("name")
    assert nodes.label.dropna().to_dict() == WORDING | {"age": "Years"}
    assert "Years (age)" in repr(network)
    with pytest.raises(InputError, match="input"):
        network.export("dot", labels)


def test_the_annotation_beside_a_matrix_serves(table, tmp_path):
    genes = table.set_axis([f"mouse{k}" for k in range(200)]).T.rename_axis("probe")
    genes.insert(0, "gene_symbol", ["Lep", "Ins1", "Apoe"])
    genes.to_csv(tmp_path / "genes.csv")
    nodes = edgewise.learn_layers({"genes": tmp_path / "genes.csv"}).network.nodes
    assert dict(zip(nodes.name, nodes.label, strict=True)) == genes.gene_symbol.to_dict()
