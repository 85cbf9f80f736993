import gzip
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import bed_reader
import cyvcf2
import numpy as np
import pandas as pd
import pgenlib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.data.formats.sources import files_of
from edgewise.data.layer import MISSING_CALL
from edgewise.data.layers import read_layer, read_new_samples
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError
from tests.data.examples import as_frame, assert_holds, calls, said

CALLS = calls()
PACKED = np.ascontiguousarray(CALLS.fillna(MISSING_CALL).to_numpy(np.int8).T)
VCF_HEAD = """##fileformat=VCFv4.2
##contig=<ID=1>
##FILTER=<ID=low,Description="Low quality">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Call">
##FORMAT=<ID=DS,Number=A,Type=Float,Description="Dosage">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT """


def write_bed(folder, frame=CALLS, alleles="AG"):
    count = frame.shape[1]
    properties = {
        "iid": list(frame.index),
        "sid": list(frame.columns),
        "chromosome": ["1"] * count,
        "bp_position": list(range(100, 100 + count)),
        "allele_1": [alleles[0]] * count,
        "allele_2": [alleles[1]] * count,
    }
    bed_reader.to_bed(folder / "study.v1.bed", frame.to_numpy().copy(), properties=properties)
    return folder / "study.v1.bed"


def write_pgen(folder):
    with pgenlib.PgenWriter(os.fsencode(folder / "study.pgen"), 30, 12) as writer:
        writer.append_biallelic_batch(np.where(PACKED < 0, np.int8(-9), PACKED))
    rows = [f"1\t{100 + k}\t{name}\tG\tA\n" for k, name in enumerate(CALLS)]
    (folder / "study.pvar").write_text("##note\n#CHROM\tPOS\tID\tREF\tALT\n" + "".join(rows))
    (folder / "study.psam").write_text("#IID\tSEX\n" + "".join(f"{i}\t1\n" for i in CALLS.index))
    return folder / "study.pgen"


def vcf(folder, samples, *records):
    head, _, columns = VCF_HEAD.rpartition("\n")
    body = "\n".join([columns + samples, *records]).replace(" ", "\t")
    (folder / "study.vcf").write_text(f"{head}\n{body}\n")
    return folder / "study.vcf"


def write_vcf(folder):
    cells = CALLS.fillna(3).astype(int).map(["0/0", "1|0", "1/1", "./."].__getitem__)
    records = (f"1 {100 + k} {n} G A . . . GT {' '.join(cells[n])}" for k, n in enumerate(cells))
    return vcf(folder, " ".join(CALLS.index), *records)


def converted(name, mode):
    def write(folder):
        reader = cyvcf2.VCF(str(write_vcf(folder)))
        writer = cyvcf2.Writer(str(folder / name), reader, mode)
        for site in reader:
            writer.write_record(site)
        writer.close()
        return folder / name

    return write


def write_gzipped(folder):
    (folder / "plain.vcf.gz").write_bytes(gzip.compress(write_vcf(folder).read_bytes()))
    return folder / "plain.vcf.gz"


WRITERS = [
    write_bed,
    write_pgen,
    write_vcf,
    write_gzipped,
    converted("study.bcf", "wb"),
    converted("study.vcf.gz", "wz"),
]


@pytest.mark.parametrize("write", WRITERS)
def test_each_format_gives_the_same_calls_positions_and_alleles(tmp_path, write):
    layer = read_layer("snps", write(tmp_path))
    assert_holds(layer, CALLS)
    assert layer.genotypes
    assert layer.matrix.read(slice(0, 2)).dtype == np.int8
    assert layer.variables.loc["rs3"].tolist() == ["1", 103, "A", "G"]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_a_truncated_file_is_refused(tmp_path, write, share):
    path = write(tmp_path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"truncated|corrupt"):
        read_layer("snps", path)


@pytest.mark.parametrize("write", [write_bed, write_pgen])
@pytest.mark.parametrize("member", [1, 2])
def test_a_truncated_or_absent_companion_is_refused(tmp_path, write, member):
    path = write(tmp_path)
    companion = files_of(path)[member]
    lines = companion.read_bytes().splitlines(keepends=True)
    companion.write_bytes(b"".join(lines[:-1]))
    with pytest.raises(InputError, match="truncated"):
        read_layer("snps", path)
    companion.unlink()
    with pytest.raises(InputError, match=companion.name):
        read_layer("snps", path)


