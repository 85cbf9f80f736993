"""Headers, footers and columns that exporting programs add."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from edgewise.data.layers import read_layer, read_new_samples, read_study
from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from tests.data.examples import (
    as_frame,
    assert_holds,
    calls,
    cohort,
    contents,
    expression,
    said,
    survey,
)  # fmt: skip

FRAME = cohort()
CLEAN = contents(read_table(FRAME))
NUMBERS = ["age", "income", "change", "visits"]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv", **settings):
        if isinstance(content, list):
            content, settings = pd.DataFrame(content), {"header": False, "index": False, **settings}
        if isinstance(content, str):
            (tmp_path / name).write_text(content, "utf-8")
        elif name.endswith(".xlsx"):
            content.to_excel(tmp_path / name, **settings)
        else:
            content.to_csv(tmp_path / name, **settings)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
@pytest.mark.parametrize(
    "extra",
    [
        [["How old?", "Which sport?", "What pay?", "Do you smoke?", "By how much?", "How often?"]],
        [["", "", "$", "", "", ""]],
        [["years", "", "EUR", "", "%", "per year"]],
        [["float", "text", "float", "text", "float", "int"], ["a", "-", "EUR", "-", "kg", "n"]],
        [list(FRAME), [f'{{"ImportId":"QID{k}"}}' for k in range(6)]],
    ],
)
def test_rows_under_the_header(saved, extra, name):
    table = read_table(saved([list(FRAME), *extra, *FRAME.to_numpy().tolist()], name))
    assert contents(table) == CLEAN
    assert "header" in said(table.notes, "layout")
    assert table.labels.get("age", "How old?") in ("How old?", "years")


def test_a_first_row_of_refusals_or_limits_is_data(saved):
    first = ["Refused", "Gym", "<100", "yes", "Don't know", "Refused"]
    assert read_table(saved([list(FRAME), first, *FRAME.to_numpy().tolist()])).rows == 121


def test_qualtrics_own_columns_and_previews(saved):
    frame = FRAME.assign(Status="IP Address", Progress=FRAME.visits % 7, Finished=FRAME.age > 40)
    frame = frame.assign(ResponseId=[f"R_{k}" for k in range(120)], UserLanguage=["EN", "FR"] * 60)
    frame = pd.concat([frame.head(2).assign(Status="Survey Preview", ResponseId=["a", "b"]), frame])
    assert contents(read_table(saved(frame, index=False))) == CLEAN
    assert "Progress" in read_table(frame, keep=["Progress"]).names
    assert {"Status", "Progress"} < {
        *read_table(FRAME.assign(Status=FRAME.age % 3, Progress=FRAME.age % 7)).names
    }


def test_questions_over_options(saved):
    ticks = np.random.default_rng(0).random((120, 7)) < 0.4
    options = [f"Option {letter}" for letter in "ABCDEFG"]
    rows = [[9000 + 7 * k, FRAME.smoker[k], *np.where(ticks[k], options, "")] for k in range(120)]
    header = [["Respondent ID", "Smoker?", "Which?", *[""] * 6], ["", "Response", *options]]
    table = read_table(saved(header + rows))
    clean = pd.DataFrame(ticks * 1, columns=options).assign(**{"Smoker?": FRAME.smoker})
    assert contents(table) == contents(read_table(clean))
    assert table.labels["Option C"] == "Which?: Option C"


def test_groups_over_names_that_repeat(saved):
    header = [["age", "before", "", "after", ""], ["", "pain", "mood", "pain", "mood"]]
    table = read_table(saved(header + survey(items=5).to_numpy().tolist()))
    assert table.names == ["after: mood", "after: pain", "age", "before: mood", "before: pain"]
    assert table.rows == 400


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
@pytest.mark.parametrize(
    "rows",
    [
        {"Mean": "mean", "SD": "std"},
        {"N": "count", "Min": "min", "Max": "max"},
        {"Average": "mean", "Std. Deviation": "std", "SEM": "sem", "Median": "median"},
        {"SD": "std"},
        {"Mittelwert": "mean"},
        {"": "mean"},
        {"": "mean", " ": "std", "  ": "min"},
        {"Everybody": "sum"},
    ],
)
def test_summary_rows(saved, rows, name):
    summary = FRAME[NUMBERS].agg(list(rows.values())).round(2).set_axis(list(rows))
    frame = pd.concat([FRAME.rename("P{}".format), summary]).rename_axis("id")
    table = read_table(saved(frame, name))
    assert contents(table) == CLEAN
    assert said(table.notes, "layout")


def test_what_pandas_describes(saved):
    frame = pd.concat([FRAME, FRAME.describe()]).rename_axis("id")
    assert contents(read_table(saved(frame))) == CLEAN


def test_subtotals_and_a_total_on_top(saved):
    frame = FRAME.rename("P{}".format)

    def total(part, label):
        return part[NUMBERS].sum().to_frame(label).T

    halves = frame[:60], total(frame[:60], "North Total"), frame[60:], total(frame[60:], "Subtotal")
    for parts in (halves, (total(frame, "Total"), frame)):
        assert contents(read_table(saved(pd.concat(parts)[list(FRAME)].rename_axis("id")))) == CLEAN


@pytest.mark.parametrize("seed", range(20))
def test_the_last_sample_is_no_summary(saved, seed):
    names = [*(f"{a}{b}" for a in "ABCDE" for b in "FGHIJKLM"), "SD"]
    frame = survey(41, 3 + seed % 5, seed).set_axis(names).rename_axis("state")
    frame.iloc[-1] = 3
    assert read_table(saved(frame)).rows == 41


def test_merged_cells_and_hidden_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([None, "arm", "age"])
    for row in range(40):
        book.active.append([None, "AB"[row // 20] if row % 20 == 0 else None, FRAME.age[row]])
    book.active.merge_cells("B2:B21")
    book.active.merge_cells("B22:B41")
    old = book.create_sheet("old")
    old.sheet_state = "hidden"
    for row in [list(FRAME), *FRAME.to_numpy().tolist()]:
        old.append(row)
    book.save(tmp_path / "t.xlsx")
    assert contents(read_table(tmp_path / "t.xlsx"))["arm"] == ["A"] * 20 + ["B"] * 20
    assert read_table(tmp_path / "t.xlsx", ReadOptions(sheet="old")).rows == 120


GENES = expression().rename("S{}".format)
CALLS = calls().rename("S{}".format)


@pytest.mark.parametrize(
    "annotation",
    [
        {"gene_length": 900, "GC": 0.4},
        {"baseMean": 5.1, "log2FoldChange": 0.2, "padj": 0.01},
        {"ProbeDesignKey": 70113},
        {"Score": 4.5, "chr": 3, "start": 1000},
    ],
)
def test_numbers_beside_a_matrix(saved, annotation):
    front = pd.DataFrame(annotation, GENES.columns).assign(symbol=list("UVWXYZ"))
    layer = read_layer("genes", saved(front.join(GENES.T).rename_axis("probe_id")))
    assert_holds(layer, GENES)
    assert layer.labels["APX"] == "U"


def test_a_sample_with_a_name_of_its_own_stays(saved):
    genes = GENES.rename({"S001": "control", "S030": "pool"})
    assert_holds(read_layer("genes", saved(genes.T.rename_axis("gene"))), genes)


def test_tallies(saved):
    counts = GENES.assign(N_unmapped=GENES.APX**2 + GENES.BPX, __no_feature=GENES.CPX * GENES.DPX)
    assert_holds(read_layer("genes", saved(counts.T.rename_axis("gene"))), GENES)


def test_a_geo_series_matrix(saved):
    about = ['!Series_title\t"A, b; c"'] * 60 + ["", "!Sample_type" + '\t"RNA"' * 30]
    matrix = GENES.T.rename_axis("ID_REF").to_csv(sep="\t", quoting=2)
    text = "\n".join([*about, "!series_matrix_table_begin", matrix + "!series_matrix_table_end\n"])
    assert_holds(read_layer("genes", saved(text, "GSE1_series_matrix.txt")), GENES)
    assert read_table(saved(text, "GSE1_series_matrix.txt")).names == list(GENES)


@pytest.mark.parametrize("codes", ["AHB-", "BHDU", "AHBD", "LHS-", "ARGN", "CYTN", "ahb-"])
def test_calls_of_one_letter(saved, codes):
    letters = CALLS.fillna(3).map(lambda call: codes[int(call)])
    assert_holds(read_layer("snps", saved(letters.T.rename_axis("marker"))), CALLS)


@pytest.mark.parametrize("form", ["csv", "no positions", "no ids", "rotated"])
def test_an_rqtl_cross_gives_markers_and_phenotypes(saved, form):
    letters = CALLS.fillna(3).map(lambda call: "AHB-"[int(call)])
    body = GENES.join(letters).reset_index(names="id")
    places = [[""] * 7 + ["1"] * 6 + ["X"] * 6, [""] * 7 + [2.5 * k for k in range(12)]]
    rows = np.array([list(body), *places[: 1 + (form != "no positions")], *body.to_numpy()], object)
    path = saved({"no ids": rows[:, 1:], "rotated": rows.T}.get(form, rows).tolist())
    snps, traits = read_study({"snps": path, "traits": path}).layers
    np.testing.assert_array_equal(as_frame(snps), CALLS)
    np.testing.assert_array_equal(as_frame(traits), GENES)
    assert list(snps.samples) == list(traits.samples)
    assert snps.variables["chromosome"].iloc[-1] == "X"


@pytest.mark.parametrize("place", [0, 7, 19])
@pytest.mark.parametrize("beside_map", [["", ""], ["chromosome", "cM"], ["", "build 37"]])
def test_an_rqtl_cross_may_have_a_column_of_remarks(saved, place, beside_map):
    body = GENES.join(CALLS.fillna(3).map(lambda call: "AHB-"[int(call)])).reset_index(names="id")
    places = [[""] * 7 + ["1"] * 11 + ["scaffold_9"], [""] * 7 + [2.5 * k for k in range(12)]]
    rows = np.array([list(body), *places, *body.to_numpy()], object)
    remarks = ["remarks", *beside_map, "typed again", "ill", *[""] * (len(body) - 3), "died early"]
    path = saved(np.insert(rows, place, remarks, axis=1).tolist())
    snps, traits = read_study({"snps": path, "traits": path}).layers
    np.testing.assert_array_equal(as_frame(snps), CALLS)
    np.testing.assert_array_equal(as_frame(traits), GENES)
    assert snps.variables["position"].iloc[-1] == 27.5


def traw(ids, chromosome="23"):
    front = {"CHR": chromosome, "SNP": CALLS.columns, "(C)M": 0, "POS": range(12)}
    front |= {"COUNTED": "A", "ALT": "G"}
    return pd.DataFrame(front).join(pd.DataFrame(CALLS.T.to_numpy(), columns=ids))


@pytest.mark.parametrize("form", ["{0}_{0}", "0_{0}", "fam_1_{0}"])
def test_plink_joins_the_family_to_an_id(saved, form):
    path = saved(traw(CALLS.index.map(form.format)), "s.traw", sep="\t", index=False, na_rep="NA")
    assert_holds(read_study({"snps": path, "genes": GENES}).layers[0], CALLS)


@pytest.mark.parametrize(("theirs", "ours"), [("chrX", "chrX"), ("23", "23"), ("1", "23")])
def test_chromosome_23_is_x_only_beside_an_x(saved, theirs, ours):
    path = saved(traw(CALLS.index), "s.traw", sep="\t", index=False, na_rep="NA")
    places = pd.DataFrame({"gene": GENES.columns, "chr": theirs, "pos": 5})
    snps, _ = read_study({"snps": path, "genes": GENES}, positions=places).layers
    assert set(snps.variables["chromosome"]) == {ours}


def test_variants_match_by_their_site(saved):
    path = saved(traw(CALLS.index), "s.traw", sep="\t", index=False, na_rep="NA")
    wanted = pd.DataFrame({"allele": "G", "other_allele": "A"}, ["chrX:3:A:G"])
    (layer,) = read_new_samples({"snps": path}, {"snps": wanted}).layers
    np.testing.assert_array_equal(as_frame(layer).iloc[:, 0], 2 - CALLS.rs3)
    with pytest.raises(InputError, match="lacks 1"):
        read_new_samples({"snps": path}, {"snps": wanted.set_axis(["1:3:A:G"])})


def test_plinks_raw_file_and_phenotypes(saved):
    front = pd.DataFrame({"FID": 0, "IID": CALLS.index}, CALLS.index)
    raw = front.assign(PAT=0, MAT=0, SEX=1, PHENOTYPE=-9)
    for name in CALLS:
        raw[f"{name}_A(/G)"], raw[f"{name}_HET"] = CALLS[name], CALLS[name] % 2
    layer = read_layer("x", saved(raw, "s.raw", sep=" ", index=False, na_rep="NA"))
    assert_holds(layer, CALLS)
    assert layer.variables.iloc[0].tolist() == ["A", "G"]
    traits = front.assign(ill=[0, 1, 2] * 10, count=np.arange(30) % 4, mass=[-9, *GENES.APX[1:]])
    found = as_frame(read_layer("traits", saved(traits, "t.txt", sep=" ", index=False)))
    assert found.isna().sum().to_dict() == {"ill": 10, "count": 0, "mass": 1}


def test_letters_before_their_names_and_a_remark(saved):
    letters = CALLS.fillna(3).map(lambda call: "AHB-"[int(call)]).T
    path = saved(letters.assign(marker=letters.index, Remarks="checked"), index=False)
    assert_holds(read_layer("snps", path), CALLS)


def test_counts_with_points_between_the_thousands_are_not_guessed_at(saved):
    counts = (GENES * 200).round().map(lambda count: f"{count:,.0f}".replace(",", "."))
    path = saved(counts, "counts.tsv", sep="\t")
    with pytest.raises(InputError, match="--decimal"):
        read_layer("genes", path)
    assert_holds(read_layer("genes", path, ReadOptions(decimal=",")), (GENES * 200).round())
