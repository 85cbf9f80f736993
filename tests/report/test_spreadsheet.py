import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.data.formulas import protect, restore
from edgewise.report.spreadsheet import cell, write_csv

awkward = st.text("=+-@'\";,\t\r\n a1", max_size=8)


@settings(max_examples=300)
@given(awkward)
def test_protection_is_reversible(text):
    assert restore(protect(text)) == text


@settings(max_examples=300)
@given(awkward, st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(text, separator):
    rows = csv.reader(io.StringIO(f"x,{cell(text)},y", newline=""), delimiter=separator)
    assert not any(each.lstrip().startswith(tuple("=+-@")) for row in rows for each in row)


def test_numbers_stay_numbers_and_ordinary_names_are_unchanged(tmp_path):
    frame = pd.DataFrame(
        {
            "name": ["HLA-A", "5'UTR, long", "=1+1"],
            "-log p": [-0.1, np.nan, 1 / 3],
            "count": pd.array([-1, None, 3], dtype="Int64"),
            "small": np.float32([0.1, 0.2, 0.3]),
        }
    )
    write_csv(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "name,'-log p,count,small",
        "HLA-A,-0.1,-1,0.1",
        '"5\'UTR, long",,,0.2',
        "'=1+1,0.3333333333333333,3,0.3",
    ]