@pytest.mark.parametrize("write", [write_bed, write_pgen, write_vcf])
@given(data=st.data())
def test_selections_read_what_indexing_would(tmp_path_factory, write, data):
    matrix, values = read_layer("snps", write(tmp_path_factory.mktemp("plink"))).matrix, PACKED
    for _ in range(2):
        rows, columns = (
            np.array(data.draw(st.lists(st.integers(0, size - 1), min_size=1, max_size=20)))
            for size in values.shape
        )
        matrix, values = matrix.select(variables=rows, samples=columns), values[rows][:, columns]
    matrix = pickle.loads(pickle.dumps(matrix))
    assert matrix.shape == values.shape
    for chosen in (slice(None), slice(1, 4), slice(0, 0), np.array([0, 0])):
        np.testing.assert_array_equal(matrix.read(chosen), values[chosen])


@pytest.mark.parametrize("write", [write_bed, write_pgen])
def test_plink_files_pickle_as_paths_and_are_read_from_threads(tmp_path, write):
    matrix = read_layer("snps", write(tmp_path).with_suffix("")).matrix
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda k: matrix.read(np.array([k % 12]))[0], range(240)))
    np.testing.assert_array_equal(rows, np.tile(PACKED, (20, 1)))
    assert len(pickle.dumps(matrix)) < 400 + len(str(tmp_path))


@pytest.mark.parametrize("separator", ["\t", " ", "   "])
def test_a_bim_with_padding(tmp_path, separator):
    bim = write_bed(tmp_path).with_suffix(".bim")
    bim.write_text(
        bim.read_text().replace("\t", separator).replace("\n", " \r\n") + "  \n", newline=""
    )
    assert read_layer("snps", bim).variables.loc["rs3"].tolist() == ["1", 103, "A", "G"]


def test_a_bed_larger_than_one_batch(tmp_path):
    frame = calls(samples=501, variants=700)
    assert_holds(read_layer("snps", write_bed(tmp_path, frame)), frame)


def test_multiallelic_haploid_and_filtered_sites(tmp_path):
    path = vcf(
        tmp_path,
        "a b c d",
        "1 5 rs1 G A,T . PASS . GT:DS 0/1:0.9,0 1/2:1,1 2|2:0,1.8 ./1:.",
        "1 6 . C T . . . GT:DS 1:2 0:0 .:. 0/1:1",
        "1 7 rs3 C T . low . GT:DS 1/1:2 0/0:0 0/0:0 0/1:1",
        "1 8 rs4 C . . . . GT:DS 0/0:0 0/0:0 0/0:0 0/0:0",
    )
    layer = read_layer("snps", path)
    assert as_frame(layer).fillna(-1).to_dict("list") == {
        "1:5:G:A": [1, 1, 0, -1],
        "1:5:G:T": [0, 1, 2, -1],
        "1:6:C:T": [2, 0, -1, 1],
    }
    assert "1 sites" in said(layer.notes, "filter")
    dosages = as_frame(read_layer("snps", path, ReadOptions(dosages=True, skip_checks="filter")))
    np.testing.assert_allclose(dosages["1:5:G:T"], [0, 1, 1.8, np.nan], 1e-6)
    assert "rs3" in dosages


@pytest.mark.parametrize(
    "record", ["1 6 rs2 C T . . . GT 0/1", "1 x", "1 6 rs2 C T . . . GT 0/1 x/y"]
)
def test_a_corrupt_record_does_not_end_the_file_quietly(tmp_path, record):
    sound = "1 {} . G A . . . GT 0/1 1/1"
    with pytest.raises(InputError, match=r"study\.vcf"):
        read_layer("snps", vcf(tmp_path, "a b", sound.format(5), record, sound.format(7)))


@pytest.mark.parametrize("write", WRITERS[3:])
def test_a_corrupt_block_is_refused(tmp_path, write):
    path = write(tmp_path)
    content = path.read_bytes()
    path.write_bytes(content[:-80] + bytes(20) + content[-60:])
    with pytest.raises(InputError, match="corrupt"):
        read_layer("snps", path)


