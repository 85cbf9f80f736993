"""PLINK's text files: .fam, .psam, .bim and .pvar."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from edgewise.data.formats.buffers import arrow_buffer
from edgewise.data.formats.files import reading
from edgewise.data.formats.text import read_text, read_utf8
from edgewise.messages import InputError

_BIM = ["CHROM", "ID", "CM", "POS", "ALT", "REF"]
_FIELDS = {
    "CHROM": "chromosome",
    "ID": "name",
    "POS": "position",
    "ALT": "allele",
    "REF": "other_allele",
}


def read_sample_ids(path: Path) -> "pd.Index[str]":
    """The individual IDs, joined to the family IDs only where they alone are not unique."""
    rows = [line.split() for line in read_text(path).splitlines() if not line.startswith("##")]
    rows = [row for row in rows if row]
    header = rows.pop(0) if rows and rows[0][0] in ("#FID", "#IID") else None
    width = len(header) if header else 5
    if not rows or any(len(row) < width for row in rows):
        raise InputError(f"{path.name} is truncated or corrupt: it lacks rows or columns.")
    if header and header[0] == "#IID":
        return pd.Index([row[0] for row in rows], dtype=object)
    ids = pd.Index([row[1] for row in rows], dtype=object)
    if ids.is_unique or len({row[0] for row in rows}) == 1:
        return ids
    return pd.Index([f"{row[0]}_{row[1]}" for row in rows], dtype=object)


def read_variants(path: Path) -> Any:
    """An Arrow table with the columns that variant_table takes."""
    content, _ = read_utf8(path)
    with reading(path, "a list of PLINK variants"):
        top = re.match(rb"(?:##.*\n)*+(?:#(CHROM.*)\n)?(.*)", content)
        assert top is not None
        text = arrow_buffer(content)[top.start(2) :]
        tabbed = b"\t" in top[2]
        padding = (b" \n", b" \r") if tabbed else (b" \n", b" \r", b"  ")
        if any(content.find(spaces, top.start(2)) >= 0 for spaces in padding):
            tidied = re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", content[top.start(2) :])
            text = arrow_buffer(tidied)
        table = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(column_names=top[1].decode().split() if top[1] else _BIM),
            arrow_csv.ParseOptions(delimiter="\t" if tabbed else " ", quote_char=False),
            arrow_csv.ConvertOptions(
                include_columns=list(_FIELDS),
                column_types={key: pa.int64() if key == "POS" else pa.string() for key in _FIELDS},
            ),
        )
    return table.rename_columns(list(_FIELDS.values()))
