import pytest

from edgewise.causal.knowledge import Knowledge
from edgewise.messages import InputError
from tests.causal.studies import drawn, learned

TEXT = """/knowledge
// Nothing causes the first tier.
addtemporal

1* age sex
3 risk
2- "blood pressure", bmi   // measured at entry
2 lab_*

forbiddengroup
bmi risk
sex "blood pressure"

forbiddirect
bmi lab_a
requiredirect
age bmi
blood pressure --> risk"""

EXPECTED = Knowledge(
    tiers=[["age", "sex"], ["blood pressure", "bmi", "lab_*"], ["risk"]],
    closed=[1],
    next_only=[2],
    forbidden=[
        *((a, b) for a in ("bmi", "risk") for b in ("sex", "blood pressure")),
        "bmi -> lab_a",
    ],
    required=[("age", "bmi"), "blood pressure → risk"],
)


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "known.txt"
    path.write_bytes(text.encode(encoding))
    return Knowledge.read(path)


def test_all_of_the_syntax_is_read(tmp_path):
    assert read(tmp_path, TEXT) == EXPECTED
    assert Knowledge(**EXPECTED.as_dict()) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same(tmp_path, encoding):
    text = TEXT.replace("\n", "\t\r\n").replace("forbiddirect", "ForbidDirect")
    assert read(tmp_path, text, encoding) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("/knowledge\nage bmi", "line 2: expected addtemporal"),
        ("/knowledge\naddtemporal\nage sex", "line 3: a tier is a number"),
        ("/knowledge\nforbiddirect\nblood pressure risk", "line 3: .*double quotes"),
        ("/knowledge\nforbiddirect\na b\nrequiredirekt", "line 4: an edge is"),
        ("/knowledge\nrequiredgroup\na b", "without a line of effects"),
        ("/knowledge\nrequiredgroup\na b\nforbiddirect", "line 4: a group needs"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_tetrads_own_files_are_read(shared):
    knowledge = Knowledge.read(shared / "data/mixed/abalone/abalone.knowledge.txt")
    assert [len(tier) for tier in knowledge.tiers] == [2, 3, 1]
    assert len(knowledge.forbidden) == 6
    knowledge = Knowledge.read(shared / "data/sachs/original/sachs.2005.knowledge.txt")
    assert len(knowledge.required) == 20


def test_knowledge_is_obeyed_against_the_data(shared):
    folder = shared / "inputs/tables"
    knowledge = Knowledge.read(folder / "knowledge_against_data.txt")
    edges = drawn(learned(folder / "clean.csv", knowledge=knowledge).edges)
    assert ("age", "smoker", "directed") in edges
    assert [edge for edge in edges if {"pressure", "risk"} <= set(edge)] == [
        ("risk", "pressure", "directed")
    ]


@pytest.mark.parametrize(("name", "mark"), [("comma", ", "), ("tab", "\t"), ("semicolon", ";")])
def test_a_named_delimiter_lets_names_hold_spaces(tmp_path, name, mark):
    lines = ["addtemporal", f"0 blood pressure{mark}age", f"1*{mark}a stroke", "forbiddirect"]
    (tmp_path / "k.txt").write_text("\n".join([f"/knowledge {name}", *lines, f"age{mark}a stroke"]))
    expected = Knowledge(
        tiers=[["blood pressure", "age"], ["a stroke"]], closed=[2], forbidden=[("age", "a stroke")]
    )
    assert Knowledge.read(tmp_path / "k.txt") == expected


def test_the_shared_file_with_commas(shared):
    knowledge = Knowledge.read(shared / "inputs" / "field" / "knowledge_commas.txt")
    assert knowledge.tiers == (("blood pressure", "age"), ("stroke",))
