"""Levels that have a natural order: worded scales, and bands such as 18-24 or 65+."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from edgewise.data.numbers import parse_number, tidy
from edgewise.data.refusals import plain_words

_TIMES = r"(a few|several|[2-9][\w ]*) times (a|per)"
# Each scale lists its steps from the lowest. A step is a pattern for all its wordings.
_SCALES = [
    [re.compile(step) for step in scale.split(" < ")]
    for scale in (
        "never|none of the time|at no time < almost never|hardly ever|very (rarely|seldom)"
        " < rarely|seldom|infrequently|a little of the time|not often < occasionally"
        "|once in a while < sometimes|some of the time < (about )?half (of )?the time"
        " < (fairly|quite) often|a good bit of the time < often|frequently|regularly"
        " < very (often|frequently) < usually|mostly|most of the time < (almost|nearly) always"
        " < always|all (of )?the time|constantly",
        "never|not at all < rarely|less often < yearly|annually|once a year"
        f" < {_TIMES} year < less than (monthly|once a month)|monthly or less"
        f" < monthly|once a month < {_TIMES} month < less than (weekly|once a week)"
        f" < weekly|once a week < {_TIMES} week|several days"
        " < most days|more than half (of )?the days < (nearly|almost) (every day|daily)"
        f" < daily( or almost daily)?|every ?day|once a day < {_TIMES} day",
        "terrible|awful < very (poor|bad) < poor|bad < below average < fair < average|ok(ay)?"
        "|acceptable|adequate|satisfactory|neutral < above average < good < very good < great"
        " < excellent < outstanding",
        "none|no|absent|normal|not at all < minimal|trace|very mild < slight < mild < moderate"
        " < moderately severe|marked < severe < very severe < extreme|profound|critical",
        "not at all|none|nothing < very little|not (very )?much < a little( bit)?|slightly|little"
        " < somewhat|some < moderately|a (moderate|fair) amount < quite a (bit|lot)|considerably"
        " < a lot|much|very < very much|a great deal < extremely|completely",
        "none|zero < very low|lowest < low < lower middle|below average"
        " < medium|middle|mid|moderate|intermediate|average|normal < upper middle|above average"
        " < high < very high|highest",
        "very small < small < medium < large < very large|extra large",
        "underweight < normal( weight)?|healthy( weight)? < overweight < obese|obesity"
        " < (severely|morbidly) obese",
        "definitely not < probably not < maybe|possibly|might or might not < probably( yes)?"
        " < definitely( yes)?",
        " < ".join(f"((stage|grade|class) )?{step}" for step in ("0", "i", "ii", "iii", "iv", "v")),
    )
]

# Any other scale is one word, or two opposites, under adverbs of degree.
_DEGREES = {
    "not at all": 0, "no": 0, "not": 0.2, "not very": 0.5, "not too": 0.5, "not so": 0.5,
    "slightly": 1, "a little": 1, "a bit": 1, "mildly": 1, "mild": 1, "slight": 1, "tend to": 1.5,
    "somewhat": 2, "partly": 2, "partially": 2, "some": 2, "rather": 2.5, "fairly": 2.5,
    "moderately": 3, "moderate": 3, "mostly": 3.5, "": 4, "quite": 4.5, "pretty": 2.5, "very": 5,
    "much": 5, "a lot": 5, "severe": 5, "strongly": 5, "highly": 5.5, "very much": 6,
    "very strongly": 6, "extremely": 7, "extreme": 7, "definitely": 7, "completely": 8,
    "totally": 8, "entirely": 8, "fully": 8,
}  # fmt: skip
_ADVERB = "|".join(sorted(filter(None, _DEGREES), key=len, reverse=True))
_GRADED = re.compile(rf"(?:({_ADVERB}) )?(.+?)(?: ({_ADVERB}))?")
_MIDPOINT = re.compile(
    r"neither\b.*|neutral|undecided|uncertain|indifferent|mixed|average|fair|moderate|middle"
    r"|(about |stayed )?the same|same|no change|unchanged|about right"
)
_OPPOSITES = {
    ("bad", "good"), ("poor", "good"), ("worse", "better"), ("worse", "improved"),
    ("difficult", "easy"), ("hard", "easy"), ("oppose", "support"), ("oppose", "favor"),
    ("oppose", "favour"), ("false", "true"), ("negative", "positive"), ("less", "more"),
    ("lower", "higher"), ("decreased", "increased"), ("weak", "strong"), ("sad", "happy"),
    ("liberal", "conservative"),
}  # fmt: skip
_NEGATIONS = ("un", "dis", "in", "im", "ir")

_NUMBERED = re.compile(r"^\(?\d\d?\)? ?[-=.:) ] ?(?=[^\W\d])|(?<=[^\W\d]) \(\d\d?\)$")
_AMOUNT = re.compile(r"(?<![\w.)])-\d+(?:\.\d+)?|\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?|-?inf\b")
_BELOW = re.compile(r"[<≤]|\b(under|below|less|fewer|younger|up to)\b")
_ABOVE = re.compile(r"[>≥]|\d\w? ?\+|\b(over|above|more|older|plus|at least)\b")
_LINKS = re.compile(r"\b(to|than|or|and|aged?|but)\b")


def natural_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """The levels from lowest to highest, if three or more make a scale."""
    if not 3 <= len(levels) <= 30:
        return None
    return _natural_order(tuple(levels))


@lru_cache(maxsize=256)  # A questionnaire uses one scale many times.
def _natural_order(levels: tuple[str, ...]) -> tuple[str, ...] | None:
    words = [plain_words(_NUMBERED.sub("", level)) for level in levels]
    candidates = (
        *(_on_scale(words, scale) for scale in _SCALES),
        _by_degree(words),
        _by_amount([tidy(level).casefold() for level in levels]),
    )
    for ranks in candidates:
        if ranks and len(set(ranks)) == len(levels):
            return tuple(level for _, level in sorted(zip(ranks, levels, strict=True)))
    return None


def _on_scale(words: Sequence[str], scale: Sequence[re.Pattern[str]]) -> list[float] | None:
    ranks: list[float] = []
    for word in words:
        rank = next((at for at, step in enumerate(scale) if step.fullmatch(word)), None)
        if rank is None:
            return None
        ranks.append(rank)
    return ranks


def _by_degree(words: Sequence[str]) -> list[float] | None:
    graded = {}
    for word in words:
        if not _MIDPOINT.fullmatch(word) and (match := _GRADED.fullmatch(word)):
            graded[word] = match[2], _DEGREES[match[1] or match[3] or ""]
    stems = sorted({stem for stem, _ in graded.values()})
    if len(stems) == 1 and len(graded) == len(words):
        return [graded[word][1] for word in words]
    for low, high in (stems, stems[::-1]) if len(stems) == 2 else ():
        if (low, high) in _OPPOSITES or any(low == prefix + high for prefix in _NEGATIONS):
            signed = {w: (1 + d) * (1 if stem == high else -1) for w, (stem, d) in graded.items()}
            return [signed.get(word, 0) for word in words]
    return None


def _by_amount(texts: Sequence[str]) -> list[float] | None:
    """Bands of one unit that do not overlap."""
    spans, units = [], set()
    for text in texts:
        if text in ("none", "never"):
            text = "0"
        amounts = [parse_number(amount) for amount in _AMOUNT.findall(text)]
        if not 1 <= len(amounts) <= 2 or amounts != sorted(amounts):
            return None
        low, high = amounts[0], amounts[-1]
        if len(amounts) == 1 and _BELOW.search(text):
            low = -float("inf")
        elif len(amounts) == 1 and _ABOVE.search(text):
            high = float("inf")
        for pattern in (_BELOW, _ABOVE, _AMOUNT, _LINKS):
            text = pattern.sub(" ", text)
        units |= {word.removesuffix("s") for word in plain_words(text).split()}
        spans.append((low, high))
    ordered = sorted(spans)
    apart = all(below[1] <= above[0] for below, above in pairwise(ordered))
    banded = any(low < high for low, high in spans)
    return [ordered.index(span) for span in spans] if apart and banded and len(units) < 2 else None
