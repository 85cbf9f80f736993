"""What edgewise tells its user: errors, warnings and notes."""

import codecs
import re
import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

# The name of an error handler for output that is not Unicode, as on Windows.
PLAIN_SIGNS = "edgewise-plain-signs"
_SIGNS = {
    "→": "->", "←": "<-", "↔": "<->", "⇄": "<=>", "∘": "o", "−": "-", "–": "-", "—": "-", "×": "x",
    "…": "...", "≤": "<=", "≥": ">=", "∝": "~", "²": "^2", "³": "^3", "·": "*", "±": "+-",
    "ℓ": "l", "≈": "~",
}  # fmt: skip


class InputError(ValueError):
    """A fault in the data or the settings. The message names the cause and the remedy.

    Examples:
        >>> try:
        ...     ew.learn_causal("lucas/data.csv", target="Smokng")
        ... except ew.InputError as error:
        ...     print(error)
        There is no column named 'Smokng'. Did you mean 'Smoking'?
    """


class ConvergenceWarning(UserWarning):
    """A fit stopped before it reached its tolerance.

    Examples:
        To make it an error:

        >>> import warnings
        >>> warnings.simplefilter("error", ew.ConvergenceWarning)
    """


@dataclass(frozen=True)
class Note:
    """A decision taken for the user, or a caution. It never quotes one sample's data."""

    kind: str
    message: str
    variables: tuple[str, ...] = ()


def listed(items: Iterable[object], most: int = 5) -> str:
    """The first few items and a count of the rest, for a message."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def resolve_name(name: str, known: Iterable[str], what: str = "column") -> str:
    """The known name that the user meant, ignoring case; otherwise an error with a suggestion."""
    names = list(known)
    if name in names:
        return name
    folded = name.strip().casefold()
    matches = [other for other in names if other.casefold() == folded]
    if len(matches) == 1:
        return matches[0]
    close = matches or get_close_matches(name, names, n=1)
    hint = f"Did you mean {' or '.join(map(repr, close))}?" if close else f"Known: {listed(names)}."
    raise InputError(f"There is no {what} named {name!r}. {hint}")


def split_names(text: str, separator: str) -> list[str]:
    """The names between matches of a pattern. One in double quotes may hold the separator."""
    item = re.compile(rf'\s*(?:"((?:[^"]|"")*)"|(.*?))\s*({separator}|\Z)', re.DOTALL)
    names = []
    for quoted, bare, end in item.findall(text):
        names.append(quoted.replace('""', '"') or bare)
        if not end:
            break
    return names


def printable(text: str, encoding: str | None = None) -> str:
    """The text in the characters that an encoding has; by default, that of the standard output."""
    encoding = encoding or getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, PLAIN_SIGNS).decode(encoding)


def _plain_signs(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    if len(lacking) == 1 and (name := unicodedata.name(lacking, "")).startswith("GREEK"):
        return name.split()[-1].lower().replace("lamda", "lambda"), error.end  # A symbol, no word.
    return "".join(_SIGNS.get(sign) or ascii(sign)[1:-1] for sign in lacking), error.end


codecs.register_error(PLAIN_SIGNS, _plain_signs)
