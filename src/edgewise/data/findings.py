"""What the audit did, gathered so that a thousand alike columns make one note."""

from collections import defaultdict

from edgewise.messages import Note, listed

_MOST_NAMED = 20


class NoteCollector:
    def __init__(self, origin: str = "") -> None:
        self._prefix = f"{origin}: " if origin else ""
        self._found: defaultdict[tuple[str, str], list[tuple[str, tuple[str, ...]]]]
        self._found = defaultdict(list)
        # Each missing-value code that was found, with the greatest answer beside it.
        self.codes: dict[float, float] = {}
        # The same for each column in which a value only may be a code.
        self.suspects: defaultdict[float, list[float]] = defaultdict(list)

    def known_codes(self) -> dict[float, float]:
        """The codes that were found, and the values that too many columns suspect for chance."""
        shared = {code: max(tops) for code, tops in self.suspects.items() if len(tops) >= 3}
        return shared | self.codes

    def add(self, kind: str, template: str, *names: str, shown: str = "") -> None:
        """The template's {} will list every finding that has it, as `shown` or else by name."""
        self._found[kind, template].append((shown or names[0], names))

    def notes(self) -> list[Note]:
        notes = []
        for (kind, template), found in sorted(self._found.items()):
            found.sort()
            text = template.replace("{}", listed((shown for shown, _ in found), _MOST_NAMED))
            variables = dict.fromkeys(name for _, names in found for name in names)
            notes.append(Note(kind, self._prefix + text, tuple(variables)))
        return notes
