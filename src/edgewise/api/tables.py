"""Reading the table of a causal run, at first and again from its record."""

from pathlib import Path
from typing import Any

from edgewise.causal.knowledge import Knowledge
from edgewise.causal.options import CausalOptions
from edgewise.data.options import ReadOptions
from edgewise.data.table import Table
from edgewise.data.tables import read_table
from edgewise.messages import InputError
from edgewise.result import Result
from edgewise.runtime.files import sha256

_DESIGN = ("lags", "intervention", "series", "cluster", "sample_weights", "survival", "hidden")
_REMEDY = "Give the table with --data FILE (data=...)."


def read_for(options: CausalOptions, data: Any, reading: ReadOptions) -> Table:
    """The table, with the columns that these options need kept or set apart."""
    return read_table(
        data,
        reading,
        keep=options.kept_columns,
        design=options.design_columns,
        dates=bool(options.lags),
    )


def recorded_options(result: Result) -> CausalOptions:
    """The settings of a result that say what its table and its design are."""
    settings = result.run.get("settings", {})
    return CausalOptions(
        targets=tuple(settings.get("targets", ())),
        knowledge=Knowledge(**settings.get("knowledge") or {}),
        **{key: settings[key] for key in _DESIGN if key in settings},
    )


def table_of(result: Result, data: Any = None) -> Table:
    """`data`, or else the recorded file checked by its hash, read as it was for the result."""
    reading = ReadOptions(**result.run.get("settings", {}).get("reading", {}))
    source = _recorded_file(result) if data is None else data
    return read_for(recorded_options(result), source, reading)


def _recorded_file(result: Result) -> Path:
    files = [file for file in result.run.get("inputs", ()) if file["name"] == "data"]
    if not files:
        raise InputError(f"This result records no input file. {_REMEDY}")
    for file in files:
        path = Path(file["path"])
        if not path.is_file():
            raise InputError(f"The input {path} is no longer there. {_REMEDY}")
        if sha256(path) != file["sha256"]:
            raise InputError(f"The input {path} has changed since the run. {_REMEDY}")
    return Path(files[0]["path"])
