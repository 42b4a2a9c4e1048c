"""Serial numba kernels that release the GIL and compile once per installation."""

import atexit
import gc
import hashlib
import mmap
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable
from platformdirs import user_cache_path

from engine.core.progress import compiling

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> str:
    folder = user_cache_path("sparsekb-tui") / "kernels"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return str(folder)
    temporary = tempfile.mkdtemp(prefix="sparsekb-kernels-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return temporary


class _CompileWatcher(event.Listener):  # type: ignore[misc]
    """Also pauses the garbage collector, whose rounds among the compiler's objects add a tenth to the wait."""

    def on_start(self, _: Any) -> None:
        compiling.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: Any) -> None:
        if compiling.pop():
            gc.enable()


def _require_address_space() -> None:
    """numba loads SciPy's OpenBLAS, which asks for its buffers for ever, deaf to Ctrl+C, if `ulimit -v` denies them."""
    threads = int(os.environ.get("OPENBLAS_NUM_THREADS") or min(os.cpu_count() or 1, 64))
    if sys.platform == "linux" and "scipy.linalg" not in sys.modules:
        mmap.mmap(-1, (100 + 48 * threads) << 20, flags=mmap.MAP_PRIVATE, prot=0).close()


_require_address_space()
# Through the environment, since numba rereads it whenever it compiles.
os.environ.setdefault("NUMBA_CACHE_DIR", _cache_folder())
numba.config.reload_config()
event.register("numba:compile", _CompileWatcher())


def _ingredients(function: FunctionType, seen: set[FunctionType]) -> Iterator[bytes]:
    """What gets compiled into a function: its file, the constants that it names, and likewise what it calls."""
    if function in seen:
        return
    seen.add(function)
    yield Path(function.__code__.co_filename).read_bytes()
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = sorted({name for code in codes for name in code.co_names})
    package = function.__module__.partition(".")[0]

    def is_ours(module: str) -> bool:
        return module.partition(".")[0] == package

    scopes = [function.__globals__]
    for scope in scopes:
        for value in (scope[name] for name in names if name in scope):
            value = getattr(value, "__wrapped__", value)  # The Python behind a kernel or an intrinsic.
            if isinstance(value, FunctionType) and is_ours(value.__module__):
                yield from _ingredients(value, seen)
            elif (
                isinstance(value, ModuleType)
                and is_ours(value.__name__)
                and all(vars(value) is not each for each in scopes)
            ):
                scopes.append(vars(value))
            elif isinstance(value, np.ndarray):
                yield value.tobytes()
            elif isinstance(value, int | float | str | bytes | tuple | np.generic):
                yield repr(value).encode()


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own cache watches just the file that a function stands in."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        digest = hashlib.sha256(b"\0".join(_ingredients(self._py_func, set()))).hexdigest()
        return super()._index_key(signature, codegen), digest


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function on first use, and keep the result until something that went into it changes."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
        if not numba.config.DISABLE_JIT:
            dispatcher._cache = _Cache(function)
        return cast("Function", dispatcher)

    return compile_lazily


def inner_kernel(**options: Any) -> Callable[[Function], Function]:
    """A step of a hot loop. It is inlined and counts no references to its arrays, so it cannot make any.

    It is compiled only as part of its callers. Called from Python, it stays plain Python.
    """
    decorator = register_jitable(error_model="numpy", forceinline=True, _nrt=False, **options)
    return cast("Callable[[Function], Function]", decorator)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Inside a kernel, start loading an element into the cache without waiting for it."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of the data cache.
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), flag(0), flag(3), flag(1)])

    return numba.void(array, numba.intp), emit
