"""Keys one at a time, each after the last has had its effect.

Textual routes a key to the focused widget on arrival. When several come in one burst, as they do over a slow link,
those after `/` would miss the field that it opens and fire as shortcuts. Nothing is painted until a key has had its
effect, so that it costs one frame.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import ClassVar, TypeVar

from textual import events
from textual.app import App
from textual.message_pump import MessagePump
from textual.screen import Screen

from sparsekb_tui.widgets.line_widget import LineWidget

# A widget that is closing may never answer.
_PATIENCE_SECONDS = 0.25
_MAX_PASSES = 5
# How long a key's frame waits for the look-ups that the key started.
_LOOK_UP_SECONDS = 0.02

Answer = TypeVar("Answer")


class OneFrameScreen(Screen[Answer]):
    BLANK = True
    _is_held: ClassVar[bool] = False

    @staticmethod
    @contextmanager
    def held_back(app: App[None]) -> Iterator[None]:
        """Paint nothing until the block ends."""
        OneFrameScreen._is_held = True
        try:
            with app.batch_update():
                yield
        finally:
            OneFrameScreen._is_held = False
        app.screen.check_idle()

    @property
    def is_current(self) -> bool:
        """Whether the user sees it. In a batch, Textual would still render such a screen, and throw the frame away."""
        return not self._is_held and super().is_current

    def on_mount(self) -> None:
        self.screen_layout_refresh_signal.subscribe(self, self._paint_later, immediate=True)

    def _paint_later(self, _: object) -> None:
        """Make up for the frame that goes with a new layout."""
        if self._is_held:
            self.refresh()


class KeyQueue:
    def __init__(self, app: App[None]) -> None:
        self.app = app
        self.waiting: asyncio.Queue[events.Event] = asyncio.Queue()
        self._released: events.Event | None = None

    def holds_back(self, event: events.Event) -> bool:
        """Take a key that has just arrived, to post it again in its turn."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded or event is self._released:
            return False
        self.waiting.put_nowait(event)
        return True

    async def release(self) -> None:
        while True:
            self._released = await self.waiting.get()
            with OneFrameScreen.held_back(self.app):
                with LineWidget.held_back():
                    await self._take_effect(self._released)
                await _caught_up(self.app.screen)
            self.waiting.task_done()

    async def _take_effect(self, key: events.Event) -> None:
        earlier = set(self.app.workers)
        self.app.post_message(key)
        await self._settle()
        deadline = time.monotonic() + _LOOK_UP_SECONDS
        while self.waiting.empty() and set(self.app.workers) - earlier and time.monotonic() < deadline:
            await asyncio.sleep(0.001)

    async def _settle(self) -> None:
        before = None
        for _ in range(_MAX_PASSES):
            await self._flush()
            if before == (now := (self.app.screen, self.app.focused)):
                break
            before = now

    async def _flush(self) -> None:
        """Follow a message's path down to the focus and back up."""
        await _caught_up(self.app)
        for node in (self.app.focused or self.app.screen).ancestors_with_self:
            await _caught_up(node)


async def _caught_up(node: MessagePump) -> None:
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(reached.wait(), _PATIENCE_SECONDS)
