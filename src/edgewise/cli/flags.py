"""Flags that several commands share."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from edgewise.api.options import RunOptions
from edgewise.cli.derived import changed, flags_of
from edgewise.cli.terminal import command_line
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, split_names
from edgewise.runtime.files import user_path

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Names = tuple[str, ...]
Values = Annotated[Names, Parameter(allow_leading_hyphen=True)]

_READING = "Reading (repeat a flag for each column)"
_OF_LAYERS = ("id_column", "samples_in_rows", "samples_in_columns", "dosages")
_OF_TABLES = tuple(field.name for field in fields(ReadOptions) if field.name not in _OF_LAYERS)


@flags_of(RunOptions, without=("output", "progress", "command"), group="Running")
class RunFlags:
    quiet: bool = False
    """Print only errors and warnings."""
    memory: str | None = None
    scheduler: str | None = None
    """A Dask scheduler's address, or "local" for a cluster on this machine."""

    def settings(self, output: Path) -> dict[str, Any]:
        chosen = changed(replace(self, quiet=False))
        return chosen | {"output": output, "progress": not self.quiet, "command": command_line()}


@flags_of(ReadOptions, without=_OF_LAYERS, group=_READING)
class ReadFlags:
    ordinal: Names = ()
    """Ordered categories: NAME=low,middle,high, or NAME alone for numbers."""
    missing: Values = ()
    not_missing: Values = ()

    def settings(self) -> dict[str, Any]:
        orders = (text.partition("=") for text in self.ordinal)
        ordinal = {name: split_list(levels) for name, _, levels in orders}
        return changed(self) | given(ordinal=ordinal)


@flags_of(ReadOptions, without=_OF_TABLES, group=_READING)
class LayerReadFlags(ReadFlags):
    id_map: Path | None = None
    """A table whose rows give the different IDs of one sample."""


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
