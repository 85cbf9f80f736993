"""Calls from the compiled search to a model that was compiled apart from it, or not at all.

So the search compiles once whatever the score, and a model compiles only when a table needs it.
"""

import ctypes
import threading
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import types

from edgewise.arrays import Ints
from edgewise.runtime.jit import c_function, kernel
from edgewise.runtime.machine import Reference, compile_as

_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64)
_RECORD_WORDS = 1024
_COMPILING = threading.Lock()
_ENTRIES: dict[tuple[object, int], Any] = {}  # by function, and by the type of its record


class Callback(NamedTuple):
    """The addresses of a C function and of its one argument, which `owners` keep valid."""

    function: int
    argument: int
    owners: tuple[object, ...]


def interpreted(function: Callable[[], float]) -> Callback:
    pointer = _PROTOTYPE(lambda _: function())
    return Callback(ctypes.cast(pointer, ctypes.c_void_p).value or 0, 0, (pointer,))


def compiled(function: Callable[[Any], float], record: tuple[Any, ...]) -> Callback:
    """`function(record)`, for a named tuple and a helper kernel.

    No helper that it reaches may allocate: the pinned arrays have no live reference counts.
    """
    if numba.config.DISABLE_JIT:
        return interpreted(lambda: function(record))
    pinned = np.empty(_RECORD_WORDS, np.int64)
    key = function, _pin(record, pinned)
    with _COMPILING:
        if key not in _ENTRIES:
            _ENTRIES[key] = c_function(function, types.float64(Reference(numba.typeof(record))))
    return Callback(_ENTRIES[key].address, pinned.ctypes.data, (record, pinned))


def call(function: int, argument: int) -> float:
    """Run a `Callback`, from a kernel or from Python."""
    return float(_PROTOTYPE(int(function))(int(argument)))


def _store(record: Any, memory: Ints) -> int:
    raise NotImplementedError("It exists only as machine code.")


@kernel(allocates=False)
def _pin(record: Any, memory: Ints) -> int:
    """Copy the record as kernels see it, and return a checksum of its type."""
    return _store(record, memory)


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    record, memory = arguments
    assert context.get_abi_sizeof(record.type) <= 8 * _RECORD_WORDS
    start = context.make_array(signature.args[1])(context, builder, memory).data
    builder.store(record, builder.bitcast(start, record.type.as_pointer()))
    return context.get_constant(types.int64, zlib.crc32(str(signature.args[0]).encode()))


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(ir.DoubleType(), [arguments[1].type])
    return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])


compile_as(_store, lambda record, memory: types.int64, _emit_store)
compile_as(call, lambda function, argument: types.float64, _emit_call)