def test_multiallelic_pgen(tmp_path):
    alleles = np.array([[0, 1, 1, 2, 2, 2, -9, -9], [0, 0, 0, 1, 1, 1, 0, 1]], np.int32)
    with pgenlib.PgenWriter(os.fsencode(tmp_path / "m.pgen"), 4, 2, allele_ct_limit=3) as writer:
        writer.append_alleles(alleles[0], False, 3)
        writer.append_alleles(alleles[1], False, 2)
    (tmp_path / "m.pvar").write_text("#CHROM POS ID REF ALT\n1 5 rs1 G A,T\n1 6 rs2 C T\n")
    (tmp_path / "m.psam").write_text("#FID IID\nf 1\nf 2\ng 1\ng 2\n")
    frame = as_frame(read_layer("snps", tmp_path / "m.pgen")).fillna(-1)
    assert frame.to_dict("list") == {
        "1:5:G:A": [1, 1, 0, -1],
        "1:5:G:T": [0, 1, 2, -1],
        "rs2": [0, 1, 2, 1],
    }
    assert list(frame.index) == ["f_1", "f_2", "g_1", "g_2"]


def test_pgen_dosages(tmp_path):
    path = write_pgen(tmp_path)
    assert_holds(read_layer("snps", path, ReadOptions(dosages=True)), CALLS)


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(
    "coding",
    [
        ["0", "1", "2", "NA"],
        ["0", "1", "2", "-9"],
        ["0", "1", "2", "-1"],
        ["1", "2", "3", ""],
        ["-1", "0", "1", "NA"],
        ["AA", "GA", "GG", "--"],
        ["C/C", "C/T", "T/T", "NN"],
        ["0/0", "0|1", "1/1", "./."],
        ["A", "H", "B", "-"],
        ["AA", "Aa", "aa", ""],
    ],
)
def test_tables_in_every_coding(tmp_path, coding, across):
    cells = CALLS.fillna(3).astype(int).map(coding.__getitem__)
    (cells.T if across else cells).to_csv(path := tmp_path / "snps.csv")
    layer = read_layer("first", path)
    assert layer.genotypes
    assert layer.matrix.read(slice(None)).dtype == np.int8
    assert_holds(layer, CALLS)


@pytest.mark.parametrize(("coding", "stray"), [("012", "l"), (["AA", "AG", "GG"], "A?G")])
def test_a_stray_among_genotypes_is_an_error(coding, stray):
    cells = CALLS.fillna(0).astype(int).map(coding.__getitem__)
    cells.iloc[4, 2] = stray
    with pytest.raises(InputError, match="column rs2"):
        read_layer("snps", cells)


def test_four_codes_ask_which_is_missing():
    with pytest.raises(InputError, match="--missing 3"):
        read_layer("snps", CALLS.fillna(3))
    assert_holds(read_layer("snps", CALLS.fillna(3), ReadOptions(missing="3")), CALLS)


def test_plink_raw_and_dosage_tables():
    pedigree = pd.DataFrame(
        {"FID": 0, "IID": CALLS.index, "PAT": 0, "MAT": 0, "SEX": 1, "PHENOTYPE": -9}
    )
    layer = read_layer("snps", pedigree.join(CALLS.add_suffix("_T").reset_index(drop=True)))
    assert_holds(layer, CALLS)
    assert set(layer.variables.allele) == {"T"}
    assert read_layer("snps", 0.9 * CALLS).genotypes


def test_int8_arrays_are_not_copied_and_binary_traits_are_no_genotypes():
    values = np.ascontiguousarray(PACKED.T)
    assert np.shares_memory(read_layer("x", values).matrix.values, values)
    assert not read_layer("traits", CALLS.clip(upper=1).rename(columns="d{}".format)).genotypes


def test_new_samples_count_the_fitted_allele(tmp_path):
    fitted = {"snps": read_layer("snps", write_bed(tmp_path)).variables}
    swapped = write_bed(tmp_path, (2 - CALLS).iloc[:, ::-1], "GA")
    layer = read_new_samples({"snps": swapped}, fitted).layers[0]
    assert_holds(layer, CALLS)
    assert list(layer.variables.index) == list(CALLS)
    one = pd.DataFrame([["AA", "AG", "GG"] * 4], ["new"], CALLS.columns)
    assert as_frame(read_new_samples({"snps": one}, fitted).layers[0]).values.tolist() == [
        [2, 1, 0] * 4
    ]
    with pytest.raises(InputError, match=r"rs0 \(C/T, not A/G\)"):
        read_new_samples({"snps": write_bed(tmp_path, alleles="CT")}, fitted)
