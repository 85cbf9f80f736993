"""SPSS's .sav and .zsav, through pyreadstat. User-defined missing values are gaps."""

from pathlib import Path

from edgewise.data.formats.files import import_extra, reading
from edgewise.data.formats.frames import read_frame
from edgewise.data.formats.labels import labelled
from edgewise.data.grid import Grid


def read_spss(path: Path) -> Grid:
    pyreadstat = import_extra("pyreadstat", "spss", "SPSS files")
    with reading(path, "an SPSS file"):
        frame, meta = pyreadstat.read_sav(str(path))
    return read_frame(labelled(frame, meta.variable_value_labels), path.name)
