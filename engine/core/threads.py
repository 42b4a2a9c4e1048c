"""Work spread over the CPUs that this process may use."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

THREADS_VARIABLE = "SPARSEKB_THREADS"

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def _usable_cpus() -> int:
    from joblib import cpu_count  # Honours affinity masks and container quotas, unlike os.cpu_count.

    return int(cpu_count())


def thread_count() -> int:
    return min(_usable_cpus(), int(os.environ.get(THREADS_VARIABLE) or _usable_cpus()))


def limit_threads(count: int | None) -> None:
    """Cap this process and its jobs. BLAS reads its variables once, so call this before NumPy loads."""
    # Apple's Accelerate ignores threadpoolctl. Our own pools do the parallel work, so it can stay at one thread.
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    for name in (THREADS_VARIABLE, "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS") if count else ():
        os.environ[name] = str(count)


@lru_cache(maxsize=1)
def _native_pools(modules_loaded: int) -> Any:
    """Finding them takes milliseconds, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread. Its last digits depend on how many it has, and a pool's workers each call it."""
    limit: AbstractContextManager[Any] = _native_pools(len(sys.modules)).limit(limits=1, user_api="blas")
    return limit


def parallel_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], most: int = sys.maxsize
) -> Iterator[Result]:
    """Yield results in order from up to `most` threads with single-threaded BLAS, reading only a few tasks ahead."""
    workers = min(thread_count(), most)
    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            pending.append(pool.submit(function, task))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def made_ahead(items: Iterable[Result], count: int = 4) -> Iterator[Iterator[Result]]:
    """The items, none of which may be None. From the block's start to its end, another thread makes the next few."""
    remaining = iter(items)

    def taken() -> Iterator[Result]:
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, remaining, None))
            yield item

    with ThreadPoolExecutor(1) as pool:
        pending = deque(pool.submit(next, remaining, None) for _ in range(count if thread_count() > 1 else 0))
        yield taken() if pending else remaining


def blocks(count: int, size: int) -> list[slice]:
    """Cut `count` rows into slices. Sizes that ignore the thread count keep results the same on any machine."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
