"""Numbers and missing marks as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from edgewise.arrays import Floats

# fmt: off
MARKS = frozenset({
    "", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "-nan", "<NA>", "NaT",
    "NULL", "Null", "null", "\\N", "missing", "Missing", "MISSING", ".", "..", "*", "?",
    "-", "--", "---", "–", "—", "#N/A", "#NA", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!",
    "#NAME?",
})
# fmt: on
# Missing among numbers, and a level among words.
NONE = frozenset({"None", "none", "NONE"})

_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_COMMA = re.compile(r"[+-]?(?:\d*|[1-9]\d{0,2}(?:[. ']\d{3})+),\d+(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d+)?")
_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_UNIT = re.compile(
    r"([$€£¥]?) ?([<>≤≥]?[+-]?\d(?:[\d., ']*\d)?) ?([%€£$°]\w?|[^\W\d_][^\d]{0,9}|)"
)
_LIMIT = re.compile(
    r"(?:[<>]=?|[≤≥]|(?:less|more|greater) than|under|over|below|above) ?(.*\d)"
    r"|(.*\d) ?(?:\+|(?:or|and) (?:more|less|fewer|over|under|older|above|below|higher))",
    re.IGNORECASE,
)
_UNDETECTED = re.compile(
    r"(< ?|below )(l?lo[dq]|m?dl|(the )?(detection )?limit( of \w+)?)|bdl|blq|bql|blo[dq]"
    r"|not detected|undetect(ed|able)|non-?detect",
    re.IGNORECASE,
)
_DEBIT = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_OPTION_CODES = re.compile(r"\d\d?(, ?\d\d?)*")


class AmbiguousNumberError(ValueError):
    """A number such as 1,234, with nothing near it to say what its mark means."""


def tidy(text: str) -> str:
    """Without padding, full-width characters, no-break spaces or the typographic minus."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    return text.strip()


def is_ambiguous(text: str) -> bool:
    return _EITHER.fullmatch(text) is not None


def parse_number(text: str, decimal: str | None = ".") -> float:
    """The value of a tidy text, or NaN if it is no number."""
    if decimal != "." and is_ambiguous(text):
        if decimal == ",":
            return float(text.replace(".", "").replace(",", "."))
        if "," in text:
            raise AmbiguousNumberError(text)
    if _PLAIN.fullmatch(text):
        return float(text)
    if _GROUPED.fullmatch(text):
        return float(re.sub("[, ']", "", text))
    if _COMMA.fullmatch(text) or _POINTS.fullmatch(text):
        return float(re.sub("[. ']", "", text).replace(",", "."))
    return np.nan


def is_number(text: str) -> bool:
    value = parse_number(tidy(text))
    return value == value


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of the unambiguous numbers use, if any does."""
    points = commas = 0
    for text in texts:
        if ("." in text or "," in text) and not is_ambiguous(text):
            if _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text):
                points += 1
            elif _COMMA.fullmatch(text) or _POINTS.fullmatch(text):
                commas += 1
        if points + commas >= 200:
            break
    return None if not points + commas else "." if points >= commas else ","


def parse_numbers(texts: Sequence[str], decimal: str | None) -> Floats:
    """One column's tidy texts. Its own numbers settle the decimal mark before the file's do."""
    mark = decimal_mark(texts) or decimal
    return np.array([parse_number(text, mark) for text in texts], dtype=np.float64)


def without_unit(texts: Sequence[str]) -> list[str] | None:
    """The numbers in texts such as "12 kg" or "$5", if all have the same unit."""
    numbers, units = [], set()
    for text in texts:
        match = _WITH_UNIT.fullmatch(text)
        if not match:
            return None
        numbers.append(match[2])
        units.add((match[1], match[3]))
    return numbers if len(units) == 1 and units != {("", "")} else None


def are_amounts(texts: Sequence[str]) -> bool:
    """Whether the texts are fractions in several units, or with a unit on only some."""
    matches = [_WITH_UNIT.fullmatch(text) for text in texts[:100]]
    fractions = sum("." in match[2] and is_number(match[2]) for match in matches if match)
    return all(matches) and 2 * fractions > len(matches)


def at_limit(text: str) -> str:
    """The limit in a text such as <0.5 or 90+. Any other text stays as it is."""
    match = _LIMIT.fullmatch(text)
    return (match[1] or match[2]) if match else text


def with_minus(text: str) -> str:
    """-5 for an accountant's (5) or 5-. Any other text stays as it is."""
    match = _DEBIT.fullmatch(text)
    return f"-{match[1] or match[2]}" if match else text


def is_undetected(text: str) -> bool:
    """Whether the text says that a value is below a limit, and not which."""
    return _UNDETECTED.fullmatch(text) is not None


def may_list_options(texts: Iterable[str]) -> bool:
    """Whether the texts could be ticked options such as 1,3, and not only decimal numbers."""
    lists = [text.split(",") if _OPTION_CODES.fullmatch(text) else None for text in texts]
    distinct = all(parts and len(set(map(int, parts))) == len(parts) for parts in lists)
    return distinct and any(parts[1:] for parts in lists if parts)


def are_option_codes(texts: Sequence[str]) -> bool:
    """Whether a column's distinct texts are such options. Decimals would have 2,2 among them."""
    if not may_list_options(texts):
        return False
    lists = [list(map(int, text.split(","))) for text in texts]
    later = {code for codes in lists for code in codes[1:]}
    leading = {codes[0] for codes in lists}
    rising = all(codes == sorted(codes) for codes in lists)
    pairs = sum(len(codes) == 2 for codes in lists)
    shared = len(later) > 1 and 2 * len(later & leading) >= len(later)
    return max(map(len, lists)) > 2 or (shared and pairs >= (3 if rising else 12))


def spelt(value: object) -> str:
    """A cell as text, with whole numbers written alike whatever their type."""
    if (
        isinstance(value, float | np.floating)
        and float(value).is_integer()
        and abs(float(value)) < 1e16
    ):
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
