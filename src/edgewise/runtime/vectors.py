"""Sixteen numbers at a time, for kernels whose loops are too short for the compiler to vectorise.

In plain Python a vector is a NumPy array, and in a kernel it is held in registers. It can be added
to another, and multiplied by another or by a number. Nothing checks that it fits in its row.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from edgewise.arrays import Floats
from edgewise.runtime.machine import compile_as

WIDTH = 16
_FAST = ("reassoc", "contract", "nsz")
_LANE = ir.IntType(32)


def whole_vectors(count: int) -> int:
    """The length to which a row of so many entries must be padded."""
    return WIDTH * -(-count // WIDTH)


def across(matrix: Floats, row: int, column: int) -> Floats:
    """The entries from this one on along its row."""
    return matrix[row, column : column + WIDTH].copy()


def down(matrix: Floats, row: int, column: int) -> Floats:
    """The entries from this one on down its column."""
    return matrix[row : row + WIDTH, column].copy()


def put(matrix: Floats, row: int, column: int, vector: Floats) -> None:
    matrix[row, column : column + WIDTH] = vector


def zeros_as(matrix: Floats) -> Floats:
    return np.zeros(WIDTH, matrix.dtype)


def total(vector: Floats) -> float:
    return float(vector.sum())


def flushed(vector: Floats, least: float) -> Floats:
    """With 0 for each entry that is smaller than `least` in size."""
    return np.where(np.abs(vector) < least, 0, vector)


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, WIDTH))


def _entry(context: Any, builder: Any, signature: Any, arguments: Any, below: int = 0) -> Any:
    kind = signature.args[0]
    row, column = (
        context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2)
    )
    matrix = context.make_array(kind)(context, builder, arguments[0])
    place = [builder.add(row, row.type(below)), column]
    return cgutils.get_item_pointer(context, builder, kind, matrix, place)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: _Vector) -> Any:
    if given == wanted:
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, wanted.dtype), _LANE(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_LANE, WIDTH)(None))


def _emit_across(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = context.get_value_type(signature.return_type).as_pointer()
    return builder.load(
        builder.bitcast(_entry(context, builder, signature, arguments), kind), align=4
    )


def _emit_down(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = context.get_value_type(signature.return_type)(ir.Undefined)
    for lane in range(WIDTH):
        number = builder.load(_entry(context, builder, signature, arguments, lane))
        vector = builder.insert_element(vector, number, _LANE(lane))
    return vector


def _emit_put(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    entry, vector = _entry(context, builder, signature, arguments), arguments[3]
    builder.store(vector, builder.bitcast(entry, vector.type.as_pointer()), align=4)
    return context.get_dummy_value()


def _emit_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.get_value_type(signature.return_type)(None)


def _emit_total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector, half = arguments[0], WIDTH
    while half := half // 2:
        lanes = ir.VectorType(_LANE, half)
        parts = (lanes(list(range(start, start + half))) for start in (0, half))
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, part) for part in parts))
    number = builder.extract_element(vector, _LANE(0))
    return context.cast(builder, number, signature.args[0].dtype, types.float64)


def _emit_flushed(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector, kind = arguments[0], signature.return_type
    least = _as_vector(context, builder, arguments[1], signature.args[1], kind)
    name, form = (
        f"llvm.fabs.v{WIDTH}f{kind.dtype.bitwidth}",
        ir.FunctionType(vector.type, [vector.type]),
    )
    sizes = builder.call(cgutils.get_or_insert_function(builder.module, form, name), [vector])
    return builder.select(builder.fcmp_ordered("<", sizes, least), vector.type(None), vector)


def _emit_arithmetic(name: str, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    left = _as_vector(context, builder, arguments[0], signature.args[0], signature.return_type)
    return getattr(builder, name)(left, arguments[1], flags=_FAST)


def _type_arithmetic(left: Any, right: Any) -> Any:
    fits = isinstance(right, _Vector) and (left == right or isinstance(left, types.Number))
    return right if fits else None


compile_as(across, lambda matrix, row, column: _Vector(matrix.dtype), _emit_across)
compile_as(down, lambda matrix, row, column: _Vector(matrix.dtype), _emit_down)
compile_as(put, lambda matrix, row, column, vector: types.none, _emit_put)
compile_as(zeros_as, lambda matrix: _Vector(matrix.dtype), _emit_zeros)
compile_as(total, lambda vector: types.float64, _emit_total)
compile_as(flushed, lambda vector, least: vector, _emit_flushed)
for _operation, _name in ((operator.add, "fadd"), (operator.iadd, "fadd"), (operator.mul, "fmul")):
    type_callable(_operation)(lambda _: _type_arithmetic)
    for _left in (_Vector, types.Number):
        lower_builtin(_operation, _left, _Vector)(partial(_emit_arithmetic, _name))
