"""Sets of rows, with a bit for each."""

from edgewise.arrays import Ints
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import bit_count

LANES = 8  # Bitsets come in multiples of this many 64-bit words, which fill a cache line.


@kernel(helper=True, allocates=False, inline=True)
def overlap(a: Ints, b: Ints) -> int:
    """How many bits two bitsets share. The first one's length counts."""
    count = 0
    for word in range(len(a)):
        count += bit_count(a[word] & b[word])
    return count


@kernel(helper=True, allocates=False, inline=True)
def intersect(a: Ints, b: Ints, out: Ints) -> int:
    """Write the bits that two bitsets share into `out`, and count them."""
    count = 0
    for word in range(len(a)):
        out[word] = shared = a[word] & b[word]
        count += bit_count(shared)
    return count
