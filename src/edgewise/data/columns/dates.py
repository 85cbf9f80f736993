"""The times in a column of dates, for putting a series in order."""

import re

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats
from edgewise.data.grid import Words

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")


def times_of(cells: Array | Words) -> Floats | None:
    """Numbers that rise with time, with NaN for a gap. None if day and month could be swapped."""
    if not isinstance(cells, Words):
        return cells.astype(np.float64)
    labels = [label.strip() for label in cells.labels]
    fields = [match.groups() for match in map(_DAY_AND_MONTH.match, labels) if match]
    day_first, month_first = (any(int(pair[at]) > 12 for pair in fields) for at in (0, 1))
    if fields and day_first == month_first:
        return None
    times = pd.to_datetime(labels, errors="coerce", dayfirst=day_first, utc=True, format="mixed")
    seconds = (times - times.min()).total_seconds().to_numpy()
    return np.append(seconds, np.nan)[cells.codes]
