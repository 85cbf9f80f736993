"""The two changes to how Numba compiles and caches.

Both extend Numba's internals, which is why pyproject.toml caps its version.
"""

import copy
import hashlib
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.serialize import dumps

from edgewise.runtime.files import replacing


class _UnbuiltLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A helper's IR, left for the calling kernel to optimise and turn into machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class HelperCompiler(Compiler):  # type: ignore[misc]
    """Numba would optimise and build a helper anew at every level of calls above it.

    Without this, the first search of a Gaussian table compiles for 22 s and not for 13.
    """

    def define_pipelines(self) -> Any:
        codegen = copy.copy(self.state.targetctx.codegen())
        codegen.set_env = lambda name, env: None  # There is no machine code to attach one to.
        self.state.library = _UnbuiltLibrary(codegen, self.state.func_id.func_qualname)
        return super().define_pipelines()


class HelperAwareCache(FunctionCache):  # type: ignore[misc]
    """Numba watches only a kernel's own file. This watches its helpers' files too."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _KernelFiles(Path(self.cache_path), self._impl.filename_base)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        files = {function.__code__.co_filename for function in _reached(self._py_func, set())}
        return (
            *super()._index_key(signature, codegen),
            numba.__version__,
            *map(_digest, sorted(files)),
        )

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # A full or read-only disk only costs the next run its time.
            super().save_overload(signature, data)


@dataclass(frozen=True)
class _KernelFiles:
    """One file for each signature and type of CPU, which holds its own key and checksum.

    Numba numbers its files in a shared index, so machines that compile at the same time can each
    be handed the other's code.
    """

    folder: Path
    stem: str

    def load(self, key: tuple[Any, ...]) -> Any:
        with suppress(Exception):  # Whatever is wrong with it, the kernel is compiled again.
            content = self._file(key).read_bytes()
            if hashlib.sha256(content[32:]).digest() == content[:32]:
                stored, data = pickle.loads(content[32:])
                return pickle.loads(data) if stored == key else None
        return None

    def save(self, key: tuple[Any, ...], data: Any) -> None:
        content = dumps((key, dumps(data)))
        with replacing(self._file(key)) as scratch:
            scratch.write_bytes(hashlib.sha256(content).digest() + content)

    def _file(self, key: tuple[Any, ...]) -> Path:
        signature, cpu, *_ = key
        name = hashlib.sha256(f"{signature} {cpu}".encode()).hexdigest()[:16]
        return self.folder / f"{self.stem}.{name}.nbc"


def _reached(function: FunctionType, seen: set[FunctionType]) -> set[FunctionType]:
    seen.add(function)
    for name in _names(function.__code__):
        value = function.__globals__.get(name)
        called = getattr(value, "py_func", value)
        if isinstance(called, FunctionType) and called not in seen:
            _reached(called, seen)
    return seen


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
