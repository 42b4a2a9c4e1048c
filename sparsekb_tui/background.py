"""The app's threads. The screen never waits for the disk or the engine."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar, cast

from textual.app import App
from textual.dom import DOMNode
from textual.signal import Signal

from engine.core.errors import UserError
from engine.core.failures import explain

# After so long, the screen says that it is waiting.
SLOW_SECONDS = 0.5

Value = TypeVar("Value")
Failed = Callable[[UserError], object]


class Background:
    """One thread reads the catalogue, one runs the engine, and one makes changes."""

    def __init__(self, app: App[None]) -> None:
        self.app = app
        self.waited: Signal[None] = Signal(app, "waited")
        self.slow_fetches: set[object] = set()
        # One thread loads and runs the numerical libraries, which are not safe to import from two at once.
        self._reader, self._engine, self._writer = (ThreadPoolExecutor(1) for _ in range(3))
        self._unconfirmed: list[Future[Any]] = []
        self._commits = 0
        self.is_querying = False
        self._wake = asyncio.Event()

    def complain(self, error: UserError) -> None:
        self.app.notify(error.message, title=error.title, severity="error")

    def tell(self, message: str) -> None:
        self.app.notify(message)

    def fetch(
        self,
        owner: DOMNode,
        work: Callable[[], Value],
        done: Callable[[Value], object],
        failed: Failed | None = None,
        *,
        group: str | None = None,
        is_heavy: bool = False,
        after: float = 0,
    ) -> None:
        """Do `work` in a thread, `after` so many seconds, and hand on its result.

        It is dropped if the owner's screen has closed, or if a newer fetch of the same owner and group came.
        """

        def mark_slow() -> None:
            self.slow_fetches.add(work)
            self.waited.publish(None)

        async def fetching() -> None:
            if after:
                await asyncio.sleep(after)
            timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, mark_slow)
            try:
                future = self._engine.submit(self._in_engine, work) if is_heavy else self._reader.submit(work)
                value = await asyncio.wrap_future(future)
            except Exception as error:
                if self.is_open(owner):
                    (failed or self.complain)(explain(error))
            else:
                if self.is_open(owner):
                    done(value)
            finally:
                timer.cancel()
                if work in self.slow_fetches:
                    self.slow_fetches.remove(work)
                    self.waited.publish(None)

        owner.run_worker(cast("Any", fetching), group=group or "once", exclusive=group is not None)

    def is_open(self, node: DOMNode) -> bool:
        """Whether its screen has not been closed. Textual keeps a closed screen and its workers going for a while."""
        return node is self.app or any(each in self.app.screen_stack for each in node.ancestors_with_self)

    def _in_engine(self, work: Callable[[], Value]) -> Value:
        self.is_querying = True
        try:
            return work()
        finally:
            self.is_querying = False

    def commit(self, work: Callable[[], Value], done: Callable[[Value], object], failed: Failed | None = None) -> None:
        """Like `fetch`, for work that changes something. It is done in order, even if the user quits at once."""
        future = self._writer.submit(work)
        self._unconfirmed.append(future)
        self._commits += 1

        async def confirming() -> None:
            await asyncio.wait([outcome := asyncio.wrap_future(future)])  # Unlike awaiting it, this never cancels it.
            self._unconfirmed.remove(future)
            self._wake.set()
            if error := outcome.exception():
                (failed or self.complain)(explain(error))
            else:
                done(future.result())

        self.app.run_worker(cast("Any", confirming), group="once")

    def close(self) -> list[UserError]:
        """Drop the queries and finish the changes. Gives the failures that the user has not been shown."""
        for lane in (self._reader, self._engine):
            lane.shutdown(wait=False, cancel_futures=True)
        self._writer.shutdown()
        return [explain(error) for future in self._unconfirmed if (error := future.exception())]
