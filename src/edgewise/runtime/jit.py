"""The one JIT decorator. NUMBA_DISABLE_JIT=1 turns it off."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar, overload

import numba
from numba.core import event
from numba.core.ccallback import CFunc

from edgewise.runtime.compiler import HelperAwareCache, HelperCompiler

P = ParamSpec("P")
R = TypeVar("R")

# Enough for sums to vectorise, while NaN and infinity keep their meaning.
_REORDER_SUMS = {"reassoc", "contract", "nsz", "arcp"}


@overload
def kernel(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def kernel(
    *, fastmath: bool = False, inline: bool = False, helper: bool = False, allocates: bool = True
) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def kernel(
    function: Callable[P, R] | None = None,
    /,
    *,
    fastmath: bool = False,
    inline: bool = False,
    helper: bool = False,
    allocates: bool = True,
) -> Any:
    """Compile on first use, cache on disk and release the GIL. Division follows NumPy's rules.

    A `helper` is compiled only as a part of the kernels that call it, which is quicker; a call from
    Python runs it uncompiled. A kernel that never `allocates` may slice arrays but not create or
    return them, and is spared the atomic reference counts that dominate short calls. The causal
    search relies on that, and crashes if its kernels count references.
    """
    if function is None:
        return partial(kernel, fastmath=fastmath, inline=inline, helper=helper, allocates=allocates)
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": _REORDER_SUMS if fastmath else False,
        "forceinline": inline,
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
    }
    if numba.config.DISABLE_JIT:
        return function
    if helper:
        return numba.extending.register_jitable(pipeline_class=HelperCompiler, **options)(function)
    compiled = numba.njit(**options)(function)
    _cache_on_disk(compiled, function)
    return compiled


def c_function(helper: Callable[..., Any], signature: Any) -> Any:
    """A helper that never allocates, compiled now as a C function with an `address`."""
    options = {"error_model": "numpy", "_nrt": False}
    compiled: Any = CFunc(helper, (signature.args, signature.return_type), {}, options)
    _cache_on_disk(compiled, helper)
    compiled.compile()
    return compiled


def _cache_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    with suppress(RuntimeError, OSError):  # If no folder is writable, each process compiles.
        compiled._cache = HelperAwareCache(function)


def on_compile(notify: Callable[[], None]) -> AbstractContextManager[Any]:
    """Call `notify` whenever a kernel is compiled rather than loaded from the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            notify()

        def on_end(self, _: Any) -> None:
            pass

    listening: AbstractContextManager[Any] = event.install_listener("numba:compile", Listener())
    return listening
