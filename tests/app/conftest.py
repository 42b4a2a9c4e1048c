import asyncio
import time
from contextlib import asynccontextmanager

import pytest
from textual import events

from sparsekb_tui.app import SparseKBApp


class User:
    """Presses keys and reads the screen, and nothing else."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def settle(self):
        await self.app.keys.waiting.join()
        await self.pilot.pause(0)
        while busy := [worker for worker in self.app.workers if worker.group != "watch" and not worker.is_finished]:
            await asyncio.gather(*(worker.wait() for worker in busy), return_exceptions=True)
            await self.pilot.pause(0)
        await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def burst(self, *keys):
        """As keys arrive over a slow link: all at once."""
        for key in keys:
            self.app.post_message(events.Key({"/": "slash"}.get(key, key), key if len(key) == 1 else None))
        await self.pilot.pause(0)
        await self.settle()

    async def type(self, text):
        """Replace what the field holds."""
        await self.pilot.press("end", "ctrl+u", *text)
        await self.settle()

    async def sees(self, *texts):
        await self.glimpses(*texts)
        await self.settle()

    async def glimpses(self, *texts):
        """Wait, since a job is another process. The deadline only ends a test that would hang."""
        deadline = time.monotonic() + 60
        while not all(text in self.screen for text in texts):
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.1)


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    @asynccontextmanager
    async def open_app(workspace, size=(80, 24)):
        async with SparseKBApp(workspace).run_test(size=size, notifications=True) as pilot:
            user = User(pilot)
            await user.settle()
            yield user

    return open_app
