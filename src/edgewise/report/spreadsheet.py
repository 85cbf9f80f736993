"""CSV files in which no name is a formula to a spreadsheet."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.formulas import protect
from edgewise.messages import InputError

_NEEDS_QUOTES = re.compile(r'[,";\t\r\n]|^\s|\s$')


def check_table_name(path: Path) -> None:
    """Refuse a name that promises a format which `write_table` does not write."""
    if path.suffix.lower() not in ("", ".csv", ".txt", ".tsv", ".parquet"):
        raise InputError(f"{path.name} must end in .csv, .tsv or .parquet. Excel opens the first.")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """In the format that the suffix names."""
    if path.suffix.lower() == ".parquet":
        frame.to_parquet(path, index=False)
    else:
        write_csv(frame, path, "\t" if path.suffix.lower() == ".tsv" else ",")


def write_csv(frame: pd.DataFrame, path: str | Path, separator: str = ",") -> None:
    """Write the columns, without the index. Text is protected; numbers stay numbers."""
    columns = [_cells(column) for _, column in frame.items()]
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        file.write(separator.join(cell(str(name)) for name in frame.columns) + "\n")
        file.writelines(separator.join(row) + "\n" for row in zip(*columns, strict=True))


def _cells(column: "pd.Series[Any]") -> list[str]:
    """Each distinct value is formatted once, since names repeat down an edge table."""
    codes, values = pd.factorize(column)
    if values.dtype == np.float64:
        texts = list(map(repr, values.tolist()))
    else:
        texts = [cell(value) for value in values.to_numpy()]
    cells: list[str] = np.array([*texts, ""], dtype=object)[codes].tolist()
    return cells


def cell(value: object) -> str:
    """One value as it stands in a CSV file."""
    if not isinstance(value, str):
        return str(value)
    text = protect(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
