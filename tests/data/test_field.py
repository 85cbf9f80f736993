"""The shared files that stand for what users of other tools have reported."""

import numpy as np
import pandas as pd
import pytest

from edgewise.data.layers import read_layer, read_new_samples, read_study
from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from tests.data.examples import as_frame, assert_holds, column, contents, said


@pytest.fixture
def field(shared):
    return shared / "inputs" / "field"


@pytest.mark.parametrize(
    "name",
    [
        "nhanes_7_9.csv", "nhanes_77_99.csv", "biobank_codes.csv", "refusal_words.csv",
        "stata_labelled_codes.dta", "sas_zeros.csv", "detection_limit.csv", "tick_or_blank.csv",
        "qualtrics.csv", "one_hot.csv", "log_copy.csv", "mean_sd_footer.csv",
        "redcap_instruments.csv", "repeated_rows.csv",
    ],
)  # fmt: skip
def test_a_table_reads_as_its_twin_with_a_note(field, name):
    table, twin = read_table(field / name), read_table(field / f"{name[:-4]}.clean.csv")
    assert contents(table) == contents(twin)
    assert set(table.notes) - set(twin.notes)


def partitions(table):
    """Each variable without its name or the names of its levels."""
    return sorted(pd.factorize(each.values)[0].tolist() for each in table.columns)


@pytest.mark.parametrize("name", ["surveymonkey", "icd9"])
def test_a_table_reads_as_its_twin_under_other_names(field, name):
    table, twin = read_table(field / f"{name}.csv"), read_table(field / f"{name}.clean.csv")
    assert partitions(table) == partitions(twin)
    assert sorted(c.kind for c in table.columns) == sorted(c.kind for c in twin.columns)


def test_options_and_scales(field):
    ticked = contents(read_table(field / "multi_select_codes.csv"))["conditions=4"]
    assert ticked == contents(read_table(field / "multi_select.clean.csv"))["condition_4"]
    words, numbers = (read_table(field / f"likert_{n}.csv") for n in ("words", "numbers"))
    for ours, theirs in zip(words.columns, numbers.columns, strict=True):
        np.testing.assert_array_equal(ours.values, theirs.values)


def test_partly_labelled_numbers(field):
    table = read_table(field / "labels.dta")
    assert {column(table, name).kind for name in ("drinks", "pain", "height")} == {"continuous"}
    assert column(table, "likert").levels == tuple("12345")
    assert column(table, "smoke").levels == ("no", "yes")
    assert np.nanmin(column(table, "height").values) > 100
    assert set(contents(read_table(field / "pain.sav"))["pain"]) == set(range(11))


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("hidden.xlsx", 60),
        ("blank.xpt", 200),
        ("all_rand_normal_with_deleted2.sas7bdat", 32),
        ("charset_ansi.sas7bdat", 150),
    ],
)
def test_rows(field, name, rows):
    assert read_table(field / name).rows == rows


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("correlation_matrix.csv", "correlation or covariance"),
        ("tetrad_covariance.txt", "correlation or covariance"),
        ("comp_deleted.sas7bdat", "There are 3 rows"),
    ],
)
def test_refusals(field, name, message):
    with pytest.raises(InputError, match=message):
        read_table(field / name)


def test_notes_clusters_and_merged_cells(field):
    assert "region (95 cells)" in said(read_table(field / "region_NA.csv").notes, "missing-mark")
    assert read_table(field / "repeated_visits.csv").cluster == "patient_id"
    assert None not in contents(read_table(field / "merged.xlsx"))["arm"]


@pytest.mark.parametrize("unit", ["year", "month"])
def test_the_newest_row_comes_first(field, unit):
    table = read_table(field / f"newest_first_{unit}.csv", dates=True)
    assert (np.diff(table.dates[unit]) < 0).all()
    assert contents(table) == contents(read_table(field / "newest_first.clean.csv"))


@pytest.mark.parametrize(
    "name",
    [
        "genes_wgcna.csv", "genes_series_matrix.txt", "snps_bhd.csv", "snps_bhd_in_columns.csv",
        "snps_rqtl.csv", "snps_iupac.hmp.txt",
    ],
)  # fmt: skip
def test_a_layer_reads_as_its_twin(field, name):
    clean = {layer: field / f"{layer}.clean.csv" for layer in ("snps", "genes")}
    found = read_study(clean | {name.partition("_")[0]: field / name})
    for ours, theirs in zip(found.layers, read_study(clean).layers, strict=True):
        assert_holds(ours, as_frame(theirs))
        assert ours.genotypes == theirs.genotypes


def test_tallies_batches_and_plinks_zero(field):
    for layer, name in (("genes", "counts_htseq.tsv"), ("traits", "traits_zero.pheno")):
        twin = field / name.replace("_htseq", "").replace(".", ".clean.")
        assert_holds(read_layer(layer, field / name), as_frame(read_layer(layer, twin)))
    study = read_study({"genes": field / "batch_genes.csv"}, field / "batch_numbered.csv")
    assert column(study.covariates.table, "batch").levels == tuple("12345678")


@pytest.mark.parametrize("name", ["export.traw", "additive_dominant.raw", "include_alt.raw"])
def test_plinks_exports(field, name):
    genes = field / "plink" / "expression.bed"
    snps = read_study({"snps": field / "plink" / name, "genes": genes}).layers[0]
    binary = read_layer("snps", field / "plink" / "x_as_23.bed")
    assert_holds(snps, as_frame(binary))
    assert list(snps.variables["allele"]) == list(binary.variables["allele"])


def test_x_under_its_several_names_and_ploidies(field):
    plink = field / "plink"
    snps, genes = read_study({"s": plink / "x_as_23.bed", "g": plink / "expression.bed"}).layers
    assert snps.variables["chromosome"].iloc[-1] == genes.variables["chromosome"].iloc[-1]
    dosages = read_layer("snps", plink / "haploid.vcf.gz", ReadOptions(dosages=True))
    assert_holds(dosages, as_frame(read_layer("snps", plink / "haploid.vcf.gz")))


@pytest.mark.parametrize("names", [("bed", "vcf.gz"), ("vcf.gz", "bed")])
def test_variants_without_ids_match_across_formats(field, names):
    fitted, new = (field / "plink" / f"no_ids.{suffix}" for suffix in names)
    model = read_layer("snps", fitted)
    (found,) = read_new_samples({"snps": new}, {"snps": model.variables}).layers
    assert_holds(found, as_frame(model))
