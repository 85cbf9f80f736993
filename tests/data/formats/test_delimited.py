import bz2
import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.data import limits
from edgewise.data.formats import text
from edgewise.data.layout.cells import read_cells
from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from tests.data.examples import cohort, contents, plain, said

FRAME = cohort()
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LINES = CSV.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options))

    return read


@settings(max_examples=150)
@given(
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|.", ",,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    above=st.sampled_from([[], ["Enquête santé", ""], ["# exported, 2020", "# by; hand"]]),
    blank=st.sampled_from([None, "", "  ", "separators"]),
    gap=st.sampled_from(["NA", ".", "*", "n/a", "?"]),
    order=st.permutations(list(FRAME)),
)
def test_every_dialect_gives_the_same_cells(
    tmp_path_factory, marks, encoding, end, quoting, above, blank, gap, order
):
    frame = FRAME[order].copy()
    frame.loc[[0, 70], "age"] = frame.loc[[5], "smoker"] = None
    lines = frame.to_csv(
        index=False, sep=marks[0], decimal=marks[1], quoting=quoting, na_rep=gap
    ).splitlines()
    if blank is not None:
        filler = 5 * marks[0] if blank == "separators" else blank
        lines = [*lines[:3], filler, *lines[3:90], filler, *lines[90:], filler]
    path = tmp_path_factory.getbasetemp() / "dialect.txt"
    path.write_bytes(end.join([*above, *lines, ""]).encode(encoding))
    assert contents(read_table(path)) == plain(frame)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'a1.,;"\t \n\n#-', "é", "NA", "x,y\n", "1,2\n"]), max_size=60))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_text("".join(pieces), "utf-8")
    try:
        assert read_table(path).rows >= limits.LEAST_ROWS
    except InputError as error:
        assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError)
        assert "noise.csv" in str(error)


@pytest.mark.parametrize(
    "content",
    [
        "sep=,\n" + CSV,
        CSV.replace("\n", ",\n"),
        "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
        CSV.replace(",", ", "),
        "#" + CSV,
        "Person,,,Outcome,,\n" + CSV,
        "Exported,2024-01-01\n\n" + CSV,
        "\n".join([LINES[0], "(years),,[EUR],,-,", *LINES[1:]]),
        CSV + "Total,,1,,2,3\n",
        CSV + "\nSource: a survey,,,,,\n* Self-reported\n",
        CSV + "# end of data\n",
        f"```csv\n{CSV}```\n",
        CSV.replace(",-", ",−"),
        FRAME.to_string(index=False),
        FRAME.to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False),
        FRAME.to_csv(),
        FRAME.assign(income=FRAME.income.map("{:,.2f}".format)).to_csv(index=False),
        FRAME.assign(income=FRAME.income.map("${}".format)).to_csv(index=False),
        FRAME.assign(age=FRAME.age.map("{} years".format)).to_csv(index=False),
    ],
    ids=lambda content: "",
)
def test_layouts_that_people_save(read, content):
    assert contents(read(content)) == plain(FRAME)


def test_a_row_of_totals_without_a_label_is_left_out(read):
    numbers = FRAME[["age", "income", "visits"]]
    table = read(pd.concat([numbers, numbers.sum().round(2).to_frame().T]).to_csv(index=False))
    assert contents(table) == plain(numbers)
    assert "totals" in said(table.notes, "layout")


def test_compressed_files(read):
    assert contents(read(gzip.compress(CSV.encode()), "table.csv.gz")) == plain(FRAME)
    assert contents(read(bz2.compress(CSV.encode()), "table.csv.bz2")) == plain(FRAME)


def test_a_file_without_a_header_loses_no_row(read):
    table = read("\n".join(LINES[1:]))
    assert contents(table)["V1"] == plain(FRAME)["age"]
    assert "no header" in said(table.notes, "layout")


