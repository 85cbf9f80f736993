import sys

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from scipy import sparse

from edgewise.data.layers import read_layer
from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from tests.data.examples import assert_holds, cohort, contents, expression, plain

FRAME = cohort().replace({"sport": {"Vélo": "Bike"}})
FRAME.loc[3, "age"] = FRAME.loc[4, "smoker"] = None
FRAME.loc[5, "change"] = 0.0
WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda path: FRAME.set_axis(FRAME.index[::-1].to_numpy()).to_parquet(path),
    "dta": lambda path: FRAME.astype({"smoker": "category"}).to_stata(path, write_index=False),
    "sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, str(path), file_format_version=5),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_gives_the_same_cells(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"table.{suffix}")
    assert contents(read_table(path)) == plain(FRAME)


def test_version_8_of_the_transport_format(tmp_path):
    pyreadstat.write_xport(FRAME, str(path := tmp_path / "table.xpt"), file_format_version=8)
    assert contents(read_table(path)) == plain(FRAME)


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9])
def test_a_truncated_file_is_refused(tmp_path, suffix, share):
    WRITERS[suffix](path := tmp_path / f"table.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size) // 80 * 80])
    with pytest.raises(InputError, match=rf"table\.{suffix}.*truncated"):
        read_table(path)


@pytest.mark.parametrize("suffix", [*WRITERS, "sas7bdat", "xls", "h5ad", "gct", "csv.gz"])
def test_a_corrupt_file_is_refused(tmp_path, suffix):
    (path := tmp_path / f"table.{suffix}").write_bytes(np.random.default_rng(0).bytes(4000))
    with pytest.raises(InputError, match="corrupt"):
        read_table(path)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("category"),
        lambda frame: frame.map(lambda cell: "" if pd.isna(cell) else str(cell)),
        lambda frame: frame.astype({"smoker": pd.CategoricalDtype(["yes", "never seen", "no"])}),
        lambda frame: frame.to_dict("list"),
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).cast({"sport": pl.Categorical}),
    ],
)
def test_each_kind_of_frame_gives_the_same_cells(convert):
    assert contents(read_table(convert(FRAME))) == plain(FRAME)


def test_a_frame_is_left_as_it_was():
    frame = FRAME.assign(age=[-999, -999, np.inf, *FRAME.age[3:]])
    before = frame.copy()
    read_table(frame), read_layer("traits", frame)
    pd.testing.assert_frame_equal(frame, before)


def test_arrays_get_names_and_other_objects_an_error():
    values = np.random.default_rng(0).random((20, 2))
    assert contents(read_table(values)) == {"V1": list(values[:, 0]), "V2": list(values[:, 1])}
    for source in (None, 3, np.zeros((2, 2, 2)), pd.DataFrame()):
        with pytest.raises(InputError):
            read_table(source)


def test_value_labels_name_levels_but_leave_measurements_alone(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 2] * 10, "age": [*range(20, 76, 2), 999, 999]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {999: "refused"}}
    frame.to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels)
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), variable_value_labels=labels)
    for name in ("a.dta", "a.sav"):
        assert contents(read_table(tmp_path / name)) == {
            "sex": ["male", "female", "female"] * 10,
            "age": [*range(20, 76, 2), None, None],
        }


def test_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="2020", index=False)
    assert read_table(path).rows == 120
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME[:60].to_excel(book, sheet_name="2021", index=False)
    with pytest.raises(InputError, match=r"'2020', '2021'.*--sheet"):
        read_table(path)
    assert read_table(path, ReadOptions(sheet="2021")).rows == 60


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
def test_anndata_keeps_its_annotations_out(tmp_path, store):
    genes = expression().rename_axis(None)
    data = anndata.AnnData(store(genes.to_numpy()), genes[[]].assign(depth=1.5), genes.T[[]])
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    assert_holds(read_layer("genes", data), genes)
    assert_holds(read_layer("genes", path), genes)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="truncated"):
        read_layer("genes", path)


@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_gct(tmp_path, version):
    genes = expression()
    header, *lines = (
        genes.T.assign(about="text").iloc[:, [30, *range(30)]].to_csv(sep="\t").splitlines()
    )
    size, extra = (
        ("6\t30", []) if version == "1.2" else ("6\t30\t1\t1", ["tissue\tna" + "\tliver" * 30])
    )
    lines = [f"#{version}", size, f"id{header}", *extra, *lines]
    (path := tmp_path / "genes.gct").write_text("\n".join(lines))
    assert_holds(read_layer("genes", path), genes)
    assert contents(read_table(path)) == plain(genes)
    path.write_text("\n".join(lines[:-1]))
    with pytest.raises(InputError, match="declares 6 genes"):
        read_layer("genes", path)


@pytest.mark.parametrize(
    ("module", "suffix", "extra"),
    [("anndata", "h5ad", "anndata"), ("cyvcf2", "vcf", "vcf")],
)
def test_a_missing_extra_names_its_command(tmp_path, monkeypatch, module, suffix, extra):
    monkeypatch.setitem(sys.modules, module, None)
    (path := tmp_path / f"data.{suffix}").touch()
    with pytest.raises(InputError, match=rf'pip install "\.\[{extra}\]"'):
        read_layer("data", path)
