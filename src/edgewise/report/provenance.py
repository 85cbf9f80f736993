"""How a result was made, without the maker's folders: a report is sent on to other people."""

import re
from pathlib import PureWindowsPath
from typing import Any

# A quoted string of a shell or of Python, or a bare word.
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*")+|[^\s'"(),]+""")
# What goes before a path in one word: `snps=` or `--output=`.
_PREFIX = re.compile(r"[^=/\\]*=")
_ROOTED = re.compile(r"(~[^/\\]*|\.{1,2}|[A-Za-z]:)?[/\\]")
_PATH_FLAGS = (
    "-o", "--output", "--knowledge", "--positions", "--id-map", "--covariates", "--kinship",
    "--labels",
)  # fmt: skip


def file_name(path: str) -> str:
    """The last part of a path with either kind of slash."""
    return PureWindowsPath(path).name


class Folders:
    """Takes the folders out of what a run recorded. A name such as LDL/HDL is no path."""

    def __init__(self, run: dict[str, Any]) -> None:
        paths = [str(each["path"]) for each in run.get("inputs", []) if each.get("path")]
        self._paths = sorted(paths, key=len, reverse=True)
        # PLINK files are named by their shared stem.
        self._files = {
            name for path in paths for name in (file_name(path), PureWindowsPath(path).stem)
        }

    def from_sentence(self, text: str) -> str:
        for path in self._paths:
            text = text.replace(path, file_name(path))
        return text

    def from_command(self, command: str) -> str:
        before = ""

        def shorten(match: re.Match[str]) -> str:
            nonlocal before
            word = match[0]
            quote = word[0] if word[0] in "'\"" else ""
            body = word[1:-1] if quote else word
            prefix = found[0] if (found := _PREFIX.match(body)) else ""
            value = body.removeprefix(prefix)
            if before in _PATH_FLAGS or prefix[:-1] in _PATH_FLAGS or self._is_path(value):
                value = file_name(value) or "."
            before = word
            return quote + prefix + value + quote

        return _WORD.sub(shorten, command)

    def from_setting(self, value: object) -> object:
        if isinstance(value, dict):
            return {key: self.from_setting(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.from_setting(each) for each in value]
        return file_name(value) if isinstance(value, str) and self._is_path(value) else value

    def _is_path(self, text: str) -> bool:
        return bool(_ROOTED.match(text)) or file_name(text) in self._files


def provenance(run: dict[str, Any]) -> dict[str, Any]:
    """The command, inputs, settings, versions and timings, fit to be shown."""
    folders = Folders(run)
    return {
        "command": folders.from_command(run.get("command") or ""),
        "inputs": [
            {
                "name": file_name(str(each.get("name", ""))),
                "file": file_name(str(each.get("path") or "")),
                "sha256": each.get("sha256"),
            }
            for each in run.get("inputs", [])
        ],
        "settings": folders.from_setting(run.get("settings", {})),
        "versions": run.get("versions", {}),
        "timings": run.get("timings", {}),
    }
