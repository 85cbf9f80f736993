"""Parquet, through pyarrow."""

from pathlib import Path

from pyarrow.parquet import ParquetFile

from edgewise.data.formats.files import reading
from edgewise.data.grid import Grid, column_names
from edgewise.data.limits import check_fits


def read_parquet(path: Path) -> Grid:
    with reading(path, "Parquet"), path.open("rb") as file:
        parquet = ParquetFile(file, page_checksum_verification=True)
        check_fits(2 * parquet.metadata.num_rows * parquet.metadata.num_columns, path.name)
        table = parquet.read()
    # pandas stores an index that has no name under this one.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return Grid(path.name, column_names(names), table.columns, table.num_rows)
