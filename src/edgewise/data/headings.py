"""What a column's name suggests that it holds."""

import re
from collections.abc import Sequence

from edgewise.data.grid import UNNAMED
from edgewise.data.options import ReadOptions

_EDGE = 20

_ID = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|[eifpsu]id|seqn|(sample|patient|subject)id)|.*[a-z]I[Dd]"
)
_SAMPLE = re.compile(
    r"(sample|subject|patient|participant|respondent|individual|person|donor|mouse|mice|animal"
    r"|case|record|row|barcode|index|number|no\.?|nr\.?|#)s?"
    r"[\W_]?(name|num|number|no\.?|nr|code)?|unnamed\W?\W?_?\d+",
    re.IGNORECASE,
)
_MOMENT = re.compile(r"(.*[\W_])?(date|datetime|timestamp|dob)([\W_].*)?", re.IGNORECASE)
_CHROMOSOME = re.compile(r"chr(om(osome)?)?([\W_]?name)?|seqnames?|contig", re.IGNORECASE)
# In order of preference.
_POSITIONS = (
    r"bp|pos(ition)?[\W_]*bp\)?|tss",
    r"(chrom|gene|tx)?[\W_]?start([\W_]?pos(ition)?)?|left|s1",
    r"(pos(ition)?[\W_]*)?mbp?\)?",
    r"pos(ition)?",
    r"(pos(ition)?[\W_]*)?cm\)?",
)


def is_id_name(name: str) -> bool:
    """Such as id, patient_id or householdID."""
    return _ID.fullmatch(name) is not None


def is_sample_name(name: str) -> bool:
    """A name that an identifier may have, though a variable may have it too."""
    return is_id_name(name) or _SAMPLE.fullmatch(name) is not None


def is_date_name(name: str) -> bool:
    return _MOMENT.fullmatch(name) is not None


def at_the_edges(count: int) -> list[int]:
    """The columns in which labels are looked for. Deep in a matrix, ID1 or PID is a gene."""
    return sorted({*range(min(count, _EDGE)), *range(max(count - _EDGE, 0), count)})


def may_hold_ids(names: Sequence[str], options: ReadOptions) -> list[int]:
    named = {name.casefold() for name in options.id_column}
    chosen = [at for at, name in enumerate(names) if name.casefold() in named] if named else []
    second = [1] if len(names) > 1 and names[0].startswith(UNNAMED) else []
    return sorted(
        {0, *second, *chosen, *(at for at in at_the_edges(len(names)) if is_sample_name(names[at]))}
    )


def position_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Which columns hold the chromosome and the position."""
    for chromosome in (at for at, name in enumerate(names) if _CHROMOSOME.fullmatch(name)):
        for pattern in _POSITIONS:
            for at, name in enumerate(names):
                if re.fullmatch(pattern, name, re.IGNORECASE):
                    return chromosome, at
    return None
