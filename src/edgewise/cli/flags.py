"""Flags that several commands share. A flag that is not given leaves its default to the API."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from edgewise.cli.terminal import command_line
from edgewise.messages import InputError, split_names
from edgewise.runtime.files import user_path

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Names = Annotated[tuple[str, ...], Parameter(json_list=False)]
Values = Annotated[tuple[str, ...], Parameter(json_list=False, allow_leading_hyphen=True)]


@Parameter(name="*", group="Running")
@dataclass(frozen=True, kw_only=True)
class Running:
    seed: int | None = None
    """The seed of every random choice (0)."""
    threads: int | None = None
    """The number of threads (every CPU that the process may use)."""
    memory: str | None = None
    """The most memory to use, such as 4GB (80% of what the machine allows)."""
    scheduler: str | None = None
    """A Dask scheduler's address, or "local" for a cluster on this machine."""
    quiet: bool = False
    """Print only errors and warnings."""

    def settings(self, output: Path) -> dict[str, Any]:
        chosen = given(**vars(self) | {"quiet": None})
        return chosen | {"output": output, "progress": not self.quiet, "command": command_line()}


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    continuous: Names = ()
    """A column to read as measurements. Like the flags below, it can be repeated."""
    categorical: Names = ()
    """A column to read as categories."""
    ordinal: Names = ()
    """Ordered categories: NAME=low,middle,high, or NAME alone for numbers."""
    ignore: Names = ()
    """A column to leave out."""
    keep: Names = ()
    """A column to keep although it looks like an identifier, a copy or a total."""
    missing: Values = ()
    """A further mark of a missing value: VALUE, or COLUMN=VALUE."""
    not_missing: Values = ()
    """A mark or code that is a real value: VALUE, or COLUMN=VALUE."""
    skip_checks: Names = ()
    """A check to turn off: codes, spelling, rare, twins, sums, derived, repeats or filter."""
    max_levels: int | None = None
    """Numbers with at most this many values are categories (5)."""
    sheet: str | None = None
    """The sheet of a workbook."""
    separator: str | None = None
    """The separator of a text file: one character, "tab" or "space"."""
    decimal: str | None = None
    """The decimal mark of a text file."""
    encoding: str | None = None
    """The encoding of a text file, such as cp1250."""
    header_line: int | None = None
    """The line with the column names, counted from 1; 0 if there is none."""

    def settings(self) -> dict[str, Any]:
        orders = (text.partition("=") for text in self.ordinal)
        ordinal = {name: split_list(levels) for name, _, levels in orders}
        return given(**vars(self) | {"ordinal": ordinal})


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class LayerReading(Reading):
    id_map: Path | None = None
    """A table whose rows give the different IDs of one sample."""
    id_column: Names = ()
    """The column of sample IDs."""
    samples_in_rows: Names = ()
    """A layer whose file has a row for each sample."""
    samples_in_columns: Names = ()
    """A layer whose file has a column for each sample."""
    dosages: bool = False
    """Read the dosages of a VCF, BCF or PLINK 2 file in place of its calls."""


def given(**flags: Any) -> dict[str, Any]:
    """The flags that the user set."""
    return {
        name: value
        for name, value in flags.items()
        if value is not None and value is not False and value not in ((), {})
    }


def split_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, split_names(text, ",")))


def pairs(texts: Iterable[str], form: str) -> dict[str, str]:
    """Arguments of the form NAME=VALUE, each name once."""
    named: dict[str, str] = {}
    for text in texts:
        name, _, value = text.partition("=")
        if not (name and value):
            raise InputError(f"Expected {form}, but got {text!r}.")
        if name in named:
            raise InputError(f"{name!r} is given twice.")
        named[name] = value
    return named


def files(texts: Iterable[str]) -> dict[str, Path]:
    named = pairs(texts, "NAME=FILE, as in genes=expression.csv")
    if not named:
        raise InputError("Give at least one layer as NAME=FILE, as in genes=expression.csv.")
    return {name: user_path(path) for name, path in named.items()}


def numbers(texts: Mapping[str, str], flag: str) -> dict[str, float]:
    try:
        return {name: float(text) for name, text in texts.items()}
    except ValueError:
        raise InputError(f"{flag} takes numbers, not {', '.join(texts.values())}.") from None


def require_new_output(output: Path, inputs: Iterable[Path | str | None], folder: Path) -> None:
    """Refuse to write over what the command reads: its inputs, or the files of its result."""
    from edgewise.report.folder import open_result
    from edgewise.report.outputs import check_output

    check_output(output, open_result(folder)[0].run, inputs)
