"""Stata's .dta, through pandas."""

from pathlib import Path

import pandas as pd

from edgewise.data.formats.files import reading
from edgewise.data.formats.frames import read_frame
from edgewise.data.formats.labels import labelled
from edgewise.data.grid import Grid


def read_stata(path: Path) -> Grid:
    with reading(path, "a Stata file"):
        with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
            frame = reader.read()  # type: ignore[attr-defined]
            tables = reader.value_labels()
            # pandas has no public record of which table of labels belongs to which column.
            used = dict(zip(frame.columns, reader._lbllist, strict=True))  # type: ignore[attr-defined]
        labels = {name: tables[table] for name, table in used.items() if table in tables}
    return read_frame(labelled(frame, labels), path.name)
