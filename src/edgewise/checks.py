"""Checks on the settings that users give."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from edgewise.messages import InputError

# No setting has a use for more, and sums and array sizes would overflow.
_MOST_WHOLE, _LARGEST = 10**12, 1e100


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if name != "seed" and isinstance(value, Integral) and int(value) > _MOST_WHOLE:
        high = min(high, _MOST_WHOLE)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}.")


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, inclusive: bool = True
) -> None:
    """A finite number between the bounds, which count as inside only if `inclusive`."""
    number = float(value) if isinstance(value, Real) else math.nan
    if _LARGEST < number < math.inf:
        high = min(high, _LARGEST)
    if math.isfinite(number) and (low <= number <= high if inclusive else low < number < high):
        return
    span = f"at least {low:g}" if inclusive else f"above {low:g}"
    if high < math.inf:
        span += f" and {'at most' if inclusive else 'below'} {high:g}"
    raise InputError(f"{name} must be a number that is {span}, not {value!r}.")
