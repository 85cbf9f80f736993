"""One call of an engine: its runtime, its folder, and the record of how it was made."""

import json
import os
import platform
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from edgewise.api.options import RunOptions
from edgewise.api.settings import content_hash, plain
from edgewise.data.formats.sources import files_of
from edgewise.data.limits import memory_limit
from edgewise.report.folder import ResultFolder, Writers
from edgewise.result import Result
from edgewise.runtime.checkpoints import Checkpoints
from edgewise.runtime.executor import Runtime
from edgewise.runtime.files import sha256
from edgewise.version import __version__


class Run:
    def __init__(self, options: RunOptions, expected_files: Iterable[str] = ()) -> None:
        self._options = options
        self._started = time.perf_counter()
        self._folder = None
        if options.output is not None:
            self._folder = ResultFolder(options.output, expected_files)
        self.runtime = Runtime(
            threads=options.threads,
            memory=options.memory,
            scheduler=options.scheduler,
            progress=options.progress,
        )

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            if self._folder:
                opened.enter_context(self._folder)
            opened.enter_context(self.runtime)
            opened.enter_context(memory_limit(self.runtime.memory))
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()

    def begin(self, call: str, inputs: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        """Record what the run starts from, and take up the checkpoints of an equal run."""
        inputs = {name: source for name, source in inputs.items() if source is not None}
        with self.runtime.stage("hashing"):
            files = [file for name, source in inputs.items() for file in hashed(name, source)]
        self._record: dict[str, Any] = {
            "command": self._options.command or call,
            "settings": plain(settings),
            "inputs": files,
            "versions": _versions(),
            "threads": self.runtime.threads,
            "memory": self.runtime.memory,
        }
        if self._folder:
            identity = [self._record[key] for key in ("settings", "versions", "memory")]
            identity += [(file["name"], file["sha256"]) for file in files]
            identity += [(n, content_hash(s)) for n, s in inputs.items() if not is_path(s)]
            checkpoints = Checkpoints(self._folder.checkpoints, content_hash(json.dumps(identity)))
            if checkpoints.resumed:
                self.runtime.progress.say("Resuming from the last checkpoint.")
            elif checkpoints.outdated:
                self.runtime.progress.say(
                    "The input or the settings changed since the interrupted run: starting afresh."
                )
            self.runtime.checkpoints = checkpoints

    def finish(self, result: Result, files: Writers | None = None) -> None:
        """Put the record on the result, and write the folder if there is one."""
        timings = self.runtime.timings | {"total": time.perf_counter() - self._started}
        result.run = self._record | {"timings": {k: round(v, 4) for k, v in timings.items()}}
        if self._folder:
            with self.runtime.stage("writing"):
                self._folder.write(result, files)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def hashed(name: str, source: Any) -> list[dict[str, str]]:
    """The path and hash of each file of an input. Data in memory and pipes have none."""
    sources = source if isinstance(source, list | tuple) else [source]
    files = [file for each in sources if is_path(each) for file in files_of(each)]
    return [
        {"name": name, "path": str(file.absolute()), "sha256": sha256(file)}
        for file in files
        if file.is_file()
    ]


def call_text(function: str, data: str, settings: Mapping[str, Any]) -> str:
    """The Python call with these settings. A file is named without its folder."""
    stated = {k: v for k, v in settings.items() if v is not None and not hasattr(RunOptions, k)}
    shown = "".join(f", {name}={_shown(value, name)}" for name, value in stated.items())
    return f"edgewise.{function}({data}{shown})"


def _shown(value: Any, name: str) -> str:
    if isinstance(value, os.PathLike) or (isinstance(value, str) and os.sep in value):
        return repr(Path(value).name) if Path(value).is_file() else repr(str(value))
    if isinstance(value, list | tuple):
        return f"[{', '.join(_shown(each, '...') for each in value)}]"
    simple = isinstance(value, str | int | float | dict)
    return repr(plain(value)) if simple else name


def _versions() -> dict[str, str]:
    libraries = ("numpy", "scipy", "pandas", "numba")
    return {
        "edgewise": __version__,
        "python": platform.python_version(),
        **{name: sys.modules[name].__version__ for name in libraries if name in sys.modules},
    }
