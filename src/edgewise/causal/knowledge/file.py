"""Tetrad's knowledge files."""

import re
from dataclasses import dataclass, field
from itertools import product
from os import PathLike
from pathlib import Path

from edgewise.causal.knowledge import Knowledge, NamedEdge, split_arrow
from edgewise.data.formats.text import read_text
from edgewise.messages import InputError, split_names

_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_WORD = re.compile(r'["“]([^"“”]*)["”]|(?<!\S)(//.*|#(?:\s.*|$))|([^\s,;]+)')
_TIER = re.compile(r"(\d{1,9})[.:]?([*-]*):?")
# What may follow /knowledge, and the pattern that then parts the names.
_DELIMITERS = {
    "": None, "space": None, "whitespace": None, "comma": ",", "semicolon": ";", "colon": ":",
    "tab": "\t", "pipe": r"\|",
}  # fmt: skip


def read_knowledge(path: str | PathLike[str]) -> Knowledge:
    parser = _Parser()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            parser.read(line)
        except InputError as error:
            raise InputError(f"{Path(path).name}, line {number}: {error}") from None
    if not parser.opened:
        raise InputError(f"{Path(path).name} is empty. A knowledge file starts with /knowledge.")
    if parser.group is not None:
        raise InputError(f"{Path(path).name} ends in a group of causes without a line of effects.")
    return parser.knowledge()


@dataclass
class _Parser:
    opened: bool = False
    delimiter: str | None = None
    section: str | None = None
    tiers: dict[int, list[str]] = field(default_factory=dict)
    marks: dict[int, str] = field(default_factory=dict)
    forbidden: list[NamedEdge] = field(default_factory=list)
    required: list[NamedEdge] = field(default_factory=list)
    # The first of a group's two lines, while the second is awaited.
    group: list[str] | None = None

    def read(self, line: str) -> None:
        words = _words(line)
        if not words:
            return
        self.opened = True
        heading = "".join(words).casefold().removesuffix(":")
        opens = heading.startswith("/knowledge") and heading[10:] in _DELIMITERS
        if opens:
            self.delimiter = _DELIMITERS[heading[10:]]
        elif self.delimiter:
            words = self._delimited(line) or words
        if opens or heading in _SECTIONS:
            if self.group is not None:
                raise InputError("a group needs a line of causes and then a line of effects.")
            self.section = heading if heading in _SECTIONS else None
        elif self.section is None:
            raise InputError(f"expected {' or '.join(_SECTIONS)}, but found {_shown(line)}.")
        elif self.section == "addtemporal":
            self._read_tier(words, line)
        else:
            edges = self.forbidden if self.section.startswith("forbid") else self.required
            edges += self._group(words) if "group" in self.section else [_edge(words, line)]

    def _delimited(self, line: str) -> list[str]:
        """Names may hold spaces, but a tier's number is parted from the first by one."""
        names = split_names(re.sub(r"\s(//|# ).*", "", line), self.delimiter or "")
        if self.section == "addtemporal":
            number, *rest = names[0].split(maxsplit=1) or [""]
            names[:1] = [number, *(name.strip('"') for name in rest)]
        return [name for name in names if name]

    def _read_tier(self, words: list[str], line: str) -> None:
        match = _TIER.fullmatch(words[0])
        if not match:
            raise InputError(
                f"a tier is a number and then names, as in '1 age sex', not {_shown(line)}."
            )
        number = int(match[1])
        self.tiers.setdefault(number, []).extend(words[1:])
        self.marks[number] = self.marks.get(number, "") + match[2]

    def _group(self, words: list[str]) -> list[NamedEdge]:
        causes, self.group = self.group, words if self.group is None else None
        return [(a, b) for a, b in product(causes or (), words) if a != b or "*" in a]

    def knowledge(self) -> Knowledge:
        numbers = sorted(self.tiers)
        marks = list(enumerate((self.marks[number] for number in numbers), 1))
        return Knowledge(
            tiers=[self.tiers[number] for number in numbers],
            forbidden=self.forbidden,
            required=self.required,
            closed=[position for position, mark in marks if "*" in mark],
            next_only=[position for position, mark in marks if "-" in mark],
        )


def _words(line: str) -> list[str]:
    """Names, in quotes if they hold a separator, up to any comment."""
    return [quoted or bare for quoted, _, bare in _WORD.findall(line) if quoted or bare]


def _edge(words: list[str], line: str) -> NamedEdge:
    ends = split_arrow(re.sub(r"[“”]", '"', re.sub(r"\s(//|#(\s|$)).*", "", line)).rstrip(" ,;"))
    if len(ends) == 1:
        ends = words
    if len(ends) != 2 or not all(ends):
        raise InputError(
            f"an edge is a cause and an effect, as in 'age smoker', not {_shown(line)}. "
            "Put a name with spaces in double quotes."
        )
    return ends[0], ends[1]


def _shown(line: str) -> str:
    return repr(line.strip()[:60])
