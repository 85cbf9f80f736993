"""Where the table ends, above its footnotes and summary rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from edgewise.arrays import Array, Floats
from edgewise.data.formats.sheet import Row, count_filled, is_blank, is_comment
from edgewise.data.grid import Grid, Words
from edgewise.data.numbers import MARKS, is_number
from edgewise.data.refusals import plain_words
from edgewise.messages import Note, listed

_PLAIN = (
    r"(grand |sub ?|column |overall )?(totals?|sums?|means?|averages?|avg|medians?)|overall"
    r"|(std?|standard) ?(dev(iation)?|err(or)?)( [ps]| of( the)? mean)?|variance|minimum|maximum"
    r"|(\w+ )?(quartile|percentile)|skewness|kurtosis|valid n|summe|gesamt|insgesamt|mittelwert"
    r"|standardabweichung|moyenne|somme|ecart type|promedio|suma|totale|totaal|gemiddelde"
)
# These are also names, states and answers.
_SHORT = (
    r"sd|s d|se|s e|sem|std|var|cv|min|max|n|count|range|iqr"
    r"|q[13]|mode|media|missing|valid|[257][05]"
)
_SUMMARY = re.compile(rf"({_PLAIN})( ({_PLAIN}|{_SHORT}|\d+))*")
_MAYBE_SUMMARY = re.compile(rf"({_SHORT})( ({_PLAIN}|{_SHORT}))*")
_SUBTOTAL = re.compile(r"total|sum|mean|average|median|gesamt|ergebnis|^(sd|std.*)$", re.IGNORECASE)
_FIGURES = re.compile(r"[-+(\[$€£]*\d[-–+±%/\d.,;()\[\] ]*")
_FOOTNOTE = re.compile(r"[^\W\d]+: .*|\* ?\w.*|\S+( \S+){3,}")
_MOST_COMPARED, _MOST_UNLABELLED = 12, 6
# A row is a summary if a sample would come so near the statistics only with this chance.
_BY_CHANCE = 1e-6


def count_footer(rows: Sequence[Row], head: Sequence[Row], origin: str) -> tuple[int, list[Note]]:
    """How many of the last rows are blank, comments, footnotes or labelled summaries."""
    count, labels, footnotes = 0, list[str](), False
    for at, row in reversed(list(enumerate(rows))):
        label = next(filter(None, row), "")
        above = [other for other in (*rows[:at], *head) if other != row]
        if _is_summary(row, above, rows[at - 1] if at else (), bool(labels)):
            labels.insert(0, label)
        elif _is_footnote(row, head) and not any(label in other for other in above):
            footnotes = True
        elif not (
            is_blank(row) or (is_comment(row) and (count_filled(row) == 1 or row[0][:2] == "# "))
        ):
            break
        count += 1
    notes = [_left_out(labels, origin)] if labels else []
    return count, notes + [Note("layout", f"A footnote below {origin} was left out.")] * footnotes


def _left_out(labels: Sequence[str], origin: str) -> Note:
    return Note("layout", f"Left out of {origin} as summary rows: {listed(map(repr, labels), 8)}.")


def _is_summary(row: Row, above: Sequence[Row], before: Row, has_company: bool) -> bool:
    label = next(filter(None, row), "")
    others = [cell for cell in row if cell not in MARKS and cell != label]
    if (
        not others
        or is_number(label)
        or not all(is_number(c) or _FIGURES.fullmatch(c) for c in others)
    ):
        return False
    words = plain_words(label)
    if not (_SUMMARY.fullmatch(words) or _MAYBE_SUMMARY.fullmatch(words)):
        return False
    if any(label in other for other in above):  # "average" is a level if it stands above as well.
        return False
    if _SUMMARY.fullmatch(words) or has_company:
        return not re.fullmatch(r"q[13]", words) or has_company
    earlier = plain_words(next(filter(None, before), ""))
    if is_blank(before) or _SUMMARY.fullmatch(earlier) or _MAYBE_SUMMARY.fullmatch(earlier):
        return not re.fullmatch(r"q[13]", words)
    at = row.index(label)
    return (
        all(re.search(r"\d|^$", "".join(other[at : at + 1])) for other in above) and label.isalpha()
    )


def _is_footnote(row: Row, head: Sequence[Row]) -> bool:
    wider = any(count_filled(other) > 1 for other in head)
    alone = count_filled(row) == 1 and not is_comment(row) and wider
    return alone and _FOOTNOTE.fullmatch(row[0]) is not None


def without_summaries(grid: Grid) -> Grid:
    """The grid without the rows whose values show them to be totals, means or spreads."""
    numeric = (at for at in range(len(grid.names)) if grid.is_numeric(at))
    columns = [np.asarray(grid.cells(at), np.float64) for at in islice(numeric, _MOST_COMPARED)]
    if grid.rows <= 10 or not columns:
        return grid
    labelled = _labelled_summaries(grid, columns)
    if labelled:
        kept = np.delete(np.arange(grid.rows), list(labelled))
        note = _left_out(list(labelled.values()), grid.origin)
        return replace(grid.take(kept), notes=[*grid.notes, note])
    for count in range(min(_MOST_UNLABELLED, grid.rows - 10), 0, -1):
        end = grid.rows - count
        if _summarises(end, slice(end), columns) and all(
            _summarises(row, slice(end), columns, ranks=True) for row in range(end + 1, grid.rows)
        ):
            rows = "row" if count == 1 else f"{count} rows"
            message = f"Left out as totals or means: the last {rows} of {grid.origin}."
            return replace(grid.take(np.arange(end)), notes=[*grid.notes, Note("layout", message)])
    return grid


def _labelled_summaries(grid: Grid, columns: Sequence[Array]) -> dict[int, str]:
    """Totals above the table, and subtotals within it."""
    found: dict[int, str] = {}
    for at in (at for at in range(min(3, len(grid.names))) if not grid.is_numeric(at)):
        glimpse = grid.glimpse(at)
        if isinstance(glimpse, Words) and any(map(_SUBTOTAL.search, glimpse.labels)):
            found |= {
                row: text for row, text in enumerate(grid.texts(at)) if _SUBTOTAL.search(text)
            }
    if not found or 3 * len(found) > grid.rows:
        return {}
    rows = sorted(found)
    data = np.delete(np.arange(grid.rows), rows)
    return {
        row: found[row]
        for last, row in zip([-1, *rows], rows, strict=False)
        if any(_summarises(row, of, columns, 1e-2) for of in (slice(last + 1, row), data))
    }


def _summarises(
    row: int,
    of: slice | Array,
    columns: Sequence[Array],
    bar: float = _BY_CHANCE,
    *,
    ranks: bool = False,
) -> bool:
    """Whether one statistic of these rows gives the row, to the digits that it shows."""
    chances = np.ones(7 if ranks else 3)
    for values in (values for values in columns if abs(values[row]) < 1e100):
        value, part = float(values[row]), values[of]
        part = part[np.abs(part) < 1e100]
        if len(part) < 2 or not (spread := part.std(ddof=1)):
            continue
        if chances.min() == 1 and (np.abs(np.diff(part[:50])) == 1).all():
            continue  # Row numbers run on through the summaries.
        statistics: Floats = np.array([part.sum(), part.mean(), spread])
        if ranks:
            statistics = np.append(statistics, [*np.quantile(part, [0, 0.5, 1]), len(part)])
        digits = next((d for d in range(7) if round(value, d) == value), 7)
        error = max(0.51 * 10.0**-digits, 1e-5 * abs(value))
        errors = np.maximum(error, np.abs(statistics) * np.eye(len(statistics))[0] * 1e-3)
        # A value that no sample comes near needs no second witness.
        usual = part.min() - spread <= value <= part.max() + spread
        chance = min(1, 4 * error / spread + (part == value).mean()) if usual else 1e-4
        chances = np.where(np.abs(statistics - value) <= errors, chances * chance, np.inf)
        if np.isinf(chances).all():
            return False
    return bool(chances.min() < (1 if ranks else bar))
