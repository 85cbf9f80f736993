"""Numbers that stand for a missing answer, told from real values by the gap before them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from edgewise.arrays import Array, Floats, Ints

_NINES = [10**digits - 1 for digits in range(1, 11)]
# Surveys count down from 9, 99 or 999 for "unknown", "refused" and so on, or repeat a digit.
HIGH_CODES = frozenset(
    {nines - step for nines in _NINES for step in range(4 if nines == 9 else 6)}
    | {nines // 9 * digit for nines in _NINES[1:] for digit in (5, 6, 7, 8)}
    | {round(nines + part, 2) for nines in _NINES[1:] for part in (0.9, 0.99)}
    | {1e20, 1e30, 1e38, 1e99}
)
LOW_CODES = frozenset({-code for code in HIGH_CODES} | {-1, -999.25, -32767, -32768})
# These are codes only below a higher one. People round to 55, and percentages end at 95.
_IN_COMPANY = frozenset({6, 55, 66, 94, 95, 96})
# The chance of a gap in real values, at which it shows a code: alone, and if others have the code.
_SURE, _LIKELY = 1e-4, 0.02
_MOST_NEGATIVE_CODES = 10
# Within the range of real values, a heap this many times as high as its neighbours is mostly code.
_HEAP = 5


@dataclass
class Codes:
    missing: set[float] = field(default_factory=set)
    # Values that look like codes, but could as well be real.
    doubtful: set[float] = field(default_factory=set)
    # The greatest real value.
    top: float = np.inf


def find_codes(values: Array, known: Mapping[float, float]) -> Codes:
    """`known` has the codes of the other columns, each with the top of the answers there."""
    distinct, counts = np.unique(values[values == values], return_counts=True)
    distinct = distinct.astype(np.float64)
    codes = Codes(far_codes(distinct))
    for side in (_negative_codes, _high_codes, _heaped_codes):
        real = ~np.isin(distinct, list(codes.missing))
        side(distinct[real], counts[real], known, codes)
    codes.doubtful -= codes.missing
    codes.top = distinct[~np.isin(distinct, [*codes.missing, *codes.doubtful])].max(initial=0)
    # One far value is no evidence of a code, unless it keeps company with codes.
    if len(codes.missing) == 1 and codes.missing.isdisjoint(known):
        (code,) = codes.missing
        if counts[distinct == code][0] == 1:
            return Codes(doubtful=codes.doubtful | ({code} if abs(code) >= 99 else set()))
    return codes


def far_codes(distinct: Floats) -> set[float]:
    """The sentinels at either end that a gap as wide as all the other values parts from them."""
    lows = _run(distinct, LOW_CODES)
    highs = _run(distinct[::-1], HIGH_CODES)
    splits = [(low, high) for low in range(lows + 1) for high in range(highs + 1)]
    for low, high in sorted(splits, key=sum, reverse=True):
        rest = distinct[low : len(distinct) - high]
        if (
            len(rest)
            and (not low or _is_far(distinct[low - 1], rest))
            and (not high or _is_far(distinct[-high], rest))
        ):
            return {*distinct[:low].tolist(), *distinct[len(distinct) - high :].tolist()}
    return set()


def _run(distinct: Floats, codes: frozenset[float]) -> int:
    flags = [value in codes for value in distinct[:8].tolist()]
    return 0 if distinct[0] in _IN_COMPANY else [*flags, False].index(False)


def _is_far(code: float, rest: Floats) -> bool:
    if len(rest) == 1:
        return bool(code <= -99 < rest[0])
    gap, span = max(rest[0] - code, code - rest[-1]), rest[-1] - rest[0]
    if code < 0 <= rest[0]:
        if code == -1 and len(rest) < 6:
            return False
        return bool((code <= -7 and code != -rest[-1]) or gap >= 5 * np.diff(rest[:10]).mean())
    if abs(code) < 10:
        return _is_short_scale(rest) and bool(gap >= max(span, 3))
    return bool(gap >= span and (len(rest) > 5 or gap >= 3 * span))


def _is_short_scale(answers: Floats) -> bool:
    """A code of one digit serves only beside answers such as 1, 2, 3."""
    return bool(answers[0] in (0, 1) and (np.diff(answers) == 1).all())


def _chance(places: Floats, rows: int) -> float:
    """That a tail which does not rise puts all its rows on these places, 1 being the next one."""
    return float(min((np.arange(1, len(places) + 1) / places).max(), 1) ** rows)


def _negative_codes(
    distinct: Floats, counts: Ints, known: Mapping[float, float], codes: Codes
) -> None:
    count = int(np.searchsorted(distinct, 0))
    negatives, answers = distinct[:count], distinct[count:]
    if not 0 < count <= _MOST_NEGATIVE_CODES or len(answers) < 2 or (negatives % 1).any():
        return
    mirrored = negatives[0] == -answers[-1] and np.isin(-negatives, answers).all()
    if mirrored and (answers[0] == 0 or 5 * counts[:count].sum() > counts.sum()):
        return  # A scale from -3 to 3.
    # Answers that count from 1 have no tail below it.
    counted = answers[:2].tolist() == [1, 2] and len(answers) < 10
    bar = 0.3 if counted else _LIKELY if codes.missing else _SURE
    step = np.diff(answers[:10]).mean()
    familiar = known.keys() | codes.missing >= set(negatives.tolist())
    apart = [
        at
        for at in range(1, count + 1)
        if _chance(np.arange(at) + (distinct[at] - distinct[at - 1]) / step, counts[:at].sum())
        < bar
    ]
    past = apart[-1] if apart else 0
    # Below 0, a real tail thins out. Small codes, as -1 beside -3 or -9, go with the others.
    small = [code for code in (*negatives[:past], *codes.missing) if -10 < code < 0]
    heaped = count == 1 and len(answers) > 5 and counts[0] > 3 * counts[1] + 5
    if familiar or heaped or (small and past >= count - 2 and (answers[-1] > 1 or max(small) > -7)):
        past = count
    codes.missing.update(negatives[:past].tolist())
    if past < count <= 2 and counts[0] >= 5 and len(answers) > 3:
        codes.doubtful.update(negatives[past:].tolist())


def _high_codes(distinct: Floats, counts: Ints, known: Mapping[float, float], codes: Codes) -> None:
    for first in range(max(len(distinct) - _run(distinct[::-1], HIGH_CODES), 2), len(distinct)):
        answers, suspects = distinct[:first], distinct[first:].tolist()
        steps = np.diff(answers[-10:])
        places = (distinct[first:] - answers[-1]) / (
            steps.mean() if len(steps) > 8 else steps.min()
        )
        empty, chance = places[0] - 1, _chance(places, counts[first:].sum())
        familiar = known.keys() >= set(suspects)
        # A scale may have answers that nobody gave.
        fits = familiar and answers[-1] <= max(known[code] for code in suspects)
        scale = _is_short_scale(answers[answers != -1]) or (fits and not (answers % 1).any())
        if empty < 0.5 or (suspects[0] < 10 and not scale):
            continue
        if suspects[0] < 10:
            # Days of the week can skip 6, and a count can skip to 8.
            usual = suspects[-1] == 9 or empty > 1 or suspects == [7, 8] or bool(codes.missing)
            likely = fits
        else:
            usual = empty >= 3 and len(answers) > 5
            likely = familiar and empty >= 5 and len(answers) > 5
        company = familiar or (usual and bool(codes.missing))
        if likely or (usual and chance < _SURE) or (company and chance < _LIKELY):
            codes.missing.update(suspects)
            return
        if chance < _LIKELY:
            codes.doubtful.update(suspects)


def _heaped_codes(
    distinct: Floats, counts: Ints, known: Mapping[float, float], codes: Codes
) -> None:
    """Other columns' codes that lie among this one's values, as 77 does among ages."""
    for code in (code for code in known if code > 10 and len(distinct) > 10):
        at = int(np.searchsorted(distinct, code))
        if at < len(distinct) and distinct[at] == code:
            around = np.delete(counts[max(at - 4, 0) : at + 5], min(at, 4))
            usual = max(around.mean(), around.max() / 2)
            if counts[at] >= _HEAP * usual + 3:
                codes.missing.add(code)
            elif counts[at] >= usual + 4 * np.sqrt(usual):
                codes.doubtful.add(code)
