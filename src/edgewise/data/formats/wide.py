"""Text with thousands of numeric columns, which Arrow parses far faster as one long column."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from edgewise.data.grid import cells_of

LEAST_COLUMNS = 2000
MOST_LABEL_COLUMNS = 20


def read_wide(
    lines: Iterable[bytes], separator: str, width: int, labels: int, converting: Any
) -> list[Any] | None:
    """The columns, if every row has `labels` cells of any kind, then numbers or missing values."""
    mark = separator.encode()
    fronts, numbers = pa.BufferOutputStream(), pa.BufferOutputStream()
    for line in filter(bytes.strip, lines):
        *front, rest = line.rstrip(b"\r\n").split(mark, labels)
        if len(front) < labels or rest.count(mark) != width - labels - 1:
            return None
        fronts.write(mark.join(front) + b"\n")
        numbers.write(rest.replace(mark, b"\n") + b"\n")
    parsing = arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    text, typed = numbers.getvalue(), copy(converting)
    for kind in (pa.int8(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            typed.column_types = {"0": kind}
            cells = np.asarray(cells_of(_parse(text, 1, parsing, typed)[0]))
            rows = cells.reshape(-1, width - labels)
            if cells.dtype.kind == "f" and np.isnan(rows).all(axis=1).any():
                return None  # It may be an empty row, and no sample.
            return [*_parse(fronts.getvalue(), labels, parsing, converting), *rows.T.copy()]
    return None


def _parse(text: Any, width: int, parsing: Any, converting: Any) -> list[Any]:
    names = arrow_csv.ReadOptions(column_names=list(map(str, range(width))))
    return list(arrow_csv.read_csv(pa.BufferReader(text), names, parsing, converting).columns)