def test_a_last_row_at_the_level_average_is_data(read):
    frame = FRAME[["sport", "age"]].assign(sport=["low", "average"] * 60)
    assert contents(read(frame.to_csv(index=False))) == plain(frame)


def test_a_first_row_with_an_id_is_no_header(read):
    assert read(FRAME.rename(index="S{}".format).to_csv(header=False)).rows == 120


def test_numbers_as_names(read):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)))
    assert read(frame.to_csv(index=False)).names == ["0", "1", "2"]
    years = frame.set_axis([1990, 2000, 2010], axis=1).to_csv(index=False)
    assert read(years).names == ["1990", "2000", "2010"]
    assert read(years, header_line=0).rows == 21


def test_a_line_break_inside_quotes_keeps_the_line_numbers(read):
    frame = FRAME.assign(remark=["two\nlines", *[""] * 119]).astype({"age": object})
    frame.loc[99, "age"] = "4O.5"
    with pytest.raises(InputError, match=r"column age, line 104: '4O.5'"):
        read("A title\n\n" + frame.to_csv(index=False))


def test_ambiguous_thousands_ask_for_the_decimal_mark(read):
    pay = [str(number) for number in range(900, 1000, 10)] + ["1.250", "2.500"]
    content = "pay;group\n" + "".join(f"{each};{'ab'[k % 2]}\n" for k, each in enumerate(pay))
    for ambiguous in (content, content.replace(".", ",")):
        with pytest.raises(InputError, match="--decimal"):
            read(ambiguous)
    assert contents(read(content, decimal=","))["pay"][-1] == 2500
    assert contents(read(content, decimal="."))["pay"][-1] == 2.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV[: CSV.rindex(",", 0, -12)], "line 121 has .* cells.*truncated"),
        (CSV.replace(LINES[80], LINES[80] + ",7"), "line 81 has 7 cells"),
        (CSV.replace(LINES[80], LINES[80].rpartition(",")[0] + ',"7'), "quote on line 81"),
        ("\n".join([LINES[0].rpartition(",smoker")[0], *LINES[1:]]), "line 2 has 6 cells"),
        (CSV.replace("change", "age"), "more than one column is named 'age'"),
        (LINES[0], "no rows"),
        ("", "no table"),
        ("\n".join(LINES[:6]), "5 rows.*at least 10"),
        (bytes(range(256)), "cannot be read as text"),
    ],
    ids=lambda value: "",
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_truncated_archive_is_refused(read):
    with pytest.raises(InputError, match="truncated or corrupt"):
        read(gzip.compress(CSV.encode())[:-40], "table.csv.gz")


def test_another_encoding_can_be_named(read):
    content = CSV.replace("age", "возраст").replace("é", "e").encode("cp1251")
    assert "возраст" in read(content, encoding="cp1251").names
    assert "gives the name 'âîçðàñò'" in said(read(content).notes, "encoding")
    assert "age" in read(CSV.encode("utf-8-sig"), encoding="utf-8-sig").names
    with pytest.raises(InputError, match="cannot be read as text in utf-8"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("name", ["âge", "µg/m³", "年齢", "👩‍🔬 ✅ ℃", "é;|§¶©®±"])
def test_utf8_is_never_taken_for_another_encoding(read, name):
    assert name in read(CSV.replace("age", name)).names


def test_input_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_TABLE_COLUMNS", 5)
    with pytest.raises(InputError, match="6 columns, and the limit is 5"):
        read(CSV)
    monkeypatch.setattr(text, "_BLOCK", 1)
    with limits.memory_limit(100), pytest.raises(InputError, match=r"needs at least .* MB"):
        read(CSV)


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)


def test_cells_stay_text_and_keep_their_lines(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("My edges;\n\nsource;target;\n001; NA ;\n\n#2;b;\n", "utf-16")
    assert read_cells(path).to_dict("index") == {
        4: {"source": "001", "target": "NA"},
        6: {"source": "#2", "target": "b"},
    }
