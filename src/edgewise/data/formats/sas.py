"""SAS's .sas7bdat and .xpt, through pandas."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from edgewise.data.formats.files import import_extra, reading
from edgewise.data.formats.frames import read_frame
from edgewise.data.grid import Grid

_CARD_BYTES = 80
# What pandas makes of a zero in a transport file.
_TRANSPORT_ZERO = 16.0**-65


def read_sas(path: Path, encoding: str | None) -> Grid:
    with reading(path, "a SAS file"):
        if path.suffix.lower() == ".xpt":
            frame = _read_transport(path, encoding or "latin-1")
        else:
            frame = pd.read_sas(path, format="sas7bdat", encoding=encoding or "infer")
    return read_frame(frame, path.name)


def _read_transport(path: Path, encoding: str) -> pd.DataFrame:
    content = path.read_bytes()
    if len(content) % _CARD_BYTES:
        raise EOFError("it ends within a record")
    if b"LIBV8" in content[:_CARD_BYTES]:  # pandas reads only version 5.
        pyreadstat = import_extra("pyreadstat", "spss", "version 8 of SAS's transport format")
        return pd.DataFrame(pyreadstat.read_xport(str(path))[0])
    reader: Any = pd.read_sas(io.BytesIO(content), format="xport", encoding=encoding, iterator=True)
    # The format has no count of rows, but only blanks may follow the last whole one.
    rest = (len(content) - reader.record_start) % reader.record_length
    if content[len(content) - rest :].strip():
        raise EOFError("it ends within a row")
    frame: pd.DataFrame = reader.read()
    return frame.replace(_TRANSPORT_ZERO, 0.0)
