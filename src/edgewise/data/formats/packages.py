"""Stata, SPSS and SAS files, through pyreadstat. User-defined missing values count as missing."""

import re
from pathlib import Path
from typing import Any

import pyreadstat

from edgewise.data.formats.files import reading
from edgewise.data.formats.frames import read_frame
from edgewise.data.grid import DATE, Grid
from edgewise.messages import InputError

_READERS: dict[str, tuple[Any, str]] = {
    ".dta": (pyreadstat.read_dta, "a Stata file"),
    ".sav": (pyreadstat.read_sav, "an SPSS file"),
    ".zsav": (pyreadstat.read_sav, "an SPSS file"),
    ".por": (pyreadstat.read_por, "an SPSS file"),
    ".sas7bdat": (pyreadstat.read_sas7bdat, "a SAS file"),
    ".xpt": (pyreadstat.read_xport, "a SAS file"),
}
_CARD_BYTES = 80
# The formats of weeks, months, quarters and years, which pyreadstat leaves as numbers.
_PERIOD = re.compile(r"%-?t[wmqhy]|MOYR|QYR|WKYR|MONYY|YYMM|YYQ")


def read_package(path: Path, encoding: str | None) -> Grid:
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise InputError(f"Unpack {path.name} first: only text is read from a compressed file.")
    read, form = _READERS[suffix]
    with reading(path, form):
        frame, meta = read(str(path), **({"encoding": encoding} if encoding else {}))
        if suffix == ".xpt":
            _check_whole(path, len(frame) * sum(meta.variable_storage_width.values()))
    grid = read_frame(frame, path.name)
    grid.index = None
    for name, own in zip(grid.names, frame.columns, strict=True):
        if _PERIOD.match(meta.original_variable_types.get(own) or ""):
            grid.set_apart[name] = DATE
        if label := meta.column_names_to_labels.get(own):
            grid.labels[name] = label
        if labels := meta.variable_value_labels.get(own):
            grid.value_labels[name] = {
                v: text for v, text in labels.items() if not isinstance(v, str)
            }
    return grid


def _check_whole(path: Path, data_bytes: int) -> None:
    """A transport file has no count of rows, but only blanks may follow the last whole one."""
    content = path.read_bytes()
    start = content.find(b"HEADER RECORD*******OBS") + _CARD_BYTES
    rest = content[start + data_bytes :].partition(b"HEADER RECORD")[0]
    if len(content) % _CARD_BYTES or rest.strip():
        raise EOFError("it ends within a row")
