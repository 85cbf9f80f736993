"""Which way is up, for a column that is not a number."""

from edgewise.data.table import Column

_LOWER = ("no", "n", "false", "f", "absent", "negative", "neg", "-", "low", "off", "never", "none")
_HIGHER = ("yes", "y", "true", "t", "present", "positive", "pos", "+", "high", "on", "ever")
_PAIRS = (
    ("control", "case"),
    ("alive", "dead"),
    ("normal", "abnormal"),
    ("normal", "high"),
    ("low", "normal"),
    ("placebo", "treated"),
    ("control", "treated"),
    ("control", "treatment"),
    ("placebo", "treatment"),
)
_NEGATIONS = ("non", "non-", "non ", "not ", "no ", "un", "no_", "not_", "non_")


def direction(column: Column) -> int:
    """1 if the values or codes rise with the quantity, −1 if they fall, 0 if they have no order.

    Of the categories, only two levels have an order: numbers, or words such as no and yes.
    """
    if column.kind != "categorical":
        return 1
    if len(column.levels) != 2:
        return 0
    first, second = (level.casefold() for level in column.levels)
    return _is_lower(first, second) - _is_lower(second, first)


def ranked_levels(column: Column) -> list[int]:
    """The codes of the levels, lowest first."""
    return list(range(len(column.levels)))[:: direction(column) or 1]


def _is_lower(a: str, b: str) -> bool:
    try:
        return float(a) < float(b)
    except ValueError:
        negated = any(a == prefix + b for prefix in _NEGATIONS)
        return negated or (a in _LOWER and b in _HIGHER) or (a, b) in _PAIRS
