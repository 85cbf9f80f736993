"""Files that a user names for output. None may take the place of an input or of a result's file."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from edgewise.data.formats.sources import files_of
from edgewise.messages import InputError
from edgewise.report.folder import result_files
from edgewise.runtime.files import sha256, user_path


def check_output(
    path: str | os.PathLike[str], run: Mapping[str, Any], others: Iterable[object] = ()
) -> Path:
    """The path, unless it is an input of the `run` or one of the `others` that are in use."""
    output = user_path(path)
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output} must be the name of a file, in a folder that exists.")
    named = [other for other in others if isinstance(other, str | os.PathLike)]
    used = [file for other in named for file in files_of(other)]
    if any(_is_same(output, file) for file in (*used, *result_files(output.resolve().parent))):
        raise InputError(f"{output} is a file that edgewise reads. Choose another name.")
    if _was_input(output, run.get("inputs", ())):
        raise InputError(f"{output} is an input of this result. Choose another name.")
    return output


def _is_same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _was_input(output: Path, inputs: Iterable[Mapping[str, str]]) -> bool:
    """By its path, by its contents, or by its name if it has moved and may have been edited."""
    recorded = {Path(file["path"]): file["sha256"] for file in inputs}
    if any(_is_same(output, path) for path in recorded):
        return True
    if not recorded or not output.is_file():
        return False
    moved = any(path.name == output.name and not path.exists() for path in recorded)
    return moved or sha256(output) in recorded.values()
