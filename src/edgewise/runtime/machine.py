"""A few operations that Numba lacks, each in plain Python and again as machine code."""

import threading
import zlib
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.types.containers import BaseNamedTuple
from numba.core.types.misc import VarArg
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from edgewise.arrays import Ints

T = TypeVar("T")

_WORD = ir.IntType(64)
_COUNTING = threading.Lock()
_MULTIPLIERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)


def bit_count(word: int) -> int:
    return (int(word) % 2**64).bit_count()


def scramble(a: int, b: int) -> int:
    """A hash of two integers, below 2⁴⁸ so that sums of hashes do not overflow (SplitMix64)."""
    state = int(a) * _MULTIPLIERS[1] + int(b) + 1
    for multiplier in _MULTIPLIERS:
        state = state * multiplier % 2**64
        state ^= state >> 29
    return state >> 16


def lowest_bit(mask: int) -> int:
    """The place of the lowest bit that is set."""
    return int(mask & -mask).bit_length() - 1


def replace_if(counts: Ints, place: int, expected: int, new: int) -> int:
    """Compare and swap: set a count that threads share if it is as expected. Return what it was."""
    with _COUNTING:
        found = int(counts[place])
        counts[place] = new if found == expected else found
        return found


def by_reference(record: T) -> T:
    """A named tuple that helpers receive as one pointer, where Numba would copy every field.

    It points into the caller's frame, so call it only at the top of a kernel, never in a helper.
    Numba refuses to compile a kernel that would return it.
    """
    return record


def _emit_bit_count(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


def _emit_scramble(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    a, b = arguments
    state = builder.add(builder.mul(a, _WORD(_MULTIPLIERS[1])), builder.add(b, _WORD(1)))
    for multiplier in _MULTIPLIERS:
        state = builder.mul(state, _WORD(multiplier))
        state = builder.xor(state, builder.lshr(state, _WORD(29)))
    return builder.lshr(state, _WORD(16))


def _emit_lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.true_bit)


def _emit_replace_if(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    counts, place, expected, new = arguments
    start = context.make_array(signature.args[0])(context, builder, counts).data
    outcome = builder.cmpxchg(builder.gep(start, [place]), expected, new, "acq_rel", "acquire")
    return builder.extract_value(outcome, 0)


class Reference(types.Type):
    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"Reference({record})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        """Short, yet distinct for each type of record, as cached code is linked by these names."""
        return f"Reference{zlib.crc32(str(self.record).encode()):x}", ()

    def field(self, name: str) -> Any:
        kind = self.record[self.record.fields.index(name)]
        return Reference(kind) if isinstance(kind, BaseNamedTuple) else kind


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.record).get_value_type().as_pointer())


@infer_getattr
class _ReferenceFields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return kind.field(name) if name in kind.record.fields else None


def _emit_field(context: Any, builder: Any, kind: Reference, value: Any, name: str) -> Any:
    address = cgutils.gep_inbounds(builder, value, 0, kind.record.fields.index(name))
    if isinstance(kind.field(name), Reference):
        return address
    return impl_ret_borrowed(context, builder, kind.field(name), builder.load(address))


def _emit_reference(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.alloca_once_value(builder, arguments[0])


def compile_as(function: Any, typer: Any, emit: Any) -> None:
    """Have kernels run the code that `emit` writes wherever they call `function`."""
    type_callable(function)(lambda _: typer)
    lower_builtin(function, VarArg(types.Any))(emit)


lower_getattr_generic(Reference)(_emit_field)
compile_as(bit_count, lambda word: types.int64(types.int64), _emit_bit_count)
compile_as(scramble, lambda a, b: types.int64(types.int64, types.int64), _emit_scramble)
compile_as(lowest_bit, lambda mask: types.int64(types.int64), _emit_lowest_bit)
compile_as(replace_if, lambda counts, place, expected, new: types.int64, _emit_replace_if)
compile_as(by_reference, lambda record: Reference(record), _emit_reference)
