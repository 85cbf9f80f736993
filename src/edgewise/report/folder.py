"""The result folder: claimed by one run, written whole or not at all, and read back."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Self

from edgewise.messages import InputError, listed
from edgewise.report import record, transaction
from edgewise.report.page import render
from edgewise.report.spreadsheet import write_csv
from edgewise.result import Result
from edgewise.runtime.files import sha256, user_path
from edgewise.runtime.locks import HeldError, locked

Writers = Mapping[str, Callable[[Path], object]]

MODEL_FILE = "model.npz"
_ALWAYS = ("edges.csv", "network.json", "report.html", "run.json")
_PROGRAM = "edgewise"
_OWN_KEYS = ("program", "notes", "files", "checksum")
_RUN_TYPES = {"command": str, "settings": dict, "inputs": list, "versions": dict, "timings": dict}


class ResultFolder:
    """A folder held for one run. If the run fails, only its checkpoints stay behind.

    `expected` names further files that the run may write, so that a clash is found at the start.
    """

    def __init__(self, path: str | os.PathLike[str], expected: Iterable[str] = ()) -> None:
        self.path = user_path(path)
        self._expected = (*_ALWAYS, *expected)
        self._work = self.path / transaction.WORK
        self.checkpoints = self._work / "checkpoints"

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. A result needs a folder.")
        created = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        self._work.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            held.callback(_remove_if_empty, [self._work, *created])
            try:
                held.enter_context(locked(self._work / "lock"))
            except HeldError:
                raise InputError(
                    f"Another run is writing to {self.path}. Wait for it, or choose another folder."
                ) from None
            transaction.roll_back(self.path)
            for name in sorted(self._require_ours(self._expected)):
                _require_replaceable(self.path / name)
            self._held = held.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()

    def write(self, result: Result, files: Writers | None = None) -> None:
        """Put the result, and any further `files`, in the place of the folder's last result."""
        writers: Writers = {
            "edges.csv": partial(write_csv, result.edges),
            "network.json": lambda path: path.write_text(record.to_json(result), "utf-8"),
            "report.html": lambda path: path.write_text(render(result), "utf-8"),
            **{f"{name}.csv": partial(write_csv, table) for name, table in result.tables.items()},
            **(files or {}),
        }
        try:
            staged = transaction.staging(self.path)
            for name, write in writers.items():
                write(staged / name)
            run = {
                "program": _PROGRAM,
                **result.run,
                "notes": [asdict(note) for note in result.notes],
                "files": {name: sha256(staged / name) for name in writers},
            }
            (staged / "run.json").write_text(_sealed(run), "utf-8")
            transaction.commit(self.path, obsolete=self._require_ours([*writers, "run.json"]))
        finally:
            transaction.roll_back(self.path)
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    def _require_ours(self, names: Iterable[str]) -> set[str]:
        """Refuse to replace what edgewise did not write. Returns the files that it did write."""
        ours = _written(self.path)
        if foreign := [n for n in names if n not in ours and os.path.lexists(self.path / n)]:
            raise InputError(
                f"{self.path} has files that edgewise did not write, or that were changed since: "
                f"{listed(foreign)}. Move them away, or choose another folder."
            )
        return ours


def save_result(result: Result, path: str | os.PathLike[str], files: Writers | None = None) -> None:
    with ResultFolder(path) as folder:
        folder.write(result, files)


def open_result(path: str | os.PathLike[str]) -> tuple[Result, Path]:
    """The result in a folder, and where its other files are."""
    folder = transaction.committed(user_path(path))
    if not (folder / "network.json").is_file():
        raise InputError(f"{path} is not a result folder: it has no network.json.")
    run = {key: value for key, value in _run_record(folder).items() if key not in _OWN_KEYS}
    if not _is_sound(run):
        raise InputError(f"{folder / 'run.json'} is damaged. Restore it, or run again.")
    try:
        return record.from_json((folder / "network.json").read_text("utf-8"), run), folder
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{folder / 'network.json'} is damaged ({error}).") from error


def result_files(folder: Path) -> list[Path]:
    """The files of the result in a folder, if it holds one."""
    run = _run_record(folder)
    return [folder / name for name in (*_ALWAYS, *_hashes(run))] if run else []


def _is_sound(run: dict[str, Any]) -> bool:
    if not all(isinstance(run.get(key, kind()), kind) for key, kind in _RUN_TYPES.items()):
        return False
    return isinstance(run.get("settings", {}).get("reading", {}), dict) and all(
        isinstance(file, dict) and isinstance(file.get(key), str)
        for file in run.get("inputs", ())
        for key in ("name", "path", "sha256")
    )


def _hashes(run: dict[str, Any]) -> dict[str, str]:
    return files if isinstance(files := run.get("files"), dict) else {}


def _as_text(run: dict[str, Any]) -> str:
    return json.dumps(run, indent=2, ensure_ascii=False)


def _sealed(run: dict[str, Any]) -> str:
    """run.json holds the hashes of the other files, and so must hold its own."""
    rest = {key: value for key, value in run.items() if key != "checksum"}
    return _as_text(rest | {"checksum": hashlib.sha256(_as_text(rest).encode()).hexdigest()})


def _run_record(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        run = json.loads((folder / "run.json").read_text("utf-8"))
        if isinstance(run, dict) and run.get("program") == _PROGRAM:
            return run
    return {}


def _written(folder: Path) -> set[str]:
    run = _run_record(folder)
    hashes = _hashes(run)
    files = (file for file in folder.iterdir() if file.name in hashes and file.is_file())
    intact = {file.name for file in files if sha256(file) == hashes[file.name]}
    # The first release wrote no checksum.
    written = _sealed(run) if "checksum" in run else _as_text(run)
    unedited = bool(hashes) and (folder / "run.json").read_text("utf-8") == written
    return intact | {"run.json"} if unedited else intact


def _require_replaceable(file: Path) -> None:
    try:
        file.open("rb+").close()
        file.replace(file)  # Windows refuses this while a program has the file open.
    except PermissionError:
        raise InputError(
            f"{file} cannot be replaced: it is read-only, or open in a program such as Excel. "
            "Close it, or choose another folder."
        ) from None


def _remove_if_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
