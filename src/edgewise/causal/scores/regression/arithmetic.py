"""Passes over the rows in single precision, written so that they vectorise.

Numba would widen a whole loop for one plain constant, so constants are `Single`s.
"""

import numpy as np

from edgewise.arrays import Floats
from edgewise.runtime.jit import kernel

Single = np.float32
ZERO, HALF, ONE = Single(0), Single(0.5), Single(1)
_LOG_2, _PER_LOG_2 = Single(np.log(2)), Single(1 / np.log(2))
_EXP_SERIES = tuple(Single(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_LOG_SERIES = tuple(Single(2 / odd) for odd in (9, 7, 5, 3, 1))
_ROOT_HALF = np.int32(0x3F3504F3)  # the bits of √½
_MOST_EXPONENT = Single(60)


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def clip(x: Single, bound: Single) -> Single:
    x = x if x < bound else bound
    return x if x > -bound else -bound


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def exp(x: Single) -> Single:
    """Of x within ±60, to seven digits."""
    x = clip(x, _MOST_EXPONENT)
    twos = np.floor(x * _PER_LOG_2 + HALF)
    x -= twos * _LOG_2
    a, b, c, d, e, f, g = _EXP_SERIES
    power = np.int32((np.int32(twos) + 127) << 23).view(np.float32)
    return Single(power * ((((((a * x + b) * x + c) * x + d) * x + e) * x + f) * x + g))


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def log(x: Single) -> Single:
    """Of a positive x, to seven digits."""
    bits = np.int32(Single(x).view(np.int32) - _ROOT_HALF)
    mantissa = np.int32((bits & 0x7FFFFF) + _ROOT_HALF).view(np.float32)
    x = (mantissa - ONE) / (mantissa + ONE)
    square = x * x
    a, b, c, d, e = _LOG_SERIES
    series = (((a * square + b) * square + c) * square + d) * square + e
    return Single(Single(np.int32(bits >> 23)) * _LOG_2 + x * series)


@kernel(helper=True, allocates=False, fastmath=True)
def dots(x: Floats, columns: tuple[Floats, ...]) -> tuple[float, ...]:
    """The products of `x` with four columns, which share its trip from memory."""
    a, b, c, d = columns
    first = second = third = fourth = ZERO
    for row in range(len(x)):
        first += x[row] * a[row]
        second += x[row] * b[row]
        third += x[row] * c[row]
        fourth += x[row] * d[row]
    return np.float64(first), np.float64(second), np.float64(third), np.float64(fourth)


@kernel(helper=True, allocates=False, fastmath=True)
def add_multiples(out: Floats, columns: tuple[Floats, ...], multiples: Floats) -> None:
    a, b, c, d = columns
    p, q, r, s = multiples[0], multiples[1], multiples[2], multiples[3]
    for row in range(len(out)):
        out[row] += p * a[row] + q * b[row] + r * c[row] + s * d[row]


@kernel(helper=True, allocates=False, fastmath=True)
def multiply(out: Floats, a: Floats, b: Floats) -> None:
    for row in range(len(out)):
        out[row] = a[row] * b[row]


@kernel(helper=True, allocates=False, fastmath=True)
def total(x: Floats) -> float:
    sum_ = ZERO
    for row in range(len(x)):
        sum_ += x[row]
    return np.float64(sum_)
