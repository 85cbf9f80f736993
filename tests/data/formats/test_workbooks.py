"""Workbooks in the formats that openpyxl does not write."""

import struct
import zipfile

import pytest
import xlwt

from edgewise.data.tables import read_table
from tests.data.examples import cohort, contents, plain

FRAME = cohort()
ROWS = [["A study"], [], list(FRAME), *FRAME.to_numpy().tolist()]
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


def write_ods(path):
    FRAME.to_excel(path, index=False, startrow=2, engine="odf")


def record(kind, body=b""):
    """A BIFF12 record: its type and length, seven bits to a byte, and then its body."""

    def packed(number):
        return bytes([number & 127 | 128, number >> 7] if number > 127 else [number])

    return packed(kind) + packed(len(body)) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def relation(kind, target):
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{OFFICE}/{kind}" Target="{target}"/></Relationships>'
    )


def write_xlsb(path):
    sheet = record(0x81) + record(0x94, struct.pack("<4I", 0, len(ROWS) - 1, 0, 5)) + record(0x91)
    for row, cells in enumerate(ROWS):
        sheet += record(0, struct.pack("<I", row).ljust(17, b"\0"))
        for column, cell in enumerate(cells):
            kind, value = (6, wide(cell)) if isinstance(cell, str) else (5, struct.pack("<d", cell))
            sheet += record(kind, struct.pack("<II", column, 0) + value)
    listed = record(0x9C, struct.pack("<II", 0, 1) + wide("rId1") + wide("data"))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", relation("officeDocument", "xl/workbook.bin"))
        book.writestr("xl/_rels/workbook.bin.rels", relation("worksheet", "worksheets/sheet1.bin"))
        parts = record(0x83), record(0x8F), listed, record(0x90), record(0x84)
        book.writestr("xl/workbook.bin", b"".join(parts))
        book.writestr("xl/worksheets/sheet1.bin", sheet + record(0x92) + record(0x82))


@pytest.mark.parametrize("write", [write_xls, write_ods, write_xlsb])
def test_each_workbook_gives_the_same_cells(tmp_path, write):
    path = tmp_path / write.__name__.replace("_", ".")
    write(path)
    assert contents(read_table(path)) == plain(FRAME)


@pytest.mark.parametrize(("suffix", "engine"), [("ods", "odf"), ("xlsx", "openpyxl")])
def test_merged_cells(tmp_path, suffix, engine):
    frame = FRAME.assign(id=[f"P{k}" for k in range(120)]).sort_values("sport")
    frame.set_index(["sport", "id"]).to_excel(tmp_path / f"t.{suffix}", startcol=1, engine=engine)
    assert contents(read_table(tmp_path / f"t.{suffix}")) == plain(frame[list(FRAME)])
